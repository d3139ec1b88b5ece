"""`tipstaff bench trust`"""

from pathlib import Path

import click

from tipstaff.cli._common import config_option, json_option, print_json, print_table
from tipstaff.cli.bench._studies import progress, seeds_option
from tipstaff.suite.trust.study import LEARNERS, SEEDS, WORLDS, Figure, run_study


@click.command()
@seeds_option(SEEDS)
@click.option("--observations", type=click.IntRange(1, 100_000), default=500, show_default=True, help="For each seed.")
@config_option
@json_option
def command(seeds: list[int], observations: int, config_file: Path | None, as_json: bool) -> None:
    """Measure how near trust comes to five agents' true rates, beside SAGE's models, with and without specialists."""
    with progress(len(WORLDS) * len(LEARNERS)) as tick:
        rows = run_study(seeds, observations, tick)
    if as_json:
        print_json({"seeds": seeds, "observations": observations, "rows": rows})
        return
    print_table(
        ["World", "Model", "Brier", "Regret", "Regret by SAGE's rule", "Identified after"],
        [
            [
                row.world,
                row.model,
                *map(_figure, (row.brier, row.regret, row.regret_by_sage_rule)),
                f"{row.identification.mean:.1f}" if row.identification else "never",
            ]
            for row in rows
        ],
    )


def _figure(figure: Figure) -> str:
    return f"{figure.mean:.4f} ± {figure.deviation:.4f}"
