"""How long a plan takes, in CPU time: from plain dicts to the answer, with a new planner each time."""

import time
from collections.abc import Iterator, Sequence
from random import Random
from statistics import median
from typing import Any, NamedTuple

from msgspec import Struct

from tipstaff.routing.teams.planner import Planner
from tipstaff.suite.teams import published
from tipstaff.suite.teams.tally import Tick
from tipstaff.suite.teams.verdicts import Target, at_most
from tipstaff.suite.teams.worlds.tasks import OBJECTIVE

SEEDS = (17, 18, 19)
_SKILLS = ("plan", "code", "research", "security", "vision", "review")
_AFTER = {"research": ["code"], "vision": ["security"]}
_LESSONS = 30


class Size(NamedTuple):
    agents: int
    steps: int = len(_SKILLS)
    tight: bool = False
    """With a budget and a deadline that bind."""


_LIMITS_MS = {Size(20): 5, Size(40): 5, Size(80): 5, Size(1000): 100, Size(100, 30): 250, Size(100, 30, True): 250}


class Timing(Struct, frozen=True):
    agents: int
    steps: int
    tight: bool
    ms: float
    worst_seed_ms: float
    nodes: int
    """The most on any seed, like `gap`."""
    gap: float | None
    learning_ms: float
    """To observe a result and take it in."""
    published_sage_ms: float | None


def timings(sizes: Sequence[Size], seeds: Sequence[int], repeats: int, tick: Tick) -> Iterator[Timing]:
    for size in sizes:
        times, plans = [], []
        for seed in seeds:
            agents, task = scaling_case(seed, size)
            spent = []
            for _ in range(repeats):
                start = time.thread_time()
                plans.append(Planner(agents, OBJECTIVE).plan(task))
                spent.append(1000 * (time.thread_time() - start))
            times.append(median(spent))
            tick()
        gaps = [plan.gap for plan in plans if plan.gap is not None]
        gap, nodes = max(gaps) if len(gaps) == len(plans) else None, max(plan.nodes for plan in plans)
        sage = published.SAGE_MS.get(size.agents) if size == Size(size.agents) else None
        yield Timing(*size, median(times), max(times), nodes, gap, _learning_ms(seeds[0], size), sage)


def targets(measured: Sequence[Timing]) -> list[Target]:
    sized = {Size(each.agents, each.steps, each.tight): each for each in measured}
    return [
        at_most(f"{size.agents} agents, {size.steps} steps{', tight' * size.tight}: ms", sized[size].ms, limit)
        for size, limit in _LIMITS_MS.items()
        if size in sized
    ]


def scaling_case(seed: int, size: Size) -> tuple[list[dict[str, Any]], dict[str, Any]]:
    """SAGE's scaling case. With another number of steps, their skills and dependencies are drawn."""
    draw = Random(seed)
    agents = [
        {"id": f"agent{number}", "skills": {skill: draw.uniform(0.10, 0.99) for skill in _SKILLS}}
        | {"cost": draw.uniform(0.01, 0.08), "seconds": draw.uniform(0.5, 1.4)}
        for number in range(size.agents)
    ]
    steps: list[dict[str, Any]] = [{"id": skill, "after": _AFTER.get(skill, [])} for skill in _SKILLS]
    if size.steps != len(steps):
        steps = [
            {"id": f"step{number}", "skill": draw.choice(_SKILLS)}
            | {"after": [f"step{draw.randrange(number)}"] if number and draw.random() < 0.5 else []}
            for number in range(size.steps)
        ]
    limits = {"budget": 0.03, "deadline": 0.4} if size.tight else {"budget": 1.5, "deadline": 6}
    return agents, {"incumbent": "agent0", "steps": [step | {"minimum": 0.6} for step in steps]} | limits


def _learning_ms(seed: int, size: Size) -> float:
    """`observe` leaves the fitting to the next question, so one is asked."""
    (agents, task), draw, spent = scaling_case(seed, size), Random(seed), []
    planner = Planner(agents, OBJECTIVE)
    plan = planner.plan(task)
    for _ in range(_LESSONS):
        scores, start = {step: draw.uniform(0.3, 0.9) for step in plan.owners}, time.thread_time()
        planner.observe(plan, scores, plan.cost * draw.uniform(0.8, 1.4), plan.seconds * draw.uniform(0.8, 1.4))
        planner.abilities.forecast(["agent0"], _SKILLS)
        spent.append(1000 * (time.thread_time() - start))
    return sum(spent) / len(spent)
