"""Options and printing that the planner's studies share."""

import importlib.util
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click
import msgspec

from tipstaff.cli._common import print_json, print_table
from tipstaff.suite.teams.studies import Setup, Study
from tipstaff.suite.teams.tally import Row, Tick
from tipstaff.suite.teams.verdicts import Target


def numbers(text: str) -> list[int]:
    if not re.fullmatch(r"\s*\d{1,18}([\s,]+\d{1,18})*\s*", text):
        raise click.BadParameter(f"{text!r} is not a list of whole numbers such as 3,7,11")
    return list(dict.fromkeys(map(int, re.findall(r"\d+", text))))


def seeds_option(default: Sequence[int]) -> Callable[[Any], Any]:
    return click.option(
        "--seeds", type=numbers, default=",".join(map(str, default)), show_default=True, metavar="N,N,…"
    )


def _plottable(_ctx: click.Context, _option: click.Parameter, path: Path | None) -> Path | None:
    """Checked before the study, which is slow."""
    if path and importlib.util.find_spec("matplotlib") is None:
        raise click.BadParameter('it needs the `plots` extra: in a checkout, run `pip install ".[plots]"`')
    if path and not path.parent.is_dir():
        raise click.BadParameter(f"there is no folder {path.parent}")
    return path


svg_option = click.option(
    "--svg", type=click.Path(dir_okay=False, path_type=Path), callback=_plottable, metavar="FILE", help="Plot it too."
)
worlds_option = click.option(
    "--random-worlds", is_flag=True, help="Give each seed a roster and a judge of its own, in place of SAGE's."
)


@contextmanager
def progress(length: int) -> Iterator[Tick]:
    with click.progressbar(length=length, file=sys.stderr, hidden=not sys.stderr.isatty()) as bar:
        yield lambda: bar.update(1)


def report(study: Study, setup: Setup, svg: Path | None, as_json: bool) -> None:
    if as_json:
        print_json(setup._asdict() | msgspec.structs.asdict(study))
    else:
        _show(study)
    if svg:
        from tipstaff.suite.teams.plots import plot_study

        plot_study(study, svg)
    conclude(study.targets, as_json)


def conclude(targets: list[Target], as_json: bool) -> None:
    if targets and not as_json:
        click.echo()
        rows = [(each.name, f"{each.measured:.4g}", each.target, "met" if each.met else "MISSED") for each in targets]
        print_table(("Figure", "Measured", "Target", ""), rows)
    if not all(each.met for each in targets):
        raise SystemExit(1)


def _show(study: Study) -> None:
    headers = ["Policy", "Utility", "Quality", "Cost/budget", "Time/deadline", "Waste", "Switches", "Misses"]
    print_table([*headers, "First fifth", "Last fifth"], map(_cells, study.rows))
    if study.sweep:
        click.echo()
        print_table(
            ["Fraction done", *study.sweep[0].utilities, "Gain from progress", "SAGE's (published)"],
            [
                [point.fraction, *_shown(".4f", *point.utilities.values(), point.gain, point.published_sage_gain)]
                for point in study.sweep
            ],
        )
    if study.shortfalls:
        click.echo("\n" + "\n".join(study.shortfalls))


def _cells(row: Row) -> list[str]:
    return [
        f"{row.policy} (published, not rerun)" if row.kind == "published" else row.policy,
        f"{row.utility:.3f} ± {row.deviation:.3f}",
        *_shown(".3f", row.quality, row.cost, row.time, row.waste),
        *_shown(".1%", row.switches, row.misses),
        *_shown(".3f", *row.windows[:1], *row.windows[-1:]),
    ]


def _shown(style: str, *figures: float | None) -> list[str]:
    return ["" if figure is None else format(figure, style) for figure in figures]
