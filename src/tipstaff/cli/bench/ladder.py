"""`tipstaff bench ladder`"""

import time
from pathlib import Path

import click
import msgspec

from tipstaff.cli._common import config_option, json_option, print_json, print_table, visible
from tipstaff.cli._ladders import check_options
from tipstaff.cli.bench._studies import progress, svg_option
from tipstaff.config.load import load_config
from tipstaff.outcomes.importing import read_outcome_file
from tipstaff.outcomes.stored import Stored
from tipstaff.routing.ladder_search import Check
from tipstaff.spend.money import Nano, to_usd
from tipstaff.suite.ladder.study import Row, Setup, Study, run_study


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--splits", type=click.IntRange(1, 1000), default=20, show_default=True)
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True, help="Of the first split.")
@check_options(cost="0.02", false_pass="5%", false_fail="5%")
@click.option("--online-runs", type=click.IntRange(0, 1000), default=2, show_default=True)
@click.option("--online-tasks", type=click.IntRange(1), default=200, show_default=True, help="In each run.")
@svg_option
@config_option
@json_option
def command(
    file: Path,
    splits: int,
    seed: int,
    check_cost: Nano,
    false_pass: float,
    false_fail: float,
    online_runs: int,
    online_tasks: int,
    svg: Path | None,
    config_file: Path | None,
    as_json: bool,
) -> None:
    """Choose ladders on half of an outcome file and score them on the other half. Nothing is recorded.

    The check's options describe the noisy check; every other row has a free and reliable one.
    """
    now = time.time()
    outcomes = read_outcome_file(file, now).outcomes
    stored = [Stored(seq, each.finished or int(now * 1e6), None, each) for seq, each in enumerate(outcomes, 1)]
    setup = Setup(splits, seed, Check(to_usd(check_cost), false_pass, false_fail), online_runs, online_tasks)
    with progress(2 * (splits + 2 * online_runs)) as tick:
        studies = run_study(stored, load_config(config_file).settings.trust, setup, tick)
    missing = 1 - len({(each.skill, each.task, each.agent) for each in outcomes}) / (
        len({(each.skill, each.task) for each in outcomes}) * len(studies[0].agents)
    )
    if as_json:
        print_json(setup._asdict() | {"missing_share": missing, "studies": list(map(_fields, studies))})
    else:
        _show(studies, setup, missing)
    if svg:
        from tipstaff.suite.ladder.plot import plot

        plot(studies, svg)


def _fields(study: Study) -> dict[str, object]:
    agents = {name: score._asdict() for name, score in study.agents.items()}
    return msgspec.structs.asdict(study) | {"curve": [score._asdict() for score in study.curve], "agents": agents}


def _show(studies: list[Study], setup: Setup, missing: float) -> None:
    for study in studies:
        headers = [visible(study.roster), "Success", "Cost a task", "Points above the best", "Of its cost"]
        print_table(headers, map(_cells, study.held_out + study.online))
        click.echo()
    check = setup.noisy
    click.echo(
        f"Means of {setup.splits} splits and {setup.online_runs} online runs. The noisy check costs ${check.cost:g}, "
        f"accepts {check.false_pass:.0%} of bad work and rejects {check.false_fail:.0%} of good work."
    )
    if missing:
        click.echo(
            f"{missing:.1%} of the attempts were never made. A ladder skips those, which understates its success."
        )


def _cells(row: Row) -> list[str]:
    share = "" if row.cost_share is None else f"{row.cost_share:.1%}"
    return [row.strategy, f"{row.success:.1%}", f"${row.cost_usd:.3f}", f"{row.points:+.1f}", share]
