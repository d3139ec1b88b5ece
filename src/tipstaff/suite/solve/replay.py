"""Plays `solve`'s decisions alone, with no git and no processes, so that many samples can be afforded."""

from collections.abc import Sequence

from tipstaff.config.agents import Solve
from tipstaff.jobs.choosing import Standpoint, choose
from tipstaff.jobs.entries import Attempt
from tipstaff.jobs.spec import Step
from tipstaff.routing import history as routing
from tipstaff.spend.money import from_usd
from tipstaff.suite.solve.tasks import Task


def replay(tasks: Sequence[Task]) -> list[list[str]]:
    """The agents that are called for each task."""
    history, called = routing.History(), []
    for number, task in enumerate(tasks):
        step, agents = Step(id="task", task="", skill=task.skill), task.agents("")
        attempts: list[Attempt] = []
        left = from_usd(task.budget)
        while name := choose(step, Standpoint(agents, [step], attempts, left, Solve().attempts), history).agent:
            attempts.append(Attempt(id="", step=step.id, agent=name, start=""))
            history.add(routing.Attempt(str(number), task.skill, name, task.passes[name], task.quotes[name]))
            left -= from_usd(task.quotes[name])
            if task.passes[name]:
                break
        called.append([each.agent for each in attempts])
    return called
