"""A job's receipt and its progress, in words."""

from collections.abc import Iterator
from typing import Any

from tipstaff.cli._common import visible
from tipstaff.spend.money import dollars, from_usd

Plain = dict[str, Any]


def usd_text(amount: float) -> str:
    return dollars(from_usd(amount))


def events(receipt: Plain) -> Iterator[tuple[str, str]]:
    """A key and a line for each thing that has happened."""
    named = len(receipt["steps"]) > 1
    attempts = {each["id"]: each for each in receipt["attempts"]}
    yield from ((note, f"note: {note}") for note in receipt["notes"])
    for decision in receipt["decisions"]:
        name, agent, action = decision["attempt"], decision["agent"], decision["action"]
        place = name if named else name.rpartition(".")[2]
        whom = f"{_PREPOSITIONS.get(action, '')} {agent}" if agent else ""
        yield f"decision {name}", f"{place}. {action}{whom}: {decision['reason']}"
        if (attempt := attempts.get(name)) and attempt["stage"] == "ended":
            for number, line in enumerate(_attempt_lines(attempt)):
                yield f"attempt {name} {number}", f"{' ' * len(place)}  {line}"
    for step in receipt["steps"] if named else ():
        if step["state"] not in ("waiting", "running"):
            reason = f": {step['reason']}" if step["reason"] else ""
            yield f"step {step['id']} {step['state']}", f"{step['id']}: {step['state']}{reason}"


def spend_line(receipt: Plain) -> str:
    line = f"{usd_text(receipt['total_usd'])} of {usd_text(receipt['budget_usd'])}"
    quoted = receipt["quoted_usd"]
    return line + (f", of which {usd_text(quoted)} is quotes of agents that cannot be metered" if quoted else "")


def receipt_text(receipt: Plain) -> str:
    job, status, branch = receipt["job"], receipt["status"], receipt["branch"]
    verdict, *more = f"{status}: {receipt['reason']}".removesuffix(": ").split("\n")
    lines = [f"Job {job}: {verdict}", *more, *(f"  {line}" for _, line in events(receipt))]
    lines.append(f"Total   {spend_line(receipt)}")
    if branch:
        lines.append(f"Branch  {branch}" + ("" if receipt["verified"] else " (the best partial work, unverified)"))
    if receipt.get("diff"):
        lines.append(f"Diff    {receipt['diff']}")
    if receipt.get("applied"):
        lines.append("The diff is applied to your files.")
    elif "not_applied" in receipt:
        lines += ["The diff was not applied, since your files have changed:", *receipt["not_applied"].split("\n")]
    elif receipt["verified"] and branch:
        lines.append(f"To take it: tipstaff jobs apply {job}")
    if status in ("interrupted", "paused"):
        lines.append(f"To go on: tipstaff jobs resume {job}")
    return "\n".join(map(visible, lines))


_PREPOSITIONS = {"start": " with", "continue": " with", "hand off": " to"}


def _attempt_lines(attempt: Plain) -> Iterator[str]:
    cost = usd_text(attempt["cost_usd"]) + (" (its quote, not metered)" if attempt["quoted_usd"] else "")
    walls = "" if attempt["isolated"] or not attempt["launches"] else ", not isolated"
    yield f"{attempt['agent']} {attempt['said']}; {attempt['seconds']:.1f} s, {cost}{walls}"
    if attempt["output"] and attempt["obstacle"]:
        yield f"it last said: {attempt['output'].splitlines()[-1][:200]}"
    yield attempt["checks"]
    if not attempt["verified"]:
        yield f"work {'kept' if attempt['kept'] else 'dropped'}: {attempt['why']}"
