"""What `assess` and `cases` share: the options that name a candidate's files, and showing a report."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

from tipstaff.assess.output.text import lines, trace
from tipstaff.assess.report import Report
from tipstaff.cli._common import visible
from tipstaff.config.errors import InputError

F = TypeVar("F", bound=Callable[..., Any])
FILE = click.Path(dir_okay=False, path_type=Path)


def together(*options: Callable[[Any], Any]) -> Callable[[F], F]:
    def decorate(function: F) -> F:
        for option in reversed(options):
            function = option(function)
        return function

    return decorate


dossier_options = together(
    click.argument("files", metavar="DOSSIER...", nargs=-1, required=True, type=FILE),
    click.option(
        "--candidate", metavar="ID", help="Whose scorecards to take, from a file that holds several people's."
    ),
    click.option("--out-of", type=click.IntRange(1), metavar="N", help="The top of the scale, for ratings such as 4."),
)
role_options = together(
    click.option("--role", required=True, type=FILE, help="The role's skills, or a job in the JSON Resume schema."),
    click.option("--organisation", "--organization", metavar="FILE", help="Its context, or `structured` or `chaotic`."),
    click.option("--agent", metavar="NAME", help="The agent's name on the ledger, if not that on its Agent Card."),
)
output_options = together(
    click.option("--html", type=FILE, metavar="FILE", help="Also write the report as one self-contained page."),
    click.option("--why", type=int, metavar="SIGNAL", help="Trace a numbered figure back to its sources."),
)


def write_page(report: Report, path: Path | None) -> None:
    if path:
        from tipstaff.assess.output.page import page

        try:
            path.write_text(page(report), encoding="utf-8")
        except OSError as error:
            raise InputError(f"{path} cannot be written: {error.strerror}") from None


def show(report: Report, why: int | None) -> None:
    if why is not None and not 0 < why <= len(report.signals):
        raise InputError(f"the signals are numbered from 1 to {len(report.signals)}")
    for line in lines(report) if why is None else trace(report, why):
        click.echo(visible(line))
