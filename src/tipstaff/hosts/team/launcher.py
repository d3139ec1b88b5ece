"""Launches an agent as a run of the team's."""

import logging
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from urllib.parse import SplitResult, urlsplit

from tipstaff.accounts.remote_runs import Opened
from tipstaff.config.errors import InputError, StoreError
from tipstaff.config.home import make_private
from tipstaff.config.load import Config
from tipstaff.governor.receipt import receipt_of
from tipstaff.governor.run import Terms
from tipstaff.governor.services import open_services
from tipstaff.hosts.checked import refuse_unenforced_checks
from tipstaff.hosts.environment import without_provider_keys
from tipstaff.hosts.host import Host, Launch
from tipstaff.hosts.launcher import Outcome, governing, new_launch, see_through
from tipstaff.hosts.sandbox.walls import build_walls
from tipstaff.hosts.team.link import Link, linked
from tipstaff.hosts.team.terms import KEY_VARIABLE, TOKEN_VARIABLE, TeamCatalog, billed, team_config
from tipstaff.spend.money import to_usd

log = logging.getLogger("tipstaff")


async def launch_for_team(
    url: str, config: Config, terms: Terms, argv: Sequence[str], environ: Mapping[str, str], *, keep_stdout_clean: bool
) -> Outcome:
    address = _address(url)
    if not (key := environ.get(KEY_VARIABLE, "").strip()):
        raise InputError(f"--server needs your key for that server in {KEY_VARIABLE}")
    if address.scheme == "http" and address.hostname not in ("127.0.0.1", "localhost", "::1"):
        log.warning("%s is not https, so your key and prompts cross the network in the clear", address.hostname)
    make_private(config.home)
    async with linked(url) as link:
        with new_launch(config, terms, argv, environ) as (launch, host, terms):
            launch.walls = build_walls(config, terms.workspace, launch.scratch, host_has_sandbox=host is not None)
            budget = None if terms.budget is None else to_usd(terms.budget)
            try:
                opened = await link.open(
                    key, host.name if host else "command", budget, isolated=bool(launch.walls.prefix)
                )
            except StoreError as error:
                raise InputError(f"this run {error}") from error
            launch.config = team_config(config, link.url, opened)
            launch.user_env = without_provider_keys(environ, config.settings) | {TOKEN_VARIABLE: opened.token}
            try:
                return await _see_through(link, opened, launch, host, replace(terms, budget=None), keep_stdout_clean)
            except InputError:
                with suppress(StoreError):
                    await link.end(2)
                raise


def _address(url: str) -> SplitResult:
    with suppress(ValueError):
        address = urlsplit(url)
        if address.scheme in ("http", "https") and address.hostname and address.username is None:
            return address
    raise InputError(f"--server must look like https://host, with no name or password: your key goes in {KEY_VARIABLE}")


async def _see_through(
    link: Link, opened: Opened, launch: Launch, host: Host | None, terms: Terms, keep_stdout_clean: bool
) -> Outcome:
    refuse_unenforced_checks(launch.config, terms)
    held = " and ".join(opened.budgets) or "no budget, so only models that cost nothing"
    async with open_services(launch.config) as services:
        services.meter.catalog = TeamCatalog()
        async with governing(services, launch, host, terms) as run, link.reporting(services.store, run.payer):
            run.tools.witness = link.report
            verdict = await see_through(
                launch, host, run, f"as run {opened.id} at {link.url}, held to {held}", keep_stdout_clean
            )
        receipt = receipt_of(services.store, terms.org, run.id)
    return Outcome(run.exit_status or 0, billed(receipt, opened, await link.end(run.exit_status)), verdict)
