"""Turns a run that ended with checks into an outcome, from its own records on the ledger."""

from collections.abc import Iterable
from functools import partial
from typing import Any

from tipstaff.governor.git import ask_git
from tipstaff.governor.run import Run
from tipstaff.ledger.reading import Filter, entries
from tipstaff.ledger.records import Failure
from tipstaff.outcomes.recording import ANY_SKILL, Result, record_outcome
from tipstaff.spend.totals import grand_total, totals

_SET_UP_RULES = ("unknown-model", "trial-model", "no-provider-key", "wrong-protocol", "no-eligible-model")
_NOT_THE_PROVIDERS_FAULT = (None, "no-usage", "hangup", "invalid-request")


def record_run_outcome(run: Run, agent: str, seconds: float, *, passed_before: bool) -> None:
    """Blocks. Checks that passed before the agent began prove little about it, so they count as no evidence."""
    store, org, terms = run.services.store, run.payer.org, run.terms
    with store.database.reading() as sql:
        records = list(
            entries(sql, Filter(org, run.id, ("model.refused", "model.settled", "approval.answered", "task.judged")))
        )
    judged = next(record for record in reversed(records) if record["kind"] == "task.judged")
    models = totals(store, "model", org=org, run=run.id)
    total = grand_total(models)
    result = Result(
        agent=terms.agent or agent,
        skill=terms.skill or ANY_SKILL,
        model=str(max(models, key=lambda name: models[name].output_tokens)) if models else None,
        cost=total.cost if total.calls else None,
        seconds=seconds,
        failure=None if judged["verified"] else obstacle(records) or ("crashed" if run.exit_status else None),
        commit=ask_git(str(terms.workspace), "rev-parse", "--verify", "-q", "HEAD").strip() or None,
    )
    evidence = None if passed_before and judged["verified"] else judged["seq"]
    if evidence is None:
        result = result._replace(task=run.id, score=1)
    store.write_now(org, partial(record_outcome, result, run=run.id, evidence=evidence))


def obstacle(records: Iterable[dict[str, Any]]) -> Failure | None:
    """What stood in the agent's way through no fault of its own, going by how its last model call ended."""
    last: Failure | None = None
    unapproved = False
    for record in records:
        match record:
            case {"kind": "model.refused", "rule": "no-budget" | "over-budget" | "unbounded-cost"}:
                last = "budget"
            case {"kind": "model.refused", "rule": rule} if not rule.startswith(("delegation-", "agent-")):
                last = "setup" if rule in _SET_UP_RULES else "provider"
            case {"kind": "model.settled"} if record.get("error") != "hangup":
                last = None if record.get("error") in _NOT_THE_PROVIDERS_FAULT else "provider"
            case {"kind": "approval.answered", "answer": "refused" | "unanswered"}:
                unapproved = True
    return last or ("approval" if unapproved else None)
