"""Reads a route's request record, and what it claims about its sender, from HTTP."""

import codecs
from typing import Annotated, Any

import msgspec
from aiohttp import web

from tipstaff.access.facts import Claim
from tipstaff.accounts.names import ORG_NAME
from tipstaff.config.errors import InputError
from tipstaff.ledger.labels import detail
from tipstaff.server.api.route import Route

MAX_BODY_BYTES = 1 << 20

ClaimedName = Annotated[str, msgspec.Meta(pattern=f"^{ORG_NAME}$")]


class TooLargeError(InputError):
    pass


def token_of(request: web.Request) -> str:
    return (request.headers.get("authorization") or request.headers.get("x-api-key") or "").rpartition(" ")[2]


def claim_of(request: web.Request) -> Claim:
    given = {name: _only(request, name) for name in Claim._fields if name in request.query}
    try:
        return Claim(**msgspec.convert(given, dict[str, ClaimedName]))
    except msgspec.ValidationError:
        raise InputError("`org` and `principal` have up to 64 letters, digits and . _ @ -") from None


async def record_of(route: Route, request: web.Request) -> Any:
    fields: dict[str, Any] = {name: _only(request, name) for name in request.query if name not in Claim._fields}
    if route.has_body:
        if fields:
            raise InputError("this route takes its fields in a JSON body, not in the query")
        fields = await _body(request)
    if twice := fields.keys() & request.match_info.keys():
        raise InputError(f"`{min(twice)}` belongs in the path alone")
    try:
        return msgspec.convert(fields | request.match_info, route.case.request, strict=route.has_body)
    except msgspec.ValidationError as error:
        raise InputError(detail(str(error))) from None


def _only(request: web.Request, name: str) -> str:
    first, *others = request.query.getall(name)
    if others:
        raise InputError(f"`{detail(name)}` is given more than once")
    return first


async def _body(request: web.Request) -> dict[str, Any]:
    try:
        content = await request.clone(client_max_size=MAX_BODY_BYTES).read()
        return msgspec.json.decode(content.removeprefix(codecs.BOM_UTF8) or b"{}", type=dict[str, Any])
    except web.HTTPRequestEntityTooLarge:
        raise TooLargeError(f"the body is larger than {MAX_BODY_BYTES >> 20} MB") from None
    except web.RequestPayloadError:
        raise InputError("the body is cut short or badly encoded") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"the body must be a JSON object: {error}") from None
