"""Turns a history into a full table of tasks by agents, on which any ladder can be played.

Failures are correlated, so a row is a whole task. A cell holds what happened where that is known. Elsewhere it holds
the ability model's chance at an ease drawn from what the task's other results imply, which also undoes the bias of a
history in which dear agents met only the tasks that cheap ones had failed. A few wholly modelled tasks are added, so
that a short history is not taken at its word and an empty one still gives a table.
"""

from collections.abc import Sequence
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from tipstaff.evidence.logits import Flags, Floats, Ints, flattening, sigmoid
from tipstaff.routing.attempt_costs import Costs, estimate_costs
from tipstaff.routing.history import Columns, History

MAX_TASKS = 5000
"""A longer history is sampled evenly. The ability model and the costs still learn from all of it."""
_MODELLED_TASKS = 10.0
_MODELLED_ROWS = 32
_FILLED_ROWS = 600
"""Tasks with gaps are repeated at different eases until the table is about this long."""
_COST_DOUBT = 0.7
"""The standard deviation of the logarithm of a price that rests on one bill."""
_HOPE = 1.0
"""When exploring, standard deviations of optimism about every agent."""
_PRICE_HOPE = 0.7
"""When exploring, optimism about the dearest agent, in standard deviations for each factor of e in the roster's size.

Its price keeps it off every rung but the last, and the more rivals it has, the less often chance alone puts it there.
"""
_QUANTILES = np.array([NormalDist().inv_cdf((rank + 0.5) / _MODELLED_ROWS) for rank in range(_MODELLED_ROWS)])
_STRIDE = 13
"""Coprime with the number of quantiles, so that successive rows visit them all, far apart."""


class Scenarios(NamedTuple):
    chance: Floats
    cost: Floats
    weight: Floats
    """Of each row. They sum to one."""
    evidence: float
    """How many tasks the table is worth."""
    priced: Flags


class _Rows(NamedTuple):
    skill: Ints
    ease: Floats
    cost_factor: Floats
    weight: Floats


