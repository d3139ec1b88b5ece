"""Reading a case: first a use case that asks the access engine, then the work, away from the store's writer."""

from itertools import groupby
from typing import Annotated

import msgspec
from msgspec.structs import replace

from tipstaff.access.capabilities import Action
from tipstaff.access.engine import is_shown
from tipstaff.access.facts import Caller
from tipstaff.accounts.guard import Turn, use_case
from tipstaff.accounts.resources import evidence
from tipstaff.accounts.resources.investigations import members_of
from tipstaff.accounts.resources.rows import OneResource, Resource, load_unerased
from tipstaff.accounts.shapes import EvidenceId, Request, moment_of
from tipstaff.assess.calibration import calibrate
from tipstaff.assess.engine import assess_candidate
from tipstaff.assess.records import Forecast, World
from tipstaff.assess.report import Report, ReviewerWeight
from tipstaff.cases.agents import record_of
from tipstaff.cases.parts import SELECT_PARTS, Brief, Part, dossier_of
from tipstaff.config.errors import InputError
from tipstaff.config.settings import Settings
from tipstaff.ledger.store import Store

# A weight would tell of the outcomes behind it, so only cases that the whole organisation sees are learned from.
_DECIDED = f"""{SELECT_PARTS} AND p.org = ? AND p.resource <> ? AND e.sensitivity IN ('public', 'internal')
    AND r.visibility IN ('organization_private', 'benchmark_public', 'demo_public')
    AND EXISTS (SELECT 1 FROM case_parts o WHERE o.resource = p.resource AND o.kind = 'outcome')
    ORDER BY p.resource, p.place"""


class WithSensitive(OneResource, kw_only=True):
    reveal: Annotated[list[EvidenceId], msgspec.Meta(min_length=1, max_length=100)]


class Reading(msgspec.Struct):
    """What the engine let one caller see of a case."""

    caller: Caller
    case: Resource
    parts: list[Part]
    withheld: list[str]
    escalated_to: list[str]
    now: int


class CaseReport(msgspec.Struct):
    case: Resource
    """Its `outcome` is a person's override, which stands in place of the recommendation."""
    report: Report
    withheld: list[str]
    """Sensitive evidence that this report leaves out."""
    escalated_to: list[str]
    later_outcome: float | None


@use_case(Action("cases.read", "review_evidence"))
def read(turn: Turn, request: OneResource) -> Reading:
    """Assess a case from the evidence that is not sensitive."""
    return _reading(turn, request.id, [])


@use_case(Action("cases.read_sensitive", "view_sensitive_evidence", "reveal"))
def read_sensitive(turn: Turn, request: WithSensitive) -> Reading:
    """Assess a case with the named pieces of sensitive evidence too. Reading each is on the ledger."""
    reading = _reading(turn, request.id, request.reveal)
    if stray := set(request.reveal) - {part.id for part in reading.parts}:
        raise InputError(f"{min(stray)} is not scored evidence of this case")
    for piece in dict.fromkeys(request.reveal):
        evidence.reveal.run(turn, evidence.OneEvidence(id=piece))
    return reading


@use_case(Action("cases.calibration", "view_calibration"))
def read_calibration(turn: Turn, request: Request) -> Caller:
    """Show how well each reviewer's ratings foretold the outcomes."""
    return turn.caller


def brief_of(reading: Reading) -> Brief:
    return msgspec.json.decode(next(part.text for part in reading.parts if part.kind == "brief"), type=Brief)


def case_report(store: Store, settings: Settings, reading: Reading) -> CaseReport:
    caller, case, parts, today = reading.caller, reading.case, reading.parts, moment_of(reading.now).date()
    brief = brief_of(reading)
    record = record_of(store, caller.org, brief.agent, settings.trust, today) if brief.agent else ()
    world = World(brief.organisation, settings.reliabilities, _forecasts(store, caller.org, case.id), record)
    report = assess_candidate(replace(dossier_of(parts), name=case.title or ""), brief.role, today, world)
    if "view_calibration" not in caller.capabilities:
        signals = [replace(s, values={}) if s.kind in ("track_record", "reviewer") else s for s in report.signals]
        report = replace(report, reviewers=[], signals=signals)
    if reading.withheld:
        report.warnings.append(f"Sensitive evidence is left out: {', '.join(reading.withheld)}.")
    if case.outcome:
        report.warnings.append(f"A person has overridden the recommendation: {case.outcome}.")
    return CaseReport(case, report, reading.withheld, reading.escalated_to, _outcome(parts))


def calibration(store: Store, caller: Caller) -> list[ReviewerWeight]:
    return list(calibrate(_forecasts(store, caller.org)).values())


def _reading(turn: Turn, case: str, revealed: list[str]) -> Reading:
    resource, book = load_unerased(turn, case), turn.book
    parts = [Part(*row) for row in book.sql.execute(f"{SELECT_PARTS} AND p.resource = ? ORDER BY p.place", (case,))]
    if not any(part.kind == "brief" for part in parts):
        raise InputError(f"the resource {case} has no role to assess against; open a case to assess somebody")
    withheld = [part.id for part in parts if not is_shown(part.sensitivity, own_org=True) and part.id not in revealed]
    shown = [part for part in parts if part.id not in withheld]
    return Reading(turn.caller, resource, shown, withheld, members_of(book, case), book.now)


def _forecasts(store: Store, org: str, but: str = "") -> tuple[Forecast, ...]:
    """A rating is a forecast only if it came before the case's first outcome."""
    forecasts = []
    for case, rows in groupby((Part(*row) for row in store.read(_DECIDED, (org, but))), lambda part: part.case):
        parts = list(rows)
        if (outcome := _outcome(parts)) is not None:
            before = parts[: [part.kind for part in parts].index("outcome")]
            forecasts += [Forecast(each.producer, case, each.score, outcome) for each in dossier_of(before).evidence]
    return tuple(forecasts)


def _outcome(parts: list[Part]) -> float | None:
    return next((float(part.text) for part in reversed(parts) if part.kind == "outcome"), None)
