"""Joins scores, quotes and teamwork into a problem for the search, and reads its answers back as options."""

import math
from itertools import chain

import numpy as np

from tipstaff.evidence.logits import Floats
from tipstaff.routing.teams.pairs import Pairs
from tipstaff.routing.teams.plans import Basis, Mode, Option, Plan, Slot
from tipstaff.routing.teams.prices import Prices
from tipstaff.routing.teams.problem import Problem
from tipstaff.routing.teams.quotes import Piece, Quotes
from tipstaff.routing.teams.records import LEARNED_MARGIN, Objective
from tipstaff.routing.teams.scores import Assignment, Scores, demand_of, skill_of
from tipstaff.routing.teams.search import Owners
from tipstaff.routing.teams.situation import Situation
from tipstaff.routing.teams.teamwork import Teamwork

MIN_ARTIFACT = 0.02
"""A finished step counts as at least this good, or one zero would make all remaining work look pointless."""


class Outlook:
    def __init__(
        self, situation: Situation, scores: Scores, quotes: Quotes, teamwork: Teamwork, objective: Objective
    ) -> None:
        self.situation, self.scores, self._quotes, self._teamwork = situation, scores, quotes, teamwork
        task, checkpoint, agents, steps = situation.task, situation.checkpoint, situation.agents, situation.steps
        self.names, columns = list(situation.columns), situation.columns
        weights = np.array([[situation.weights[step.id]] for step in steps])
        self._shares, self._work = weights / situation.size, weights * (1 - scores.reuse)
        at_work = {artifact.by for artifact in (*checkpoint.done.values(), *checkpoint.running.values())}
        new = np.array([name not in at_work for name in self.names])
        cost, fee = quotes.costs(agents, self._work, new, situation.size)
        seconds = quotes.durations(agents, self._work)

        incumbent = columns.get(situation.incumbent or "")
        joining = np.full(len(agents), teamwork.member)
        if incumbent is not None:
            joining[incumbent] -= teamwork.handoff
        allowed = np.ones(cost.shape, bool)
        for row, step in enumerate(steps):
            if step.permissions:
                allowed[row] = [step.permissions <= agent.permissions for agent in agents]
        rows, pairs = {step.id: row for row, step in enumerate(steps)}, teamwork.pairs(columns)
        alone = task.incumbent_in_team and incumbent is None
        prices, self._sunk = _prices(situation, objective, cost, seconds, quotes)
        self.problem = Problem(
            log_quality=self._log_quality(scores.hoped),
            cost=cost,
            seconds=seconds,
            allowed=allowed,
            after=[[rows[name] for name in step.after if name in rows] for step in steps],
            fee=fee,
            joining=joining,
            pairs=Pairs(pairs, len(agents)) if pairs else None,
            base=_log_finished(situation) - teamwork.member + (teamwork.handoff if situation.incumbent else 0),
            drag=quotes.drag,
            prices=prices,
            max_team=1 if alone else min(task.max_team or len(steps), len(steps)),
            anchor=incumbent if task.incumbent_in_team else None,
        )

    def options(self, plans: list[Owners]) -> tuple[list[Option], list[list[float]]]:
        """Each plan's figures, and when its steps end."""
        problem, prices, owners = self.problem, self.problem.prices, np.array(plans).T
        drafts, cells = problem.drafted(owners), (np.arange(len(owners))[:, None], owners)
        ends = problem.stretched(drafts.ends, drafts.size)
        seconds = ends.max(axis=0)
        doubt = (problem.log_quality[cells] - self._log_quality(self.scores.expected[cells])).sum(axis=0)
        hoped, quality = np.exp(np.minimum([drafts.log_quality, drafts.log_quality - doubt], 0))
        reuse, running = self.scores.reuse[cells], self.situation.checkpoint.running
        begun = [[running[step.id].fraction if step.id in running else 0.0] for step in self.situation.steps]
        late_chance = prices.late_chance(seconds)
        caution = prices.miss * late_chance
        figures = {
            "quality": quality,
            "cost": drafts.cost,
            "seconds": seconds,
            "waste": (self._shares * (begun - reuse)).sum(axis=0),
            "late_chance": late_chance,
            "utility": quality - prices.charge(drafts.cost, seconds) - self._sunk + caution,
            "bonus": hoped - quality - caution,
        }
        breaches = {name: breach.tolist() for name, breach in prices.breaches(drafts.cost, seconds).items()}
        options = []
        for index, values in enumerate(np.array(list(figures.values())).T.tolist()):
            chosen = {
                step.id: self.names[agent] for step, agent in zip(self.situation.steps, plans[index], strict=True)
            }
            team, broken = set(chosen.values()), sorted(name for name, breach in breaches.items() if breach[index])
            violations, numbers = broken + self._team_violations(team), dict(zip(figures, values, strict=True))
            options.append(Option(mode=self._mode(team), owners=chosen, violations=violations, **numbers))
        return options, ends.T.tolist()

    def schedule(self, owners: Owners, ends: list[float]) -> list[Slot]:
        problem, scores, slots = self.problem, self.scores, []
        free: dict[int, float] = {}
        for row, (step, agent) in enumerate(zip(self.situation.steps, owners, strict=True)):
            start = max([free.get(agent, 0.0), *(ends[earlier] for earlier in problem.after[row])])
            cost = problem.cost.item(row, agent) + (0 if agent in free else problem.fee.item(agent))
            quality, reused = scores.expected.item(row, agent), scores.reuse.item(row, agent)
            slots.append(Slot(step.id, self.names[agent], start, ends[row], quality, cost, reused))
            free[agent] = ends[row]
        return slots

    def basis(self, owners: Owners, schedule: list[Slot], mode: Mode) -> Basis:
        situation, scores, problem = self.situation, self.scores, self.problem
        assignments, costs, durations = {}, [], []
        for row, (step, agent, slot) in enumerate(zip(situation.steps, owners, schedule, strict=True)):
            partial, work = situation.checkpoint.running.get(step.id), self._work.item(row, agent)
            assignments[step.id] = Assignment(
                slot.agent,
                skill_of(step),
                demand_of(step),
                slot.reused,
                scores.carried.item(row),
                scores.intact.item(row, agent),
                retained=partial is not None and partial.by == slot.agent,
            )
            costs.append(Piece(slot.agent, problem.cost.item(row, agent), work))
            durations.append(Piece(slot.agent, problem.seconds.item(row, agent), work))
        team = {self.names[agent]: problem.fee.item(agent) for agent in owners}
        return Basis(
            situation.task.id,
            {name: weight / situation.size for name, weight in situation.weights.items()},
            {name: artifact.quality for name, artifact in situation.checkpoint.done.items()},
            scores.seen,
            assignments,
            self._quotes.cost_terms([*costs, *(Piece(name, fee, None) for name, fee in team.items())]),
            self._quotes.time_terms((durations[row] for row in _critical_path(schedule, problem.after)), len(team)),
            self._teamwork.terms(list(team), mode == "handoff"),
        )

    def _log_quality(self, scores: Floats) -> Floats:
        log_quality: Floats = self._shares * np.log(np.maximum(scores, 1e-6))
        return log_quality

    def _mode(self, team: set[str]) -> Mode:
        if self.situation.incumbent not in (None, *team):
            return "handoff"
        return "collaborate" if len(team) > 1 else "self"

    def _team_violations(self, team: set[str]) -> list[str]:
        task = self.situation.task
        broken = {
            "max_team": len(team) > (task.max_team or len(team)),
            "incumbent_in_team": task.incumbent_in_team and len(team) > 1 and task.incumbent not in team,
        }
        return [name for name, is_broken in broken.items() if is_broken]


