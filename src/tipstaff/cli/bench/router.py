"""`tipstaff bench router`"""

from pathlib import Path

import click

from tipstaff.cli._common import config_option, json_option, print_json, print_table
from tipstaff.suite.router import decision_times


@click.command(context_settings={"show_default": True})
@click.option("--models", type=click.IntRange(1, 10_000), default=100)
@click.option("--seed", type=int, default=0)
@config_option
@json_option
def command(models: int, seed: int, config_file: Path | None, as_json: bool) -> None:
    """Time a routing decision in a pool of models."""
    times = decision_times(models, seed)
    if as_json:
        print_json({"models": models, "median_us": times})
    else:
        print_table([f"Among {models} models", "Median µs"], [(case, f"{us:.1f}") for case, us in times.items()])
