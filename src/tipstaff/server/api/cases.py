"""Stored assessments. Their history, escalations, overrides and erasure are those of `/resources`."""

import asyncio
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from tipstaff.accounts.guard import UseCase
from tipstaff.accounts.resources import evidence
from tipstaff.assess.report import ReviewerWeight
from tipstaff.cases import actions, reports
from tipstaff.governor.services import Services
from tipstaff.ledger.erasing import empty_log
from tipstaff.server.api.route import Afterwards, Context, Route


def _then(case: UseCase[Any, Any], response: object, work: Callable[[Services, Any], object]) -> Afterwards:
    """Runs `work` on the use case's result, on a thread of its own."""

    async def handler(context: Context, request: object) -> object:
        return await asyncio.to_thread(work, *context)

    return Afterwards(replace(case, response=response), handler)


def _report(services: Services, reading: reports.Reading) -> reports.CaseReport:
    return reports.case_report(services.store, services.config.settings, reading)


def _calibration(services: Services, caller: Any) -> list[ReviewerWeight]:
    return reports.calibration(services.store, caller)


def _erased(services: Services, erased: evidence.Erased) -> evidence.Erased:
    empty_log(services.store)
    return erased


erase_all = _then(evidence.erase_all, evidence.Erased, _erased)
erase_one = _then(evidence.erase_one, evidence.Erased, _erased)

ROUTES = (
    Route("GET", "/cases", actions.listing),
    Route("POST", "/cases", actions.open_case, 201),
    Route("GET", "/cases/{id}", _then(reports.read, reports.CaseReport, _report)),
    Route("POST", "/cases/{id}/reveal", _then(reports.read_sensitive, reports.CaseReport, _report)),
    Route("POST", "/cases/{id}/evidence", actions.add_evidence, 201),
    Route("POST", "/cases/{id}/reviews", actions.review, 201),
    Route("POST", "/cases/{id}/outcome", actions.record_outcome, 201),
    Route("GET", "/calibration", _then(reports.read_calibration, list[ReviewerWeight], _calibration)),
)
