"""Tasks that the incumbent has partly done, replanned at a checkpoint."""

import math
from random import Random
from typing import NamedTuple

from tipstaff.suite.teams.worlds import tasks
from tipstaff.suite.teams.worlds.independent import Case
from tipstaff.suite.teams.worlds.tasks import Job, Need, Outcome, Owners
from tipstaff.suite.teams.worlds.world import World


class Work(NamedTuple):
    """The incumbent's, on one requirement."""

    need: Need
    quality: float
    portability: float
    fraction: float = 1.0


class Pause(NamedTuple):
    done: dict[str, Work]
    running: Work
    spent: float = 0.0
    elapsed: float = 0.0
    failed: bool = False


class Replay(Case):
    def __init__(self, world: World, job: Job, pause: Pause) -> None:
        super().__init__(world, job)
        self.pause = pause
        self.order = tasks.in_order(need for need in job.needs if need.name not in pause.done)
        self.able = [name for name in self.able if not (pause.failed and name == world.incumbent)]

    @property
    def rest(self) -> Job:
        job, pause = self.job, self.pause
        left = sum(need.weight for need in self.order)
        return job._replace(
            needs=[need._replace(weight=need.weight / left) for need in job.needs if need.name not in pause.done],
            budget=max(job.budget - pause.spent, 0.015),
            deadline=max(job.deadline - pause.elapsed, 120),
        )

    def judge(self, owners: Owners) -> Outcome:
        job, pause, running = self.job, self.pause, self.pause.running
        kept = owners[running.need.name] == self.world.incumbent and not pause.failed
        reuse = running.fraction * (1 if kept else running.portability)
        work = {need.name: need.weight * (1 - reuse * (need is running.need)) for need in self.order}
        scores = {need.name: self._score(need, owners[need.name], reuse) for need in self.order}
        every = scores | {name: done.quality for name, done in pause.done.items()}
        quality = min(tasks.team_quality(self.world, self.world.replay, job, every, tasks.team_of(owners)), 1)
        cost, ms = self._cost(owners, work), self._time(owners, work)
        spent, elapsed = pause.spent + cost, pause.elapsed + ms
        waste = running.need.weight * (running.fraction - reuse)
        utility = tasks.utility(job, quality, spent, elapsed)
        return Outcome(utility, quality, scores, cost, ms, elapsed > job.deadline, spent > job.budget, waste)

    def _broken(self, name: str) -> bool:
        return self.pause.failed and name == self.world.incumbent

    def _foreign(self, need: Need, owner: str) -> list[Work]:
        """The finished dependencies that the owner did not make."""
        done = self.pause.done
        return [done[name] for name in need.after if name in done and owner != self.world.incumbent]

    def _score(self, need: Need, owner: str, reuse: float) -> float:
        world = self.world
        score = 0.01 if self._broken(owner) else tasks.true_score(world.replay, world.workers[owner], need, self.job)
        if need is self.pause.running.need:
            score = reuse * self.pause.running.quality + (1 - reuse) * score
        return score * math.prod(0.90 + 0.10 * done.portability for done in self._foreign(need, owner))

    def _cost(self, owners: Owners, work: dict[str, float]) -> float:
        laws, total = self.world.replay, 0.0
        for name in tasks.team_of(owners):
            worker, share = self.world.workers[name], sum(work[need] for need in work if owners[need] == name)
            startup = (0.04 if name == self.world.incumbent else laws.startup) * worker.startup
            cost = worker.cost * (startup + laws.work * worker.work * share**laws.work_power)
            total += cost * (2.5 if self._broken(name) else 1)
        return total

    def _time(self, owners: Owners, work: dict[str, float]) -> float:
        world, laws = self.world, self.world.replay

        def duration(need: Need) -> float:
            worker = world.workers[owners[need.name]]
            ms = laws.step_ms + worker.ms * worker.lag * math.pow(work[need.name], laws.time_power)
            return ms * (3 if self._broken(owners[need.name]) else 1)

        ready = {
            need.name: 85 * (1 - done.portability)
            for need in self.order
            for done in self._foreign(need, owners[need.name])
        }
        links = tasks.links(self.order, owners | dict.fromkeys(self.pause.done, world.incumbent))
        stretch = 1 + laws.overhead * math.pow(links, laws.overhead_power)
        return tasks.makespan(self.order, owners, duration, ready) * stretch


def draw_replays(world: World, seed: int, count: int) -> list[Replay]:
    draw = Random(seed)
    return [_interrupted(world, tasks.draw_job(world, draw)._replace(progress=0), draw) for _ in range(count)]


def draw_sweep(world: World, seed: int, count: int, fraction: float) -> list[Replay]:
    """One-step tasks that differ from those at any other fraction in that alone."""
    draw, replays = Random(seed), []
    for _ in range(count):
        ranges = (0.62, 0.76), (0.45, 0.80), (0.15, 0.55), (0.35, 0.70)
        minimum, _friction, portability, difficulty = (draw.uniform(*each) for each in ranges)
        need = Need(world.skills[1], 1, minimum)
        job = Job([need], "public", 0.28, 2200, 0, 0.04, portability, difficulty)
        replays.append(Replay(world, job, Pause({}, Work(need, _own_score(world, need, job), portability, fraction))))
    return replays


def _interrupted(world: World, job: Job, draw: Random) -> Replay:
    target, finished, done = draw.uniform(0.08, 0.88), 0.0, {}
    for need in (order := tasks.in_order(job.needs)):
        if need is order[-1] or finished + need.weight > target:
            break
        finished += need.weight
        done[need.name] = Work(need, _own_score(world, need, job), draw.uniform(0.15, 0.95))
    fraction = min(max((target - finished) / need.weight, 0.02), 0.95)
    progress, incumbent = finished + need.weight * fraction, world.workers[world.incumbent]
    spent, elapsed = incumbent.cost * (0.12 + 0.88 * progress**0.88), incumbent.ms * progress**0.76
    failed = draw.random() < 0.14
    running = Work(need, _own_score(world, need, job), draw.uniform(0.10, 0.90), fraction)
    return Replay(world, job, Pause(done, running, spent, elapsed, failed))


def _own_score(world: World, need: Need, job: Job) -> float:
    return tasks.true_score(world.replay, world.workers[world.incumbent], need, job)
