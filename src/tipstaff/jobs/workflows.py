"""The order of a job, as DBOS workflows. They are replayed after a crash, so they touch nothing but through steps."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

from dbos import DBOS, SetWorkflowID, WorkflowHandle

from tipstaff.jobs import attempts, stages
from tipstaff.jobs.checking import Start, guarding
from tipstaff.jobs.durable import EndedError, durably
from tipstaff.jobs.entries import Decision
from tipstaff.jobs.spec import WHOLE, Job, Step
from tipstaff.jobs.workshop import Workshop

JOB_WORKFLOW = "job"
JOBS_QUEUE, STEPS_QUEUE = "jobs", "steps"
_POLL_SECONDS = 0.1


class Done(NamedTuple):
    step: str
    start: str
    commit: str
    verified: bool
    reason: str = ""


@DBOS.workflow(name=JOB_WORKFLOW, max_recovery_attempts=None)
def run_job(job_id: str) -> None:
    with suppress(EndedError), _ending_on_fault(job_id):
        job = durably(_read, job_id)
        starts = durably(stages.look_first, job_id)
        if isinstance(starts, str):
            durably(stages.finish, job_id, "refused", starts)
        elif all(start.work.closing.verified for start in starts.values()):
            durably(stages.finish, job_id, "already-passes", "the checks already pass, so no agent was called")
        else:
            _Course(job, starts).run()


@DBOS.workflow(name="step", max_recovery_attempts=None)
def run_step(job_id: str, step: Step, commit: str, start: Start | None) -> Done:
    with suppress(EndedError):
        return _climb(job_id, step, commit, start)
    return Done(step.id, commit, commit, False, "cancelled")


def _climb(job: str, step: Step, commit: str, known: Start | None) -> Done:
    durably(stages.mark, job, step.id, "running")
    start = known or durably(stages.look_again, job, step, commit)
    if isinstance(start, str):
        durably(stages.mark, job, step.id, "failed", start)
        return Done(step.id, commit, commit, False, start)
    kept, number = start.work, 0
    while not kept.closing.verified:
        number += 1
        if (agent := durably(attempts.decide, job, step, number)) is None:
            reason = durably(_give_up, job, step.id, number)
            return Done(step.id, commit, kept.commit, False, reason)
        durably(attempts.work, job, step, number, agent, start, kept)
        kept = durably(attempts.judge, job, step, number, start, kept)
    durably(stages.mark, job, step.id, "verified" if number else "already passes")
    return Done(step.id, commit, kept.commit, True)


class _Course:
    """Starts each step from the work that is verified so far, and joins its own work to that when it ends."""

    def __init__(self, job: Job, starts: dict[str, Start]) -> None:
        self._job, self._starts, self._head = job, starts, job.base
        self._waiting = list(job.steps)
        self._done: list[Step] = []
        self._failed: list[Done] = []

    def run(self) -> None:
        job = self._job
        if job.whole is None and not job.remote:
            self._join(_climb(job.id, job.steps[0], job.base, self._starts[self._waiting.pop().id]))
        running: list[WorkflowHandle[Done]] = []
        while running := running + self._start_ready(job.options.parallel - len(running)):
            first = DBOS.wait_first(running, polling_interval_sec=_POLL_SECONDS)
            running = [each for each in running if each.get_workflow_id() != first.get_workflow_id()]
            self._join(first.get_result(polling_interval_sec=_POLL_SECONDS))
        if self._failed:
            self._end_unverified()
        elif WHOLE in self._starts and (why := durably(stages.check_whole, job.id, self._head, self._starts[WHOLE])):
            durably(stages.finish, job.id, "unverified", why, self._head)
        else:
            durably(stages.finish, job.id, "verified", "", self._head)

    def _start_ready(self, room: int) -> list[WorkflowHandle[Done]]:
        job, finished, handles = self._job, {step.id for step in self._done}, []
        for step in [step for step in self._waiting if finished.issuperset(step.after)][:room]:
            self._waiting.remove(step)
            arguments = job.id, guarding(step, self._done), self._head, None if self._done else self._starts[step.id]
            with SetWorkflowID(f"{job.id}:{step.id}"):
                if job.remote:
                    handles.append(DBOS.enqueue_workflow(STEPS_QUEUE, run_step, *arguments))
                else:
                    handles.append(DBOS.start_workflow(run_step, *arguments))
        return handles

    def _join(self, done: Done) -> None:
        if not done.verified:
            self._failed.append(done)
        elif merged := self._merged(done):
            self._head = merged
            self._done.append(self._job.step(done.step))
        else:
            self._failed.append(done._replace(commit=done.start, reason="it does not merge with the other steps"))

    def _merged(self, done: Done) -> str | None:
        if done.start == self._head:
            return done.commit
        step = self._job.step(done.step)
        return durably(stages.merge, self._job.id, step, self._head, done.commit, self._done, done.verified)

    def _end_unverified(self) -> None:
        job = self._job
        for step in self._waiting:
            durably(stages.mark, job.id, step.id, "not reached")
        for done in self._failed:
            if done.commit != done.start:
                self._head = self._merged(done) or self._head
        reasons = [f"{done.step}: {done.reason}" if job.whole else done.reason for done in self._failed]
        durably(stages.finish, job.id, "unverified", "; ".join(reasons), self._head)


@contextmanager
def _ending_on_fault(job: str) -> Iterator[None]:
    """DBOS never runs a workflow again once it has raised, so its job must not be left as running."""
    try:
        yield
    except Exception as error:
        durably(stages.finish, job, "unverified", f"Tipstaff met a fault: {error!r}")
        raise


def _read(shop: Workshop) -> Job:
    return shop.job


def _give_up(shop: Workshop, step: str, number: int) -> str:
    decision = shop.journal.get(Decision, f"decision {step}.{number}")
    assert decision is not None
    stages.mark(shop, step, "failed", decision.reason)
    return decision.reason
