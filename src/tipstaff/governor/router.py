"""Chooses the model for a call that asks for `auto` or a pool."""

import asyncio
import time
from collections import OrderedDict
from collections.abc import Mapping
from functools import cached_property

from tipstaff.config.profiles import PROFILES
from tipstaff.config.routing import AUTO, Pool
from tipstaff.config.settings import Settings
from tipstaff.governor.candidates import candidates_of, recent_calls
from tipstaff.governor.qualities import Qualities
from tipstaff.governor.search import Search, Wish
from tipstaff.ledger.store import Store
from tipstaff.routing.models.candidates import Candidate
from tipstaff.routing.models.ranking import Ranking, Spread
from tipstaff.routing.models.sessions import Stay
from tipstaff.spend.budgets import Payer
from tipstaff.spend.catalog import Catalog, Route

MAX_SESSIONS = 50_000
RERANK_SECONDS = 1


class Router:
    def __init__(self, store: Store, settings: Settings, catalog: Catalog, environ: Mapping[str, str]) -> None:
        everything = (
            {AUTO: Pool(models=tuple(settings.models))} if settings.models and AUTO not in settings.models else {}
        )
        self.pools = everything | settings.pools if "routing" in PROFILES[settings.profile].services else {}
        self.max_attempts = settings.routing.max_attempts
        self.spread = Spread()
        self.store = store
        self._settings, self._catalog, self._environ = settings, catalog, environ
        self._qualities = Qualities(store, settings)
        self._rankings: dict[tuple[str, str], tuple[float, Ranking]] = {}
        self._stays: OrderedDict[tuple[Payer, str], tuple[str, Stay]] = OrderedDict()
        self._replayed: set[str] = set()

    @cached_property
    def models(self) -> dict[str, tuple[Candidate, Route | None]]:
        return candidates_of(self._settings, self._catalog, self._environ, self.store.clock())

    def pool_for(self, payer: Payer, model: str, session: str | None) -> str | None:
        """The pool that a call is for: the one it names, or the one whose choice its host was given ahead of time."""
        if model in self.pools:
            return model
        pool, stay = self._stays.get((payer, session), (None, None)) if session and self._stays else (None, None)
        return pool if stay and stay.offered == model else None

    async def search(self, payer: Payer, pool: str, wish: Wish, failed_checks: int = 0) -> Search:
        kept, stay = self._stays.get((payer, wish.session), (None, None))
        ranking = await self.ranking(payer.org, pool)
        return Search(
            self, payer, pool, wish, ranking, stay if kept == pool and not wish.opens else None, failed_checks
        )

    async def ranking(self, org: str, name: str) -> Ranking:
        expires, ranking = self._rankings.get((org, name), (0, None))
        if ranking and time.monotonic() < expires:
            return ranking
        if org not in self._replayed:
            self._replayed.add(org)
            for model, error, when in await asyncio.to_thread(recent_calls, self.store, org):
                if model in self.models:
                    self.models[model][0].health.observe([], error, when, None, None)
        pool = self.pools[name]
        quality = await self._qualities.of(org, pool.skill)
        members = [self.models[model][0] for model in dict.fromkeys(pool.models)]
        ranking = Ranking(members, quality.__getitem__, pool.weights or self._settings.routing.weights)
        self._rankings[org, name] = time.monotonic() + RERANK_SECONDS, ranking
        return ranking

    def keep(self, payer: Payer, session: str, pool: str, stay: Stay) -> None:
        self._stays.pop((payer, session), None)
        self._stays[payer, session] = pool, stay
        if len(self._stays) > MAX_SESSIONS:
            self._stays.popitem(last=False)
