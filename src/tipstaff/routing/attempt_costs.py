"""What an attempt costs where nobody recorded it: the agent's price, times factors for the skill and the task."""

from typing import NamedTuple

import numpy as np

from tipstaff.evidence.logits import Flags, Floats, Ints
from tipstaff.routing.history import Columns

_ROUNDS = 6
# How many attempts at a factor of one each factor starts from.
_SKILL_DOUBT, _CELL_DOUBT, _TASK_DOUBT = 0.5, 2.0, 0.7


class Costs(NamedTuple):
    typical: Floats
    """Agents by skills."""
    task_factor: Floats
    evidence: Floats
    """For each agent: its bills, with a quote counting as one."""
    priced: Flags


def estimate_costs(bills: Columns, quotes: Floats, skills: int, tasks: int) -> Costs:
    """`quotes` is NaN for an agent that gave none. One with no bill either is taken to be as dear as the dearest."""
    task, skill, agent, _, cost, weight = bills
    agents, cell = len(quotes), agent * skills + skill
    evidence = np.bincount(agent, weight, agents).astype(float) + ~np.isnan(quotes)
    priced = evidence > 0
    by_skill, by_cell, by_task = np.ones(skills), np.ones(agents * skills), np.ones(tasks)

    def factor(index: Ints, others: Floats, size: int, doubt: float) -> Floats:
        telling = weight * (cost > 0)  # A free attempt says nothing of how dear its task is.
        ratio = np.divide(cost, others, out=np.zeros(len(cost)), where=others > 0)
        return np.asarray(
            (np.bincount(index, telling * ratio, size) + doubt) / (np.bincount(index, telling, size) + doubt)
        )

    for _ in range(_ROUNDS):
        billed = np.bincount(agent, weight * cost / (by_skill[skill] * by_cell[cell] * by_task[task]), agents)
        price = (billed + np.nan_to_num(quotes)) / np.where(priced, evidence, 1)
        by_skill = factor(skill, price[agent] * by_cell[cell] * by_task[task], skills, _SKILL_DOUBT)
        by_cell = factor(cell, price[agent] * by_skill[skill] * by_task[task], agents * skills, _CELL_DOUBT)
        by_task = factor(task, price[agent] * by_skill[skill] * by_cell[cell], tasks, _TASK_DOUBT)
    price[~priced] = price.max() if priced.any() else 1
    return Costs(price[:, None] * by_skill * by_cell.reshape(agents, skills), by_task, evidence, priced)
