"""`tipstaff bench teams`"""

from pathlib import Path

import click

from tipstaff.cli._common import config_option, json_option
from tipstaff.cli.bench._studies import progress, report, seeds_option, svg_option, worlds_option
from tipstaff.suite.teams.published import SEEDS, TASKS
from tipstaff.suite.teams.studies import TASK_TICKS, Setup, team_study


@click.command()
@seeds_option(SEEDS)
@click.option("--tasks", type=click.IntRange(1, 100_000), default=TASKS, show_default=True, help="For each seed.")
@worlds_option
@svg_option
@config_option
@json_option
def command(
    seeds: list[int], tasks: int, random_worlds: bool, svg: Path | None, config_file: Path | None, as_json: bool
) -> None:
    """Plan whole tasks in a simulated world, beside baselines and oracles. Exits 1 if a target is missed."""
    setup = Setup(seeds, tasks, random_worlds)
    with progress(len(seeds) * TASK_TICKS) as tick:
        study = team_study(setup, tick)
    report(study, setup, svg, as_json)
