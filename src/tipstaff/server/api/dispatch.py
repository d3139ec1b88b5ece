"""Puts the route table on an application. Every route is served by the one handler here."""

import asyncio
import logging
from functools import partial
from typing import Any

from aiohttp import web

from tipstaff.access.facts import NO_CLAIM
from tipstaff.accounts.guard import Outcome, UseCase, perform
from tipstaff.accounts.shapes import Request
from tipstaff.accounts.tokens import Credential, credential_of
from tipstaff.config.errors import InputError, StoreError
from tipstaff.governor.services import Services
from tipstaff.server.api.errors import Problem, denial_reply, error_reply, reply
from tipstaff.server.api.openapi import document
from tipstaff.server.api.parsing import TooLargeError, claim_of, record_of, token_of
from tipstaff.server.api.route import PREFIX, Afterwards, Context, Route
from tipstaff.server.api.table import ROUTES

log = logging.getLogger("tipstaff")

_NO_KEY = Problem(
    "unknown-key",
    "The key is missing or not one of Tipstaff's.",
    "Send a key or a session's token as `Authorization: Bearer` or `x-api-key`.",
)
_NO_STORE = Problem("store-unavailable", "Tipstaff cannot use its store.", "Try again shortly.")


def mount_api(app: web.Application, services: Services) -> None:
    app.router.add_get(f"{PREFIX}/openapi.json", _describe)
    for route in ROUTES:
        app.router.add_route(route.method, PREFIX + route.path, partial(_handle, services, route))


async def _describe(request: web.Request) -> web.Response:
    return reply(200, await asyncio.to_thread(document))


async def _handle(services: Services, route: Route, request: web.Request) -> web.Response:
    try:
        token = token_of(request)
        credential = await asyncio.to_thread(credential_of, services.store, token) if token else None
        return await _serve(services, route, credential, request) if credential else error_reply(401, _NO_KEY)
    except StoreError as error:
        log.error("an API request was refused: %s", error)
        return error_reply(503, _NO_STORE)


async def _serve(services: Services, route: Route, credential: Credential, request: web.Request) -> web.Response:
    claim = NO_CLAIM
    try:
        claim = claim_of(request)
        record = await record_of(route, request)
    except InputError as error:
        # Only a caller who may use the route hears what is wrong with their request.
        bare = UseCase(route.case.action, Request, None, "", lambda turn, _: None)
        outcome: Outcome[Any] = await perform(services.store, credential, bare, Request(), claim)
        return _refusal(outcome) if outcome.decision.told else _bad_request(error, outcome)
    outcome = await perform(services.store, credential, route.case, record, claim)
    if outcome.decision.told or outcome.problem:
        return _refusal(outcome)
    result: Any = outcome.result
    if isinstance(route.operation, Afterwards):
        try:
            result = await route.operation.handler(Context(services, result), record)
        except InputError as error:
            return _bad_request(error, outcome)
    return reply(route.status, result, outcome.ledger_id)


def _refusal(outcome: Outcome[Any]) -> web.Response:
    if outcome.decision.told:
        return denial_reply(outcome.decision.told, outcome.ledger_id)
    return _bad_request(InputError(outcome.problem), outcome)


def _bad_request(error: InputError, outcome: Outcome[Any]) -> web.Response:
    status, rule = (413, "too-large") if isinstance(error, TooLargeError) else (400, "bad-request")
    return error_reply(status, Problem(rule, str(error), f"See {PREFIX}/openapi.json.", outcome.ledger_id))
