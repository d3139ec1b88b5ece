"""Who attempted which task, how it went and what it cost: all that a ladder is chosen from."""

import math
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

from tipstaff.evidence.ability import Abilities
from tipstaff.evidence.logits import Flags, Floats, Ints
from tipstaff.evidence.pooling import Prior
from tipstaff.evidence.spreads import Spreads

_PRIOR = Prior(spreads=Spreads(agent=0.75, task=5.0))
"""Whole tasks differ far more than agents do. Assuming less would blame an agent for meeting only others' failures."""


class Attempt(NamedTuple):
    task: str
    skill: str
    agent: str
    score: float
    cost: float | None = None
    """In dollars."""
    weight: float = 1.0
    at: float = 0.0


class Columns(NamedTuple):
    """Attempts as arrays. Agents and skills are numbered as the ability model numbers them."""

    task: Ints
    skill: Ints
    agent: Ints
    score: Floats
    cost: Floats
    """NaN where it is not known."""
    weight: Floats
    """After fading."""

    def where(self, wanted: Flags) -> "Columns":
        return Columns._make(column[wanted] for column in self)


class History:
    def __init__(self, attempts: Iterable[Attempt] = (), half_life: float = math.inf) -> None:
        self.abilities = Abilities(_PRIOR, half_life)
        self.quotes: dict[str, float] = {}
        self.left_out: set[str] = set()
        """No ladder holds these agents, though their results still show which tasks are hard."""
        self.tasks: dict[tuple[str, str], int] = {}
        """Keyed by skill and task, since files often number each domain's tasks from one."""
        self._new: list[tuple[float, ...]] = []
        self._table = np.zeros((0, 7))
        for attempt in sorted(attempts, key=lambda each: (each.at, *each[:4])):  # So that their order is no matter.
            self.add(attempt)

    def join(self, agent: str, skills: Mapping[str, float] | None = None, quote: float | None = None) -> None:
        """Declares an agent, with what it advertises and what it says that a task costs."""
        self.abilities.join(agent, skills)
        if quote is not None:
            self.quotes[agent] = quote

    def add(self, attempt: Attempt) -> None:
        task, skill, agent, score, cost, weight, at = attempt
        model, number = self.abilities, self.tasks.setdefault((skill, task), len(self.tasks))
        model.observe(agent, skill, score, number, weight, at)
        cost = math.nan if cost is None else cost
        self._new.append((number, model.skills[skill], model.agents[agent], score, cost, weight, at))

    def columns(self) -> Columns:
        if self._new:
            self._table, self._new = np.concatenate([self._table, self._new]), []
        (task, skill, agent), (score, cost, weight, at) = self._table.T[:3].astype(np.intp), self._table.T[3:]
        return Columns(task, skill, agent, score, cost, weight * self.abilities.fading(at))

    def mix(self) -> dict[str, float]:
        """Each skill's share of the tasks."""
        every = self.columns()
        skill, weight = np.zeros(len(self.tasks), np.intp), np.zeros(len(self.tasks))
        skill[every.task] = every.skill
        np.maximum.at(weight, every.task, every.weight)
        totals = np.bincount(skill, weight, len(self.abilities.skills))
        return {name: float(totals[n] / totals.sum()) for name, n in sorted(self.abilities.skills.items()) if totals[n]}

    def candidates(self, skill: str | None) -> list[str]:
        """The agents with a quote or a record in the skill. All of them, if none has a record."""
        model, every = self.abilities, self.columns()
        tried = set() if skill is None else set(every.agent[every.skill == model.skills.get(skill)].tolist())
        allowed = [name for name in model.agents if name not in self.left_out]
        proven = {name for name in allowed if model.agents[name] in tried}
        return [name for name in allowed if not proven or name in proven or name in self.quotes]
