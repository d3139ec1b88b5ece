"""Shows a run's receipt."""

from typing import Any

from tipstaff.cli._common import visible
from tipstaff.governor.receipt import Receipt, plain_receipt
from tipstaff.hosts.checked import Verdict
from tipstaff.spend.money import dollars

_MAX_REFUSALS_SHOWN = 8


def receipt_text(receipt: Receipt, verdict: Verdict | None = None) -> str:
    total = receipt.total
    spent = dollars(total.cost) + ("" if receipt.budget is None else f" of {dollars(receipt.budget)}")
    if total.estimated:
        spent += f" ({dollars(total.estimated)} is an upper estimate for calls whose usage never came)"
    rows = [("Spent", spent)]
    if total.covered:
        rows.append(("Covered", f"{dollars(total.covered)} at list prices, by a subscription or trial"))
    for name, used in receipt.models.items():
        tokens = f"{used.input_tokens:,} tokens in, {used.output_tokens:,} out"
        rows.append(("Model", f"{name}: {_count(used.calls, 'call')}, {tokens}, {dollars(used.cost)}"))
    if receipt.lowered:
        rows.append(("Lowered", f"the output limit of {_count(receipt.lowered, 'call')}"))
    if receipt.masked:
        rows.append(("Masked", f"secret values in {_count(receipt.masked, 'call')}"))
    if tools := receipt.tools:
        verdicts = {"allow": "allowed", "ask": "put to the user", "deny": "refused"}
        rows.append(("Tools", ", ".join(f"{tools[key]} {word}" for key, word in verdicts.items() if tools[key])))
    for stopped, count in receipt.stopped.most_common(_MAX_REFUSALS_SHOWN):
        times = f", {count} times" if count > 1 else ""
        rows.append(("Refused", f"{stopped.what} ({stopped.rule}{times}) {stopped.detail}".rstrip()))
    if (hidden := len(receipt.stopped) - _MAX_REFUSALS_SHOWN) > 0:
        rows.append(("Refused", f"{hidden} more"))
    if verdict:
        again = f"; sent back {_count(receipt.sent_back, 'time')}" if receipt.sent_back else ""
        rows.append(("Checks", verdict.summary + again))
    rows.append(("Ledger", f"{receipt.records} records: tipstaff log --run {receipt.run}"))
    isolation = "isolated" if receipt.isolated else "not isolated"
    title = f"Receipt for run {receipt.run} ({receipt.host}, {isolation}): exit status {receipt.exit_status}"
    return "\n".join([title, *(f"  {name:<8} {visible(text)}" for name, text in rows)])


def receipt_json(receipt: Receipt, verdict: Verdict | None = None) -> dict[str, Any]:
    return plain_receipt(receipt) | {"verified": verdict and verdict.verified, "checks": verdict and verdict.summary}


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
