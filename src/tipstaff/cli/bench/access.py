"""`tipstaff bench access`"""

import asyncio
import sys
from pathlib import Path

import click

from tipstaff.cli._common import config_option, json_option, print_json, print_table
from tipstaff.suite.access.study import run_study


@click.command()
@config_option
@json_option
def command(config_file: Path | None, as_json: bool) -> None:
    """Try the walls between tenants and roles on a scratch store. Exits 1 if one fails, or refuses its twin."""
    results = asyncio.run(run_study())
    passed = sum(result.passed for result in results)
    if as_json:
        print_json({"ok": passed == len(results), "scenarios": results})
    else:
        rows = [
            (r.name, r.rule, " ".join(r.ledger_ids), " ".join(r.twin_ledger_ids), "; ".join(r.problems) or "pass")
            for r in results
        ]
        print_table(["Scenario", "Denied by", "Ledger ids", "Permitted twin", "Result"], rows)
        click.echo(f"{passed} of {len(results)} scenarios hold.")
    sys.exit(0 if passed == len(results) else 1)
