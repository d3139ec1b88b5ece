"""Policies to compare with. All but the oracles go by advertised skills and quotes."""

from collections.abc import Callable, Iterator, Sequence
from itertools import product
from random import Random
from typing import NamedTuple

from tipstaff.suite.teams.worlds import tasks
from tipstaff.suite.teams.worlds.independent import Case
from tipstaff.suite.teams.worlds.tasks import OBJECTIVE, Job, Outcome, Owners
from tipstaff.suite.teams.worlds.world import World

Policy = Callable[[Case], Owners]


class Quote(NamedTuple):
    feasible: bool
    value: float


def quote(world: World, job: Job, owners: Owners, team: Sequence[str] = ()) -> Quote:
    """`team` may have idle members, who are charged."""
    workers, cost = world.workers, 0.0
    for name in team or tasks.team_of(owners):
        cost += workers[name].cost * (0.15 + 0.85 * sum(need.weight for need in job.needs if owners[need.name] == name))
    order, size = tasks.in_order(job.needs), tasks.total(need.weight for need in job.needs)
    ms = tasks.makespan(order, owners, lambda need: workers[owners[need.name]].ms * need.weight / size)
    ms *= 1 + job.overhead * tasks.links(job.needs, owners)
    skill = sum(need.weight * workers[owners[need.name]].advertised[need.name] for need in job.needs)
    value = skill - OBJECTIVE["cost"] * cost / job.budget - OBJECTIVE["time"] * ms / job.deadline
    return Quote(cost <= job.budget and ms <= job.deadline, value)


def solo(case: Case, name: str) -> Owners:
    return {need.name: name for need in case.order}


def stay(case: Case) -> Owners:
    return solo(case, case.world.incumbent)


def hand_off(case: Case) -> Owners:
    others = (solo(case, name) for name in case.able if name != case.world.incumbent)
    return max(others, key=lambda owners: quote(case.world, case.rest, owners).value)


def advertised_solo(case: Case) -> Owners:
    def value(name: str) -> float:
        job, worker = case.job, case.world.workers[name]
        skill = sum(need.weight * worker.advertised[need.name] for need in job.needs)
        return skill - 0.12 * worker.cost / job.budget - 0.05 * worker.ms / job.deadline

    return solo(case, max(case.able, key=value))


def greedy(case: Case) -> Owners:
    world, job = case.world, case.rest

    def assigned(team: list[str]) -> Owners:
        return {need.name: max(team, key=lambda name: world.workers[name].advertised[need.name]) for need in job.needs}

    team = [world.incumbent]
    value = quote(world, job, assigned(team)).value
    while len(team) < 3:
        quotes = {
            peer: quote(world, job, assigned([*team, peer]), [*team, peer]) for peer in sorted({*case.able} - {*team})
        }
        better = {peer: each.value for peer, each in quotes.items() if each.feasible and each.value > value + 1e-12}
        if not better:
            break
        team.append(max(better, key=better.__getitem__))
        value = better[team[-1]]
    return assigned(team)


def coalition(case: Case) -> Owners:
    world, job = case.world, case.rest

    def rank(owners: Owners) -> tuple[bool, float]:
        feasible, value = quote(world, job, owners)
        return feasible, value - 0.025 * tasks.links(job.needs, owners)

    return max((each for each in _plans(case, tasks.permitted(world, job)) if _narrow(world, each)), key=rank)


def random_team(seed: int) -> Policy:
    draw = Random(seed + 100003)

    def policy(case: Case) -> Owners:
        incumbent = case.world.incumbent
        for _ in range(24):
            size = draw.randint(1, min(3, len(case.able)))
            team = [incumbent, *draw.sample(sorted({*case.able} - {incumbent}), size - 1)]
            owners = {need.name: team[draw.randrange(size)] for need in case.job.needs}
            if quote(case.world, case.job, owners).feasible:
                return owners
        return stay(case)

    return policy


def failure_aware(policy: Policy) -> Policy:
    return lambda case: policy(case) if case.world.incumbent in case.able else hand_off(case)


class Oracles(NamedTuple):
    """The best plans by true utility."""

    solo: Owners
    """Truly within the budget and deadline first, like `narrow`."""
    narrow: Owners
    """One agent, or up to three with the incumbent: the plans that SAGE can make."""
    narrow_ceiling: Owners
    ceiling: Owners


def oracles(case: Case) -> Oracles:
    judged = [(case.judge(owners), owners) for owners in _plans(case, case.able)]
    narrow = [each for each in judged if _narrow(case.world, each[1])]
    solos = [each for each in narrow if len(tasks.team_of(each[1])) == 1]
    bests = max(solos, key=_fitting), max(narrow, key=_fitting), max(narrow, key=_utility), max(judged, key=_utility)
    return Oracles(*(owners for _, owners in bests))


def _utility(judged: tuple[Outcome, Owners]) -> float:
    return judged[0].utility


def _fitting(judged: tuple[Outcome, Owners]) -> tuple[bool, float]:
    return not (judged[0].late or judged[0].over_budget), judged[0].utility


def _plans(case: Case, agents: list[str]) -> Iterator[Owners]:
    names = [need.name for need in case.order]
    return (dict(zip(names, owners, strict=True)) for owners in product(agents, repeat=len(names)))


def _narrow(world: World, owners: Owners) -> bool:
    team = set(owners.values())
    return len(team) == 1 or (len(team) <= 3 and world.incumbent in team)
