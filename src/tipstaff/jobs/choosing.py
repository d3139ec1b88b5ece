"""Chooses who is next. Each step's ladder nominates an agent, and the planner decides among the nominees."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from tipstaff.config.agents import Agent
from tipstaff.jobs.entries import Action, Attempt
from tipstaff.jobs.spec import Step
from tipstaff.routing.history import History
from tipstaff.routing.ladder import Choices
from tipstaff.routing.teams.planner import Planner
from tipstaff.spend.money import Nano, dollars, from_usd, to_usd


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
    for name, agent in at.agents.items():
        history.join(name, agent.claims, agent.cost)
    nominee, reason = _nominate(step, at, history)
    may_go_on = last is not None and last.cut_short and last.kept and _may_afford_again(last, at)
    going_on = last.agent if last and may_go_on else None
    if nominee is None:
        return Choice("continue", going_on, f"its work was kept, and {reason}") if going_on else _stop(reason)
    others = (_nominate(other, at, history)[0] for other in at.unfinished if other != step)
    roster = {nominee, going_on, *(name for name in others if name in candidates(step, at))} - {None}
    if len(roster) > 1:
        owner, words = _plan(step, sorted(map(str, roster)), last if going_on else None, at, history)
        nominee, reason = owner, reason if owner == nominee and not going_on else f"the planner: {words}"
    return Choice(_action(nominee, last, at), nominee, reason)


def untried(step: Step, at: Standpoint) -> list[str]:
    tried = {each.agent for each in at.attempts if each.step == step.id}
    return [name for name in at.agents if name not in tried and name in (step.agents or at.agents)]


def candidates(step: Step, at: Standpoint) -> list[str]:
    return [name for name in untried(step, at) if _quote(at.agents[name]) <= at.left]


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
    """Dear agents are seldom reached, so their record stays short. Price stands in for as much as is still in doubt."""
    forecast = history.abilities.forecast(names, [step.skill])
    dearest = max(_quote(at.agents[name]) for name in names)
    prices = np.log1p([dearest if at.agents[name].cost is None else _quote(at.agents[name]) for name in names])
    doubt = forecast.ability_variance[:, 0]
    return names[int(np.argmax(forecast.mean[:, 0] + (prices - prices.min()) * doubt / doubt.max()))]


def _plan(step: Step, roster: list[str], last: Attempt | None, at: Standpoint, history: History) -> tuple[str, str]:
    """Each step is a whole task to its agent, so each has a weight of 1. Permissions say who may take which."""
    unquoted = max(at.agents[name].cost or 0 for name in roster)
    may = {each.id: {*candidates(each, at)} for each in at.unfinished}
    may[step.id] |= {last.agent} if last else set()
    steps = {each.id: each for each in at.unfinished if may[each.id].intersection(roster)}
    agents = [
        {
            "id": name,
            "skills": at.agents[name].claims,
            "cost": unquoted if at.agents[name].cost is None else at.agents[name].cost,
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
    plan = Planner(agents, abilities=history.abilities, alternatives=1).plan(task, {"running": running})
    return plan.owners[step.id], " ".join(plan.explanation.split())


def _action(agent: str, last: Attempt | None, at: Standpoint) -> Action:
    if last:
        return "continue" if agent == last.agent else "hand off"
    team = {each.agent for each in at.attempts}
    return "start" if not team else "continue" if agent in team else "recruit"


def _stop(reason: str) -> Choice:
    return Choice("stop", None, reason)


def _may_afford_again(last: Attempt, at: Standpoint) -> bool:
    return last.agent in at.agents and last.quoted <= at.left


def _quote(agent: Agent) -> Nano:
    return from_usd(agent.cost or 0)
