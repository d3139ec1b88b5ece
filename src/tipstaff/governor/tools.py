"""Admits a run's tool calls: each is judged, and the decision is durable before the host hears it."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import NamedTuple, TypeVar

from msgspec.structs import replace

from tipstaff.accounts.approvals import Answer, granted
from tipstaff.config.errors import StoreError
from tipstaff.config.policy import STRICTNESS
from tipstaff.governor.agents import Agents
from tipstaff.governor.approvals import Approver
from tipstaff.ledger.book import Book
from tipstaff.ledger.labels import label
from tipstaff.ledger.records import ApprovalAnswered, ToolDecided, ToolFinished
from tipstaff.ledger.store import Store
from tipstaff.policy.calls import ToolCall
from tipstaff.policy.decision import Decision
from tipstaff.policy.delegation.grants import denied
from tipstaff.policy.effects import shown
from tipstaff.policy.refusals import Refusals
from tipstaff.spend.balances import Balances
from tipstaff.spend.budgets import Payer

K = TypeVar("K")
V = TypeVar("V")

_MAX_EFFECTS_KEPT = 12
_MAX_CALLS_OPEN = 1000
_NOBODY = "Nobody was there to approve it. The user can answer such calls with `tipstaff approve --watch`."
_REFUSED = "The user refused it. Do not try it another way."


class _Asked(NamedTuple):
    call: ToolCall
    decision: Decision
    """Kept so that its `id` stays its own."""
    seq: int
    ids: tuple[str | None, str | None]


class Tools:
    def __init__(self, store: Store, payer: Payer, agents: Agents, approver: Approver) -> None:
        self.witness: Callable[[], Awaitable[None]] | None = None
        """Copies the run's records to another ledger. If it cannot, the call is refused."""
        self._store = store
        self._payer = payer
        self._agents = agents
        self._approver = approver
        self._approved_for_run: set[str] = set()
        self._refused_by_user: list[Decision] = []
        self._refusals: dict[tuple[str, ...], Refusals] = {}
        self._asked: dict[int, _Asked] = {}
        self._began: dict[tuple[str | None, str | None], float] = {}

    async def admit(
        self,
        call: ToolCall,
        session: str | None = None,
        call_id: str | None = None,
        *,
        can_prompt: bool = False,
        also: Sequence[ToolCall] = (),
    ) -> Decision:
        """The verdict is `ask` only if the host `can_prompt` its user. Otherwise this waits for `tipstaff approve`.

        `also` holds other calls that this one amounts to. They share its record, and the strictest verdict stands.
        """
        ids = session and label(session), call_id and label(call_id)
        try:
            decision = await self._judge(call, also, ids)
            seq = await self._store.write(self._payer.org, partial(self._record, call, decision, ids))
            if self.witness:
                await self.witness()
        except StoreError as error:
            return _unrecorded(error)
        if decision.verdict != "deny":
            _keep(self._began, ids, time.monotonic())
        if decision.verdict != "ask":
            return decision
        _keep(self._asked, id(decision), _Asked(call, decision, seq, ids))
        return decision if can_prompt else await self.answered(decision, approved=None)

    async def answered(self, decision: Decision, *, approved: bool | None) -> Decision:
        """Takes the answer from the host's own prompt, or None if it turned out to have none, and gives the verdict."""
        asked = self._asked.pop(id(decision), None)
        if asked is None:
            return replace(decision, verdict="deny", remedy=_NOBODY)
        try:
            answer = await self._answer(asked, approved)
            if self.witness:
                await self.witness()
        except StoreError as error:
            return _unrecorded(error)
        if answer == "run":
            self._approved_for_run |= decision.approval
        if answer == "refused":
            self._refused_by_user.append(decision)
            for refusals in self._refusals.values():
                refusals.refuse(decision)
        if answer in ("refused", "unanswered"):
            self._began.pop(asked.ids, None)
            self._agents.call_ended(asked.ids, failed=True)
            return replace(decision, verdict="deny", remedy=_REFUSED if answer == "refused" else _NOBODY)
        self._began[asked.ids] = time.monotonic()
        return _approved(decision)

    def finished(self, tool: str, session: str | None, call_id: str | None, *, error: bool | None) -> None:
        """Hosts report a result for a denied call too. It did not run, so it has none here."""
        session, call_id = session and label(session), call_id and label(call_id)
        if (began := self._began.pop((session, call_id), None)) is not None:
            self._agents.call_ended((session, call_id), failed=bool(error))
            record = ToolFinished(label(tool), error, round((time.monotonic() - began) * 1000), session, call_id)
            self._store.write_behind(self._payer.org, lambda book: book.append(record, self._payer.run))

    async def _answer(self, asked: _Asked, approved: bool | None) -> Answer:
        if approved is None:
            return await self._approver.ask(asked.call, asked.decision, asked.seq)
        answer: Answer = "once" if approved else "refused"
        record = ApprovalAnswered(asked.seq, answer)
        await self._store.write(self._payer.org, lambda book: book.append(record, self._payer.run))
        return answer

    async def _judge(self, call: ToolCall, also: Sequence[ToolCall], ids: tuple[str | None, str | None]) -> Decision:
        session, agents = ids[0], self._agents
        decision = _strictest([agents.gate(session).judge(each, self._approved_for_run) for each in (call, *also)])
        if decision.verdict == "ask" and decision.approval:
            always = await asyncio.to_thread(granted, self._store, self._payer.org, decision.approval)
            if always >= decision.approval:
                decision = _approved(decision)
        decision = self._refusals_of(session).review(decision)
        if decision.verdict == "deny":
            return decision
        # These limits change as agents come and go, so their refusals are not remembered.
        limit = await agents.objection(session)
        if limit is None and any(effect.kind == "contact" for effect in decision.effects):
            limit = agents.contact(
                call, decision, session, ids, await self._store.write(self._payer.org, self._pressure)
            )
        return denied(decision, limit) if limit else decision

    def _refusals_of(self, session: str | None) -> Refusals:
        """What a narrowed agent was denied is no bar to its parent. What the user refused binds them all."""
        grants = self._agents.of(session).grants
        if grants not in self._refusals:
            refusals = self._refusals[grants] = Refusals()
            for decision in self._refused_by_user:
                refusals.refuse(decision)
        return self._refusals[grants]

    def _pressure(self, book: Book) -> float:
        """The share of the run's own budget that is spent."""
        budgets = book.cached(Balances).of(f"run:{self._payer.run}")
        return max((budget.spent / budget.cap for budget in budgets if budget.cap), default=0)

    def _record(self, call: ToolCall, decision: Decision, ids: tuple[str | None, str | None], book: Book) -> int:
        verdict, rule = decision.verdict, label(decision.rule)
        record = ToolDecided(label(call.tool), verdict, rule, decision.risk, *ids, attempt=decision.attempt)
        return book.append(record, self._payer.run, _touched(decision))


