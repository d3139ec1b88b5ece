"""The API's one shape of error, and the status that each cause gets."""

import msgspec
from aiohttp import web

from tipstaff.access.denials import NOT_FOUND, Denial

STATUSES = {
    400: "The request cannot be used",
    401: "The key or session is missing, unknown, revoked or expired",
    403: "Refused by the access engine",
    404: "Nothing that the caller can reach has that id",
    413: "The body is too large",
    503: "The store is unavailable",
}


class Problem(msgspec.Struct):
    rule: str
    reason: str
    remedy: str
    ledger_id: str | None = None
    """Of the decision. A token that belongs to no organisation has no chain to be recorded on."""


class Error(msgspec.Struct):
    error: Problem


def reply(status: int, body: object, ledger_id: str | None = None) -> web.Response:
    headers = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}
    if ledger_id:
        headers["x-tipstaff-decision"] = ledger_id
    return web.Response(status=status, body=msgspec.json.encode(body), content_type="application/json", headers=headers)


def error_reply(status: int, problem: Problem) -> web.Response:
    response = reply(status, Error(problem), problem.ledger_id)
    response.headers["x-tipstaff-rule"] = problem.rule
    if status == 401:
        response.headers["WWW-Authenticate"] = "Bearer"
    return response


def denial_reply(denial: Denial, ledger_id: str) -> web.Response:
    status = 401 if denial.is_about_proof else 404 if denial == NOT_FOUND else 403
    return error_reply(status, Problem(denial.code, denial.reason, denial.remedy, ledger_id))
