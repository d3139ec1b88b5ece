"""`tipstaff bench checkpoints`"""

from pathlib import Path

import click

from tipstaff.cli._common import config_option, json_option
from tipstaff.cli.bench._studies import progress, report, seeds_option, svg_option, worlds_option
from tipstaff.suite.teams.published import REPLAYS, SEEDS, SWEEP_CASES
from tipstaff.suite.teams.studies import REPLAY_TICKS, Setup, checkpoint_study

_CASES = click.IntRange(1, 100_000)


@click.command()
@seeds_option(SEEDS)
@click.option("--cases", type=_CASES, default=REPLAYS, show_default=True, help="For each seed.")
@click.option("--sweep-cases", type=_CASES, default=SWEEP_CASES, show_default=True, help="For each seed and fraction.")
@worlds_option
@svg_option
@config_option
@json_option
def command(
    seeds: list[int],
    cases: int,
    sweep_cases: int,
    random_worlds: bool,
    svg: Path | None,
    config_file: Path | None,
    as_json: bool,
) -> None:
    """Replan half-done tasks in a simulated world, beside baselines and oracles. Exits 1 if a target is missed."""
    setup = Setup(seeds, cases, random_worlds)
    with progress(len(seeds) * REPLAY_TICKS) as tick:
        study = checkpoint_study(setup, sweep_cases, tick)
    report(study, setup, svg, as_json)
