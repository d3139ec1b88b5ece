"""`tipstaff bench solve`"""

import sys
import time
from pathlib import Path

import click

from tipstaff.cli._common import config_option, json_option, print_json, print_table, visible
from tipstaff.jobs import require_extra
from tipstaff.outcomes.importing import read_outcome_file
from tipstaff.outcomes.stored import Stored
from tipstaff.suite.ladder.replay import Recorded


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--tasks", type=click.IntRange(1, 10_000), default=50, show_default=True, help="In each sample.")
@click.option("--samples", type=click.IntRange(0, 1000), default=20, show_default=True, help="Replayed ones.")
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True)
@config_option
@json_option
def command(file: Path, tasks: int, samples: int, seed: int, config_file: Path | None, as_json: bool) -> None:
    """Solve tasks sampled from an outcome file, from no history, beside always using its best agent.

    One sample runs as real jobs in a scratch home, with scripts that pass or fail as the file says. Further samples
    replay only the decisions. A sample meets the target with the best agent's success at half its cost or less.
    """
    require_extra()
    from tipstaff.suite.solve.study import run_study

    outcomes = read_outcome_file(file, time.time()).outcomes
    recorded = Recorded.of([Stored(seq, 0, None, each) for seq, each in enumerate(outcomes, 1)])
    with click.progressbar(length=tasks + samples, file=sys.stderr, hidden=not sys.stderr.isatty()) as bar:
        found = run_study(recorded, seed, tasks, samples, lambda: bar.update(1))
    if as_json:
        print_json(found)
        return
    print_table(
        ["Samples", "Method", "Success", "Cost at quotes", "Cost as recorded", "Attempts", "Target met"],
        [
            [
                f"{part['samples']} {kind}",
                name,
                f"{part[method]['success']:.1%}",
                f"${part[method]['quoted_usd']:.2f}",
                f"${part[method]['billed_usd']:.2f}",
                f"{part[method]['attempts']:.2f}",
                f"{part['met']} of {part['samples']}" if method == "solve" else "",
            ]
            for kind in ("live", "replayed")
            if (part := found[kind])
            for method, name in (("solve", "solve"), ("always_best", f"always {visible(found['best_agent'])}"))
        ],
    )
    click.echo(
        f"Overhead: {found['seconds_an_attempt']:.2f} s an attempt, with {found['cpu_seconds_an_attempt']:.2f} s of "
        f"CPU ({'isolated' if found['isolated'] else 'not isolated'})"
    )
