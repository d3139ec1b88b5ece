"""`tipstaff run`"""

import os
import sys
from pathlib import Path

import click
import uvloop

from tipstaff.accounts.budgets import budgets_over
from tipstaff.accounts.keys import find_key
from tipstaff.cli._common import config_option, json_option, log_to_stderr, print_json
from tipstaff.cli._options import opened_store, usd
from tipstaff.cli._receipt import receipt_json, receipt_text
from tipstaff.config.discovery import with_discovered_providers
from tipstaff.config.errors import InputError
from tipstaff.config.load import load_config
from tipstaff.config.settings import Settings
from tipstaff.governor.run import Terms
from tipstaff.hosts.launcher import launch_agent
from tipstaff.ledger.store import LOCAL
from tipstaff.spend.budgets import Payer
from tipstaff.spend.money import Nano, from_usd


@click.command(context_settings={"allow_interspersed_args": False})
@click.option("--budget", type=usd, metavar="USD", help="The most that the agent and its subagents may spend.")
@click.option(
    "--check", "checks", multiple=True, metavar="CMD", help="A command that must pass before the agent is done."
)
@click.option("--may-change", multiple=True, metavar="PATTERN", help="Tests or configuration that the agent may edit.")
@click.option("--model", metavar="NAME", help="A model, a pool or `auto`, in place of whichever the agent asks for.")
@click.option("--name", metavar="AGENT", help="The name under which its outcome is kept. Default: its program.")
@click.option("--skill", metavar="SKILL", help="What kind of task this is, for its outcome.")
@click.option("--server", metavar="URL", help="Run under a team's policy and budget, with your key in TIPSTAFF_KEY.")
@click.option("--org", metavar="ORG", help="The organisation that pays, if not `local`.")
@click.option("--key", metavar="ID_OR_NAME", help="Also count the run against this key's budgets.")
@click.option(
    "--add-dir",
    "extra_roots",
    multiple=True,
    type=click.Path(exists=True, file_okay=False, resolve_path=True),
    help="Another folder that the agent may change.",
)
@config_option
@json_option
@click.argument("agent", nargs=-1, required=True, type=click.UNPROCESSED)
def command(
    budget: Nano | None,
    checks: tuple[str, ...],
    may_change: tuple[str, ...],
    model: str | None,
    name: str | None,
    skill: str | None,
    server: str | None,
    org: str | None,
    key: str | None,
    extra_roots: tuple[str, ...],
    config_file: Path | None,
    as_json: bool,
    agent: tuple[str, ...],
) -> None:
    """Run AGENT under governance in the current folder, then print a receipt.

    \b
    Example:
      tipstaff run --budget 2 -- dsh --profile headless "fix the bug"

    The exit status is the agent's, or 1 if it ended well but the checks did not pass. The receipt goes to
    standard error; with --json it goes to standard output, and the agent's own output to standard error.
    """
    log_to_stderr()
    workspace = Path.cwd()
    config = with_discovered_providers(load_config(config_file, workspace), os.environ)
    settings, payer = config.settings, Payer(org or LOCAL)
    if server:
        if org or key:
            raise InputError("with --server, the key in TIPSTAFF_KEY decides who pays, not --org or --key")
    elif not config.profile.services:
        if budget is not None:
            click.echo("tipstaff: the minimal profile does not enforce --budget", err=True)
    else:
        if budget is None and settings.budget.run is not None:
            budget = from_usd(settings.budget.run)
        with opened_store(config_file, org) as store:
            if key:
                found = find_key(store, key, org)
                if found.revoked:
                    raise InputError(f"the key {found.id} was revoked")
                payer = Payer(found.org, found.id)
            if budget is None and _at_terminal() and _may_cost_money(settings) and not budgets_over(store, payer):
                budget = click.prompt(
                    "Budget for this run in USD (0 allows only free models)", value_proc=usd, err=True
                )
    terms = Terms(
        workspace,
        budget,
        payer.org,
        payer.key,
        extra_roots,
        sys.stderr.isatty(),
        checks=checks,
        may_change=may_change,
        model=model,
        agent=name,
        skill=skill,
    )
    if server:
        from tipstaff.hosts.team.launcher import launch_for_team

        launched = launch_for_team(server, config, terms, agent, os.environ, keep_stdout_clean=as_json)
    else:
        launched = launch_agent(config, terms, agent, os.environ, keep_stdout_clean=as_json)
    status, receipt, verdict = uvloop.run(launched)
    if as_json:
        print_json(receipt_json(receipt, verdict) if receipt else {"profile": settings.profile, "exit_status": status})
    elif receipt:
        click.echo(f"\n{receipt_text(receipt, verdict)}", err=True)
    sys.exit(status)


def _at_terminal() -> bool:
    return sys.stdin.isatty() and sys.stderr.isatty()


def _may_cost_money(settings: Settings) -> bool:
    declared = settings.models.values()
    undeclared = settings.providers.keys() - {model.provider for model in declared}
    return bool(undeclared) or any(model.cost in (None, "paid") for model in declared)
