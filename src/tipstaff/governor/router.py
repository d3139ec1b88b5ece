"""Chooses the model for a call that asks for `auto` or a pool."""

import asyncio
import time
from collections import OrderedDict
from collections.abc import Mapping
from functools import cached_property

from tipstaff.access.limits import Limits
from tipstaff.accounts.standing import stored_models
from tipstaff.config.profiles import PROFILES
from tipstaff.config.routing import AUTO, Pool
from tipstaff.config.settings import Settings
from tipstaff.governor.candidates import candidates_of, recent_calls
from tipstaff.governor.qualities import Qualities
from tipstaff.governor.search import Search, Wish
from tipstaff.ledger.store import Store
from tipstaff.routing.models.candidates import NOT_ALLOWED, STORED_ELSEWHERE, Candidate, Exclusion
from tipstaff.routing.models.ranking import Ranking, Spread
from tipstaff.routing.models.sessions import Stay
from tipstaff.spend.budgets import Payer
from tipstaff.spend.catalog import Catalog, Route

MAX_SESSIONS = 50_000
RERANK_SECONDS = 1
_MAX_KEYS_CACHED = 10_000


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
        self._stays: OrderedDict[tuple[Payer, int, str], Stay] = OrderedDict()
        """By payer, session and pool. A client chooses how long a session's name is, so only its hash is kept."""
        self._not_allowed: dict[str, dict[str, Exclusion]] = {}
        self._replayed: set[str] = set()

    @cached_property
    def models(self) -> dict[str, tuple[Candidate, Route | None]]:
        return candidates_of(self._settings, self._catalog, self._environ, self.store.clock())

    def pool_for(self, payer: Payer, model: str, session: str | None) -> str | None:
        """The pool that a call is for: the one it names, or the one whose choice its host was given ahead of time."""
        if model in self.pools:
            return model
        if not (session and self._stays):
            return None
        stays = ((pool, self._stay(payer, session, pool)) for pool in self.pools)
        return next((pool for pool, stay in stays if stay and stay.offered == model), None)

    async def search(self, payer: Payer, pool: str, wish: Wish, failed_checks: int = 0) -> Search:
        ranking = await self.ranking(payer.org, pool)
        barred = await self._barred_for(payer.key) if payer.key else {}
        if stored := self._stay(payer, wish.continues, pool):
            barred = self._on_other_providers(stored.model) | barred
        if barred:
            wish = wish._replace(need=wish.need._replace(barred=barred))
        stay = None if wish.opens else self._stay(payer, wish.session, pool) or self._stay(payer, wish.began_as, pool)
        return Search(self, payer, pool, wish, ranking, stay, failed_checks)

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
        key = payer, hash(session), pool
        self._stays[key] = stay
        self._stays.move_to_end(key)
        if len(self._stays) > MAX_SESSIONS:
            self._stays.popitem(last=False)

    def _stay(self, payer: Payer, session: str | None, pool: str) -> Stay | None:
        return None if session is None else self._stays.get((payer, hash(session), pool))

    async def _barred_for(self, key: str) -> dict[str, Exclusion]:
        """A key's list of models never changes. Admission still enforces it."""
        if (barred := self._not_allowed.get(key)) is None:
            rows = await asyncio.to_thread(self.store.read, "SELECT models FROM keys WHERE id = ?", (key,))
            limits = Limits(models=stored_models(rows[0][0]) if rows else None)
            if len(self._not_allowed) >= _MAX_KEYS_CACHED:
                self._not_allowed.clear()
            barred = self._not_allowed[key] = {name: NOT_ALLOWED for name in self.models if not limits.allows(name)}
        return barred

    def _on_other_providers(self, model: str) -> dict[str, Exclusion]:
        models = self._settings.models
        return {name: STORED_ELSEWHERE for name, each in models.items() if each.provider != models[model].provider}
