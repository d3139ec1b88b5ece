"""`GET /v1/models`: the models that the gateway would admit, not all that its providers have."""

from collections.abc import Mapping

from aiohttp import web

from tipstaff.config.models import Protocol
from tipstaff.gateway.errors import error_response


def model_listing(protocol: Protocol, providers: Mapping[str, str], wanted: str) -> web.Response:
    """Lists every model, or only `wanted` if that is given. `providers` maps a model to its provider."""
    if protocol == "anthropic":
        models = {
            n: {"type": "model", "id": n, "display_name": n, "created_at": "1970-01-01T00:00:00Z"} for n in providers
        }
        page: dict[str, object] = {
            "has_more": False,
            "first_id": next(iter(models), None),
            "last_id": next(reversed(models), None),
        }
        listed: Mapping[str, object] = models
    else:
        listed = {n: {"object": "model", "id": n, "created": 0, "owned_by": owner} for n, owner in providers.items()}
        page = {"object": "list"}
    if not wanted:
        return web.json_response({**page, "data": list(listed.values())})
    if wanted in listed:
        return web.json_response(listed[wanted])
    return error_response(protocol, 404, "unknown-model", "The gateway offers no model of that name.")
