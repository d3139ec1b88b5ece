"""Chooses who is next. Each step's ladder nominates an agent, and the planner decides among the nominees."""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from msgspec import structs

from tipstaff.config.agents import Agent
from tipstaff.evidence.ability import Abilities
from tipstaff.jobs.entries import Action, Attempt
from tipstaff.jobs.spec import Step
from tipstaff.routing.history import History
from tipstaff.routing.ladder import Choices
from tipstaff.routing.teams.planner import PRIOR, Planner
from tipstaff.spend.money import Nano, dollars, from_usd, to_usd

_LEAST_PROGRESS = 0.25
"""Checks often show nothing until the work is nearly done."""


class Choice(NamedTuple):
    action: Action
    agent: str | None
    reason: str


class Standpoint(NamedTuple):
    """Where a job stands at a checkpoint."""

    agents: Mapping[str, Agent]
    unfinished: Sequence[Step]
    attempts: Sequence[Attempt]
    """Of all its steps, oldest first."""
    left: Nano
    max_attempts: int
    seconds_left: float | None = None


def choose(step: Step, at: Standpoint, history: History) -> Choice:
    tried = [each for each in at.attempts if each.step == step.id]
    last = tried[-1] if tried else None
    if at.seconds_left is not None and at.seconds_left <= 0:
        return Choice("stop", None, "the deadline has passed")
    if len(tried) >= at.max_attempts:
        return Choice("stop", None, f"{len(tried)} attempts are the most for one step")
    at = _spelled_alike(step, at)
    for name, agent in at.agents.items():
        history.join(name, agent.claims, agent.cost)
    nominee, reason = _nominate(step, at, history)
    going_on = last.agent if last and last.cut_short and last.kept and at.left else None
    if nominee is None:
        return Choice("continue" if going_on else "stop", going_on, reason)
    begun = {each.step for each in at.attempts}
    ahead = {other.id: _nominate(other, at, history)[0] for other in at.unfinished if other.id not in {*begun, step.id}}
    roster = sorted({name for name in (nominee, going_on, *ahead.values()) if name})
    # The planner prices one try, and a ladder knows that a cheap failure can be made good. So it may only economise.
    cheaper = {name for name in candidates(step, at) if _quote(at.agents[name]) < _quote(at.agents[nominee])}
    may = {step.id: {name for name in roster if name in {nominee, going_on, *cheaper}}}
    if len(may[step.id]) > 1:
        may |= {other.id: {*candidates(other, at)} for other in at.unfinished if ahead.get(other.id)}
        owner, words = _plan(step, roster, may, last if going_on else None, at, history)
        nominee, reason = owner, reason if owner == nominee and not going_on else f"the planner: {words}"
    return Choice(_action(nominee, last, at), nominee, reason)


def untried(step: Step, at: Standpoint) -> list[str]:
    tried = {each.agent for each in at.attempts if each.step == step.id}
    return [name for name in at.agents if name not in tried and name in (step.agents or at.agents)]


def candidates(step: Step, at: Standpoint) -> list[str]:
    return [name for name in untried(step, at) if _quote(at.agents[name]) <= at.left]


def _spelled_alike(step: Step, at: Standpoint) -> Standpoint:
    """A claim of `Code`, as an Agent Card may put it, is a claim of a step's `code`."""
    spelling = {each.skill.casefold(): each.skill for each in (*at.unfinished, step)}
    agents = {
        name: structs.replace(agent, skills={spelling.get(k.casefold(), k): v for k, v in agent.claims.items()})
        for name, agent in at.agents.items()
    }
    steps = [structs.replace(each, skill=spelling[each.skill.casefold()]) for each in at.unfinished]
    return at._replace(agents=agents, unfinished=steps)


