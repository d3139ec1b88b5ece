"""`tipstaff trust`"""

import os
import sys
import time
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from tipstaff.cli._common import config_option, json_option, print_json, print_table, visible
from tipstaff.cli._ladders import check_options, share, spelled
from tipstaff.cli._options import opened_store, usd
from tipstaff.config.errors import InputError
from tipstaff.config.load import load_config
from tipstaff.config.trust import Trust
from tipstaff.ledger.store import LOCAL
from tipstaff.outcomes.importing import import_outcomes, read_outcome_file
from tipstaff.outcomes.stored import Stored, load_outcomes
from tipstaff.spend.money import Nano, dollars, from_usd, to_usd

if TYPE_CHECKING:
    from tipstaff.outcomes.trust import Standing
    from tipstaff.routing.ladder import Ladder

_NONE_YET = "There are no outcomes yet. Run an agent with `--check`, or use `tipstaff trust import FILE`."
_org_option = click.option("--org", default=LOCAL, show_default=True, metavar="ORG", help="Whose outcomes.")
_domain_option = click.option("--domain", "--skill", metavar="D", help="Only tasks of this domain, or skill.")


@click.group(invoke_without_command=True)
@click.option("--agent", metavar="NAME", help="Only this agent.")
@_domain_option
@click.option("--records", is_flag=True, help="List every ledger record behind each figure.")
@_org_option
@config_option
@json_option
@click.pass_context
def command(
    ctx: click.Context,
    agent: str | None,
    domain: str | None,
    records: bool,
    org: str,
    config_file: Path | None,
    as_json: bool,
) -> None:
    """Show what each agent has proved that it can do, in each skill."""
    if ctx.invoked_subcommand:
        if any(ctx.get_parameter_source(name) is ParameterSource.COMMANDLINE for name in ctx.params):
            raise click.UsageError(f"options go after `{ctx.invoked_subcommand}`")
        return
    from tipstaff.outcomes.trust import INTERVAL, standings

    every = standings(*_loaded(config_file, org))
    agent = agent and spelled(agent, {each.agent for each in every}, "agent")
    domain = domain and spelled(domain, {each.skill for each in every}, "domain")
    shown = [each for each in every if agent in (None, each.agent) and domain in (None, each.skill)]
    if as_json:
        print_json({"interval": INTERVAL, "trust": shown})
    elif shown:
        headers = ["Skill", "Agent", "Success", f"{INTERVAL:.0%} interval", "Observed", "Cost", "Outcomes", "Records"]
        print_table(headers, [_row(each, records) for each in shown])
    else:
        click.echo(_NONE_YET)


@command.command("import")
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@_org_option
@config_option
@json_option
def import_file(file: Path, org: str, config_file: Path | None, as_json: bool) -> None:
    """Learn from rows of task_id, domain, agent, success and cost_usd. A row that was imported before is skipped."""
    if os.environ.get("TIPSTAFF_RUN"):
        raise InputError("an agent cannot report on itself, so outcomes cannot be imported from inside a governed run")
    outcomes, blank = read_outcome_file(file, time.time())
    with opened_store(config_file, org) as store:
        added = store.write_now(org, partial(import_outcomes, outcomes))
    counts = {"imported": added, "already_imported": len(outcomes) - added, "without_result": blank}
    counts["without_cost"] = sum(each.cost_nano is None for each in outcomes)
    if as_json:
        print_json(counts)
    else:
        notes = (
            f"{name.replace('_', ' ').capitalize()}: {n:,}." for name, n in counts.items() if n or name == "imported"
        )
        click.echo(" ".join(notes))