def scenarios(
    history: History, agents: Sequence[str], skill: str | None, explore: np.random.Generator | None
) -> Scenarios:
    """With `explore`, abilities and prices are drawn from their doubt instead of averaged over it."""
    model = history.abilities
    skills = [skill] if skill is not None else list(model.skills) or [""]
    forecast = model.forecast(agents, skills)
    agent_numbers, skill_numbers = [model.agents[name] for name in agents], [model.skills[name] for name in skills]
    everything = history.columns()
    costs = _costs(history, everything)
    price = costs.typical[np.ix_(agent_numbers, skill_numbers)]
    ability, doubt = forecast.mean, forecast.ability_variance
    if explore is not None:
        hope = _PRICE_HOPE * np.log(len(agents)) * _dearness(price, costs.priced[agent_numbers])
        hope += _HOPE + explore.standard_normal((len(agents), 1))
        ability, doubt = ability + np.sqrt(doubt) * hope, 0 * doubt
        price = _drawn_prices(price, costs.evidence[agent_numbers], explore)

    tasks, known = _sample(
        everything, _places(agent_numbers, len(model.agents)), _places(skill_numbers, len(model.skills))
    )
    shape = (len(tasks), len(agents))
    score, cost = _table(known, known.score, shape), _table(known, known.cost, shape)
    repeats = min(_MODELLED_ROWS, -(-_FILLED_ROWS // len(tasks))) if np.isnan(score).any() else 1
    real = _real_rows(history, tasks, known, costs, repeats)
    modelled = _modelled_rows(real, len(skills), forecast.ease_variance)
    rows = _Rows._make(map(np.concatenate, zip(real, modelled, strict=True)))

    chance = sigmoid(flattening(doubt).T[rows.skill] * (ability.T[rows.skill] + rows.ease[:, None]))
    charge = price.T[rows.skill] * rows.cost_factor[:, None]
    for table, facts in ((chance, score), (charge, cost)):
        facts = np.repeat(facts, repeats, axis=0)
        np.copyto(table[: len(facts)], facts, where=~np.isnan(facts))
    evidence = float(real.weight.sum() * (~np.isnan(score)).sum() / max(score.size, 1)) + _MODELLED_TASKS
    return Scenarios(chance, charge, rows.weight / rows.weight.sum(), evidence, costs.priced[agent_numbers])


def _costs(history: History, every: Columns) -> Costs:
    bills = every.where(~np.isnan(every.cost))
    quotes = np.array([history.quotes.get(name, np.nan) for name in history.abilities.agents])
    return estimate_costs(bills, quotes, len(history.abilities.skills), len(history.tasks))


def _dearness(price: Floats, priced: Flags) -> Floats:
    """From 0 for the cheaper half of the agents to 1 for the dearest."""
    if not priced.any():
        return 0 * price
    usual, top = np.median(price[priced], axis=0), price[priced].max(axis=0)
    return np.asarray(priced[:, None] * np.maximum(price - usual, 0) / np.maximum(top - usual, 1e-12))


def _drawn_prices(price: Floats, evidence: Floats, random: np.random.Generator) -> Floats:
    priced = evidence > 0
    if priced.any():  # An agent that is assumed to be dear would never be tried, and so never be priced.
        price = np.where(priced[:, None], price, np.median(price[priced], axis=0))
    return (
        price * np.exp(_COST_DOUBT * random.standard_normal(len(price)) / np.sqrt(np.maximum(evidence, 0.25)))[:, None]
    )


def _places(chosen: list[int], count: int) -> Ints:
    """Each number's place among the chosen, or -1."""
    places = np.full(count, -1)
    places[chosen] = range(len(chosen))
    return places


def _sample(every: Columns, agent_places: Ints, skill_places: Ints) -> tuple[Ints, Columns]:
    """The tasks to play, and the chosen agents' attempts at them, renumbered to suit the table."""
    wanted = (agent_places[every.agent] >= 0) & (skill_places[every.skill] >= 0) & (every.weight > 0)
    tasks = np.unique(every.task[wanted])
    if len(tasks) > MAX_TASKS:
        tasks = tasks[np.linspace(0, len(tasks) - 1, MAX_TASKS).astype(np.intp)]
        wanted &= np.isin(every.task, tasks)
    task, skill, agent, score, cost, weight = every.where(wanted)
    return tasks, Columns(np.searchsorted(tasks, task), skill_places[skill], agent_places[agent], score, cost, weight)


def _table(known: Columns, values: Floats, shape: tuple[int, int]) -> Floats:
    """Each cell's weighted mean, or NaN."""
    cell, size = known.task * shape[1] + known.agent, shape[0] * shape[1]
    weight = known.weight * ~np.isnan(values)
    total, count = np.bincount(cell, weight * np.nan_to_num(values), size), np.bincount(cell, weight, size)
    means: Floats = np.divide(total, count, out=np.full(size, np.nan), where=count > 0)
    return means.reshape(shape)


def _real_rows(history: History, tasks: Ints, known: Columns, costs: Costs, repeats: int) -> _Rows:
    skill, weight = np.zeros(len(tasks), np.intp), np.zeros(len(tasks))
    skill[known.task] = known.skill
    np.maximum.at(weight, known.task, known.weight)
    mean, variance = history.abilities.ease(tasks.tolist())
    task = np.repeat(np.arange(len(tasks)), repeats)
    ease = mean[task] + np.sqrt(variance[task]) * _QUANTILES[np.arange(len(task)) * _STRIDE % _MODELLED_ROWS]
    return _Rows(skill[task], ease, costs.task_factor[tasks[task]], weight[task] / repeats)


def _modelled_rows(real: _Rows, skills: int, ease_variance: float) -> _Rows:
    mix = np.bincount(real.skill, real.weight, skills) if len(real.skill) else np.ones(skills)
    skill = np.repeat(np.flatnonzero(mix), _MODELLED_ROWS)
    ease = np.resize(np.sqrt(ease_variance) * _QUANTILES, len(skill))
    return _Rows(skill, ease, np.ones(len(skill)), _MODELLED_TASKS / _MODELLED_ROWS * mix[skill] / mix.sum())
