"""`tipstaff run`: puts the gateway and the control socket round one agent, for as long as it runs."""

import logging
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import AsyncExitStack, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from tipstaff.accounts.budgets import budgets_over
from tipstaff.config.load import Config
from tipstaff.gateway.listen import listening
from tipstaff.gateway.relay import Gateway
from tipstaff.governor.receipt import Receipt, receipt_of
from tipstaff.governor.run import Run, Terms, governed_run
from tipstaff.governor.services import open_services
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
    config: Config, terms: Terms, argv: Sequence[str], environ: Mapping[str, str], *, keep_stdout_clean: bool = False
) -> Outcome:
    host, program_at = recognise(argv)
    refuse_unenforced_checks(config, terms)
    with tempfile.TemporaryDirectory(prefix="tipstaff-") as scratch:
        folder = Path(scratch)
        launch = Launch(
            list(argv), program_at, dict(environ), environ, terms.workspace, config, folder, folder / "control"
        )
        if host:
            terms = replace(terms, extra_roots=(*terms.extra_roots, *host.extra_roots(launch)))
        if not config.profile.services:
            log.warning("profile minimal: nothing is governed, capped or recorded")
            return Outcome(await _start(launch, host, terms, keep_stdout_clean), None)
        async with open_services(config) as services:
            launch.walls = build_walls(config, terms.workspace, folder, host_has_sandbox=host is not None)
            terms = replace(terms, isolated=bool(launch.walls.prefix))
            async with AsyncExitStack() as stack:
                name = host.name if host else "command"
                run = launch.run = await stack.enter_async_context(governed_run(services, terms, name))
                gateway = launch.gateway = Gateway(services.meter, config.settings, environ)
                url = await stack.enter_async_context(listening(gateway.application(), "127.0.0.1", 0, _DRAIN_SECONDS))
                launch.gateway_url = url
                if host is None:
                    run.steering.memory = run.memory
                launch.env = agent_environment(environ, config.settings, url, run.token) | {
                    "TIPSTAFF_RUN": run.id,
                    "TIPSTAFF_CONTROL": str(launch.control_socket),
                }
                log.info("%s", _opening_line(run, host, launch.walls))
                verdict = await checked(launch, run, lambda: _start(launch, host, terms, keep_stdout_clean))
            return Outcome(run.exit_status or 0, receipt_of(services.store, terms.org, run.id), verdict)


async def _start(launch: Launch, host: Host | None, terms: Terms, keep_stdout_clean: bool) -> int:
    offer_patch(launch)
    attached = host.attach(launch) if host else nullcontext()
    async with control_socket(launch.control_socket, lambda: Plugin(launch)), answering_hooks(launch), attached:
        return await run_agent(
            launch.argv, launch.env, terms.workspace, keep_stdout_clean=keep_stdout_clean, sandbox=launch.walls.prefix
        )


def _opening_line(run: Run, host: Host | None, walls: Walls) -> str:
    config = run.services.config
    budgets = budgets_over(run.services.store, run.payer)
    parts = [
        f"run {run.id}",
        f"profile {config.profile.name}",
        f"held to {' and '.join(map(str, budgets))}".replace(f"run {run.id}", "this run")
        if budgets
        else "no budget, so only models that cost nothing",
        "isolated" if walls.prefix else f"not isolated, since {walls.why_not}",
    ]
    if host is None:
        parts.append("not a known host, so only the tool calls that it submits are judged")
    if not config.settings.providers:
        parts.append("no provider found: set its usual API key variable, or declare it in tipstaff.toml")
    return "; ".join(parts)
