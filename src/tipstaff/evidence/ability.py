"""The one ability model: logit(score) = ability[agent, skill] + ease[task].

    model = Abilities()                                     # in memory; `outcomes` rebuilds one from the ledger
    model.join("coder", {"code": 0.9})                      # at any time; unknown agents join with no claims
    model.observe("coder", "code", 1, task="t1")            # 0 or 1 is a fail or a pass
    model.observe("critic", "review", 0.81, task="t1")      # anything between is a grade

    forecast = model.forecast(["coder", "critic"], ["code", "review"], seen=[Seen("coder", "code", 0.3)])
    forecast.expected()                                     # agents by skills; `optimism=0.5` explores
    forecast.interval(), forecast.mean, forecast.variance, forecast.ability_variance, forecast.ease
    model.quality("coder", "code")                          # a dictionary lookup until the next change

Results that share a `task` share its ease, so a hard task is not blamed on its agents. `seen` holds the results so
far on the task in hand: they shape that forecast only, so `observe` them, with one `task`, to keep them.

Ability starts from the advertised skill, and borrows from the agent's other skills and from other agents. How far
claims hold, how much agents, skills and tasks differ, and how noisy grades are is all learned: see `pooling.Prior`.

`observe` only appends. The next question takes in the new results, in time linear in the roster. Once the history
has grown by a tenth it is fitted afresh, so the cost of a result stays constant on average. A model that is given a
history before its first question depends on that history alone. It is not safe to share between threads.
"""

import math
from collections.abc import Hashable, Mapping, Sequence

import numpy as np

from tipstaff.evidence.fitting import Fit, Results, fit
from tipstaff.evidence.forecast import Forecast, Seen, conditioned
from tipstaff.evidence.logits import Floats, Ints
from tipstaff.evidence.pooling import Cells, Pool, Prior, design
from tipstaff.evidence.threads import one_thread

_REFIT_GROWTH = 1.1
_POOLED_TASKS = 20
"""A skill's tasks are taken to vary as all tasks do, until it has about this many."""
_MAX_EXTREMES = 0.05
"""In a cell with more plain passes and fails than this, a grade is partial credit rather than a measurement."""
_CLAIM, _PRECISION, _SHIFT, _COUNT, _EXTREMES = range(5)


