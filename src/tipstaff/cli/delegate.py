"""`tipstaff delegate`"""

from pathlib import Path
from typing import get_args

import click

from tipstaff.cli._common import config_option, json_option, print_json
from tipstaff.config.load import load_config
from tipstaff.config.policy import Risk
from tipstaff.policy.delegation.limits import Complexity, Limits, Load, choose_mode

_COUNT = click.IntRange(min=0)


@click.command(context_settings={"show_default": True})
@click.option("--complexity", type=click.Choice(get_args(Complexity), case_sensitive=False), required=True)
@click.option("--risk", type=click.Choice(get_args(Risk), case_sensitive=False), default="low")
@click.option("--pressure", type=click.FloatRange(0, 1), default=0, help="The share of the tokens or money used.")
@click.option("--depth", type=_COUNT, default=0, help="Of the agent that would delegate.")
@click.option("--running", type=_COUNT, default=0, help="Subagents at work.")
@click.option("--total", type=_COUNT, default=0, help="Subagents started so far.")
@config_option
@json_option
def command(
    complexity: Complexity,
    risk: Risk,
    pressure: float,
    depth: int,
    running: int,
    total: int,
    config_file: Path | None,
    as_json: bool,
) -> None:
    """Say whether a task should be done directly, by one subagent or by a workflow, under your limits."""
    config = load_config(config_file, Path.cwd())
    limits = Limits.of(config.settings.delegation, strict=config.profile.strict)
    choice = choose_mode(limits, Load(depth, running, max(total, running)), complexity, risk, pressure)
    if as_json:
        print_json({"mode": choice.mode, "reason": choice.reason, "stepped_down": choice.limit and choice.limit.rule})
    else:
        click.echo(f"{choice.mode}: {choice.reason}")
