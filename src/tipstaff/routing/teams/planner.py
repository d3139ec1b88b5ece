"""Should the agent continue, recruit others or hand off?"""

import math
import random
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from msgspec import structs

from tipstaff.evidence.ability import Abilities
from tipstaff.evidence.pooling import Prior
from tipstaff.routing.teams import explain
from tipstaff.routing.teams.outlook import MIN_ARTIFACT, Outlook, finished
from tipstaff.routing.teams.plans import Basis, Option, Plan
from tipstaff.routing.teams.quotes import Quotes, learn_ratio
from tipstaff.routing.teams.reading import PlanError, check_known, check_unique, read
from tipstaff.routing.teams.records import Agent, Checkpoint, Objective, Options, Result, Roster, Task
from tipstaff.routing.teams.scores import estimate, skill_of
from tipstaff.routing.teams.search import Found, search
from tipstaff.routing.teams.situation import Situation, survey
from tipstaff.routing.teams.spelling import Vocabulary
from tipstaff.routing.teams.teamwork import Teamwork

Plain = Mapping[str, Any]

NODE_LIMIT = 800_000
PRIOR = Prior(slope=6.0, unclaimed=0.35)
"""A planner often has only claims to go by, and whoever lists an agent's skills leaves out those that it lacks."""


class Planner:
    """Plans teams, and learns from how they did. It is not safe to share between threads."""

    def __init__(
        self,
        agents: Sequence[Agent | Plain],
        objective: Objective | Plain | None = None,
        *,
        abilities: Abilities | None = None,
        alternatives: int = 3,
        node_limit: int = NODE_LIMIT,
        optimism: float = 0.5,
        explore: float = 0.0,
        seed: int = 0,
    ) -> None:
        """
        Args:
            abilities: What is already known of the agents. `observe` adds to it.
            optimism: Standard deviations granted to each ability, once `observe` has shown that results come back.
            explore: Above zero, a plan is drawn from among the best. One that is worse by this much utility is
                e times less likely.
        """
        self.objective: Objective = read({} if objective is None else objective, Objective, "objective")
        options = Options(
            alternatives=alternatives, node_limit=node_limit, optimism=optimism, explore=explore, seed=seed
        )
        self._options: Options = read(options, Options, "")
        self.abilities, self.quotes, self.teamwork = abilities or Abilities(PRIOR), Quotes(), Teamwork()
        self.agents: dict[str, Agent] = {}
        self._random = random.Random(self._options.seed)
        self._learning = False
        self._counted: set[tuple[str, str, str]] = set()
        self.join(agents)

    def join(self, agents: Sequence[Agent | Plain]) -> None:
        """Adds agents, or replaces those of the same ids. What was learned of them stays."""
        roster: tuple[Agent, ...] = read(agents, Roster, "agents")
        check_unique((agent.id for agent in roster), "agents")
        for agent in roster:
            self.agents[agent.id] = agent
            self.abilities.join(agent.id, agent.skills)
        self._vocabulary = Vocabulary(self.agents.values())

    def plan(self, task: Task | Plain, checkpoint: Checkpoint | Plain | None = None) -> Plan:
        checked = read(task, Task, "task"), read({} if checkpoint is None else checkpoint, Checkpoint, "checkpoint")
        situation = survey(self.agents, *checked)
        self._vocabulary.check(situation.task)
        if not situation.steps:
            return finished(situation, self.objective, self.quotes)
        if situation.unstaffed:
            words = explain.blocked(situation)
            return Plan(mode="blocked", violations=["agents"], excluded=situation.excluded, explanation=words)
        scores = estimate(self.abilities, situation, self._options.optimism * self._learning)
        outlook = Outlook(situation, scores, self.quotes, self.teamwork, self.objective)
        return self._chosen(situation, outlook, self._search(outlook))

    def observe(
        self,
        plan: Plan,
        scores: Mapping[str, float],
        cost: float | None = None,
        seconds: float | None = None,
        *,
        quality: float | None = None,
    ) -> None:
        """Learns from a plan's steps, and from the artifacts of the checkpoint that it was made at.

        Args:
            scores: Each step's final quality. Exactly 0 or 1 is a fail or a pass. Leave out a step that did not run.
            cost: What the plan added, like `seconds`. Leave both out if it was cut short.
            quality: Of the whole task, if that was judged too. It shows best which agents work well together.
        """
        if not isinstance(plan, Plan):
            raise PlanError("`plan` must be what `Planner.plan` returned")
        result: Result = read({"scores": scores, "cost": cost, "seconds": seconds, "quality": quality}, Result, "")
        if (basis := plan.basis) is None:
            return
        check_known(result.scores, basis.shares, "scores", "step")
        scored = {step: float(score) for step, score in result.scores.items() if step in plan.owners}
        self._learning = True
        self._learn_abilities(basis, scored)
        self._learn_teamwork(plan, basis, scored, result.quality)
        learn_ratio(self.quotes.cost, basis.cost, plan.cost, result.cost)
        learn_ratio(self.quotes.time, basis.time, plan.seconds, result.seconds)

    def _search(self, outlook: Outlook) -> Found:
        """If the steps' permissions cannot be met within the limits on the team, those limits give way."""
        problem, keep, node_limit = outlook.problem, self._options.alternatives + 1, self._options.node_limit
        found = search(problem, keep, node_limit)
        if not found.plans:
            found = search(replace(problem, max_team=len(problem.after), anchor=None), keep, node_limit)
        return found

    def _chosen(self, situation: Situation, outlook: Outlook, found: Found) -> Plan:
        plans, incumbent = list(found.plans), situation.columns.get(situation.incumbent or "")
        may_stay = incumbent is not None and outlook.problem.allowed[:, incumbent].all()
        options, ends = outlook.options([*plans, (incumbent or 0,) * len(situation.steps)])
        staying = options.pop()
        chances = self._propensities(options)
        options = [structs.replace(option, propensity=chance) for option, chance in zip(options, chances, strict=True)]
        index = self._random.choices(range(len(options)), chances)[0]
        chosen, schedule = options.pop(index), outlook.schedule(plans[index], ends[index])
        plan = Plan(
            **structs.asdict(chosen),
            schedule=schedule,
            alternatives=options,
            excluded=situation.excluded,
            gap=None if found.gap and chosen.violations else found.gap,
            nodes=found.nodes,
            basis=outlook.basis(plans[index], schedule, chosen.mode),
        )
        unclaimed = sorted(set(map(skill_of, situation.steps)) - self._vocabulary.skills)
        words = explain.explain(plan, situation, outlook.scores.ease, staying if may_stay else None, unclaimed)
        return structs.replace(plan, explanation=words)

    def _propensities(self, options: list[Option]) -> list[float]:
        """Exploring never breaks a limit."""
        if not self._options.explore or options[0].violations:
            return [1.0] + [0.0] * (len(options) - 1)
        top = options[0].utility + options[0].bonus
        odds = [
            0.0 if each.violations else math.exp(min(each.utility + each.bonus - top, 0) / self._options.explore)
            for each in options
        ]
        return [each / sum(odds) for each in odds]

    def _learn_abilities(self, basis: Basis, scored: dict[str, float]) -> None:
        task = basis.task or object()
        for step, seen in basis.seen.items():
            # A grade of the same agent's finished work replaces the one of its partial work.
            regraded = step in scored and basis.assignments[step].retained and 0 < scored[step] < 1
            if not regraded and self._first_sight(basis.task, step, seen.agent):
                self.abilities.observe(seen.agent, seen.skill, seen.score, task, seen.weight)
        for step, score in scored.items():
            seen = basis.assignments[step].evidence(score)
            self._first_sight(basis.task, step, seen.agent)
            if seen.weight:
                self.abilities.observe(seen.agent, seen.skill, seen.score, task, seen.weight)

    def _first_sight(self, task: str | None, step: str, agent: str) -> bool:
        """An artifact comes again at every later checkpoint of its task, but counts once."""
        if task is None:
            return True
        first = (task, step, agent) not in self._counted
        self._counted.add((task, step, agent))
        return first

    def _learn_teamwork(self, plan: Plan, basis: Basis, scored: dict[str, float], quality: float | None) -> None:
        if len(scored) < len(plan.owners):
            return
        left = sum(basis.shares[step] for step in scored)
        expected = sum(basis.shares[slot.step] * slot.quality for slot in plan.schedule) / left
        actual = sum(basis.shares[step] * score for step, score in scored.items()) / left
        self.teamwork.learn_from_steps(basis.team, expected, actual)
        if quality is not None:
            parts = {step: score for step, score in (basis.finished | scored).items() if score is not None}
            if min(parts.values()) >= MIN_ARTIFACT:
                whole = math.prod(score ** basis.shares[step] for step, score in parts.items())
                self.teamwork.learn_from_whole(basis.team, whole, quality)
