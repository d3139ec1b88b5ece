"""`tipstaff bench trust`"""

import re
import sys
from pathlib import Path

import click

from tipstaff.cli._common import config_option, json_option, print_json, print_table
from tipstaff.suite.trust.study import LEARNERS, SEEDS, WORLDS, Figure, run_study


def _seeds(text: str) -> list[int]:
    if not re.fullmatch(r"\s*\d{1,18}([\s,]+\d{1,18})*\s*", text):
        raise click.BadParameter(f"{text!r} is not a list of seeds such as 3,7,11")
    return [int(seed) for seed in re.findall(r"\d+", text)]


@click.command()
@click.option("--seeds", type=_seeds, default=",".join(map(str, SEEDS)), show_default=True, metavar="N,N,…")
@click.option("--observations", type=click.IntRange(1, 100_000), default=500, show_default=True, help="For each seed.")
@config_option
@json_option
def command(seeds: list[int], observations: int, config_file: Path | None, as_json: bool) -> None:
    """Measure how near trust comes to five agents' true rates, beside SAGE's models, with and without specialists."""
    with click.progressbar(length=len(WORLDS) * len(LEARNERS), file=sys.stderr, hidden=not sys.stderr.isatty()) as bar:
        rows = run_study(seeds, observations, lambda: bar.update(1))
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
