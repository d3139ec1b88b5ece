"""`tipstaff jobs`"""

import os
import sys
from pathlib import Path

import click

from tipstaff.cli._common import config_option, json_option, log_to_stderr, print_json, print_table
from tipstaff.cli._following import duration, report
from tipstaff.cli._job_receipt import receipt_text, usd_text
from tipstaff.cli._options import opened_store, usd
from tipstaff.config.discovery import with_discovered_providers
from tipstaff.config.errors import InputError
from tipstaff.config.load import load_config
from tipstaff.jobs import require_extra
from tipstaff.jobs.journal import OPEN, Journal, Row, find_job, list_jobs
from tipstaff.jobs.receipt import diff_file, receipt_of
from tipstaff.jobs.resuming import moved_branch, take_up
from tipstaff.jobs.work.repository import Repository
from tipstaff.spend.money import Nano

_LISTED = ("job", "created", "status", "total_usd", "budget_usd", "branch", "task")
job_argument = click.argument("job", metavar="JOB")


@click.group()
def command() -> None:
    """List, show, resume and cancel the jobs that `solve` starts. JOB is an id, or `last`."""


@command.command("list")
@click.option("--limit", type=click.IntRange(1, 100_000), default=20, show_default=True)
@config_option
@json_option
def list_(limit: int, config_file: Path | None, as_json: bool) -> None:
    """List jobs, the newest first."""
    with opened_store(config_file) as store:
        receipts = [receipt_of(store, row) for row in list_jobs(store, limit)]
    if as_json:
        for receipt in receipts:
            print_json({name: receipt[name] for name in _LISTED})
        return
    print_table(
        ["Job", "Created", "Status", "Spent", "Task"],
        [[r["job"], r["created"][:19], r["status"], usd_text(r["total_usd"]), r["task"][:60]] for r in receipts],
    )


@command.command()
@job_argument
@config_option
@json_option
def show(job: str, config_file: Path | None, as_json: bool) -> None:
    """Print a job's receipt as it stands."""
    with opened_store(config_file) as store:
        row = find_job(store, job)
        receipt = receipt_of(store, row)
    receipt["notes"] += filter(None, [moved_branch(row)])
    file = diff_file(load_config(config_file).home, row.job.id)
    receipt["diff"] = str(file) if file.exists() else None
    if as_json:
        print_json(receipt)
    else:
        click.echo(receipt_text(receipt))


@command.command()
@job_argument
@click.option("--again", multiple=True, metavar="STEP", help="Let a step with side effects run once more.")
@click.option("--budget", type=usd, metavar="USD", help="A new total for the job.")
@click.option("--deadline", type=duration, metavar="TIME", help="A new deadline, from now.")
@config_option
@json_option
def resume(
    job: str,
    again: tuple[str, ...],
    budget: Nano | None,
    deadline: float | None,
    config_file: Path | None,
    as_json: bool,
) -> None:
    """Go on with a job from its last checkpoint. For one that has ended, deliver its result."""
    log_to_stderr()
    row = _find(job, config_file)
    if row.state not in OPEN:
        sys.exit(report(load_config(config_file), row.job.id, apply=row.job.apply, as_json=as_json))
    require_extra()
    from tipstaff.cli._driving import drive

    file = config_file or (Path(row.job.config_file) if row.job.config_file else None)
    config = with_discovered_providers(load_config(file, Path(row.job.root, row.job.folder)), os.environ)
    drive(config, lambda store: take_up(store, row, again, budget, deadline), as_json=as_json)


@command.command()
@job_argument
@config_option
@json_option
def cancel(job: str, config_file: Path | None, as_json: bool) -> None:
    """End a job for good, wherever it is running. It can spend no more."""
    with opened_store(config_file) as store:
        row = find_job(store, job)
        if not Journal(store, row.job).move("cancelled") and row.state != "cancelled":
            raise InputError(f"job {row.job.id} has already ended")
    _say(row, "cancelled", as_json)


@command.command()
@job_argument
@config_option
@json_option
def apply(job: str, config_file: Path | None, as_json: bool) -> None:
    """Apply a verified job's diff to the files that it started from."""
    row = _find(job, config_file)
    if row.state != "verified":
        raise InputError(f"job {row.job.id} is not verified; see `tipstaff jobs show {row.job.id}`")
    sys.exit(report(load_config(config_file), row.job.id, apply=True, as_json=as_json))


@command.command()
@job_argument
@config_option
@json_option
def forget(job: str, config_file: Path | None, as_json: bool) -> None:
    """Erase an ended job's text, checkpoints and diff. Its branch and its ledger records stay."""
    require_extra()
    from tipstaff.jobs import engine

    config = load_config(config_file)
    with opened_store(config_file) as store:
        row = find_job(store, job)
        if row.state in OPEN:
            raise InputError(f"job {row.job.id} has not ended; cancel it first")
        engine.forget(config, row.job.id)
        if Path(row.job.root, ".git").exists():
            Repository(Path(row.job.root)).forget(row.job.id)
        diff_file(config.home, row.job.id).unlink(missing_ok=True)
        Journal(store, row.job).erase()
    _say(row, "forgotten", as_json)


def _find(job: str, config_file: Path | None) -> Row:
    with opened_store(config_file) as store:
        return find_job(store, job)


def _say(row: Row, status: str, as_json: bool) -> None:
    if as_json:
        print_json({"job": row.job.id, "status": status})
    else:
        click.echo(f"Job {row.job.id} is {status}.")
