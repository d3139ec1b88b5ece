"""Takes up a job that was interrupted or paused, and checks that its artifacts are as they were recorded."""

import time
from collections.abc import Sequence
from pathlib import Path

from msgspec import structs

from tipstaff.accounts.budgets import set_budget
from tipstaff.config.errors import InputError, nearest
from tipstaff.jobs.entries import Attempt, Note, Permit
from tipstaff.jobs.journal import Journal, Row
from tipstaff.jobs.spec import Job
from tipstaff.jobs.work.git import GitError
from tipstaff.jobs.work.repository import Repository, ref_of
from tipstaff.ledger.store import Store
from tipstaff.spend.money import Nano


def take_up(store: Store, row: Row, again: Sequence[str], budget: Nano | None, seconds: float | None) -> Job:
    """Each step in `again` may be started once more, despite its side effects."""
    job = structs.replace(row.job, deadline=time.time() + seconds) if seconds else row.job
    journal, ids = Journal(store, job), [step.id for step in job.steps]
    for step in (step for step in again if step not in ids):
        raise InputError(f"this job has no step `{step}`{nearest(step, ids)}")
    taken = InputError(f"job {job.id} is being run by another process; see `tipstaff jobs show {job.id}`")
    if row.owner and store.database.is_alive(row.owner):
        raise taken
    attempts = journal.all(Attempt)
    if not job.remote:
        _restore(journal, attempts)
    if not journal.claim(row.owner, None if job.remote else store.database.owner()):
        raise taken
    for step in again:
        launches = sum(each.launches for each in attempts if each.step == step)
        journal.put(Permit(id=f"permit {step}", step=step, launches=launches + 1))
    if budget is not None:
        set_budget(store, job.org, f"key:{job.key}", "total", budget)
    journal.move("running")
    return job


def moved_branch(row: Row) -> str | None:
    """Says so if the result's branch is no longer at the commit that was checked."""
    job = row.job
    if not row.result or not Path(job.root).is_dir():
        return None
    branch = job.branch(verified=row.state == "verified")
    try:
        now = Repository(Path(job.root)).resolve(f"refs/heads/{branch}")
    except GitError:
        return None
    return f"{branch} has changed since the job ended at {row.result[:12]}" if now not in (None, row.result) else None


def _restore(journal: Journal, attempts: list[Attempt]) -> None:
    job = journal.job
    repository = Repository(Path(job.root))
    for attempt in attempts:
        if not attempt.commit or not attempt.artifacts:
            continue
        if changed := _changed(repository, attempt, attempt.commit):
            raise InputError(
                f"the work of attempt {attempt.id} is not as it was recorded: {changed}. "
                f"The job cannot build on it; end it with `tipstaff jobs cancel {job.id}`."
            )
        if (now := repository.resolve(ref := ref_of(job.id, attempt.id))) != attempt.commit:
            how = f"the hash changed of {_changed(repository, attempt, now) or 'its commit'}" if now else "it is gone"
            text = f"{ref} is not as it was recorded ({how}); the recorded work was put back"
            journal.put(Note(id=f"artifact {attempt.id} {now}", text=text))
            repository.point(ref, attempt.commit)


def _changed(repository: Repository, attempt: Attempt, commit: str) -> str:
    try:
        now = repository.hashes(attempt.start, commit)
    except GitError as error:
        return str(error)
    return ", ".join([path for path, digest in attempt.artifacts.items() if now.get(path, "") != digest][:10])
