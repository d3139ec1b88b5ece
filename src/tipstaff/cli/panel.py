"""`tipstaff panel`"""

import gc
import os
from functools import partial
from itertools import islice
from pathlib import Path

import click

from tipstaff.cli._common import config_option, json_option, print_json, print_table, visible
from tipstaff.config.errors import InputError
from tipstaff.evidence.panel.files import ratings_of, read_rating_table, with_truth_file
from tipstaff.evidence.panel.report import Panel, report_on
from tipstaff.evidence.panel.reviewers import Reviewer
from tipstaff.tables.table import Table

_FILE = click.Path(dir_okay=False, path_type=Path)
_SHOWN = 20


@click.command()
@click.argument("ratings_file", metavar="RATINGS.csv", type=_FILE)
@click.option("--truth", type=_FILE, metavar="TRUTH.csv", help="Known outcomes, as rows of task and truth.")
@click.option("--scale", metavar="LOW,…,HIGH", help="The labels in order, where they are words or some went unused.")
@click.option("--all", "everything", is_flag=True, help=f"List every task and reviewer, not the first {_SHOWN}.")
@click.option("--record", is_flag=True, help="Record each task's result as an outcome of its `agent` column.")
@click.option("--org", default="local", show_default=True, metavar="ORG", help="Whose outcomes, with --record.")
@config_option
@json_option
def command(
    ratings_file: Path,
    truth: Path | None,
    scale: str | None,
    everything: bool,
    record: bool,
    org: str,
    config_file: Path | None,
    as_json: bool,
) -> None:
    """Fuse rows of task, worker and label into calibrated probabilities, and show how each reviewer rates."""
    gc.disable()  # Looking for cycles among millions of cells, of which there are none, would double the time.
    click.get_current_context().call_on_close(gc.enable)
    table = _table(ratings_file, record)
    ratings = ratings_of(table, scale.split(",") if scale else ())
    panel = report_on(with_truth_file(ratings, truth) if truth else ratings, bool(scale))
    if record:
        _record(panel, table, org, config_file)
    if as_json:
        print_json(panel)
    else:
        _show(panel, None if everything else _SHOWN)


def _table(path: Path, record: bool) -> Table:
    if not record:
        return read_rating_table(path)
    if os.environ.get("TIPSTAFF_RUN"):
        raise InputError("an agent cannot report on itself, so outcomes cannot be recorded from inside a governed run")
    from tipstaff.outcomes.judged import SUBJECT

    return read_rating_table(path, SUBJECT)


def _record(panel: Panel, table: Table, org: str, config_file: Path | None) -> None:
    from tipstaff.cli._options import opened_store
    from tipstaff.outcomes.judged import record_judged, results_of

    results = results_of(panel, table)
    with opened_store(config_file, org) as store:
        added = store.write_now(org, partial(record_judged, results))
    click.echo(f"Outcomes recorded: {added:,}. Already on the ledger: {len(results) - added:,}.", err=True)


def _show(panel: Panel, limit: int | None) -> None:
    counts = {"tasks": len(panel.items), "split": len(panel.splits), "reviewers": len(panel.reviewers)} | panel.counts
    click.echo(" ".join(f"{name.replace('_', ' ').capitalize()}: {n:,}." for name, n in counts.items() if n) + "\n")
    tasks = sorted(panel.items, key=lambda task: (task not in panel.splits, max(panel.items[task].values())))
    print_table(["Task", "Likeliest", "Chance", "Split"], (_task_row(panel, task) for task in islice(tasks, limit)))
    click.echo()
    busiest = sorted(panel.reviewers.items(), key=lambda each: -each[1].ratings)
    headers = ["Reviewer", "Ratings", "Reliability", "Severity" if panel.scale == "ordinal" else "Leans to", "Drift"]
    print_table(headers, (_reviewer_row(*each) for each in islice(busiest, limit)))
    if limit and max(len(tasks), len(busiest)) > limit:
        click.echo(f"\nThese are the {limit} least certain tasks and busiest reviewers at most; --all lists the rest.")
    for warning in panel.warnings:
        click.echo(f"Warning: {visible(warning)}")


def _task_row(panel: Panel, task: str) -> tuple[object, ...]:
    label, chance = max(panel.items[task].items(), key=lambda each: each[1])
    return (
        task,
        label,
        f"{chance:.0%}",
        "; ".join(f"{side}: {', '.join(who)}" for side, who in panel.splits.get(task, {}).items()),
    )


def _reviewer_row(name: str, reviewer: Reviewer) -> tuple[object, ...]:
    label, lean = max(reviewer.leaning.items(), key=lambda each: each[1])
    habit = f"{label} {lean:+.0%}" if reviewer.severity is None else f"{reviewer.severity:+.2f}"
    drift = ""
    if (change := reviewer.drift) and change.significant:
        drift = f"agreement {change.agreement:+.0%}" + (f", severity {change.severity:+.2f}" if change.severity else "")
    return name, f"{reviewer.ratings:,}", f"{reviewer.reliability:.0%}", habit, drift
