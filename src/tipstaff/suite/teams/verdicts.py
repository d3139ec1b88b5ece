"""What a study's figures come to: the targets met or missed, and where the planner is behind."""

from collections.abc import Iterator, Mapping

from msgspec import Struct

from tipstaff.suite.teams.published import Table
from tipstaff.suite.teams.tally import Row

_TOLERANCE = 0.002


class Target(Struct, frozen=True):
    name: str
    measured: float
    target: str
    met: bool


def at_least(name: str, measured: float, limit: float) -> Target:
    return Target(name, measured, f"at least {limit:g}", measured >= limit)


def at_most(name: str, measured: float, limit: float) -> Target:
    return Target(name, measured, f"at most {limit:g}", measured <= limit)


def agreement(rows: Mapping[str, Row], published: Table) -> Target:
    worst = max(abs(getattr(rows[name], key) - x) for name, figures in published.items() for key, x in figures.items())
    return at_most("Baselines: furthest figure from the published one", worst, _TOLERANCE)


def shortfalls(rows: Mapping[str, Row], *headline: str) -> Iterator[str]:
    """The planner's rows that a baseline beats on utility, and its headline rows that lose on another count."""
    best = max((row for row in rows.values() if row.kind == "baseline"), key=lambda row: row.utility)
    for row in rows.values():
        if row.kind == "planner" and row.utility < best.utility:
            yield f"{row.policy} trails {best.policy} on utility: {row.utility:.3f} against {best.utility:.3f}."
    rival = max((row for row in rows.values() if row.kind == "published"), key=lambda row: row.utility, default=best)
    for ours in (rows[name] for name in headline):
        pairs = {name: (getattr(ours, name), getattr(rival, name)) for name in ("cost", "waste", "misses")}
        worse = [
            f"{name} {own:.3f} against {other:.3f}" for name, (own, other) in pairs.items() if other and own > other
        ]
        if worse:
            yield f"{ours.policy} is behind {rival.policy} on {', '.join(worse)}."
