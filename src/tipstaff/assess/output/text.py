"""A report as lines for a terminal. The caller escapes them."""

import textwrap
from collections.abc import Iterable, Iterator

from tipstaff.assess.report import Report, Signal

NOTICE = "This supports a person's decision, and is not one."
_BAR, _WIDTH = 20, 100


def lines(report: Report) -> Iterator[str]:
    """`#n` is the signal behind a figure."""
    label = " (synthetic)" if report.synthetic else ""
    yield f"{report.candidate or 'Candidate'}{label} for {report.role or 'the role'}, as of {report.as_of}"
    yield ""
    yield from textwrap.wrap(f"{report.recommendation.upper()}. {report.reason}", _WIDTH)
    yield ""
    width = min(max(len("Overall"), *(len(each.skill) for each in report.skills)), 40)
    yield f"{'Overall':{width}}  {_range(report.fit, report.low, report.high)}  #{report.signal}"
    for each in report.skills:
        status = each.status + ("" if each.critical else ", not critical")
        yield f"{each.skill:{width}}  {_range(each.fit, each.low, each.high)}  #{each.signal} {status}"
    yield from _section("Next checks", (f"{each.action} #{each.signal}" for each in report.next_checks))
    sides = (
        f"{d.skill}: for, {', '.join(d.supporting)}; against, {', '.join(d.opposing)}. #{d.signal}"
        for d in report.dissent
    )
    yield from _section("Dissent", sides)
    yield from _section("Contradictions", (f"{c.subject}: {c.finding} #{c.signal}" for c in report.contradictions))
    yield from _section("Not known", report.gaps)
    yield from _section("Background", _background(report))
    yield from _section("Warnings", report.warnings)
    yield ""
    yield NOTICE


def trace(report: Report, seq: int) -> Iterator[str]:
    """A signal and all that it rests on, each shown once."""
    waiting, seen = [(seq, 0)], set()
    while waiting:
        seq, depth = waiting.pop()
        signal = report.signals[seq - 1]
        yield "  " * depth + (f"#{seq} as above" if seq in seen else _signal(signal))
        waiting += [] if seq in seen else [(parent, depth + 1) for parent in reversed(signal.parents)]
        seen.add(seq)


def _signal(signal: Signal) -> str:
    values = ", ".join(f"{name} {value:g}" for name, value in signal.values.items())
    origin = f" (from {signal.producer}; {signal.source})" if signal.source else ""
    return f"#{signal.seq} {signal.kind}, {signal.subject}: {values}{origin}"


def _range(fit: float, low: float, high: float) -> str:
    point, first, last = (min(int(value * _BAR), _BAR - 1) for value in (fit, low, high))
    bar = "".join("●" if n == point else "━" if first <= n <= last else "·" for n in range(_BAR))
    return f"{bar} {fit:4.0%} {f'({low:.0%} to {high:.0%})':14}"


def _background(report: Report) -> Iterator[str]:
    if path := report.trajectory:
        turns = "".join(f"; {each.kind} in {each.date.year}" for each in path.inflections)
        pace = f"{path.pace:+.2f} levels a year, {path.years_at_level:g} years at the latest"
        yield f"Trajectory: {path.shape}, {pace}{turns}. #{path.signal}"
    if (context := report.context).verdict != "unknown" or (context.structured, context.chaotic) != (0.5, 0.5):
        chances = f"structured {context.structured:.0%}, chaotic {context.chaotic:.0%}"
        yield f"Fit to the organisation: {context.verdict}; {chances}. #{context.signal}"
    for each in report.reviewers:
        if each.outcomes:
            yield f"{each.reviewer} weighs {each.weight:.2f}, from {each.outcomes} known outcomes. #{each.signal}"


def _section(title: str, items: Iterable[str]) -> Iterator[str]:
    if found := list(items):
        yield from ("", title)
        for item in found:
            yield from textwrap.wrap(item, _WIDTH, initial_indent="  ", subsequent_indent="    ")
