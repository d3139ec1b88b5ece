"""The two studies of plans: replanning at a checkpoint, and whole tasks."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import msgspec

from tipstaff.suite.teams import published
from tipstaff.suite.teams.player import Player
from tipstaff.suite.teams.tally import Maker, Row, Sample, Tick, always, oracle_rows, played
from tipstaff.suite.teams.verdicts import Target, agreement, at_least, at_most, shortfalls
from tipstaff.suite.teams.worlds import baselines
from tipstaff.suite.teams.worlds.independent import Case, draw_cases
from tipstaff.suite.teams.worlds.replay import draw_replays, draw_sweep
from tipstaff.suite.teams.worlds.world import REFERENCE, World, random_world

STATIC, LEARNING, MASKED, CEILING = "Tipstaff, static", "Tipstaff, learning", "Tipstaff, progress masked", "Ceiling"
FRACTIONS = [tenth / 10 for tenth in range(10)]

_PLAYERS: dict[str, Maker] = {
    STATIC: Player(learns=False).policy,
    LEARNING: Player().policy,
    "Tipstaff, static, SAGE's limits": Player(learns=False, narrow=True).policy,
    "Tipstaff, learning, SAGE's limits": Player(narrow=True).policy,
    "Tipstaff, learning, no margin": Player(margin=0).policy,
    "Tipstaff, pass/fail feedback": Player(pass_fail=True).policy,
    "Tipstaff, told overall quality": Player(told_quality=True).policy,
    "Tipstaff, exploring": Player(explore=0.01).policy,
    "Tipstaff, random prior": Player(random_prior=True).policy,
}
_MASKED: dict[str, Maker] = {MASKED: Player(learns=False, masked=True).policy}
_ORACLES = {
    "solo": "Solo oracle",
    "narrow": "Oracle",
    "narrow_ceiling": "Ceiling, SAGE's limits",
    "ceiling": CEILING,
}
_BLIND = {"Continue": baselines.stay, "Greedy": baselines.greedy, "Coalition": baselines.coalition}
_REPLAY_BASELINES = {name: always(policy) for name, policy in (_BLIND | {"Hand off": baselines.hand_off}).items()} | {
    f"{name}, failure-aware": always(baselines.failure_aware(policy)) for name, policy in _BLIND.items()
}
_TASK_BASELINES: dict[str, Maker] = {
    "Incumbent": always(baselines.stay),
    "Advertised solo": always(baselines.advertised_solo),
    "Random team": lambda _, seed: baselines.random_team(seed),
    "Greedy": always(baselines.greedy),
    "Coalition": always(baselines.coalition),
}
_SWEPT = {
    name: (_PLAYERS | _MASKED | _REPLAY_BASELINES)[name] for name in (STATIC, MASKED, LEARNING, "Continue", "Hand off")
}

REPLAY_TICKS = len(_PLAYERS) + len(_MASKED) + len(_REPLAY_BASELINES) + 1 + len(FRACTIONS) * (len(_SWEPT) + 1)
TASK_TICKS = len(_PLAYERS) + len(_TASK_BASELINES) + 1
"""For each seed."""


class Setup(NamedTuple):
    seeds: Sequence[int]
    cases: int
    random_worlds: bool

    def samples(self, draw: Callable[[World, int, int], Sequence[Case]]) -> list[Sample]:
        worlds = {seed: random_world(seed) if self.random_worlds else REFERENCE for seed in self.seeds}
        return [Sample(seed, world, draw(world, seed, self.cases)) for seed, world in worlds.items()]

    def is_published(self, cases: int) -> bool:
        return (sorted(self.seeds), self.cases, self.random_worlds) == (sorted(published.SEEDS), cases, False)


class SweepPoint(msgspec.Struct, frozen=True):
    fraction: float
    utilities: dict[str, float]
    gain: float
    """From knowing the progress."""
    published_sage_gain: float | None


class Study(msgspec.Struct, frozen=True):
    rows: list[Row]
    targets: list[Target]
    """Only for the published seeds and sizes, like the published rows."""
    shortfalls: list[str]
    sweep: list[SweepPoint] = []


def checkpoint_study(setup: Setup, sweep_cases: int, tick: Tick) -> Study:
    rows = _rows(setup.samples(draw_replays), _PLAYERS | _MASKED, _REPLAY_BASELINES, tick)
    sweep, targets = list(_sweep(setup._replace(cases=sweep_cases), tick)), []
    if setup.is_published(published.REPLAYS):
        targets = [
            agreement(rows, published.BASELINE_REPLAYS),
            at_least(f"{STATIC}: utility", rows[STATIC].utility, 0.365),
            at_least(f"{LEARNING}: utility", rows[LEARNING].utility, 0.385),
            at_most(f"{LEARNING}: misses", rows[LEARNING].misses or 0, published.SAGE_REPLAYS["SAGE"]["misses"]),
        ]
        rows |= _published(published.SAGE_REPLAYS)
    behind = [f"{p.fraction:.1f}" for p in sweep if p.utilities[STATIC] < p.utilities["Continue"] - 1e-9]
    notes = [f"In the sweep, always continuing beats {STATIC} at {', '.join(behind)}."] if behind else []
    return Study(list(rows.values()), targets, [*shortfalls(rows, STATIC, LEARNING), *notes], sweep)


def team_study(setup: Setup, tick: Tick) -> Study:
    rows, targets = _rows(setup.samples(draw_cases), _PLAYERS, _TASK_BASELINES, tick), []
    if setup.is_published(published.TASKS):
        targets = [
            agreement(rows, published.BASELINE_TASKS),
            at_least(f"{LEARNING}: utility", rows[LEARNING].utility, 0.495),
        ]
        rows |= _published(published.SAGE_TASKS)
    return Study(list(rows.values()), targets, list(shortfalls(rows, STATIC, LEARNING)))


def _rows(samples: list[Sample], ours: dict[str, Maker], others: dict[str, Maker], tick: Tick) -> dict[str, Row]:
    rows = *played("planner", ours, samples, tick), *played("baseline", others, samples, tick)
    return {row.policy: row for row in (*rows, *oracle_rows(_ORACLES, samples, tick))}


def _published(table: published.Table) -> dict[str, Row]:
    return {name: msgspec.convert({"policy": name, "kind": "published"} | row, Row) for name, row in table.items()}


def _sweep(setup: Setup, tick: Tick) -> Iterator[SweepPoint]:
    for fraction in FRACTIONS:
        samples = setup.samples(partial(draw_sweep, fraction=fraction))
        rows = *played("planner", _SWEPT, samples, tick), *oracle_rows({"ceiling": CEILING}, samples, tick)
        utilities = {row.policy: row.utility for row in rows}
        sage = published.SAGE_SWEEP.get(fraction) if setup.is_published(published.SWEEP_CASES) else None
        yield SweepPoint(fraction, utilities, utilities[STATIC] - utilities[MASKED], sage)
