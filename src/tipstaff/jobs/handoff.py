"""What an agent is told. The first gets the task as the user wrote it; a later one also hears what went before."""

from collections.abc import Sequence

from tipstaff.jobs.entries import Attempt
from tipstaff.jobs.spec import Job, Step
from tipstaff.verify.closing import Closing

_ATTEMPTS_TOLD = 6
_FILES_TOLD = 10
_MAX_ACCOUNT_BYTES = 20_000


def brief(job: Job, step: Step, earlier: Sequence[Attempt], now: Closing) -> str:
    """The account is Tipstaff's own. Nothing that an earlier agent said of itself is passed on."""
    parts = [f"This is one step of a larger task: {job.title}"] if job.whole and job.title else []
    if tried := [each for each in earlier if each.launches][-_ATTEMPTS_TOLD:]:
        parts.append("\n".join(["Earlier attempts at this task:", *map(_account, tried)]))
        parts.append(f"The files hold the work that was kept. {now.feedback}")
    account = "\n\n".join(parts).encode(errors="replace")[:_MAX_ACCOUNT_BYTES].decode(errors="ignore")
    return f"{step.task}\n\n{account}".replace("\0", "") if account else step.task


def _account(attempt: Attempt) -> str:
    paths = list(attempt.artifacts)
    more = f" and {len(paths) - _FILES_TOLD} more" if len(paths) > _FILES_TOLD else ""
    changed = f" changed {', '.join(paths[:_FILES_TOLD])}{more}" if paths else " changed nothing"
    verdict = f" Its work was {'kept' if attempt.kept else 'dropped'}: {attempt.why}." if paths else ""
    return f"- {attempt.agent}{changed}.{verdict}"[:800]
