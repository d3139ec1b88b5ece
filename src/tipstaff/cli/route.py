"""`tipstaff route`"""

import asyncio
import os
import sys
from pathlib import Path
from typing import get_args

import click

from tipstaff.accounts.budgets import budgets_over
from tipstaff.accounts.keys import find_key
from tipstaff.cli._common import config_option, json_option, print_json, print_table
from tipstaff.cli._options import opened_store
from tipstaff.config.errors import InputError, nearest
from tipstaff.config.load import load_config
from tipstaff.config.models import Protocol
from tipstaff.config.routing import AUTO
from tipstaff.governor.router import Router
from tipstaff.governor.search import Wish
from tipstaff.ledger.store import LOCAL
from tipstaff.routing.models.candidates import Need
from tipstaff.routing.models.explain import Considered
from tipstaff.spend.budgets import Payer
from tipstaff.spend.catalog import Catalog


@click.command()
@click.argument("pool", default=AUTO)
@click.option("--explain", is_flag=True, help="Show every model, with its score or the gate that stopped it.")
@click.option("--protocol", type=click.Choice(get_args(Protocol)), help="By default, that of the pool's first model.")
@click.option("--needs", multiple=True, type=click.Choice(["tools", "images"]))
@click.option("--tokens", type=click.IntRange(min=0), default=0, help="The size of the call's input.")
@click.option("--key", metavar="ID_OR_NAME", help="Decide as for this key. Otherwise a budget is assumed.")
@config_option
@json_option
def command(
    pool: str,
    explain: bool,
    protocol: str | None,
    needs: tuple[str, ...],
    tokens: int,
    key: str | None,
    config_file: Path | None,
    as_json: bool,
) -> None:
    """Show the model that a new session would get from POOL. No call is made, and nothing is recorded."""
    settings = load_config(config_file, Path.cwd()).settings
    with opened_store(config_file) as store:
        router = Router(store, settings, Catalog(settings), os.environ)
        if pool not in router.pools:
            hint = nearest(pool, router.pools) or ": routing needs declared [models], and a profile above core"
            raise InputError(f"there is no pool `{pool}`{hint}")
        found = find_key(store, key) if key else None
        payer = Payer(found.org, found.id) if found else Payer(LOCAL)
        protocol = protocol or router.models[router.pools[pool].models[0]][0].protocol
        need = Need(protocol, frozenset(needs), tokens, may_pay=not found or bool(budgets_over(store, payer)))
        search = asyncio.run(router.search(payer, pool, Wish(need, "")))
    rows = search.considered()
    search.next()
    chosen = search.chosen.stay.model if search.chosen else None
    if as_json:
        print_json({"pool": pool, "model": chosen, "considered": [row._asdict() for row in rows]})
    else:
        click.echo(chosen or f"No model in {pool} can take such a call.")
        if explain or not chosen:
            print_table(["Model", "Class", "Quality", "$ a million", "Score", ""], [_row(row, chosen) for row in rows])
    sys.exit(0 if chosen else 1)


def _row(row: Considered, chosen: str | None) -> list[str]:
    verdict = "chosen" if row.model == chosen else f"{row.gate}: {row.reason}" if row.gate else "alternative"
    return [row.model, row.cost_class, f"{row.quality:.2f}", f"{row.price:.2f}", f"{row.score:.3f}", verdict]
