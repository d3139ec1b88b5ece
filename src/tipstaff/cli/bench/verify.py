"""`tipstaff bench verify`"""

import subprocess
import sys
from pathlib import Path

import click

from tipstaff.cli._common import config_option, json_option, print_json, print_table
from tipstaff.config.errors import InputError
from tipstaff.config.load import load_config
from tipstaff.suite.binding import TARGET, measure


@click.command("verify")
@click.option(
    "--files", type=click.IntRange(1, 500_000), default=50_000, show_default=True, help="How many to generate."
)
@click.option("--rounds", type=click.IntRange(1, 1000), default=9, show_default=True)
@click.option(
    "--checkout",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    metavar="DIR",
    help="Use this git checkout, which is only read, in place of a generated one.",
)
@config_option
@json_option
def command(files: int, rounds: int, checkout: Path | None, config_file: Path | None, as_json: bool) -> None:
    """Time binding evidence beside `git status`. Exits 1 if the target is missed."""
    load_config(config_file)
    try:
        timings = measure(files, rounds, checkout)
    except (FileNotFoundError, subprocess.CalledProcessError) as error:
        raise InputError(f"this benchmark needs git, and a checkout that git can read: {error}") from error
    if as_json:
        print_json({"target_ratio": TARGET, "timings": [timing._asdict() | {"met": timing.met} for timing in timings]})
    else:
        marks = {True: "met", False: "MISSED", None: ""}
        rows = [
            (t.name, f"{t.wall_ms:.0f}", f"{t.cpu_ms:.0f}", f"{t.wall_ratio:.2f}", f"{t.cpu_ratio:.2f}", marks[t.met])
            for t in timings
        ]
        print_table(("Median", "Wall ms", "CPU ms", "Wall ratio", "CPU ratio", f"At most {TARGET}"), rows)
    sys.exit(any(timing.met is False for timing in timings))