def explained(decision: Decision) -> str:
    """What the model, or the person asked to approve, is told."""
    lead = "Tipstaff refused this call" if decision.verdict == "deny" else "Tipstaff needs approval for this call"
    return f"{lead} ({decision.rule}): {decision.reason} {decision.remedy}".rstrip()


def _strictest(decisions: list[Decision]) -> Decision:
    if len(decisions) == 1:
        return decisions[0]
    ordered = sorted(decisions, key=lambda each: -STRICTNESS[each.verdict])
    return replace(
        ordered[0],
        risk=max((each.risk for each in ordered), key=("low", "medium", "high").index),
        effects=tuple(effect for each in ordered for effect in each.effects),
        findings=tuple(finding for each in ordered for finding in each.findings),
    )


def _approved(decision: Decision) -> Decision:
    return replace(decision, verdict="allow", rule="approved", reason="The user approved it.", remedy="")


def _unrecorded(error: StoreError) -> Decision:
    return Decision("deny", "store-unavailable", f"Tipstaff {error}.", "Tell the user, who can mend it.")


def _keep(table: dict[K, V], key: K, value: V) -> None:
    """A host may never report back on a call, so the oldest are dropped."""
    if len(table) >= _MAX_CALLS_OPEN:
        del table[next(iter(table))]
    table[key] = value


def _touched(decision: Decision) -> str:
    """Programs, paths and hosts, those objected to first. Arguments are left out: no filter finds every secret."""
    objected = [finding.effect for finding in decision.findings if finding.effect]
    effects = dict.fromkeys(f"{effect.kind} {shown(effect.target)}" for effect in (*objected, *decision.effects))
    return "; ".join(list(effects)[:_MAX_EFFECTS_KEPT])