@command.command()
@_domain_option
@click.option("--target", type=share, metavar="SHARE", help="The success to reach, in place of the best agent's.")
@click.option("--budget", type=usd, metavar="USD", help="The most that a task may cost on average.")
@check_options(cost="0", false_pass="0", false_fail="0")
@click.option("--without", multiple=True, metavar="AGENT", help="Leave this agent out. May be repeated.")
@click.option("--max-steps", type=click.IntRange(1, 12), default=6, show_default=True)
@_org_option
@config_option
@json_option
def ladder(
    domain: str | None,
    target: float | None,
    budget: Nano | None,
    check_cost: Nano,
    false_pass: float,
    false_fail: float,
    without: tuple[str, ...],
    max_steps: int,
    org: str,
    config_file: Path | None,
    as_json: bool,
) -> None:
    """Show the order in which to try agents: the cheapest that matches the best single agent's success.

    Exits 1 if no ladder meets the target or the budget, and shows the nearest.
    """
    from tipstaff.outcomes.trust import history_of
    from tipstaff.routing.ladder import Choices, Goal
    from tipstaff.routing.ladder_search import Check
    from tipstaff.routing.skill_ladders import SkillChoices

    history = history_of(*_loaded(config_file, org))
    if not (mix := history.mix()):
        raise InputError(_NONE_YET)
    history.left_out = {spelled(name, history.abilities.agents, "agent") for name in without}
    domain = domain and spelled(domain, mix, "domain")
    if not history.candidates(domain):
        raise InputError("every agent is left out")
    goal = Goal(target, None if budget is None else to_usd(budget))
    check = Check(to_usd(check_cost), false_pass, false_fail)
    alone = bool(domain) and goal != Goal()
    by_domain = {} if alone else SkillChoices(history, check, max_steps).ladders(goal)
    chosen = (
        by_domain.pop(domain)
        if domain in by_domain
        else Choices(history, domain, check, max_steps=max_steps).ladder(goal)
    )
    by_domain = {} if domain or len(mix) == 1 else by_domain
    if as_json:
        print_json(_fields(chosen) | {"domain": domain, "by_domain": {d: _fields(x) for d, x in by_domain.items()}})
    else:
        _show(chosen, goal == Goal())
        _show_domains(by_domain, mix)
    sys.exit(0 if chosen.met else 1)


def _loaded(config_file: Path | None, org: str) -> tuple[list[Stored], Trust]:
    with opened_store(config_file, org) as store:
        return load_outcomes(store, org), load_config(config_file).settings.trust


def _row(each: "Standing", every_record: bool) -> list[str]:
    records = each.records if every_record or len(each.records) <= 3 else ["…", *each.records[-3:]]
    return [
        each.skill,
        each.agent,
        f"{each.success:.1%}",
        f"{each.low:.0%} to {each.high:.0%}",
        f"{each.observed:.1%}",
        "" if each.cost_usd is None else _money(each.cost_usd),
        ", ".join(f"{count:,} {source}" for source, count in each.sources.items()),
        " ".join(map(str, records)),
    ]


def _fields(found: "Ladder") -> dict[str, Any]:
    best = found.best_single
    return {
        "agents": found.agents,
        "success": round(found.success, 6),
        "cost_usd": round(found.cost, 9),
        "best_single": {"agent": best.agent, "success": round(best.success, 6), "cost_usd": round(best.cost, 9)},
        "met": found.met,
        "steps": [
            {
                "agent": each.agent,
                "reached": round(each.reached, 6),
                "success": round(each.success, 6),
                "cost_usd": round(each.cost, 9),
            }
            for each in found.steps
        ],
        "unpriced": found.unpriced,
    }


def _show(found: "Ladder", matching: bool) -> None:
    best = found.best_single
    rows = [[n, s.agent, f"{s.reached:.0%}", f"{s.success:.1%}", _money(s.cost)] for n, s in enumerate(found.steps, 1)]
    print_table(["", "Agent", "Tasks reaching it", "Solved so far", "Cost a task so far"], rows)
    click.echo(f"\nExpected: {found.success:.1%} for {_money(found.cost)} a task.")
    click.echo(f"Best single agent: {visible(best.agent)}, {best.success:.1%} for {_money(best.cost)}.")
    if matching and round(found.success, 3) < round(best.success, 3):
        click.echo("The gap is within the noise of these outcomes. Use --target to ask for more.")
    if found.unpriced:
        names = visible(", ".join(found.unpriced))
        click.echo(f"No cost is known for {names}. Each is priced as the dearest agent, or at $1 if none has a cost.")
    if not found.met:
        click.echo("No ladder meets the goal. This is the nearest.")


def _show_domains(ladders: Mapping[str, "Ladder"], mix: Mapping[str, float]) -> None:
    if not ladders:
        return
    success = sum(mix[name] * each.success for name, each in ladders.items())
    cost = sum(mix[name] * each.cost for name, each in ladders.items())
    click.echo(f"\nWith a ladder for each domain: {success:.1%} for {_money(cost)} a task.")
    rows = [[name, f"{each.success:.1%}", _money(each.cost), ", ".join(each.agents)] for name, each in ladders.items()]
    print_table(["Domain", "Success", "Cost", "Agents"], rows)


def _money(amount: float) -> str:
    return dollars(from_usd(amount))
