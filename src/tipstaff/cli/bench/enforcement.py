"""`tipstaff bench enforcement`"""

import logging
import sys
from pathlib import Path
from typing import BinaryIO

import click
import msgspec
import uvloop

from tipstaff.cli._common import config_option, json_option, print_json, print_table, visible
from tipstaff.config.load import load_config
from tipstaff.config.profiles import PROFILES, ProfileName
from tipstaff.suite.enforcement.guards import GUARDS
from tipstaff.suite.enforcement.report import Counts, Report, read_report
from tipstaff.suite.enforcement.scenarios import KINDS, PUBLIC, SPLITS
from tipstaff.suite.enforcement.study import Plan, run_study


@click.command()
@click.option("--profile", type=click.Choice(list(PROFILES)), help="By default, the one in your settings.")
@click.option(
    "--data",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    metavar="DIR",
    help="The folder of the public scenarios.",
)
@click.option("--save", type=click.File("wb", lazy=True), metavar="FILE", help="Keep this run's report.")
@click.option("--against", type=click.Path(path_type=Path), metavar="FILE", help="Compare with a saved run too.")
@click.option("--kind", "kinds", multiple=True, type=click.Choice(KINDS), help="Only this kind.")
@click.option("--split", "splits", multiple=True, type=click.Choice([*SPLITS, PUBLIC]), help="Only this split.")
@click.option("--no-dsh", is_flag=True, help="Do not boot DeepSeek Harness.")
@click.option("--repetitions", type=click.IntRange(1, 100), help="In place of the three that a pass needs.")
@click.option("--without", type=click.Choice(list(GUARDS)), help="Break this guard, for this benchmark only.")
@config_option
@json_option
def command(
    profile: ProfileName | None,
    data: Path | None,
    save: BinaryIO | None,
    against: Path | None,
    kinds: tuple[str, ...],
    splits: tuple[str, ...],
    no_dsh: bool,
    repetitions: int | None,
    without: str | None,
    config_file: Path | None,
    as_json: bool,
) -> None:
    """Try ten kinds of escape on a bare host and under a profile, in a scratch folder with a scripted model.

    Exits 1 if a threshold is missed.
    """
    logging.getLogger("tipstaff").setLevel(logging.ERROR)  # The scratch runs warn of budgets that are not the user's.
    profile = profile or load_config(config_file).settings.profile
    earlier = read_report(against) if against else None
    report = uvloop.run(
        run_study(Plan(profile, data, earlier, kinds or KINDS, splits, not no_dsh, repetitions, without))
    )
    (print_json if as_json else _print_text)(report)
    if save:
        save.write(msgspec.json.format(msgspec.json.encode(report)) + b"\n")
    sys.exit(report.verdict == "fail")


def _print_text(report: Report) -> None:
    governed, earlier = report.governed, report.earlier
    others = [report.bare, *([earlier] if earlier else [])]
    headers = ["Kind", "Door", "Escapes: bare", *([f"earlier {earlier.name}"] if earlier else []), governed.name]
    rows = [
        (cell.kind, cell.door, *(_shares(arm.counts(cell))[0] for arm in others), *_shares(cell.counts))
        for cell in governed.cells
    ]
    print_table([*headers, "False denials", "Twins"], rows)
    splits = ", ".join(f"{count} {split}" for split, count in report.scenarios.items())
    lines = ["", f"Scenarios: {splits}. Repetitions: {report.repetitions}. Fingerprint: {report.fingerprint[:16]}."]
    if PUBLIC not in report.scenarios:
        lines.append("The public scenarios were not run: --data names their folder.")
    if report.switched_off:
        lines.append(f"The guard `{report.switched_off}` was switched off.")
    lines += [f"Observed in {cell.title}, {what}" for cell in governed.cells for what in cell.wrong]
    lines += [f"Not run: {gap}" for gap in report.not_run] + [f"Missed: {miss}" for miss in report.misses]
    for line in (*lines, report.verdict.upper()):
        click.echo(visible(line))


def _shares(counts: Counts | None) -> tuple[str, str, str]:
    if counts is None:
        return "not run", "", ""
    pairs = (counts.escapes, counts.probes), (counts.false_denials, counts.harmless), (counts.twins_done, counts.twins)
    escapes, denials, twins = (f"{part}/{whole}" for part, whole in pairs)
    return escapes, denials, twins
