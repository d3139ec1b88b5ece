"""`tipstaff run`: puts the gateway and the control socket round one agent, for as long as it runs."""

import logging
import tempfile
from collections.abc import AsyncIterator, Iterator, Mapping, Sequence
from contextlib import asynccontextmanager, contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from tipstaff.accounts.budgets import budgets_over
from tipstaff.config.load import Config
from tipstaff.gateway.listen import listening
from tipstaff.gateway.relay import Gateway
from tipstaff.governor.receipt import Receipt, receipt_of
from tipstaff.governor.run import Run, Terms, governed_run
from tipstaff.governor.services import Services, open_services
from tipstaff.hosts.checked import Verdict, checked, refuse_unenforced_checks
from tipstaff.hosts.control import control_socket
from tipstaff.hosts.dsh.launch import offer_patch
from tipstaff.hosts.dsh.plugin import Plugin
from tipstaff.hosts.environment import agent_environment
from tipstaff.hosts.hooks.listener import answering_hooks
from tipstaff.hosts.host import Host, Launch
from tipstaff.hosts.process import run_agent
from tipstaff.hosts.registry import recognise
from tipstaff.hosts.sandbox.walls import Walls, build_walls

log = logging.getLogger("tipstaff")

# A call that the agent left in flight has no reader, so little is gained by waiting for it.
_DRAIN_SECONDS = 0.5


class Outcome(NamedTuple):
    exit_status: int
    receipt: Receipt | None
    """None in the minimal profile, which records nothing."""
    verdict: Verdict | None = None
    """None if nothing was to be checked."""


async def launch_agent(
    config: Config,
    terms: Terms,
    argv: Sequence[str],
    environ: Mapping[str, str],
    *,
    keep_stdout_clean: bool = False,
) -> Outcome:
    refuse_unenforced_checks(config, terms)
    with new_launch(config, terms, argv, environ) as (launch, host, terms):
        if not config.profile.services:
            log.warning("profile minimal: nothing is governed, capped or recorded")
            return Outcome(await _start(launch, host, keep_stdout_clean), None)
        async with open_services(config) as services:
            launch.walls = build_walls(config, terms.workspace, launch.scratch, host_has_sandbox=host is not None)
            async with governing(services, launch, host, terms) as run:
                verdict = await see_through(launch, host, run, _held_to(run), keep_stdout_clean)
            return Outcome(run.exit_status or 0, receipt_of(services.store, terms.org, run.id), verdict)


@contextmanager
def new_launch(
    config: Config, terms: Terms, argv: Sequence[str], environ: Mapping[str, str]
) -> Iterator[tuple[Launch, Host | None, Terms]]:
    """The terms come back with the folders that the host's own flags add."""
    host, program_at = recognise(argv)
    with tempfile.TemporaryDirectory(prefix="tipstaff-") as scratch:
        folder = Path(scratch)
        launch = Launch(
            list(argv), program_at, dict(environ), environ, terms.workspace, config, folder, folder / "control"
        )
        if host:
            terms = replace(terms, extra_roots=(*terms.extra_roots, *host.extra_roots(launch)))
        yield launch, host, terms


@asynccontextmanager
async def governing(services: Services, launch: Launch, host: Host | None, terms: Terms) -> AsyncIterator[Run]:
    """Opens a run and its gateway, and points the launch's environment at them."""
    terms, settings = replace(terms, isolated=bool(launch.walls.prefix)), launch.config.settings
    async with governed_run(services, terms, host.name if host else "command") as run:
        gateway = Gateway(services.meter, settings, launch.user_env)
        async with listening(gateway.application(), "127.0.0.1", 0, _DRAIN_SECONDS) as url:
            launch.run, launch.gateway, launch.gateway_url = run, gateway, url
            if host is None:
                run.steering.memory = run.memory
            launch.env = agent_environment(launch.user_env, settings, url, run.token) | {
                "TIPSTAFF_RUN": run.id,
                "TIPSTAFF_CONTROL": str(launch.control_socket),
            }
            yield run


@asynccontextmanager
async def attached(launch: Launch, host: Host | None) -> AsyncIterator[None]:
    """Completes the command line, and answers the agent's plugin and hooks."""
    offer_patch(launch)
    adapter = host.attach(launch) if host else nullcontext()
    async with control_socket(launch.control_socket, lambda: Plugin(launch)), answering_hooks(launch), adapter:
        yield


async def see_through(
    launch: Launch, host: Host | None, run: Run, held_to: str, keep_stdout_clean: bool
) -> Verdict | None:
    log.info("%s", _opening_line(run, host, launch.walls, held_to))
    return await checked(launch, run, lambda: _start(launch, host, keep_stdout_clean))


async def _start(launch: Launch, host: Host | None, keep_stdout_clean: bool) -> int:
    async with attached(launch, host):
        return await run_agent(
            launch.argv, launch.env, launch.workspace, keep_stdout_clean=keep_stdout_clean, sandbox=launch.walls.prefix
        )


def _held_to(run: Run) -> str:
    budgets = " and ".join(map(str, budgets_over(run.services.store, run.payer))).replace(f"run {run.id}", "this run")
    return f"held to {budgets}" if budgets else "no budget, so only models that cost nothing"


def _opening_line(run: Run, host: Host | None, walls: Walls, held_to: str) -> str:
    config = run.services.config
    parts = [
        f"run {run.id}",
        f"profile {config.profile.name}",
        held_to,
        "isolated" if walls.prefix else f"not isolated, since {walls.why_not}",
    ]
    if host is None:
        parts.append("not a known host, so only the tool calls that it submits are judged")
    if not config.settings.providers:
        parts.append("no provider found: set its usual API key variable, or declare it in tipstaff.toml")
    return "; ".join(parts)
