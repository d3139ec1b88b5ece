"""`tipstaff cases`"""

from pathlib import Path
from typing import Any, get_args

import click

from tipstaff.access.facts import Sensitivity
from tipstaff.accounts.members import find_member
from tipstaff.accounts.resources import catalogue, evidence, rulings
from tipstaff.assess.inputs import spoken
from tipstaff.assess.inputs.dossier import read_dossier
from tipstaff.assess.inputs.fields import read
from tipstaff.assess.inputs.role import read_organisation, read_role
from tipstaff.assess.records import OVERALL
from tipstaff.assess.report import Recommendation
from tipstaff.cases import actions, reports
from tipstaff.cli._acting import Actor, acting
from tipstaff.cli._assessing import dossier_options, output_options, role_options, show, write_page
from tipstaff.cli._common import print_json, print_table
from tipstaff.config.errors import InputError
from tipstaff.ledger.erasing import empty_log

_case = click.argument("case")
_reason = click.option("--reason", required=True, help="It stays in the case's history.")
_sensitivity = click.option(
    "--sensitivity", type=click.Choice(get_args(Sensitivity)), default="internal", show_default=True
)


@click.group()
def command() -> None:
    """Keep assessments as cases that members review, escalate and decide. Each step passes the access engine."""


@command.command("open")
@acting
@dossier_options
@role_options
@click.option("--title", help="By default, the candidate's name.")
@click.option(
    "--visibility", type=click.Choice(get_args(actions.Privacy)), default="organization_private", show_default=True
)
@click.option("--investigation", metavar="ID", help="The investigation that the case is part of.")
def open_(
    actor: Actor, files: tuple[Path, ...], role: Path, organisation: str | None, agent: str | None, **given: Any
) -> None:
    """Open a case from the files that `tipstaff assess` takes."""
    wanted = read_role(role)
    dossier = read_dossier(*files, candidate=given.pop("candidate"), out_of=given.pop("out_of"), role=wanted)
    case = actor.do(
        actions.open_case,
        title=given.pop("title") or dossier.name or agent or "Candidate",
        role=wanted,
        dossier=dossier,
        organisation=read_organisation(organisation) if organisation else None,
        agent=agent or (dossier.name or None if dossier.kind == "agent" else None),
        **given,
    )
    actor.say(case, f"Opened the case {case.id}.")


@command.command("list")
@acting
def list_(actor: Actor) -> None:
    """List the cases that you may see."""
    cases = actor.every(actions.listing)
    rows = [(c.id, c.title or "(erased)", f"{c.created:%Y-%m-%d}", c.visibility, c.outcome) for c in cases]
    _table(actor, cases, ["Case", "Title", "Opened", "Visibility", "Override"], rows)


@command.command("show")
@acting
@_case
@click.option("--reveal", multiple=True, metavar="ID", help="Count this sensitive evidence too. May be repeated.")
@output_options
def show_(actor: Actor, case: str, reveal: tuple[str, ...], html: Path | None, why: int | None) -> None:
    """Assess a case as it stands."""
    reading = actor.do(reports.read_sensitive, id=case, reveal=reveal) if reveal else actor.do(reports.read, id=case)
    found = reports.case_report(actor.store, actor.settings, reading)
    write_page(found.report, html)
    if actor.as_json:
        print_json(found)
    else:
        show(found.report, why)


@command.command()
@acting
@_case
@dossier_options
@_sensitivity
def add(actor: Actor, case: str, files: tuple[Path, ...], sensitivity: str, **choice: Any) -> None:
    """Add scorecards, work samples or references."""
    dossier = read_dossier(*files, role=reports.brief_of(actor.do(reports.read, id=case)).role, **choice)
    piece = actor.do(actions.add_evidence, id=case, dossier=dossier, sensitivity=sensitivity)
    actor.say(piece, f"Added the evidence {piece.id}.")


