"""SAGE's trust study, rebuilt: five agents with five skills are tested in turn, and pass at their true rates.

The world and the two reference models follow `wang2122/sprix-sage-router`. A learner sees only declared skills and
results.
"""

import random
from collections.abc import Callable, Sequence
from typing import Protocol

import msgspec
import numpy as np

from tipstaff.evidence.ability import Abilities
from tipstaff.evidence.logits import Floats

SEEDS = (3, 7, 11, 19, 23)
AGENTS = ("generalist", "coder", "researcher", "vision", "reviewer")
SKILLS = ("code", "research", "vision", "security", "writing")
DECLARED = np.array(
    [
        [0.80, 0.80, 0.80, 0.80, 0.80],
        [0.86, 0.76, 0.75, 0.76, 0.75],
        [0.75, 0.86, 0.76, 0.74, 0.84],
        [0.75, 0.75, 0.86, 0.76, 0.74],
        [0.77, 0.78, 0.75, 0.86, 0.86],
    ]
)
_SPECIALISTS = np.array(
    [
        [0.58, 0.82, 0.43, 0.74, 0.69],
        [0.88, 0.55, 0.22, 0.46, 0.61],
        [0.50, 0.84, 0.65, 0.31, 0.91],
        [0.29, 0.46, 0.89, 0.56, 0.35],
        [0.71, 0.62, 0.54, 0.82, 0.86],
    ]
)
WORLDS = {"specialists": _SPECIALISTS, "no specialists": np.full((5, 5), 0.68)}
_LAST, _STREAK, _SKILLS_RIGHT = 100, 20, 4
_LAST_NAME_FIRST = np.argsort(AGENTS)[::-1]


class Learner(Protocol):
    def observe(self, agent: int, skill: int, passed: bool) -> None: ...

    def predict(self) -> Floats: ...

    def merit(self, predicted: Floats) -> Floats: ...


def _sage_merit(predicted: Floats) -> Floats:
    return np.asarray(DECLARED * (0.65 + 0.35 * predicted))


class _Tipstaff:
    def __init__(self) -> None:
        self._model = Abilities()
        for agent, claims in zip(AGENTS, DECLARED, strict=True):
            self._model.join(agent, dict(zip(SKILLS, claims, strict=True)))

    def observe(self, agent: int, skill: int, passed: bool) -> None:
        self._model.observe(AGENTS[agent], SKILLS[skill], passed)

    def predict(self) -> Floats:
        return self._model.forecast(AGENTS, SKILLS).expected()

    def merit(self, predicted: Floats) -> Floats:
        """Its predictions already hold the declared skills, as far as they have proved true."""
        return predicted


class _Betas:
    """A blend of two Beta(2, 2) means: the agent's, whose evidence weighs as much as its share, and the cell's."""

    merit = staticmethod(_sage_merit)

    def __init__(self, agent_share: float) -> None:
        self._share = agent_share
        self._passes, self._trials = np.zeros((2, 5, 5))

    def observe(self, agent: int, skill: int, passed: bool) -> None:
        self._passes[agent, skill] += passed
        self._trials[agent, skill] += 1

    def predict(self) -> Floats:
        passes, trials = (self._share * each.sum(axis=1, keepdims=True) for each in (self._passes, self._trials))
        cell = (2 + self._passes) / (4 + self._trials)
        return np.asarray(self._share * (2 + passes) / (4 + trials) + (1 - self._share) * cell)


LEARNERS: dict[str, Callable[[], Learner]] = {
    "Tipstaff": _Tipstaff,
    "SAGE, per requirement": lambda: _Betas(0.35),
    "Single reputation": lambda: _Betas(1),
    "A mean for each cell": lambda: _Betas(0),
}


class Figure(msgspec.Struct):
    mean: float
    deviation: float
    """Over seeds."""


class Row(msgspec.Struct):
    world: str
    model: str
    brier: Figure
    regret: Figure
    """Under the model's own rule of choice."""
    regret_by_sage_rule: Figure
    """When every model chooses as SAGE does."""
    identification: Figure | None
    """None if some seed never got there."""


def run_study(seeds: Sequence[int], observations: int, advance: Callable[[], object] = lambda: None) -> list[Row]:
    rows = []
    for world, truth in WORLDS.items():
        for name, learner in LEARNERS.items():
            runs = np.array([_run(learner(), truth, seed, observations) for seed in seeds])
            brier, regret, plain, found = (Figure(float(each.mean()), float(each.std())) for each in runs.T)
            rows.append(Row(world, name, brier, regret, plain, None if np.isnan(found.mean) else found))
            advance()
    return rows


def _run(learner: Learner, truth: Floats, seed: int, observations: int) -> list[float]:
    draws, figures, streak, identified = random.Random(seed), [], 0, np.nan
    for index in range(observations):
        agent, skill = (index + seed) % 5, (index // 5 + seed // 5) % 5
        learner.observe(agent, skill, draws.random() < truth[agent, skill])
        if index < observations - _LAST and not np.isnan(identified):
            continue
        predicted = learner.predict()
        regret = _regret(truth, learner.merit(predicted))
        figures.append(
            (((predicted - truth) ** 2).mean(), regret.mean(), _regret(truth, _sage_merit(predicted)).mean())
        )
        streak = streak + 1 if (regret == 0).sum() >= _SKILLS_RIGHT else 0
        if streak == _STREAK and np.isnan(identified):
            identified = index + 1
    return [*np.mean(figures[-_LAST:], axis=0), identified]


def _regret(truth: Floats, merit: Floats) -> Floats:
    chosen = _LAST_NAME_FIRST[merit[_LAST_NAME_FIRST].argmax(axis=0)]
    return np.asarray(truth.max(axis=0) - truth[chosen, np.arange(5)])
