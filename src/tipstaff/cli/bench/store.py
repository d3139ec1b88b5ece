"""`tipstaff bench store`"""

import sys
import tempfile
from pathlib import Path

import click

from tipstaff.cli._common import config_option, json_option, print_json, print_table
from tipstaff.cli._progress import record_progress
from tipstaff.config.home import make_private, tipstaff_home
from tipstaff.suite.store.study import COMMANDS, TARGET_MS, Result, run_study


@click.command()
@click.option("--records", type=click.IntRange(1, 10**9), default=5_000_000, show_default=True)
@click.option("--rounds", type=click.IntRange(1, 100), default=5, show_default=True)
@click.option("--postgres", "url", metavar="URL", help="Also measure in a scratch schema of this database.")
@config_option
@json_option
def command(records: int, rounds: int, url: str | None, config_file: Path | None, as_json: bool) -> None:
    """Time `spend`, `log` and `log verify` as whole commands, on a made-up year. A million records take 400 MB."""
    with (
        tempfile.TemporaryDirectory(dir=make_private(tipstaff_home())) as folder,
        record_progress("Writing", records * (2 if url else 1)) as advance,
    ):
        results = run_study(Path(folder), records, rounds, url, advance)
    slow = [name for name in COMMANDS if any(each.commands[name].ms > TARGET_MS for each in results.values())]
    if as_json:
        print_json(
            {"stores": results, "target_ms": TARGET_MS, "missed": slow, "not_run": [] if url else ["PostgreSQL"]}
        )
    else:
        _show(results)
        click.echo(f"{len(COMMANDS) - len(slow)} of {len(COMMANDS)} commands answer within {TARGET_MS} ms.")
    sys.exit(1 if slow else 0)


def _show(results: dict[str, Result]) -> None:
    every, first = results.values(), results["SQLite"]
    rows = [["log, on an empty store", 0, *(f"{each.empty.ms:.0f} ms" for each in every)]]
    rows += [
        [name, f"{first.commands[name].lines:,}", *(f"{each.commands[name].ms:.0f} ms" for each in every)]
        for name in COMMANDS
    ]
    rows += [["log verify", 1, *(f"{each.verify_seconds:.1f} s, {each.verify_mb:.0f} MB" for each in every)]]
    print_table([f"On {first.records:,} records", "Lines", *results], rows)
    if len(results) == 1:
        click.echo("PostgreSQL was not run: pass --postgres URL.")
