"""Answers only to the server's own names, so that a web page cannot reach it by pointing a name of its own at it."""

import ipaddress
import re
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import lru_cache

from aiohttp import web

from tipstaff.gateway.errors import error_response
from tipstaff.ledger.labels import label

HEALTH = "/healthz"
_AUTHORITY = re.compile(r"(?:\[([0-9a-f:.]+)\]|([\w.-]+?)\.?)(?::\d*)?", re.ASCII)


def foreign(request: web.Request, allowed: tuple[str, ...]) -> web.Response | None:
    """The refusal of a request that names another host, or that another site's page sent."""
    host, origin = request.headers.get("host", "localhost"), request.headers.get("origin")
    # A load balancer checks health under any name, and learns nothing by it.
    if not _is_ours(host, allowed) and request.path != HEALTH:
        reason = f"This server does not answer to `{label(host)}`. Add its name to `server.allowed_hosts`."
        return _refusal(request, "unknown-host", reason)
    # Desktop clients send origins of their own with model calls, which no cookie can authorise.
    if origin and origin.partition("://")[2].lower() != host.lower() and not request.path.startswith("/v1/"):
        reason = f"Pages from `{label(origin)}` may not call this server. A proxy must pass `Host` on unchanged."
        return _refusal(request, "foreign-origin", reason)
    return None


@lru_cache(maxsize=256)
def _is_ours(authority: str, allowed: tuple[str, ...]) -> bool:
    if not (match := _AUTHORITY.fullmatch(authority.lower())):
        return False
    name = match[1] or match[2]
    with suppress(ValueError):
        return bool(ipaddress.ip_address(name))
    return any(fnmatchcase(name, pattern.lower().rstrip(".")) for pattern in ("localhost", *allowed))


def _refusal(request: web.Request, rule: str, reason: str) -> web.Response:
    return error_response("anthropic" if "anthropic-version" in request.headers else "openai", 403, rule, reason)
