"""The gateway's own errors, in the shape that the caller's protocol gives them."""

import msgspec
from aiohttp import web

from tipstaff.config.models import Protocol
from tipstaff.spend.refusal import Refusal

_STATUS = {"request": 400, "key": 401, "money": 402, "policy": 403, "rate": 429, "unavailable": 503}
_TYPES = {
    400: "invalid_request_error",
    401: "authentication_error",
    402: "billing_error",
    403: "permission_error",
    404: "not_found_error",
    413: "request_too_large",
    429: "rate_limit_error",
    504: "timeout_error",
}


def error_body(protocol: Protocol, status: int, code: str, message: str) -> bytes:
    kind = _TYPES.get(status, "api_error")
    if protocol == "anthropic":
        return msgspec.json.encode({"type": "error", "error": {"type": kind, "message": message}})
    return msgspec.json.encode({"error": {"message": message, "type": kind, "param": None, "code": code}})


def error_response(protocol: Protocol, status: int, code: str, message: str) -> web.Response:
    body = error_body(protocol, status, code, message)
    return web.Response(status=status, body=body, content_type="application/json", headers={"x-tipstaff-rule": code})


def refusal_response(protocol: Protocol, refusal: Refusal) -> web.Response:
    response = error_response(protocol, _STATUS[refusal.ground], refusal.rule, str(refusal))
    if refusal.retry_seconds:
        response.headers["Retry-After"] = str(refusal.retry_seconds)
    return response


def error_event(protocol: Protocol, status: int, code: str, message: str) -> bytes:
    """Ends a stream that broke off, so that the client does not take part of a reply for all of it."""
    return b"\n\nevent: error\ndata: " + error_body(protocol, status, code, message) + b"\n\n"
