"""One call's way through a pool: each attempt is picked when the one before it has failed."""

import math
import time
from collections import Counter
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from tipstaff.governor.attempts import PASSING_ERRORS
from tipstaff.ledger.labels import label
from tipstaff.ledger.records import ModelRouted
from tipstaff.routing.models.candidates import NOT_ALLOWED, PASSING, Candidate, Need, exclusion
from tipstaff.routing.models.explain import Considered, considered
from tipstaff.routing.models.health import Breaker
from tipstaff.routing.models.ranking import Ranking
from tipstaff.routing.models.sessions import Pick, Stay, pick
from tipstaff.spend.budgets import Payer
from tipstaff.spend.catalog import Route
from tipstaff.spend.refusal import Refusal

if TYPE_CHECKING:
    from tipstaff.governor.router import Router

_MAX_REFUSALS = 8
_ANOTHER_MODEL_MAY_DO = PASSING_ERRORS | {"credential", "forbidden", "quota", "not-found", "unreadable-reply"}


class Wish(NamedTuple):
    need: Need
    session: str
    opens: bool = False
    """It begins a conversation, so an earlier one that began the same way does not bind it."""
    effort_can_rise: bool | None = None
    began_as: str | None = None
    """The session that its first turn was known by."""
    continues: str | None = None
    """The id of a reply that its provider stores."""


class Search:
    def __init__(
        self,
        router: "Router",
        payer: Payer,
        pool: str,
        wish: Wish,
        ranking: Ranking,
        stay: Stay | None,
        failed_checks: int,
    ) -> None:
        self._router, self._payer, self._pool, self._wish, self._ranking = router, payer, pool, wish, ranking
        self._need, self._stay, self._failed_checks = wish.need, stay, failed_checks
        self._tried: list[Candidate] = []
        self._sent = 0
        self._probed: list[Breaker] = []
        self.chosen: Pick | None = None
        self.more_effort = False

    def next(self) -> Route | Refusal | None:
        if not self.has_more():
            return None
        router, wish = self._router, self._wish
        now = time.monotonic()
        self.chosen = pick(
            self._ranking,
            router.spread,
            self._need,
            now,
            self._stay,
            self._tried,
            self._failed_checks,
            effort_can_rise=wish.effort_can_rise,
        )
        if self.chosen is None:
            unsent, self._sent = not self._sent, router.max_attempts
            refusal = self._nothing_eligible(now) if unsent else None
            return refusal if refusal and (refusal.retry_seconds or not self._tried) else None
        candidate, self.more_effort = self.chosen.ranked.candidate, self.chosen.stay.more_effort
        self._tried.append(candidate)
        # Claimed now, not at dispatch, or every call that is waiting for admission would probe at once.
        self._probed = candidate.health.dispatching()
        return router.models[candidate.name][1]

    def has_more(self) -> bool:
        return self._sent < self._router.max_attempts and len(self._tried) - self._sent < _MAX_REFUSALS

    def refused(self, refusal: Refusal) -> None:
        self.abandon()
        if refusal.rule == "no-budget":
            self._need = self._need._replace(may_pay=False)

    def abandon(self) -> None:
        for breaker in self._probed:
            breaker.probing = False
        self._probed = []

    def dispatching(self) -> None:
        self._sent += 1
        self.commit()

    def commit(self, *, offered: bool = False) -> None:
        """`offered` says that the host is being told the model, and will name it in the call that follows."""
        if (chosen := self.chosen) is None:
            return
        router, candidate = self._router, chosen.ranked.candidate
        name = candidate.name if offered else self._stay.offered if self._stay else None
        router.keep(self._payer, self._wish.session, self._pool, replace(chosen.stay, offered=name))
        if chosen.cause != "stayed":
            router.spread.add(candidate.domain)
            rows = self.considered()
            others = tuple(row.model for row in rows if not row.gate and row.model != candidate.name)[:3]
            gates = dict(Counter(row.gate for row in rows if row.gate))
            record = ModelRouted(
                label(self._pool), label(candidate.name), chosen.cause, others, gates, label(self._wish.session)
            )
            router.store.write_behind(self._payer.org, lambda book: book.append(record, self._payer.run))

    def stored_as(self, reply_id: str) -> None:
        if self.chosen:
            self._router.keep(self._payer, reply_id, self._pool, self.chosen.stay)

    def ended(self, error: str | None, first_byte_seconds: float | None, retry_after: float | None) -> bool:
        probed, self._probed = self._probed, []
        # What was not found may be the reply that the client named.
        fault = "invalid-request" if error == "not-found" and self._wish.continues else error
        self._tried[-1].health.observe(probed, fault, time.monotonic(), first_byte_seconds, retry_after)
        return error in _ANOTHER_MODEL_MAY_DO

    def considered(self) -> list[Considered]:
        return considered(self._ranking, self._router.spread, self._need, time.monotonic())

    def _nothing_eligible(self, now: float) -> Refusal:
        excluded = {each.candidate: exclusion(each.candidate, self._need, now) for each in self._ranking.order}
        reasons = [f"`{each.name}`: {why.reason}" for each, why in excluded.items() if why and why is not NOT_ALLOWED]
        because = " ".join(reasons[:10]) or "This key may call none of them."
        reason = f"No model in `{self._pool}` can take this call. {because}"
        # Once money has been refused, waiting for another paid model would not help.
        hopeless = "paid" if self._tried else None
        resting = [each.health for each, why in excluded.items() if why in PASSING and each.cost_class != hopeless]
        if not resting:
            return Refusal("policy", "no-eligible-model", reason, "See `tipstaff route --explain`.")
        wait = max(1, math.ceil(min(max(health.provider.until, health.own.until) for health in resting) - now))
        return Refusal("unavailable", "no-healthy-model", reason, f"Try again in {wait} s.", wait)
