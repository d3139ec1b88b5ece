"""`tipstaff bench cognition`"""

import sys
from pathlib import Path

import click

from tipstaff.cli._common import config_option, json_option, print_json, print_table
from tipstaff.suite.cognition.study import ScenarioResult, run_study, update_snapshot


@click.command()
@click.option("--smoke", is_flag=True, help="Leave out the sabotaged engines.")
@click.option("--update", is_flag=True, help="First accept the present reports as the snapshot.")
@config_option
@json_option
def command(smoke: bool, update: bool, config_file: Path | None, as_json: bool) -> None:
    """Assess ten synthetic dossiers, and run five guards on the engine. Exits 1 if anything does not hold."""
    if update:
        update_snapshot()
    study = run_study(smoke=smoke)
    if as_json:
        print_json(study)
    else:
        headers = ["Synthetic dossier", "Recommendation", "Fit", "Disagreement", "Contradiction", "Result"]
        print_table(headers, map(_row, study.scenarios))
        click.echo()
        rows = [(each.name, "; ".join(each.problems[:3]) or "pass", "; ".join(each.caught)) for each in study.guards]
        print_table(["Guard", "Result", "Fails, as it should, an engine that"], rows)
    sys.exit(0 if study.ok else 1)


def _row(each: ScenarioResult) -> tuple[str, ...]:
    recommendation = each.recommendation + (f" (elsewhere, {each.flipped})" if each.flipped else "")
    fit = f"{each.fit:.2f} ({each.low:.2f} to {each.high:.2f})"
    result = "; ".join(each.problems) or "pass"
    return each.name, recommendation, fit, f"{each.disagreement:.2f}", f"{each.contradiction:.2f}", result
