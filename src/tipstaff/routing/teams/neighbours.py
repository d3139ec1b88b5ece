"""Plans worth a look when the search stops short. Each function returns owners, with a column for each plan."""

import numpy as np

from tipstaff.evidence.logits import Floats, Ints
from tipstaff.routing.teams.problem import Problem

_FEW = 6
_MAX_WORK = 600_000
"""Plans times the square of the steps, which is what judging them takes."""


def starting_plans(problem: Problem, worth: Floats) -> Ints:
    """The best, cheapest and fastest owners: for each step, and for the whole task."""
    cost = np.where(problem.allowed, problem.cost + problem.fee / len(worth), np.inf)
    tables = [-worth, cost, np.where(problem.allowed, problem.seconds, np.inf)]
    solos = np.concatenate([np.argsort(table.sum(axis=0))[:_FEW] for table in tables])
    return np.column_stack([np.tile(solos, (len(worth), 1)), *(table.argmin(axis=1) for table in tables)])


def neighbours(owners: Ints, worth: Floats) -> Ints:
    """Recruit an agent, replace a member, drop one, or move one step."""
    steps, team = np.arange(len(owners)), np.flatnonzero(np.bincount(owners))
    gains = worth - worth[steps, owners][:, None]
    room = max(_MAX_WORK // len(owners) ** 2, _FEW)
    recruits = np.argsort(-np.maximum(gains, 0).sum(axis=0))[: 2 * _FEW]
    plans = [np.where(gains[:, recruits] > 0, recruits, owners[:, None])]
    for member in team[: room // _FEW]:
        own, others = owners == member, team[team != member]
        plans.append(np.where(own[:, None], np.argsort(-gains[own].sum(axis=0))[:_FEW], owners[:, None]))
        if len(others):
            plans.append(np.where(own, others[worth[:, others].argmax(axis=1)], owners)[:, None])
    gains[steps, owners] = -np.inf
    step, member = np.divmod(np.argsort(-gains[:, team], axis=None)[:room], len(team))
    plans.append(np.where(steps[:, None] == step, team[member], owners[:, None]))
    return np.hstack(plans)
