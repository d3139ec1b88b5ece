"""Tasks, their schedule, and the rules that the judges share."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import accumulate
from random import Random
from typing import NamedTuple

from tipstaff.suite.teams.worlds.world import Laws, Worker, World

OBJECTIVE = {"cost": 0.22, "time": 0.10, "late": 0.40}

Owners = dict[str, str]


class Need(NamedTuple):
    """A requirement, named after its skill."""

    name: str
    weight: float
    minimum: float
    after: tuple[str, ...] = ()


class Job(NamedTuple):
    needs: list[Need]
    permission: str
    budget: float
    deadline: float
    progress: float
    overhead: float
    transferability: float
    difficulty: float


class Outcome(NamedTuple):
    utility: float
    quality: float
    scores: dict[str, float]
    cost: float
    """Added by the plan, like `ms`."""
    ms: float
    late: bool
    over_budget: bool
    waste: float = 0.0


def total(weights: Iterable[float]) -> float:
    """Adds left to right, which `sum` does not from Python 3.12 on.

    The incumbent's quote equals one of the deadlines, so the last bit says whether it fits, and so how many numbers
    the random team draws. The published row depends on it.
    """
    return list(accumulate(weights))[-1]


def draw_job(world: World, draw: Random) -> Job:
    names = draw.sample(world.skills, draw.choices((1, 2, 3, 4), (0.18, 0.36, 0.32, 0.14))[0])
    weights = [draw.uniform(0.6, 1.4) for _ in names]
    needs = []
    for index, (name, weight) in enumerate(zip(names, weights, strict=True)):
        after = (names[draw.randrange(index)],) if index and draw.random() < 0.48 else ()
        needs.append(Need(name, weight / total(weights), draw.uniform(0.58, 0.78), after))
    permission = "secure" if draw.random() < 0.12 else "public"
    budget, deadline = draw.choice((0.12, 0.20, 0.32, 0.45)), draw.choice((900, 1400, 2200, 3200))
    ranges = (0.2, 0.8), (0, 0.85), (0.15, 0.35), (0.02, 0.12), (0.35, 0.90), (0.15, 0.85)
    _tolerance, progress, _friction, overhead, transferability, difficulty = (draw.uniform(*each) for each in ranges)
    return Job(needs, permission, budget, deadline, progress, overhead, transferability, difficulty)


def permitted(world: World, job: Job) -> list[str]:
    return [name for name, worker in world.workers.items() if job.permission in worker.permissions]


def in_order(needs: Iterable[Need]) -> list[Need]:
    """Each wave of ready requirements, by name. Dependencies that are not among them count as met."""
    waiting, order = {need.name: need for need in needs}, []
    while waiting:
        wave = sorted(name for name, need in waiting.items() if waiting.keys().isdisjoint(need.after))
        order += [waiting.pop(name) for name in wave]
    return order


def makespan(
    order: Sequence[Need], owners: Owners, duration: Callable[[Need], float], ready: Mapping[str, float] | None = None
) -> float:
    ends: dict[str, float] = {}
    free: dict[str, float] = {}
    for need in order:
        owner, earliest = owners[need.name], ready.get(need.name, 0.0) if ready else 0.0
        start = max(earliest, free.get(owner, 0.0), *(ends.get(name, 0.0) for name in need.after))
        ends[need.name] = free[owner] = start + duration(need)
    return max(ends.values())


def links(needs: Iterable[Need], owners: Owners) -> int:
    pairs = {(owners[name], owners[need.name]) for need in needs for name in need.after if name in owners}
    return sum(source != target for source, target in pairs)


def team_of(owners: Owners) -> list[str]:
    return list(dict.fromkeys(owners.values()))


def true_score(laws: Laws, worker: Worker, need: Need, job: Job) -> float:
    bar = laws.threshold + laws.difficulty * job.difficulty + laws.minimum * need.minimum**2
    return 1 / (1 + math.exp(-laws.steepness * (worker.latent[need.name] ** laws.skill_power - bar)))


def team_quality(world: World, laws: Laws, job: Job, scores: Mapping[str, float], team: list[str]) -> float:
    mean = math.prod(math.pow(scores[need.name], need.weight) for need in job.needs)
    blend = (1 - laws.weakest_link) * mean + laws.weakest_link * min(scores.values())
    return blend * world.harmony(team) / (1 + laws.crowding * math.pow(len(team) - 1, laws.crowding_power))


def utility(job: Job, quality: float, cost: float, ms: float) -> float:
    time = OBJECTIVE["time"] * ms / job.deadline + OBJECTIVE["late"] * max(0, ms / job.deadline - 1)
    return quality - OBJECTIVE["cost"] * cost / job.budget - time
