"""`tipstaff bench memory`"""

import sys
from pathlib import Path

import click

from tipstaff.cli._common import config_option, json_option, print_json, print_table
from tipstaff.config.load import load_config
from tipstaff.suite.selection import TARGET_MS, measure


@click.command("memory")
@click.option("--notes", type=click.IntRange(100, 2_000_000), default=100_000, show_default=True)
@click.option("--rounds", type=click.IntRange(1, 10_000), default=100, show_default=True, help="Tasks of each kind.")
@config_option
@json_option
def command(notes: int, rounds: int, config_file: Path | None, as_json: bool) -> None:
    """Time the selection of notes, in a scratch store. Exits 1 if the target is missed."""
    load_config(config_file)
    study = measure(notes, rounds)
    if as_json:
        timings = [timing._asdict() | {"met": timing.met} for timing in study.timings]
        print_json({"notes": notes, "target_ms": TARGET_MS, "timings": timings, "found": study.found})
    else:
        rows = [
            (t.name, f"{t.median_ms:.1f}", f"{t.p95_ms:.1f}", f"{t.median_cpu_ms:.1f}", "met" if t.met else "MISSED")
            for t in study.timings
        ]
        print_table((f"Among {notes:,} notes", "Median ms", "p95 ms", "CPU ms", f"Under {TARGET_MS} ms"), rows)
        click.echo(f"The note that a task was made from was kept for {study.found:.0%} of tasks.")
    sys.exit(not all(timing.met for timing in study.timings))
