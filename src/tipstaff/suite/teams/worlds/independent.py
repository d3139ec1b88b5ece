"""Whole tasks, planned from the start."""

import math
from random import Random

from tipstaff.suite.teams.worlds import tasks
from tipstaff.suite.teams.worlds.tasks import Job, Need, Outcome, Owners
from tipstaff.suite.teams.worlds.world import World


class Case:
    def __init__(self, world: World, job: Job) -> None:
        self.world, self.job = world, job
        self.order, self.able = tasks.in_order(job.needs), tasks.permitted(world, job)

    @property
    def rest(self) -> Job:
        """What is left to plan."""
        return self.job

    def judge(self, owners: Owners) -> Outcome:
        world, job, laws, team = self.world, self.job, self.world.independent, tasks.team_of(owners)
        scores = {need.name: tasks.true_score(laws, world.workers[owners[need.name]], need, job) for need in job.needs}
        quality = tasks.team_quality(world, laws, job, scores, team)
        if len(team) == 1 and team != [world.incumbent]:
            quality *= 0.97 - 0.14 * math.sqrt(job.progress) * (1 - job.transferability) ** 2
        quality, cost = min(quality, 1), 0.0
        for name in team:
            worker, share = world.workers[name], sum(need.weight for need in job.needs if owners[need.name] == name)
            cost += worker.cost * (laws.startup * worker.startup + laws.work * worker.work * share**laws.work_power)

        def duration(need: Need) -> float:
            worker = world.workers[owners[need.name]]
            return laws.step_ms + worker.ms * worker.lag * math.pow(need.weight, laws.time_power)

        ms = tasks.makespan(self.order, owners, duration) * (1 + laws.overhead * (len(team) - 1) ** laws.overhead_power)
        utility = tasks.utility(job, quality, cost, ms)
        return Outcome(utility, quality, scores, cost, ms, ms > job.deadline, cost > job.budget)


def draw_cases(world: World, seed: int, count: int) -> list[Case]:
    draw = Random(seed)
    return [Case(world, tasks.draw_job(world, draw)) for _ in range(count)]
