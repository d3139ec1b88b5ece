"""What a job has done and cost, read back from the store, and the delivery of its result."""

from pathlib import Path
from typing import Any

import msgspec

from tipstaff.config.home import make_private
from tipstaff.jobs.entries import Attempt, Decision, Entry, Note, StepStatus
from tipstaff.jobs.journal import Journal, Row
from tipstaff.jobs.money import budget_of, spent_by_run
from tipstaff.jobs.work.repository import Repository
from tipstaff.ledger.reading import iso_time
from tipstaff.ledger.store import Store
from tipstaff.spend.money import to_usd

Plain = dict[str, Any]


def status_of(store: Store, row: Row) -> str:
    abandoned = row.state == "running" and row.owner and not store.database.is_alive(row.owner)
    return "interrupted" if abandoned else row.state


def receipt_of(store: Store, row: Row) -> Plain:
    job = row.job
    entries = Journal(store, job).all(Entry)
    attempts = [each for each in entries if isinstance(each, Attempt)]
    spent = spent_by_run(store, job, [run for each in attempts for run in each.runs])
    states = {each.step: each for each in entries if isinstance(each, StepStatus)}
    owners = {each.step: each.agent for each in attempts}
    unstarted = "waiting" if row.state in ("running", "paused") else "not reached"
    return {
        "job": job.id,
        "org": job.org,
        "created": iso_time(row.created),
        "task": job.title,
        "status": status_of(store, row),
        "verified": row.state == "verified",
        "reason": row.reason,
        "base": job.base,
        "commit": row.result,
        "branch": row.result and job.branch(verified=row.state == "verified"),
        "budget_usd": to_usd(budget_of(store, job)),
        "total_usd": to_usd(sum(spent.values())),
        "quoted_usd": to_usd(sum(min(each.quoted, sum(spent[run] for run in each.runs)) for each in attempts)),
        "steps": [
            {
                "id": step.id,
                "state": states[step.id].state if step.id in states else unstarted,
                "owner": owners.get(step.id),
                "reason": states[step.id].reason if step.id in states else "",
            }
            for step in job.steps
        ],
        "attempts": [
            _fields(each, "cost", "quoted")
            | {"cost_usd": to_usd(sum(spent[run] for run in each.runs)), "quoted_usd": to_usd(each.quoted)}
            for each in attempts
        ],
        "decisions": [
            _fields(each, "id") | {"attempt": each.id.removeprefix("decision ")}
            for each in entries
            if isinstance(each, Decision)
        ],
        "notes": [each.text for each in entries if isinstance(each, Note)],
    }


def diff_file(home: Path, job: str) -> Path:
    return home / "jobs" / f"{job}.diff"


def deliver(row: Row, home: Path, *, apply: bool) -> Plain:
    """Brings the result into the user's repository, and saves its diff. Only verified work is ever applied."""
    job, verified = row.job, row.state == "verified"
    if not row.result:
        return {"diff": None, "applied": False}
    repository, file = Repository(Path(job.root), job.remote), diff_file(home, job.id)
    repository.need(job.id, row.result)
    if job.remote and not repository.resolve(branch := f"refs/heads/{job.branch(verified=verified)}"):
        repository.point(branch, row.result)
    diff = repository.diff(job.base, row.result)
    make_private(file.parent)
    file.write_bytes(diff)
    problem = repository.apply(diff) if apply and verified else None
    return {"diff": str(file), "applied": apply and verified and problem is None} | (
        {} if problem is None else {"not_applied": problem}
    )


def _fields(entry: Entry, *leave_out: str) -> Plain:
    return {name: value for name, value in msgspec.structs.asdict(entry).items() if name not in leave_out}
