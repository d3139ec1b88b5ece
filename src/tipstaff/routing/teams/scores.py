"""The score to expect of each agent on each unfinished step, and what a step's score says of its owner.

Both directions are here because each must undo the other: a score is the owner's own work, blended with the partial
work that it reused, less what it lost in taking over another agent's artifacts.
"""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from tipstaff.evidence.ability import Abilities
from tipstaff.evidence.forecast import Seen
from tipstaff.evidence.logits import Floats
from tipstaff.evidence.pooling import TYPICAL_CLAIM
from tipstaff.routing.teams.records import Partial, Step
from tipstaff.routing.teams.situation import Situation

_HANDOVER_LOSS = 0.05
"""The share of a score lost by building on another agent's artifact that is not portable at all."""
_DEMAND = 1.0
"""Log-odds lost for each unit of a step's `minimum`."""
_EDGE = 0.01


@dataclass(frozen=True, slots=True)
class Scores:
    """Tables have a row for each unfinished step and a column for each eligible agent."""

    expected: Floats
    hoped: Floats
    """With the benefit of the doubt."""
    reuse: Floats
    carried: Floats
    """The quality of each step's partial work, as a column."""
    intact: Floats
    """What is left after taking over other agents' artifacts."""
    seen: dict[str, Seen]
    """The checkpoint's artifacts as evidence, by step."""
    ease: float


class Assignment(NamedTuple):
    """One planned step, with all that is needed to learn from its score."""

    agent: str
    skill: str
    demand: float
    reuse: float
    carried: float
    intact: float
    retained: bool

    def evidence(self, score: float) -> Seen:
        borrowed = 0.0 if self.retained else self.reuse
        if 0 < score < 1 and borrowed < 1:
            own = (score / self.intact - borrowed * self.carried) / (1 - borrowed)
            score = _on_typical_step(min(max(own, min(score, _EDGE)), max(score, 1 - _EDGE)), self.demand)
        return Seen(self.agent, self.skill, score, (1 - borrowed) ** 2)


def estimate(abilities: Abilities, situation: Situation, optimism: float) -> Scores:
    steps, checkpoint, columns, seen = situation.steps, situation.checkpoint, situation.columns, _artifacts(situation)
    # A step's last owner may be excluded, but its partial work is still as good as that agent is.
    names = list(dict.fromkeys([*columns, *(partial.by for partial in checkpoint.running.values())]))
    skills = {skill: index for index, skill in enumerate(dict.fromkeys(map(skill_of, steps)))}
    forecast = abilities.forecast(names, list(skills), list(seen.values()))
    chosen = [skills[skill_of(step)] for step in steps]
    forecast = replace(
        forecast,
        mean=forecast.mean[:, chosen] - [demand_of(step) for step in steps],
        variance=forecast.variance[:, chosen],
        ability_variance=forecast.ability_variance[:, chosen],
    )
    own = forecast.expected(np.array([0, optimism])[:, None, None]).transpose(0, 2, 1).copy()
    for name, bid in situation.task.bids.items():
        if name in columns:  # A boast costs nothing to make, so only doubt is believed, and that by half.
            own[..., columns[name]] -= np.maximum(own[..., columns[name]] - bid.confidence, 0) / 2

    shape = len(steps), len(columns)
    reuse, carried, intact = np.zeros(shape), np.zeros((len(steps), 1)), np.ones(shape)
    for row, step in enumerate(steps):
        if partial := checkpoint.running.get(step.id):
            reuse[row] = partial.fraction * _usable(partial.by, partial.portability, columns)
            carried[row] = own[0, row, names.index(partial.by)] if partial.quality is None else partial.quality
        for artifact in (checkpoint.done[name] for name in dict.fromkeys(step.after) if name in checkpoint.done):
            intact[row] *= 1 - _HANDOVER_LOSS * (1 - _usable(artifact.by, artifact.portability, columns))
    expected, hoped = (reuse * carried + (1 - reuse) * own[..., : len(columns)]) * intact
    return Scores(expected, hoped, reuse, carried, intact, seen, forecast.ease)


def skill_of(step: Step) -> str:
    return step.skill or step.id


def demand_of(step: Step) -> float:
    return 0.0 if step.minimum is None else _DEMAND * (step.minimum - TYPICAL_CLAIM)


def _artifacts(situation: Situation) -> dict[str, Seen]:
    seen = {}
    for step in situation.task.steps:
        artifact = situation.checkpoint.done.get(step.id) or situation.checkpoint.running.get(step.id)
        if artifact and artifact.quality is not None:
            weight = (1 + artifact.fraction) / 2 if isinstance(artifact, Partial) else 1.0
            score = _on_typical_step(artifact.quality, demand_of(step))
            seen[step.id] = Seen(artifact.by, skill_of(step), score, weight)
    return seen


def _usable(maker: str, portability: float, columns: dict[str, int]) -> Floats:
    """The share of a piece of work that each agent can use."""
    usable = np.full(len(columns), portability)
    if maker in columns:
        usable[columns[maker]] = 1
    return usable


def _on_typical_step(score: float, demand: float) -> float:
    raised = score * math.exp(demand)
    return raised / (raised + (1 - score))
