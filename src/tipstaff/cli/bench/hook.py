"""`tipstaff bench hook`"""

import sys
import tempfile
from pathlib import Path

import click
import msgspec

from tipstaff.cli._common import config_option, json_option, print_json, print_table
from tipstaff.config.home import make_private, tipstaff_home
from tipstaff.suite.hook import FLOOR, TARGET_RATIO, run_study


@click.command()
@click.option("--rounds", type=click.IntRange(2, 100_000), default=200, show_default=True)
@config_option
@json_option
def command(rounds: int, config_file: Path | None, as_json: bool) -> None:
    """Time whole hook calls, judged under the default rules and recorded durably, beside starting Python."""
    # On the disk that the real ledger uses: a temporary folder may be in memory, where a sync is free.
    with tempfile.TemporaryDirectory(dir=make_private(tipstaff_home())) as folder:
        study = run_study(Path(folder), rounds)
    if as_json:
        print_json(msgspec.structs.asdict(study) | {"holds": study.holds})
    else:
        rows = ([name, *(f"{x:.2f}" for x in msgspec.structs.astuple(each))] for name, each in study.timings.items())
        print_table(["Warm call", "Median ms", "p95 ms", "Times the floor"], rows)
        click.echo(f"The target is at most {TARGET_RATIO} times `{FLOOR}`.")
        click.echo(f"The first call, which starts the service, took {study.cold_ms:.0f} ms.")
        click.echo(f"{study.recorded:,} of {study.calls:,} calls are on the ledger.")
    sys.exit(0 if study.holds else 1)