@command.command()
@acting
@_case
@click.argument("ratings", metavar="[SKILL=]RATING...", nargs=-1, required=True)
@click.option("--method", default="structured_interview", show_default=True, help="How you saw them.")
@click.option("--confidence", type=click.FloatRange(0, 1), default=1.0, show_default=True)
@click.option("--rationale", help="It is kept as evidence, and is not scored.")
@_sensitivity
def review(actor: Actor, case: str, ratings: tuple[str, ...], method: str, **given: Any) -> None:
    """Rate the candidate, as in `SQL=yes design=2/5`. A rating with no skill is of the whole."""
    pairs = (each.rpartition("=") for each in ratings)
    rated = [
        {"skill": skill or OVERALL, "score": read(spoken.rating, score, skill or OVERALL)} for skill, _, score in pairs
    ]
    for each in (each for each in rated if each["score"] is None):
        raise InputError(f"`{each['skill']}` has no rating; leave out what you did not see")
    piece = actor.do(actions.review, id=case, ratings=rated, method=read(spoken.method, method, "--method"), **given)
    actor.say(piece, f"Added the review {piece.id}.")


@command.command()
@acting
@_case
@click.option("--to", multiple=True, required=True, metavar="MEMBER", help="May be repeated.")
@_reason
def escalate(actor: Actor, case: str, to: tuple[str, ...], reason: str) -> None:
    """Escalate a case to other members."""
    members = [find_member(actor.store, name, actor.credential.org).id for name in to]
    actor.say(actor.do(rulings.escalate, id=case, to=members, reason=reason), "Escalated.")


@command.command()
@acting
@_case
@_reason
def resolve(actor: Actor, case: str, reason: str) -> None:
    """End an escalation."""
    actor.say(actor.do(rulings.resolve, id=case, reason=reason), "Resolved.")


@command.command()
@acting
@_case
@click.argument("decision", type=click.Choice(get_args(Recommendation), case_sensitive=False))
@_reason
def override(actor: Actor, case: str, decision: str, reason: str) -> None:
    """Put your decision in place of the recommendation."""
    actor.say(
        actor.do(rulings.override, id=case, outcome=decision, reason=reason), f"The case now stands as {decision}."
    )


@command.command()
@acting
@_case
@click.argument("result", type=click.FloatRange(0, 1))
def outcome(actor: Actor, case: str, result: float) -> None:
    """Record how the candidate turned out, from 0 to 1. It recalibrates their reviewers."""
    actor.say(actor.do(actions.record_outcome, id=case, result=result), "Recorded.")


@command.command()
@acting
def reviewers(actor: Actor) -> None:
    """Show how well each reviewer's ratings foretold the outcomes."""
    found = reports.calibration(actor.store, actor.do(reports.read_calibration))
    rows = [(r.reviewer, r.outcomes, f"{r.brier:.2f}", f"{r.severity:+.2f}", f"{r.weight:.2f}") for r in found]
    _table(actor, found, ["Reviewer", "Outcomes", "Brier", "Severity", "Weight"], rows)


@command.command()
@acting
@_case
def history(actor: Actor, case: str) -> None:
    """List every change to a case: who, when and why."""
    changes = actor.every(catalogue.history, id=case)
    rows = [(c.ledger_id, f"{c.time:%Y-%m-%d %H:%M}", c.principal, c.event, c.became, c.reason) for c in changes]
    _table(actor, changes, ["Record", "Time", "By", "Event", "To", "Reason"], rows)


@command.command()
@acting
@_case
def erase(actor: Actor, case: str) -> None:
    """Erase for good all that a case holds of its candidate. The ledger's chain stays valid."""
    erased = actor.do(evidence.erase_all, id=case)
    empty_log(actor.store)
    actor.say(erased, f"Erased the case, with {erased.evidence} pieces of evidence.")


def _table(actor: Actor, items: list[Any], headers: list[str], rows: list[Any]) -> None:
    if actor.as_json:
        print_json(items)
    elif rows:
        print_table(headers, rows)
    else:
        click.echo("There are none yet.")
