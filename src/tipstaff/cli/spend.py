"""`tipstaff spend`"""

from datetime import datetime
from pathlib import Path
from typing import get_args

import click

from tipstaff.cli._common import config_option, json_option, print_json, print_table
from tipstaff.cli._options import chosen_run, moment, opened_store, org_option
from tipstaff.spend.budgets import date_of, day_of
from tipstaff.spend.money import dollars, to_usd
from tipstaff.spend.totals import Dimension, grand_total, in_flight, totals


@click.command()
@org_option
@click.option("--run", metavar="ID", help="Only this run; `last` is the latest.")
@click.option("--since", type=moment, metavar="DAY", help="From the start of this UTC day, as in 2027-01-31 or 7d.")
@click.option("--by", type=click.Choice(get_args(Dimension)), default="model", show_default=True)
@config_option
@json_option
def command(
    org: str | None, run: str | None, since: datetime | None, by: Dimension, config_file: Path | None, as_json: bool
) -> None:
    """Show settled spend, of all organisations by default."""
    with opened_store(config_file, org) as store:
        first_day = day_of(int(since.timestamp() * 1e6)) if since else 0
        org, run = chosen_run(store, org, run)
        groups = totals(store, by, org=org, run=run, since_day=first_day)
        held = in_flight(store, org)
    total = grand_total(groups)
    named = {date_of(name) if isinstance(name, int) else name or "(none)": group for name, group in groups.items()}
    if as_json:
        print_json(
            total.in_usd() | {"in_flight_usd": to_usd(held), f"by_{by}": {n: t.in_usd() for n, t in named.items()}}
        )
        return
    rows = [
        [name, f"{t.calls:,}", f"{t.input_tokens:,}", f"{t.output_tokens:,}", dollars(t.cost)]
        for name, t in [*named.items(), ("Total", total)]
    ]
    print_table([by.replace("_", " ").capitalize(), "Calls", "Tokens in", "Tokens out", "Spent"], rows)
    for amount, note in (
        (total.estimated, "of the total is an upper estimate, for calls whose usage never came"),
        (total.covered, "more, at list prices, was covered by subscriptions and trials"),
        (held, "is held for calls in flight"),
    ):
        if amount:
            click.echo(f"{dollars(amount)} {note}.")
