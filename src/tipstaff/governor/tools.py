"""Admits a run's tool calls: each is judged, and the decision is durable before the host hears it."""

import time

import msgspec

from tipstaff.config.errors import StoreError
from tipstaff.ledger.labels import label
from tipstaff.ledger.records import ToolDecided, ToolFinished
from tipstaff.ledger.store import Store
from tipstaff.policy.calls import ToolCall
from tipstaff.policy.decision import Decision
from tipstaff.policy.effects import shown
from tipstaff.policy.gate import Gate
from tipstaff.spend.budgets import Payer

_MAX_EFFECTS_KEPT = 12
_MAX_CALLS_TIMED = 10_000


class Tools:
    def __init__(self, store: Store, payer: Payer, gate: Gate) -> None:
        self._store = store
        self._payer = payer
        self._gate = gate
        self._began: dict[tuple[str | None, str | None], float] = {}

    async def admit(
        self, call: ToolCall, session: str | None = None, call_id: str | None = None, *, can_prompt: bool = False
    ) -> Decision:
        """The verdict is `ask` only if the host `can_prompt` its user. With nobody to answer, an ask denies."""
        decision = self._gate.judge(call)
        if decision.verdict == "ask" and not can_prompt:
            decision = msgspec.structs.replace(decision, verdict="deny")
        session, call_id = session and label(session), call_id and label(call_id)
        record = ToolDecided(label(call.tool), decision.verdict, label(decision.rule), decision.risk, session, call_id)
        try:
            await self._store.write(
                self._payer.org, lambda book: book.append(record, self._payer.run, _touched(decision))
            )
        except StoreError as error:
            return Decision("deny", "store-unavailable", f"Tipstaff {error}.", "Tell the user, who can mend it.")
        if decision.verdict != "deny":
            if len(self._began) >= _MAX_CALLS_TIMED:
                del self._began[next(iter(self._began))]
            self._began[session, call_id] = time.monotonic()
        return decision

    def finished(self, tool: str, session: str | None, call_id: str | None, *, error: bool) -> None:
        """Hosts report a result for a denied call too. It did not run, so it has none here."""
        session, call_id = session and label(session), call_id and label(call_id)
        if (began := self._began.pop((session, call_id), None)) is not None:
            record = ToolFinished(label(tool), error, round((time.monotonic() - began) * 1000), session, call_id)
            self._store.write_behind(self._payer.org, lambda book: book.append(record, self._payer.run))


def explained(decision: Decision) -> str:
    """What the model, or the person asked to approve, is told."""
    lead = "Tipstaff refused this call" if decision.verdict == "deny" else "Tipstaff needs approval for this call"
    return f"{lead} ({decision.rule}): {decision.reason} {decision.remedy}".rstrip()


def _touched(decision: Decision) -> str:
    """Programs, paths and hosts, those objected to first. Arguments are left out: no filter finds every secret."""
    objected = [finding.effect for finding in decision.findings if finding.effect]
    effects = dict.fromkeys(f"{effect.kind} {shown(effect.target)}" for effect in (*objected, *decision.effects))
    return "; ".join(list(effects)[:_MAX_EFFECTS_KEPT])
