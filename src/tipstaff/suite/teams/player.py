"""Plays a world's cases through the planner's public interface, telling it only what a real caller would know."""

from dataclasses import dataclass
from random import Random
from typing import Any

from tipstaff.evidence.ability import Abilities
from tipstaff.evidence.pooling import Prior
from tipstaff.routing.teams.planner import Planner
from tipstaff.suite.teams.worlds.baselines import Policy
from tipstaff.suite.teams.worlds.independent import Case
from tipstaff.suite.teams.worlds.replay import Replay, Work
from tipstaff.suite.teams.worlds.tasks import OBJECTIVE, Owners
from tipstaff.suite.teams.worlds.world import World


@dataclass(frozen=True)
class Player:
    learns: bool = True
    narrow: bool = False
    """Keeps to the plans that SAGE can make."""
    masked: bool = False
    """Is told that the step in flight has not begun."""
    pass_fail: bool = False
    """Learns from a coin tossed at each step's score."""
    told_quality: bool = False
    """Also learns the quality of the whole."""
    explore: float = 0.0
    random_prior: bool = False
    margin: float | None = None

    def policy(self, world: World, seed: int) -> Policy:
        draw = Random(f"player {seed}")
        prior = Prior(level=draw.uniform(-0.2, 0.2), slope=draw.uniform(-0.2, 0.2))
        abilities = Abilities(prior) if self.random_prior else None
        objective = OBJECTIVE | {"margin": self.margin}
        planner = Planner(_roster(world), objective, abilities=abilities, explore=self.explore, seed=seed)

        def play(case: Case) -> Owners:
            plan = planner.plan(self._task(case), self._checkpoint(case) if isinstance(case, Replay) else None)
            if self.learns:
                outcome = case.judge(plan.owners)
                scores = {name: float(draw.random() < x) if self.pass_fail else x for name, x in outcome.scores.items()}
                quality = outcome.quality if self.told_quality else None
                planner.observe(plan, scores, outcome.cost, outcome.ms / 1000, quality=quality)
            return plan.owners

        return play

    def _task(self, case: Case) -> dict[str, Any]:
        job = case.job
        return {
            "incumbent": case.world.incumbent,
            "budget": job.budget,
            "deadline": job.deadline / 1000,
            "permissions": [job.permission],
            "steps": [
                {"id": name, "skill": name, "weight": weight, "minimum": minimum, "after": after}
                for name, weight, minimum, after in job.needs
            ],
        } | ({"max_team": 3, "incumbent_in_team": True} if self.narrow else {})

    def _checkpoint(self, case: Replay) -> dict[str, Any]:
        pause, incumbent = case.pause, case.world.incumbent

        def artifact(work: Work) -> dict[str, Any]:
            return {"by": incumbent, "quality": work.quality, "portability": work.portability}

        fraction = 0.0 if self.masked else pause.running.fraction
        return {
            "spent": pause.spent,
            "elapsed": pause.elapsed / 1000,
            "failed": [incumbent] if pause.failed else [],
            "done": {name: artifact(work) for name, work in pause.done.items()},
            "running": {pause.running.need.name: artifact(pause.running) | {"fraction": fraction}},
        }


def _roster(world: World) -> list[dict[str, Any]]:
    return [
        {"id": name, "skills": each.advertised, "cost": each.cost, "seconds": each.ms / 1000}
        | {"permissions": each.permissions}
        for name, each in world.workers.items()
    ]
