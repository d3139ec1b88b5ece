"""`tipstaff solve`"""

import asyncio
import json
import os
from pathlib import Path

import click
import msgspec

from tipstaff.cli._common import config_option, json_option, log_to_stderr, visible
from tipstaff.cli._following import at_terminal, duration
from tipstaff.cli._options import opened_store, usd
from tipstaff.config.agents import Agent, Solve
from tipstaff.config.discovery import with_discovered_providers
from tipstaff.config.errors import InputError, nearest
from tipstaff.config.load import Config, load_config
from tipstaff.hosts.environment import is_inside_run
from tipstaff.jobs import require_extra
from tipstaff.jobs.agents.roster import installed, muster
from tipstaff.jobs.plans import read_plan
from tipstaff.jobs.spec import WHOLE, Step, listed
from tipstaff.jobs.submit import Request, draft, submit
from tipstaff.jobs.work.repository import top_of
from tipstaff.ledger.store import LOCAL
from tipstaff.outcomes.recording import ANY_SKILL
from tipstaff.spend.money import Nano, from_usd


@click.command()
@click.argument("task", required=False)
@click.option("--check", "checks", multiple=True, metavar="CMD", help="A command that passes when the task is done.")
@click.option("--budget", type=usd, metavar="USD", help="The most that all attempts together may spend.")
@click.option(
    "--plan", type=click.Path(dir_okay=False, path_type=Path), metavar="FILE", help="Steps, in place of TASK."
)
@click.option("--apply", is_flag=True, help="Apply the verified diff to your files.")
@click.option("--agent", "names", multiple=True, metavar="NAME", help="Use only these agents.")
@click.option("--skill", default=ANY_SKILL, metavar="SKILL", help="What kind of task this is.")
@click.option("--may-change", multiple=True, metavar="PATTERN", help="Tests or configuration that agents may edit.")
@click.option("--setup", metavar="CMD", help="Prepares each worktree, such as `npm ci`.")
@click.option("--copy", multiple=True, metavar="PATH", help="An ignored path of which each worktree gets a copy.")
@click.option("--repeat", type=int, metavar="N", help="How often the checks must pass in a row.")
@click.option("--attempts", type=int, metavar="N", help="The most attempts at one step. Default: 6.")
@click.option("--timeout", type=duration, metavar="TIME", help="For one attempt, such as 90s or 15m.")
@click.option("--deadline", type=duration, metavar="TIME", help="For the whole job.")
@click.option("--side-effects", is_flag=True, help="The task acts outside its worktree: never repeat it unasked.")
@click.option("--remote", metavar="GIT_REMOTE", help="Give the job to workers, which exchange work through this.")
@click.option("--detach", is_flag=True, help="With --remote, do not wait for the result.")
@click.option("--org", default=LOCAL, metavar="ORG", help="The organisation that pays, if not `local`.")
@config_option
@json_option
def command(
    task: str | None,
    checks: tuple[str, ...],
    budget: Nano | None,
    plan: Path | None,
    apply: bool,
    names: tuple[str, ...],
    skill: str,
    may_change: tuple[str, ...],
    deadline: float | None,
    side_effects: bool,
    remote: str | None,
    detach: bool,
    org: str,
    config_file: Path | None,
    as_json: bool,
    **options: object,
) -> None:
    """Get TASK done by the cheapest agents that can pass the check. The result is a branch, and a diff.

    \b
    Example:
      tipstaff solve "fix the login bug" --check "pytest -q" --budget 3

    The exit status is 0 if the work is verified or the check already passes, 1 if it is not verified, and 2 if the
    check cannot run.
    """
    log_to_stderr()
    if (task is None) == (plan is None):
        raise click.UsageError("give either a task or --plan")
    if detach and not remote:
        raise click.UsageError("--detach needs --remote, since only workers can run a job that you leave")
    if is_inside_run(os.environ):
        raise InputError(
            "solve cannot be started by an agent that is itself being run: its budget would escape the run"
        )
    require_extra()
    folder = Path.cwd()
    top_of(folder)
    config = with_discovered_providers(load_config(config_file, folder), os.environ)
    single = Step(
        id="task", task=task or "", check=checks, skill=skill, may_change=may_change, side_effects=side_effects
    )
    title, steps, whole = _planned(plan, single) if plan else (single.task, (single,), None)
    if org != LOCAL:
        with opened_store(config_file, org):
            pass
    agents, absent = asyncio.run(muster(_chosen(config, names), os.environ, here=not remote))
    if not agents:
        raise InputError(visible("no agent is ready. " + " ".join(f"{name}: {why}." for name, why in absent.items())))
    terms = _options(config.settings.solve, options)
    request = Request(
        folder, title, steps, agents, terms, _budget(budget, config), whole, org, deadline, remote, config_file, apply
    )
    job = draft(request, config, os.environ)
    from tipstaff.cli._driving import drive

    drive(config, lambda store: submit(store, job, request.budget, absent), as_json=as_json, detach=detach)


def _planned(file: Path, given: Step) -> tuple[str, tuple[Step, ...], Step]:
    """What the command line says of the task holds for every step, but its checks are for the whole."""
    plan = read_plan(file)
    steps = tuple(
        msgspec.structs.replace(
            step,
            skill=given.skill if step.skill == ANY_SKILL else step.skill,
            may_change=(*step.may_change, *given.may_change),
            side_effects=step.side_effects or given.side_effects,
        )
        for step in plan.steps
    )
    may_change = tuple(pattern for step in steps for pattern in step.may_change)
    return plan.task, steps, Step(id=WHOLE, task="", check=(*listed(plan.check), *given.checks), may_change=may_change)


def _chosen(config: Config, names: tuple[str, ...]) -> dict[str, Agent]:
    agents = config.settings.agents or installed(os.environ)
    for name in (name for name in names if name not in agents):
        raise InputError(visible(f"no agent is named `{name}`{nearest(name, agents)}"))
    if names or config.settings.agents:
        return {name: agent for name, agent in agents.items() if name in (names or agents)}
    if agents and at_terminal() and click.confirm(f"No agent is declared. Use {', '.join(agents)}?", True, err=True):
        return agents
    tables = (f"[agents.{name}]\ncommand = {json.dumps(agent.command)}" for name, agent in agents.items())
    offer = f"These are installed; name one with --agent, or add them to {config.files[0]}:\n\n" + "\n\n".join(tables)
    advice = f'Add one to {config.files[0]}:\n\n[agents.mine]\ncommand = ["my-agent", "{{task}}"]'
    raise InputError(f"no agent is declared. {offer if agents else advice}")


def _options(declared: Solve, given: dict[str, object]) -> Solve:
    chosen = {name: value for name, value in given.items() if value not in (None, ())}
    try:
        return msgspec.convert(msgspec.structs.asdict(declared) | chosen, Solve)
    except msgspec.ValidationError as error:
        raise InputError(str(error).replace("`$.", "`--")) from error


def _budget(given: Nano | None, config: Config) -> Nano:
    if given is not None:
        return given
    if config.settings.budget.run is not None:
        return from_usd(config.settings.budget.run)
    if at_terminal():
        asked: Nano = click.prompt("Budget for this job in USD (0 allows only free agents)", value_proc=usd, err=True)
        return asked
    click.echo("tipstaff: there is no --budget, so only agents and models that cost nothing are used", err=True)
    return 0
