"""`tipstaff worker`"""

import asyncio
import logging
import os
import sys
from pathlib import Path

import click
import uvloop

from tipstaff.cli._common import config_option, json_option, log_to_stderr, print_json
from tipstaff.cli._following import leave, on_signal
from tipstaff.config.discovery import with_discovered_providers
from tipstaff.config.errors import InputError
from tipstaff.config.load import Config, load_config
from tipstaff.jobs import require_extra

log = logging.getLogger("tipstaff")

_ROLL_CALL_SECONDS = 1


@click.command()
@click.option("--slots", type=click.IntRange(1, 64), default=2, show_default=True, help="Steps that run at once.")
@config_option
@json_option
def command(slots: int, config_file: Path | None, as_json: bool) -> None:
    """Run the jobs that `solve --remote` submits, with the other workers on the same store, until stopped."""
    log_to_stderr()
    require_extra()
    config = with_discovered_providers(load_config(config_file), os.environ)
    if "verifier" not in config.profile.services:
        raise InputError(f"a worker needs the verifier, which the {config.profile.name} profile does not have")
    uvloop.run(_work(config, slots, as_json))
    leave(0)


async def _work(config: Config, slots: int, as_json: bool) -> None:
    from tipstaff.jobs import engine

    caught = on_signal()
    async with engine.opened_site(config, os.environ) as site:
        await asyncio.to_thread(engine.launch_worker, site, slots)
        log.info("worker %s is ready, on %s", site.owner, site.store.database.name)
        if as_json:
            print_json({"worker": site.owner})
            sys.stdout.flush()
        while not (await asyncio.wait([caught], timeout=_ROLL_CALL_SECONDS))[0]:
            try:
                await asyncio.to_thread(engine.adopt_orphans, site)
            except engine.AWAY as error:
                log.debug("the roll call waits for the store: %s", error)
