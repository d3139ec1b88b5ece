"""Measures how far work has come, from the checks alone."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tipstaff.ledger.records import Failure
from tipstaff.verify.closing import Closing
from tipstaff.verify.evidence import Evidence

_NO_RUNNER = re.compile(r"^\S*python[\d.]*: No module named (?:pytest|nose2|tox|nox|mypy|ruff|coverage)$", re.MULTILINE)
_BAD_SHELL = re.compile(r"\A/bin/sh: .*syntax error", re.IGNORECASE)

_Unit = tuple[int, str]
"""A check's place, and one of its tests. A check that reports no tests is one unit."""


class Progress(NamedTuple):
    share: float
    """Of the tests that failed at the start, those that now pass."""
    passing: int
    broken: int
    """Tests that passed at the start and no longer do, and checks that no longer run at all."""

    def compare(self, earlier: "Progress") -> int:
        """Above zero if this is the better."""
        return (self.passing - earlier.passing) or (earlier.broken - self.broken)


def measure(start: Sequence[Evidence], now: Sequence[Evidence]) -> Progress:
    """Tests that an agent added count only where the starting run could not list them all."""
    before, after = dict(_units(start)), dict(_units(now))
    passed = {unit for unit, passes in before.items() if passes}
    failed = before.keys() - passed
    if not failed <= after.keys():
        failed = after.keys() - passed
    fixed, still = sum(after[unit] for unit in failed), sum(after.get(unit, False) for unit in passed)
    wrecked = sum(_wrecked(new) and not _wrecked(old) for old, new in zip(start, now, strict=True))
    return Progress(fixed / len(failed) if failed else 0.0, fixed + still, len(passed) - still + wrecked)


def worth_keeping(closing: Closing, now: Progress, before: Progress, obstacle: Failure | None) -> tuple[bool, str]:
    """Work that does no harm is kept, since half a fix often passes no test. A dead agent's must show a gain."""
    if closing.verified:
        return True, "it passes the checks"
    if closing.tampering:
        return False, f"it tampered with the checks ({closing.tampering[0]})"
    if (gain := now.compare(before)) < 0:
        return False, "it made things worse"
    if gain:
        return True, f"{now.share:.0%} of what failed now passes"
    if obstacle in ("crashed", "timeout"):
        return False, "it broke off with nothing to show"
    return True, "it broke nothing"


def cannot_run(item: Evidence) -> str | None:
    """Why a check's result says nothing of the work. One that times out may have found the very bug."""
    output = item.result.output.strip()
    unusable = item.status == "unavailable" or (item.status == "error" and not item.reason.startswith("timed out"))
    if unusable or (not item.passed and (_NO_RUNNER.search(output) or _BAD_SHELL.search(output))):
        return f"`{item.name}` cannot run: {output.splitlines()[-1] if output else item.reason}"
    return None


def _units(evidence: Sequence[Evidence]) -> Iterator[tuple[_Unit, bool]]:
    for place, item in enumerate(evidence):
        cases = [case for case in item.result.tests or () if case.outcome != "skipped"]
        yield from (((place, case.id), case.outcome == "passed") for case in cases)
        if not cases:
            yield (place, ""), item.passed


def _wrecked(item: Evidence) -> bool:
    unreadable = re.search(r"\b(?:Syntax|Indentation)Error\b", item.result.output)
    return item.status in ("error", "unavailable") or (not item.passed and unreadable is not None)