def finished(situation: Situation, objective: Objective, quotes: Quotes) -> Plan:
    """How a task with no steps left has come out."""
    nothing, quality = np.zeros((1, 1)), math.exp(_log_finished(situation))
    prices, sunk = _prices(situation, objective, nothing, nothing, quotes)
    late_chance = prices.late_chance(nothing).item()
    return Plan(
        mode="self",
        violations=sorted(name for name, breach in prices.breaches(nothing, nothing).items() if breach.item()),
        quality=quality,
        late_chance=late_chance,
        utility=quality - prices.charge(nothing, nothing).item() - sunk + prices.miss * late_chance,
        propensity=1.0,
        excluded=situation.excluded,
        explanation="Every step is done.",
    )


def _log_finished(situation: Situation) -> float:
    return sum(
        situation.weights[name] / situation.size * math.log(max(artifact.quality, MIN_ARTIFACT))
        for name, artifact in situation.checkpoint.done.items()
        if artifact.quality is not None
    )


def _prices(
    situation: Situation, objective: Objective, cost: Floats, seconds: Floats, quotes: Quotes
) -> tuple[Prices, float]:
    """Also returns the utility already spent. With no limit to measure by, the dearest or slowest agent stands in."""
    task, checkpoint = situation.task, situation.checkpoint
    budget = max(task.budget or checkpoint.spent + float(cost.sum(axis=0).max()), 1e-12)
    deadline = max(task.deadline or checkpoint.elapsed + float(seconds.sum(axis=0).max()), 1e-12)
    margin = LEARNED_MARGIN * bool(quotes.time.weights) if objective.margin is None else objective.margin
    prices = Prices(
        dollar=objective.cost / budget,
        second=objective.time / deadline,
        late_second=objective.late / deadline,
        miss=objective.late * margin,
        budget=None if task.budget is None else task.budget - checkpoint.spent,
        deadline=None if task.deadline is None else task.deadline - checkpoint.elapsed,
        hard_deadline=task.hard_deadline,
        time_doubt=quotes.time.noise,
    )
    return prices, prices.dollar * checkpoint.spent + prices.second * checkpoint.elapsed


def _critical_path(schedule: list[Slot], after: list[list[int]]) -> list[int]:
    path = [max(range(len(schedule)), key=lambda row: schedule[row].end)]
    while (slot := schedule[path[-1]]).start:
        own = (row for row in reversed(range(path[-1])) if schedule[row].agent == slot.agent)
        path.append(next(row for row in chain(after[path[-1]], own) if schedule[row].end == slot.start))
    return path
