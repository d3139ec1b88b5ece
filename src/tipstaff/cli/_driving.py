"""Runs a job in this process, or hands it to the workers, and follows it. `solve` and `jobs resume` share this."""

import asyncio
import os
from collections.abc import Callable
from typing import NoReturn

import click
import uvloop

from tipstaff.cli._following import Screen, at_terminal, conclude, follow, leave, on_signal, report
from tipstaff.config.load import Config
from tipstaff.jobs import engine
from tipstaff.jobs.spec import Job
from tipstaff.ledger.store import Store


def drive(config: Config, enter: Callable[[Store], Job], *, as_json: bool, detach: bool = False) -> NoReturn:
    """`enter` puts the job in the store, or takes it up."""
    job, stopped_by = uvloop.run(_drive(config, enter, detach))
    if detach:
        report(config, job.id, apply=False, as_json=as_json)
        leave(0)
    conclude(config, job, stopped_by, as_json=as_json)


async def _drive(config: Config, enter: Callable[[Store], Job], detach: bool) -> tuple[Job, int | None]:
    screen, caught = Screen(), on_signal()
    async with engine.opened_site(config, os.environ, screen.ask if at_terminal() else None) as site:
        job = await asyncio.to_thread(enter, site.store)
        click.echo(f"tipstaff: job {job.id}" + (", for the workers" if job.remote else ""), err=True)
        if job.remote:
            await asyncio.to_thread(engine.hand_to_workers, config, job.id)
        else:
            await asyncio.to_thread(engine.launch_for, site, job.id)
            await asyncio.to_thread(engine.start, job.id)
        if not detach:
            await follow(site.store, job, screen, caught)
    return job, caught.result() if caught.done() else None
