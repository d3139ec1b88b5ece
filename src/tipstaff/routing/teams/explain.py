"""A plan in plain words."""

from collections.abc import Iterator

from tipstaff.routing.teams.plans import Option, Plan
from tipstaff.routing.teams.situation import Situation

_NOTABLE_EASE = 0.4
_NOTABLE_CHANCE = 0.01
_MAX_NAMED = 8


def explain(plan: Plan, situation: Situation, ease: float, staying: Option | None, unclaimed: list[str]) -> str:
    """`staying` is the incumbent doing the rest alone, if it may. `unclaimed` are skills that nobody lists."""
    sentences = [
        _decision(plan, situation),
        f"Expect quality {plan.quality:.2f}, for {_dollars(plan.cost)}"
        + (f" and {_seconds(plan.seconds)}." if plan.seconds else "."),
        *_reasons(plan, situation, ease, staying),
        *([f"No agent advertises {_listed(unclaimed)}."] if unclaimed else []),
        *_limits(plan, situation),
    ]
    return " ".join(sentences)


def blocked(situation: Situation) -> str:
    reasons = _listed([f"{agent} {reason}" for agent, reason in situation.excluded.items()])
    return (
        f"No agent may take {_listed(situation.unstaffed)}{f': {reasons}' if reasons else ''}. "
        "Add an agent that is available and holds the permissions."
    )


def _decision(plan: Plan, situation: Situation) -> str:
    steps: dict[str, list[str]] = {}
    for step, agent in plan.owners.items():
        steps.setdefault(agent, []).append(step)
    shares = "; ".join(f"{agent} takes {_listed(own)}" for agent, own in steps.items())
    if plan.mode == "handoff":
        reason = situation.excluded.get(situation.incumbent or "")
        return f"Hand off from {situation.incumbent}{f', which {reason}' if reason else ''}: {shares}."
    if plan.mode == "collaborate":
        return f"Collaborate: {shares}."
    return f"{'Continue' if situation.incumbent else 'Work'} alone: {shares}."


def _reasons(plan: Plan, situation: Situation, ease: float, staying: Option | None) -> Iterator[str]:
    if staying and plan.mode != "self":
        breach = f", and break the {_listed(staying.violations)}" if staying.violations else ""
        yield f"Alone, {situation.incumbent} would reach {_figures(staying)}{breach}."
    elif plan.alternatives:
        other = plan.alternatives[0]
        changes = [f"{step} to {agent}" for step, agent in other.owners.items() if plan.owners[step] != agent]
        yield f"Giving {_listed(changes)} would reach {_figures(other)}."
    if abs(ease) > _NOTABLE_EASE:
        yield f"The work so far suggests that this task is {'easier' if ease > 0 else 'harder'} than most."
    for slot in plan.schedule:
        if (partial := situation.checkpoint.running.get(slot.step)) and partial.fraction:
            kept = "all" if slot.reused == partial.fraction else f"{slot.reused / partial.fraction:.0%}"
            yield f"Of the work so far on {slot.step}, {slot.agent} keeps {kept}."
    if abs(situation.size - 1) > 0.01:
        yield f"The steps weigh {situation.size:g} in all, and a quote is for a weight of 1."
    if 0 < plan.propensity < 1:
        yield f"To explore, this plan was drawn from among the best, with a chance of {plan.propensity:.0%}."
    elif not plan.violations and (better := _passed_over(plan)):
        safer = plan.late_chance < better.late_chance - _NOTABLE_CHANCE
        reason = "is likelier to be on time" if safer else "tries agents that are less well known"
        yield f"Another plan has {better.utility - plan.utility:.2g} more expected utility, but this one {reason}."


def _passed_over(plan: Plan) -> Option | None:
    """An alternative that only the bonus puts behind."""
    fitting = (option for option in plan.alternatives if not option.violations)
    return next((option for option in fitting if option.utility > plan.utility + 1e-9), None)


def _limits(plan: Plan, situation: Situation) -> Iterator[str]:
    task, checkpoint = situation.task, situation.checkpoint
    none = "No plan fits" if plan.gap == 0 else "No plan was found that fits"
    if "budget" in plan.violations:
        yield f"{none} the budget: this one needs it raised to {_dollars(checkpoint.spent + plan.cost)}."
    if "deadline" in plan.violations:
        needed = _seconds(checkpoint.elapsed + plan.seconds)
        yield f"{none} the deadline and the other limits: this one needs it moved to {needed}."
    elif task.deadline and checkpoint.elapsed >= task.deadline:
        yield "The deadline has already passed."
    elif task.deadline and plan.late_chance > 0.25:
        yield f"The chance of missing the deadline is {plan.late_chance:.0%}."
    for limit in (limit for limit in ("max_team", "incumbent_in_team") if limit in plan.violations):
        yield f"The steps' permissions cannot be met within `{limit}`: lift it, or grant more."
    if plan.gap is None:
        yield "The search stopped at its node limit, so a plan nearer to the limits may exist."
    elif plan.gap:
        yield f"The search stopped at its node limit: no plan is better by more than {plan.gap:.3g}."


def _figures(option: Option) -> str:
    seconds = f" and {_seconds(option.seconds)}" if option.seconds else ""
    return f"{option.quality:.2f}, for {_dollars(option.cost)}{seconds}"


def _dollars(amount: float) -> str:
    return f"${amount:,.2f}" if amount >= 1 else f"${amount:.3g}"


def _seconds(amount: float) -> str:
    return f"{amount:,.0f} s" if amount >= 100 else f"{amount:.3g} s"


def _listed(names: list[str]) -> str:
    if len(names) > _MAX_NAMED:
        names = [*names[: _MAX_NAMED - 1], f"{len(names) - _MAX_NAMED + 1} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))
