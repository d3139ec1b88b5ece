"""`tipstaff assess`"""

from datetime import UTC, date, datetime
from pathlib import Path

import click
from msgspec.structs import replace

from tipstaff.assess.engine import assess_candidate
from tipstaff.assess.inputs import spoken
from tipstaff.assess.inputs.dossier import read_dossier
from tipstaff.assess.inputs.fields import read
from tipstaff.assess.inputs.role import read_organisation, read_role
from tipstaff.assess.inputs.scorecards import read_forecasts
from tipstaff.assess.records import Observation, World
from tipstaff.cli._assessing import FILE, dossier_options, output_options, role_options, show, write_page
from tipstaff.cli._common import config_option, json_option, print_json
from tipstaff.config.errors import InputError
from tipstaff.config.load import load_config


@click.command()
@dossier_options
@role_options
@click.option(
    "--reviewers", type=FILE, metavar="FILE", help="Rows of reviewer, case, rating and outcome, to weigh them."
)
@click.option("--as-of", metavar="DATE", help="The day on which to judge. By default, today in UTC.")
@click.option("--org", default="local", show_default=True, metavar="ORG", help="Whose ledger holds an agent's record.")
@output_options
@config_option
@json_option
def command(
    files: tuple[Path, ...],
    candidate: str | None,
    out_of: int | None,
    role: Path,
    organisation: str | None,
    agent: str | None,
    reviewers: Path | None,
    as_of: str | None,
    org: str,
    html: Path | None,
    why: int | None,
    config_file: Path | None,
    as_json: bool,
) -> None:
    """Assess a person or an agent for a role, from evidence. It supports your decision, and does not make it.

    Each DOSSIER is a JSON Resume, an Agent Card, a Greenhouse export, a CSV of scorecards or a Tipstaff dossier.
    """
    today = read(spoken.day, as_of, "--as-of") or datetime.now(UTC).date()
    wanted = read_role(role)
    dossier = read_dossier(*files, candidate=candidate, out_of=out_of, role=wanted)
    dossier = replace(dossier, kind="agent", name=dossier.name or agent) if agent else dossier
    record = _record(agent or dossier.name, org, config_file, today) if dossier.kind == "agent" else ()
    if agent and not record:
        raise InputError(f"the ledger has no outcome of `{agent}`; see `tipstaff trust`")
    world = World(
        read_organisation(organisation) if organisation else None,
        load_config(config_file).settings.reliabilities,
        read_forecasts(reviewers, out_of) if reviewers else (),
        record,
    )
    report = assess_candidate(dossier, wanted, today, world)
    write_page(report, html)
    if as_json:
        print_json(report)
    else:
        show(report, why)


def _record(agent: str, org: str, config_file: Path | None, today: date) -> tuple[Observation, ...]:
    from tipstaff.cases.agents import record_of
    from tipstaff.cli._options import opened_store

    with opened_store(config_file, None if org == "local" else org) as store:
        return record_of(store, org, agent, load_config(config_file).settings.trust, today)
