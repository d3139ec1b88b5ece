"""What a run cost and what it was refused, read back from the ledger."""

from collections import Counter
from typing import Any

import msgspec

from tipstaff.accounts.budgets import budgets_over
from tipstaff.ledger.reading import Filter, entries
from tipstaff.ledger.store import Store
from tipstaff.spend.budgets import Payer
from tipstaff.spend.money import Nano, to_usd
from tipstaff.spend.totals import Total, grand_total, totals


class Stopped(msgspec.Struct, frozen=True):
    what: str
    rule: str
    detail: str


class Receipt(msgspec.Struct):
    run: str
    org: str
    total: Total
    models: dict[str, Total]
    budget: Nano | None
    host: str = ""
    profile: str = ""
    isolated: bool = False
    exit_status: int | None = None
    lowered: int = 0
    """Model calls whose output limit was lowered."""
    masked: int = 0
    """Model calls in which a secret value was masked."""
    tools: Counter[str] = msgspec.field(default_factory=Counter)
    """Tool calls by verdict."""
    stopped: Counter[Stopped] = msgspec.field(default_factory=Counter)
    sent_back: int = 0
    records: int = 0


def receipt_of(store: Store, org: str, run: str) -> Receipt:
    models = totals(store, "model", org=org, run=run)
    own = [budget.cap for budget in budgets_over(store, Payer(org, run=run)) if budget.scope == f"run:{run}"]
    by_name = {str(name): total for name, total in models.items()}
    receipt = Receipt(run, org, grand_total(models), by_name, min(own, default=None))
    asked: dict[int, Stopped] = {}
    with store.database.reading() as sql:
        for entry in entries(sql, Filter(org=org, run=run)):
            receipt.records += 1
            match entry:
                case {"kind": "run.started", "host": host, "profile": profile}:
                    receipt.host, receipt.profile, receipt.isolated = host, profile, entry.get("isolated", False)
                case {"kind": "run.ended"}:
                    receipt.exit_status = entry.get("exit_status")
                case {"kind": "task.judged", "sent_back": True}:
                    receipt.sent_back += 1
                case {"kind": "model.admitted"}:
                    receipt.lowered += "lowered_from" in entry
                    receipt.masked += "masked" in entry
                case {"kind": "model.refused", "model": model, "rule": rule}:
                    receipt.stopped[Stopped(f"model {model}", rule, "")] += 1
                case {"kind": "tool.decided", "tool": tool, "verdict": verdict, "rule": rule}:
                    receipt.tools[verdict] += 1
                    call = Stopped(f"tool {tool}", rule, entry.get("detail", "").partition("; ")[0])
                    if verdict == "deny":
                        receipt.stopped[call] += 1
                    elif verdict == "ask":
                        asked[entry["seq"]] = call
                case {"kind": "approval.answered", "decision": seq, "answer": answer} if seq in asked:
                    refused = answer in ("refused", "unanswered")
                    receipt.tools.update({"ask": -1, "deny" if refused else "allow": 1})
                    receipt.stopped.update([asked[seq]] * refused)
    receipt.tools = +receipt.tools
    return receipt


def plain_receipt(receipt: Receipt) -> dict[str, Any]:
    return {
        "run": receipt.run,
        "org": receipt.org,
        "host": receipt.host,
        "profile": receipt.profile,
        "isolated": receipt.isolated,
        "exit_status": receipt.exit_status,
        "budget_usd": None if receipt.budget is None else to_usd(receipt.budget),
        **receipt.total.in_usd(),
        "models": {name: total.in_usd() for name, total in receipt.models.items()},
        "lowered": receipt.lowered,
        "masked": receipt.masked,
        "tools": dict(receipt.tools),
        "refused": [msgspec.structs.asdict(stopped) | {"count": count} for stopped, count in receipt.stopped.items()],
        "sent_back": receipt.sent_back,
        "records": receipt.records,
    }
