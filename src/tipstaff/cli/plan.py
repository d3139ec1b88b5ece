"""`tipstaff plan`"""

from pathlib import Path
from typing import Any, BinaryIO

import click

from tipstaff.cli._common import config_option, json_option, print_json, print_table, visible
from tipstaff.cli._json_file import read_json
from tipstaff.cli._options import opened_store
from tipstaff.config.errors import InputError
from tipstaff.config.load import load_config
from tipstaff.evidence.ability import Abilities
from tipstaff.ledger.store import LOCAL
from tipstaff.outcomes.stored import load_outcomes
from tipstaff.outcomes.trust import abilities_of
from tipstaff.routing.teams.planner import NODE_LIMIT, PRIOR, Planner
from tipstaff.routing.teams.plans import Option, Plan
from tipstaff.routing.teams.reading import PlanError, read
from tipstaff.routing.teams.records import Request


@click.command("plan")
@click.argument("file", type=click.File("rb"), metavar="FILE.json")
@click.option("--alternatives", type=click.IntRange(0, 100), default=3, show_default=True, help="Runners-up to show.")
@click.option("--node-limit", type=click.IntRange(1), default=NODE_LIMIT, show_default=True, help="Of the search.")
@click.option("--explore", type=click.FloatRange(0, 1), default=0, help="Draw among plans about this near the best.")
@click.option("--seed", type=int, default=0, show_default=True, help="For --explore.")
@click.option("--no-trust", is_flag=True, help="Go by the file alone, not by recorded outcomes.")
@click.option("--org", default=LOCAL, show_default=True, metavar="ORG", help="Whose outcomes.")
@config_option
@json_option
def command(file: BinaryIO, no_trust: bool, org: str, config_file: Path | None, as_json: bool, **options: Any) -> None:
    """Plan who does each step of a task: continue, recruit or hand off. Nothing is run or recorded.

    The file holds {"agents", "task"}, and may hold "checkpoint" and "objective". The exit status is 0 even if the plan
    violates a limit, and 1 if no agent may take a step.
    """
    try:
        request: Request = read(read_json(file), Request, "")
        names = [agent.id for agent in request.agents]
        abilities, known = (None, []) if no_trust else _learned(config_file, org, names)
        planner = Planner(request.agents, request.objective, abilities=abilities, **options)
        plan = planner.plan(request.task, request.checkpoint)
    except PlanError as error:
        raise InputError(visible(f"{file.name}: {error}")) from error
    if as_json:
        print_json(plan.as_dict() | {"known_from_outcomes": known})
    else:
        _show(plan, known)
    if plan.mode == "blocked":
        raise SystemExit(1)


def _learned(config_file: Path | None, org: str, names: list[str]) -> tuple[Abilities | None, list[str]]:
    """What the ledger says, if it says anything of these agents, and of which."""
    with opened_store(config_file, None if org == LOCAL else org) as store:
        abilities = abilities_of(load_outcomes(store, org), load_config(config_file).settings.trust)
    abilities.prior = PRIOR  # Claims mean the same with a ledger as without one.
    known = [name for name in names if name in abilities.agents]
    return abilities if known else None, known


def _show(plan: Plan, known: list[str]) -> None:
    click.echo(visible(plan.explanation))
    if plan.schedule:
        click.echo()
        print_table(
            ["Step", "Owner", "Start", "End", "Quality", "Cost"],
            [
                [slot.step, slot.agent, f"{slot.start:,.2f} s", f"{slot.end:,.2f} s", *_worth(slot.quality, slot.cost)]
                for slot in plan.schedule
            ],
        )
    if plan.alternatives:
        click.echo()
        headers = ["Option", "Utility", "Quality", "Cost", "Time", "Waste", "Violates"]
        print_table(headers, [_option(option, plan) for option in (plan, *plan.alternatives)])
    notes = [f"Excluded: {agent} {reason}." for agent, reason in plan.excluded.items()]
    notes += [f"Recorded outcomes were used for {', '.join(known)}."] if known else []
    if notes:
        click.echo("\n" + "\n".join(map(visible, notes)))


def _option(option: Option, plan: Plan) -> list[str]:
    changes = ", ".join(f"{step} to {agent}" for step, agent in option.owners.items() if agent != plan.owners[step])
    figures = f"{option.utility:.3f}", *_worth(option.quality, option.cost), f"{option.seconds:,.2f} s"
    return [changes or "This plan", *figures, f"{option.waste:.0%}", ", ".join(option.violations)]


def _worth(quality: float, cost: float) -> tuple[str, str]:
    return f"{quality:.2f}", f"${cost:,.4f}"
