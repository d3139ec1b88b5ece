"""Where a task stands: the steps that are left, in order, and who may take them."""

from collections.abc import Mapping
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter

from msgspec.structs import replace

from tipstaff.routing.teams.reading import PlanError, check_references
from tipstaff.routing.teams.records import MAX_CELLS, Agent, Checkpoint, Step, Task


@dataclass(frozen=True, slots=True)
class Situation:
    task: Task
    checkpoint: Checkpoint
    incumbent: str | None
    weights: dict[str, float]
    """Of every step, finished or not."""
    size: float
    """The weight of the whole task."""
    steps: list[Step]
    """The unfinished ones, in the order in which each owner takes them."""
    agents: list[Agent]
    """Those who may own a step, with their bids in place of their quotes."""
    columns: dict[str, int]
    """Their places in that list."""
    excluded: dict[str, str]
    unstaffed: list[str]
    """Steps that nobody may own."""


def survey(roster: Mapping[str, Agent], task: Task, checkpoint: Checkpoint) -> Situation:
    check_references(task, checkpoint, roster)
    steps = _in_order(task, checkpoint)
    needs = list(dict.fromkeys(task.permissions | step.permissions for step in steps))
    agents, excluded, failed = [], {}, set(checkpoint.failed)
    for agent in roster.values():
        if agent.id in failed:
            excluded[agent.id] = "failed on this task"
        elif agent.availability < 1e-6:
            excluded[agent.id] = "is unavailable"
        elif needs and not any(map(agent.permissions.issuperset, needs)):
            missing = min((need - agent.permissions for need in needs), key=len)
            excluded[agent.id] = f"lacks permission: {', '.join(sorted(missing))}"
        else:
            agents.append(_as_bid(agent, task) if agent.id in task.bids else agent)
    if len(steps) * len(agents) > MAX_CELLS:
        raise PlanError(f"`task.steps`: {len(steps):,} steps times {len(agents):,} agents is over {MAX_CELLS:,}")
    if task.deadline and (untimed := next((agent.id for agent in agents if agent.seconds is None), None)):
        raise PlanError(f"`task.deadline` is set, so agent `{untimed}` needs `seconds`")
    met = {need for need in needs if any(need <= agent.permissions for agent in agents)}
    unstaffed = [step.id for step in steps if task.permissions | step.permissions not in met]
    weights = {step.id: step.weight or 1 / len(task.steps) for step in task.steps}
    incumbent = task.incumbent or next((partial.by for partial in checkpoint.running.values()), None)
    size, columns = sum(weights.values()), {agent.id: column for column, agent in enumerate(agents)}
    return Situation(task, checkpoint, incumbent, weights, size, steps, agents, columns, excluded, unstaffed)


def _in_order(task: Task, checkpoint: Checkpoint) -> list[Step]:
    """Wave by wave. Within a wave, steps in flight come first and the rest go by id."""
    steps = {step.id: step for step in task.steps}
    try:
        TopologicalSorter({name: step.after for name, step in steps.items()}).prepare()
    except CycleError as error:
        raise PlanError(f"`task.steps`: `after` makes a cycle: {' -> '.join(error.args[1])}") from None
    done = checkpoint.done
    sorter = TopologicalSorter(
        {name: set(step.after) - done.keys() for name, step in steps.items() if name not in done}
    )
    sorter.prepare()
    order: list[str] = []
    while wave := sorter.get_ready():
        order += sorted(wave, key=lambda name: (name not in checkpoint.running, name))
        sorter.done(*wave)
    return [steps[name] for name in order]


def _as_bid(agent: Agent, task: Task) -> Agent:
    bid = task.bids[agent.id]
    return replace(
        agent,
        cost=agent.cost if bid.cost is None else bid.cost,
        seconds=agent.seconds if bid.seconds is None else bid.seconds,
    )