def _nominate(step: Step, at: Standpoint, history: History) -> tuple[str | None, str]:
    if not (names := candidates(step, at)):
        if not (too_dear := untried(step, at)):
            return None, "every agent has had its turn"
        name = min(too_dear, key=lambda each: _quote(at.agents[each]))
        return None, f"the budget has {dollars(at.left)} left, and {name} quotes {dollars(_quote(at.agents[name]))}"
    if len(names) == 1:
        return names[0], "the only agent left that the budget affords"
    if 0 < sum(each.step == step.id for each in at.attempts) == at.max_attempts - 1:
        return _strongest(step, names, at, history), "the last attempt goes to the agent that is likeliest to pass"
    known = set(history.columns().agent.tolist())

    def likeness(name: str) -> object:
        agent = at.agents[name]
        return name if history.abilities.agents[name] in known else (agent.cost, *sorted(agent.claims.items()))

    # Of agents that nothing tells apart, the one that was declared first goes first.
    distinct = {likeness(name): name for name in reversed(names)}
    ladder = Choices(history, step.skill, agents=list(distinct.values())).ladder()
    first = ladder.steps[0]
    price = "an unknown price" if first.agent in ladder.unpriced else f"about {dollars(from_usd(round(first.cost, 6)))}"
    basis = "" if history.abilities.agents[first.agent] in known else ", with no record yet"
    return first.agent, f"first on the {step.skill} ladder: {first.success:.0%} likely to pass for {price}{basis}"


def _strongest(step: Step, names: list[str], at: Standpoint, history: History) -> str:
    """Dear agents are seldom reached, so their record stays short. Price stands in for as much as is still in doubt.

    A price is the quote or, if that is more, what the agent has cost so far: one low quote does not make it weak.
    """
    forecast = history.abilities.forecast(names, [step.skill])
    dearest = max(_quote(at.agents[name]) for name in names)
    quotes = [dearest if at.agents[name].cost is None else _quote(at.agents[name]) for name in names]
    prices = np.log1p(np.maximum(quotes, [_usual_cost(name, history) for name in names]))
    doubt = forecast.ability_variance[:, 0]
    return names[int(np.argmax(forecast.mean[:, 0] + (prices - prices.min()) * doubt / doubt.max()))]


def _usual_cost(agent: str, history: History) -> Nano:
    every = history.columns()
    costs = every.cost[(every.agent == history.abilities.agents[agent]) & ~np.isnan(every.cost)]
    return from_usd(round(float(costs.mean()), 6)) if len(costs) else 0


def _plan(
    step: Step, roster: list[str], may: dict[str, set[str]], last: Attempt | None, at: Standpoint, history: History
) -> tuple[str, str]:
    """Each step is a whole task to its agent, so each has a weight of 1. `may` says who may take which."""
    dearest = max(at.agents[name].cost or 0 for name in roster)
    prices = {name: dearest if at.agents[name].cost is None else at.agents[name].cost for name in roster}
    if last:  # What it has spent on getting this far says more than its quote did.
        spent = sum(each.cost for each in at.attempts if (each.step, each.agent) == (step.id, last.agent))
        prices[last.agent] = to_usd(spent) / max(last.progress, _LEAST_PROGRESS)
    steps = {each.id: each for each in (step, *at.unfinished) if each.id in may}
    agents = [
        {
            "id": name,
            "skills": at.agents[name].claims,
            "cost": prices[name],
            "permissions": [each for each in steps if name in may[each]],
        }
        for name in roster
    ]
    planned = [
        {"id": name, "skill": each.skill, "weight": 1, "permissions": [name], "after": [*steps.keys() & each.after]}
        for name, each in steps.items()
    ]
    task = {"steps": planned, "budget": to_usd(at.left), "incumbent": last and last.agent}
    running = {step.id: {"by": last.agent, "fraction": last.progress}} if last else {}
    plan = Planner(agents, abilities=_as_planners_see(history, at), alternatives=1).plan(task, {"running": running})
    return plan.owners[step.id], " ".join(plan.explanation.split())


def _as_planners_see(history: History, at: Standpoint) -> Abilities:
    """The same evidence, with claims weighed as `tipstaff plan` weighs them. The ladder's own model is left alone."""
    abilities = deepcopy(history.abilities)
    abilities.prior = replace(PRIOR, spreads=abilities.prior.spreads)
    for name, agent in at.agents.items():
        abilities.join(name, agent.claims)
    return abilities


def _action(agent: str, last: Attempt | None, at: Standpoint) -> Action:
    if last:
        return "continue" if agent == last.agent else "hand off"
    team = {each.agent for each in at.attempts}
    return "start" if not team else "continue" if agent in team else "recruit"


def _quote(agent: Agent) -> Nano:
    return from_usd(agent.cost or 0)
