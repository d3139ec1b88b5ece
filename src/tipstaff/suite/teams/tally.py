"""Runs policies over each seed's cases, and sums up how they did."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

import numpy as np
from msgspec import Struct

from tipstaff.suite.teams.worlds.baselines import Policy, oracles
from tipstaff.suite.teams.worlds.independent import Case
from tipstaff.suite.teams.worlds.tasks import Owners
from tipstaff.suite.teams.worlds.world import World

Kind = Literal["planner", "baseline", "oracle", "published"]
Maker = Callable[[World, int], Policy]
Tick = Callable[[], object]

WINDOWS = 5
_MEASURES = ("utility", "quality", "cost", "time", "waste", "switches", "misses")


class Sample(NamedTuple):
    seed: int
    world: World
    cases: Sequence[Case]


class Row(Struct, frozen=True):
    """Means over all cases. Cost and time are shares of the budget and deadline."""

    policy: str
    kind: Kind
    utility: float
    deviation: float
    """Of the seeds' mean utilities."""
    quality: float | None = None
    cost: float | None = None
    time: float | None = None
    waste: float | None = None
    switches: float | None = None
    misses: float | None = None
    windows: list[float] = []
    """Utility in each fifth of a seed's cases, in order."""


def played(kind: Kind, makers: Mapping[str, Maker], samples: Sequence[Sample], tick: Tick) -> Iterator[Row]:
    for name, make in makers.items():
        choices = []
        for seed, world, cases in samples:
            choices.append(list(map(make(world, seed), cases)))
            tick()
        yield _row(name, kind, samples, choices)


def oracle_rows(names: Mapping[str, str], samples: Sequence[Sample], tick: Tick) -> Iterator[Row]:
    """`names` gives a row's name for each field of `Oracles` that is wanted."""
    found = []
    for sample in samples:
        found.append(list(map(oracles, sample.cases)))
        tick()
    for field, name in names.items():
        yield _row(name, "oracle", samples, [[getattr(each, field) for each in seed] for seed in found])


def always(policy: Policy) -> Maker:
    return lambda _world, _seed: policy


def _row(name: str, kind: Kind, samples: Sequence[Sample], choices: list[list[Owners]]) -> Row:
    table = np.array([list(map(_measures, each.cases, plans)) for each, plans in zip(samples, choices, strict=True)])
    means = dict(zip(_MEASURES, table.mean(axis=(0, 1)).tolist(), strict=True))
    windows = [float(part.mean()) for part in np.array_split(table[..., 0], min(WINDOWS, table.shape[1]), axis=1)]
    return Row(name, kind, deviation=float(table[..., 0].mean(axis=1).std()), windows=windows, **means)


def _measures(case: Case, owners: Owners) -> tuple[float, ...]:
    outcome, job, switched = case.judge(owners), case.job, set(owners.values()) != {case.world.incumbent}
    shares = outcome.cost / job.budget, outcome.ms / job.deadline
    return outcome.utility, outcome.quality, *shares, outcome.waste, switched, outcome.late
