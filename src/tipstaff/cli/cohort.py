"""`tipstaff cohort`"""

from pathlib import Path

import click

from tipstaff.assess.cohort import Group, cohort_report, read_decisions, read_demographics
from tipstaff.cli._common import config_option, json_option, print_json, print_table, visible

_FILE = click.Path(dir_okay=False, path_type=Path)


@click.command()
@click.argument("decisions", metavar="DECISIONS.csv", type=_FILE)
@click.option("--demographics", type=_FILE, required=True, metavar="FILE", help="Rows of candidate, sex, race, age, …")
@click.option("--by", multiple=True, metavar="COLUMN", help="Compare by this column. May be repeated.")
@config_option
@json_option
def command(decisions: Path, demographics: Path, by: tuple[str, ...], config_file: Path | None, as_json: bool) -> None:
    """Show selection rates and impact ratios by group, from rows of candidate and selected, or score."""
    cohort = cohort_report(read_decisions(decisions), read_demographics(demographics, by))
    if as_json:
        print_json(cohort)
        return
    click.echo(f"{cohort.selected:,} of {cohort.candidates:,} candidates were selected.")
    for table in cohort.tables:
        click.echo("\n" + visible(f"By {table.by}, against {table.reference}; {table.unknown:,} unknown"))
        print_table(["Group", "Candidates", "Selected", "Rate", "Impact ratio", "p", ""], map(_row, table.groups))
    click.echo("\nThis does not replace an independent audit.")


def _row(group: Group) -> tuple[object, ...]:
    flags = {"below four fifths": group.below_four_fifths, "significant": group.significant, "small": group.small}
    figures = (None if each is None else f"{each:.3f}" for each in (group.impact_ratio, group.p_value))
    notes = ", ".join(name for name, raised in flags.items() if raised)
    return group.group, group.candidates, group.selected, f"{group.rate:.1%}", *figures, notes
