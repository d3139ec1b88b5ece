"""`tipstaff bench panel`"""

import sys
from pathlib import Path

import click
import msgspec

from tipstaff.cli._common import config_option, json_option, print_json, print_table
from tipstaff.suite.panel.scoring import Score
from tipstaff.suite.panel.study import Result, run_study

_STATES = {True: "met", False: "MISSED", None: "not run"}


@click.command()
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option(
    "--crowd-kit",
    "python",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    metavar="PYTHON",
    help="The Python of an environment that has crowd-kit.",
)
@click.option("--large", type=click.IntRange(1000, 2_000_000), default=1_000_000, help="Ratings in the timed file.")
@config_option
@json_option
def command(folder: Path, python: Path | None, large: int, config_file: Path | None, as_json: bool) -> None:
    """Score panels on FOLDER/*/labels.csv against truth.csv, beside Dawid-Skene. Exits 1 if a target is missed."""
    study = run_study(folder, python and python.absolute(), large)
    if as_json:
        print_json(msgspec.structs.asdict(study) | {"not_run": [] if python else ["crowd-kit"]})
    else:
        click.echo("Scores are accuracy / Brier / ECE.")
        headers = ["Set", "Tipstaff", "With a fifth known", "crowd-kit", "CPU ms", "crowd-kit's"]
        print_table(headers, [_row(*each) for each in (*study.sets.items(), ("All", study.mean))])
        took = f"{study.large_seconds:.1f} s, and {study.large_cpu_seconds:.1f} s of CPU"
        click.echo(f"{study.large_ratings:,} ratings take the command {took}.\n")
        print_table(["Target", ""], [(name, _STATES[met]) for name, met in study.targets.items()])
        if not python:
            click.echo("crowd-kit was not run: install it in an environment of its own, and pass --crowd-kit.")
    sys.exit(1 if False in study.targets.values() else 0)


def _row(name: str, result: Result) -> list[str]:
    seconds = result.crowd_kit_seconds
    theirs = f"{seconds * 1000:,.0f} ({seconds / result.seconds:.1f} times)" if seconds else "not run"
    scores = map(_scores, (result.tipstaff, result.with_truths, result.crowd_kit))
    return [name, *scores, f"{result.seconds * 1000:,.0f}", theirs]


def _scores(score: Score | None) -> str:
    return " / ".join(f"{each:.3f}" for each in msgspec.structs.astuple(score)) if score else "not run"
