"""The durable steps that surround the attempts: looking before any money is spent, merging, and ending."""

from collections.abc import Sequence

from msgspec import structs

from tipstaff.jobs.checking import Start, examine, guarding, survey
from tipstaff.jobs.entries import StepState, StepStatus
from tipstaff.jobs.journal import State
from tipstaff.jobs.progress import cannot_run
from tipstaff.jobs.spec import Step
from tipstaff.jobs.workshop import SetUpError, Workshop


def look_first(shop: Workshop) -> dict[str, Start] | str:
    """How every check stands on the user's files, or why the job cannot go ahead."""
    job, starts = shop.job, {}
    seen: dict[object, Start] = {}
    for step in (*job.steps, *([job.whole] if job.whole else [])):
        if not step.checks and not job.verify_for(step).checks:
            continue
        if (same := (step.checks, *job.verify_for(step).checks)) not in seen:
            try:
                seen[same] = survey(shop, step, job.base, job.options.repeat)
            except SetUpError as error:
                return str(error)
        starts[step.id] = seen[same]
        for item in starts[step.id].baseline.evidence:
            # A later step's check may be a script that an earlier step writes.
            to_come = (step.after or step is job.whole) and "/" in item.name.split()[0]
            if not to_come and (problem := cannot_run(item)):
                return f"{problem}\nChecks run in a fresh checkout, which has no ignored files: see --setup and --copy."
    return starts


def look_again(shop: Workshop, step: Step, commit: str) -> Start | str:
    try:
        return survey(shop, step, commit, shop.job.options.repeat)
    except SetUpError as error:
        return str(error)


def mark(shop: Workshop, step: str, state: StepState, reason: str = "") -> None:
    shop.journal.put(StepStatus(id=f"step {step}", step=step, state=state, reason=reason))


def merge(shop: Workshop, step: Step, head: str, commit: str, done: Sequence[Step], verified: bool) -> str | None:
    """Joins a step's work to what others finished meanwhile. None if they conflict, or fail their checks together.

    Unverified work need only leave the finished steps' checks passing.
    """
    shop.repository.need(shop.job.id, commit)
    with shop.worktree(head) as worktree:
        merged = worktree.merge(commit, f"Merge the step {step.id}")
    if isinstance(merged, list):
        problem = f"its work conflicts with that of another step, in {', '.join(merged[:10])}"
    else:
        shop.keep(f"{step.id}.merged", merged)
        together = guarding(step if verified else structs.replace(step, check=()), done)
        found = look_again(shop, together, merged) if together.checks else None
        if found is None or (isinstance(found, Start) and found.work.closing.verified):
            return merged
        problem = f"merged with other steps, it is {found if isinstance(found, str) else found.work.closing.summary}"
    if verified:
        mark(shop, step.id, "conflict", shop.secrets.hide(problem))
    return None


def check_whole(shop: Workshop, head: str, start: Start) -> str | None:
    """Why a plan's finished work fails its final checks, if it does."""
    assert shop.job.whole is not None
    try:
        closing = examine(shop, shop.job.whole, head, start.baseline).closing
    except SetUpError as error:
        return str(error)
    return None if closing.verified else f"every step passed, but the whole is {closing.summary}"


def finish(shop: Workshop, state: State, reason: str, head: str | None = None) -> None:
    job = shop.job
    result = None if head == job.base else head
    if result:
        shop.repository.need(job.id, result)
        shop.keep("result", result)
        shop.repository.keep(f"refs/heads/{job.branch(verified=state == 'verified')}", result)
    shop.journal.move(state, reason, result)
