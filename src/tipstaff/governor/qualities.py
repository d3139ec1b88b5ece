"""Each model's quality, for the router: what the user declared, until verified outcomes say otherwise."""

import asyncio
import time
from collections.abc import Mapping
from dataclasses import dataclass, field

from tipstaff.config.settings import Settings
from tipstaff.ledger.store import Store
from tipstaff.outcomes.recording import ANY_SKILL, storable_name
from tipstaff.outcomes.stored import Stored, load_outcomes

UNRATED = 0.5
REFRESH_SECONDS = 5

Quality = Mapping[str, float]


@dataclass(slots=True)
class _Learned:
    outcomes: list[Stored] = field(default_factory=list)
    by_skill: dict[str | None, Quality] = field(default_factory=dict)
    next_look: float = 0
    looking: asyncio.Future[None] | None = None


class Qualities:
    def __init__(self, store: Store, settings: Settings) -> None:
        self._store = store
        self._settings = settings
        self._orgs: dict[str, _Learned] = {}

    async def of(self, org: str, skill: str | None) -> Quality:
        """Only an organisation's first call waits. Later outcomes are taken in on a thread, between calls."""
        learned = self._orgs.setdefault(org, _Learned())
        if time.monotonic() >= learned.next_look and (learned.looking is None or learned.looking.done()):
            learned.looking = asyncio.ensure_future(asyncio.to_thread(self._look, org, learned))
            learned.looking.add_done_callback(lambda done: done.cancelled() or done.exception())
        if not learned.by_skill and learned.looking:
            await asyncio.shield(learned.looking)
        return learned.by_skill[skill]

    def _look(self, org: str, learned: _Learned) -> None:
        new = load_outcomes(self._store, org, after=learned.outcomes[-1].seq if learned.outcomes else 0)
        if new or not learned.by_skill:
            learned.outcomes += new
            learned.by_skill = self._fit(learned.outcomes)
        learned.next_look = time.monotonic() + REFRESH_SECONDS

    def _fit(self, outcomes: list[Stored]) -> dict[str | None, Quality]:
        declared = {name: model.quality for name, model in self._settings.models.items()}
        skills = {None, *(pool.skill for pool in self._settings.pools.values())}
        if not outcomes:  # Spares the import of NumPy.
            return {skill: {name: UNRATED if q is None else q for name, q in declared.items()} for skill in skills}
        from tipstaff.outcomes.trust import abilities_of

        abilities = abilities_of(outcomes, self._settings.trust, by_model=True)
        claimed_in = {ANY_SKILL, *abilities.skills, *filter(None, skills)}
        for name, quality in declared.items():
            abilities.join(storable_name(name), None if quality is None else dict.fromkeys(claimed_in, quality))
        return {skill: {name: abilities.quality(storable_name(name), skill) for name in declared} for skill in skills}