class Abilities:
    def __init__(self, prior: Prior | None = None, half_life: float = math.inf) -> None:
        """A result's weight halves every `half_life` before the newest result, in the unit of `observe`'s `at`."""
        self.prior, self.half_life = prior or Prior(), half_life
        self.spreads = self.prior.spreads
        self.agents: dict[str, int] = {}
        self.skills: dict[str, int] = {}
        self._tasks: dict[Hashable, int] = {}
        self._task_skills: list[int] = []
        self._grid = self._blank(8, 8)
        self._task_messages = np.zeros((2, 64))
        self._results: list[tuple[int, int, int, float, float, float]] = []
        self._taken = self._refitted = 0
        self._now = self._faded_to = 0.0
        self._pool: Pool | None = None
        self._qualities: dict[str | None, dict[str, float]] = {}

    def join(self, agent: str, skills: Mapping[str, float] | None = None) -> None:
        """Adds an agent, or replaces its claims, which are in [0, 1]. Its evidence stays."""
        claims = {self._skill(skill): _unit(claim, f"{agent}'s claim") for skill, claim in (skills or {}).items()}
        row = self._agent(agent)
        self._grid[_CLAIM, row] = self.prior.unclaimed
        for column, claim in claims.items():
            self._grid[_CLAIM, row, column] = claim
        self._changed()

    def observe(
        self, agent: str, skill: str, score: float, task: Hashable = None, weight: float = 1.0, at: float | None = None
    ) -> None:
        """Learns from a result. With no `task` it has one to itself, and with no `at` it is as old as the newest."""
        score, weight = _unit(score, "a score"), _unit(weight, "a weight")
        if at is not None:
            self._now = max(self._now, at)
        number = self._tasks.setdefault(object() if task is None else task, len(self._tasks))
        if number == len(self._task_skills):
            self._task_skills.append(self._skill(skill))
        when = self._now if at is None else at
        self._results.append((self._agent(agent), self._skill(skill), number, score, weight, when))
        self._changed()

    def forecast(self, agents: Sequence[str], skills: Sequence[str], seen: Sequence[Seen] = ()) -> Forecast:
        """What to expect of each agent in each skill, on a new task on which `seen` has happened."""
        for result in seen:
            _unit(result.score, "a score"), _unit(result.weight, "a weight")
        rows = np.array([self._agent(name) for name in (*agents, *(each.agent for each in seen))], np.intp)
        columns = np.array([self._skill(name) for name in (*skills, *(each.skill for each in seen))], np.intp)
        height, width = len(agents), len(skills)
        agent = np.concatenate([np.repeat(rows[:height], width), rows[height:]])
        skill = np.concatenate([np.tile(columns[:width], height), columns[width:]])
        pool = self._settled()
        belief = pool.belief(self._cells(agent, skill))
        covariance = pool.covariance(agent, skill, belief, slice(height * width, None))
        return conditioned((height, width), belief, covariance, seen, self.spreads)

    def ease(self, tasks: Sequence[Hashable]) -> tuple[Floats, Floats]:
        """The mean and variance of the ease of tasks that have been observed."""
        self._settled()
        precision, shift = self._task_messages[:, [self._tasks[task] for task in tasks]]
        variance = 1 / (precision + 1 / self.spreads.task)
        return shift * variance, variance

    def typical(self, agents: Sequence[str], skill: str) -> Forecast:
        """Like `forecast`, for a task of one skill, whose tasks may vary more or less than those of other skills."""
        forecast = self.forecast(agents, [skill])
        precision, shift = self._task_messages[:, np.flatnonzero(np.equal(self._task_skills, self.skills[skill]))]
        variance = 1 / (precision + 1 / self.spreads.task)
        mean, count = shift * variance, len(variance) + _POOLED_TASKS
        ease = float(mean.sum() / count)
        spread = float((mean**2 + variance).sum() + _POOLED_TASKS * self.spreads.task) / count - ease**2
        doubt = forecast.ability_variance
        return Forecast(forecast.mean + ease, doubt + spread, doubt, ease, spread)

    def quality(self, agent: str, skill: str | None = None) -> float:
        """The expected score on a new task; with no skill, over the mix of skills seen so far."""
        self._agent(agent)
        return self.qualities(skill)[agent]

    def qualities(self, skill: str | None = None) -> Mapping[str, float]:
        """Every agent's `quality`, as a snapshot that any thread may read."""
        if skill not in self._qualities:
            self._settled()
            counts = self._grid[_COUNT].sum(axis=0)
            mix = {name: counts[column] for name, column in self.skills.items() if counts[column]}
            mix = {skill: 1} if skill is not None else mix or dict.fromkeys(self.skills or [""], 1)
            expected = np.hstack([self.typical(list(self.agents), name).expected() for name in mix])
            scores = np.average(expected, axis=1, weights=list(mix.values()))
            self._qualities[skill] = dict(zip(self.agents, scores.tolist(), strict=True))
        return self._qualities[skill]

    def _settled(self) -> Pool:
        if self._taken < len(self._results):
            with one_thread():
                self._take_in(afresh=len(self._results) >= _REFIT_GROWTH * self._refitted)
        if self._pool is None:
            cells = self._cells(*np.nonzero(self._grid[_COUNT]))
            self._pool = Pool(self.prior, self.spreads, cells, len(self.agents))
        return self._pool

    def _take_in(self, afresh: bool) -> None:
        if afresh:
            self._grid[_PRECISION:], self._task_messages[:] = 0, 0
            self.spreads, self._taken, self._refitted = self.prior.spreads, 0, len(self._results)
        if len(self._tasks) > self._task_messages.shape[1]:
            self._task_messages = np.pad(self._task_messages, ((0, 0), (0, len(self._tasks))))
        table = np.array(self._results[self._taken :]).T.copy()
        (agent, skill, task), (score, weight, when) = table[:3].astype(np.intp), table[3:]
        self._grid[_PRECISION : _SHIFT + 1] *= self.fading(np.array(self._faded_to))
        self._taken, self._faded_to = len(self._results), self._now

        extreme = (score == 0) | (score == 1)
        np.add.at(self._grid[_COUNT], (agent, skill), 1)
        np.add.at(self._grid[_EXTREMES], (agent, skill), extreme)
        graded = ~extreme & (self._grid[_EXTREMES, agent, skill] <= _MAX_EXTREMES * self._grid[_COUNT, agent, skill])
        rows, columns = np.nonzero(self._grid[_COUNT])
        width = self._grid.shape[2]
        cell = np.searchsorted(rows * width + columns, agent * width + skill)
        tasks, task = np.unique(task, return_inverse=True)
        earlier = Fit(self._cells(rows, columns), self._task_messages[:, tasks], self.spreads)
        results = Results(cell, task, score, graded, weight * self.fading(when))
        cells, self._task_messages[:, tasks], self.spreads = fit(self.prior, earlier, results, len(self.agents), afresh)
        self._grid[_PRECISION, rows, columns], self._grid[_SHIFT, rows, columns] = cells.precision, cells.shift

    def fading(self, when: Floats) -> Floats:
        """What is left of the weight of results from these times."""
        return np.exp2((when - self._now) / self.half_life)

    def _cells(self, agent: Ints, skill: Ints) -> Cells:
        claim, precision, shift = self._grid[: _SHIFT + 1, agent, skill]
        return Cells(agent, design(skill, claim, len(self.skills)), precision, shift)

    def _agent(self, name: str) -> int:
        return self.agents[name] if name in self.agents else self._add(self.agents, name)

    def _skill(self, name: str) -> int:
        return self.skills[name] if name in self.skills else self._add(self.skills, name)

    def _add(self, names: dict[str, int], name: str) -> int:
        names[name] = len(names)
        _, height, width = self._grid.shape
        if len(self.agents) > height or len(self.skills) > width:
            grid = self._blank(height << (len(self.agents) > height), width << (len(self.skills) > width))
            grid[:, :height, :width] = self._grid
            self._grid = grid
        self._changed()
        return names[name]

    def _blank(self, agents: int, skills: int) -> Floats:
        grid = np.zeros((5, agents, skills))
        grid[_CLAIM] = self.prior.unclaimed
        return grid

    def _changed(self) -> None:
        self._pool = None
        self._qualities.clear()


def _unit(value: float, what: str) -> float:
    if not 0 <= value <= 1:
        raise ValueError(f"{what} must be between 0 and 1, not {value}")
    return value
