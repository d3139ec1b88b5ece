"""The headers with which revision 2026-07-28 repeats parts of a request, for whatever routes it over HTTP."""

import base64
import re
from collections.abc import Iterator, Mapping
from typing import Any

from tipstaff.hosts.mcp import wire

_NAMED_BY = {wire.CALL: "name", "prompts/get": "name", wire.READ: "uri"}
_PLAIN = re.compile(r"(?!=\?base64\?.*\?=$)(?! )[ -~]*(?<! )")
TOKEN = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)


def routing_headers(request: wire.Json, schemas: Mapping[str, Any]) -> dict[str, str]:
    method, params = request["method"], request["params"]
    values = {"MCP-Protocol-Version": params["_meta"][wire.VERSION], "Mcp-Method": method}
    # An extension's method names its subject as the core's do, or by a task's id.
    keys = [_NAMED_BY[method]] if method in _NAMED_BY else ["taskId", "uri", "name"]
    if names := [params[key] for key in keys if isinstance(params.get(key), str)]:
        values["Mcp-Name"] = names[0]
    if method == wire.CALL:
        values |= _mirrored(schemas.get(params["name"]), params.get("arguments"))
    return {name: _encoded(value) for name, value in values.items()}


def _mirrored(schema: object, value: object) -> Iterator[tuple[str, str]]:
    """The arguments that the tool's schema marks with `x-mcp-header`."""
    if isinstance(value, dict):
        for key, item in value.items():
            if inner := wire.at(schema, "properties", key):
                yield from _mirrored(inner, item)
    elif isinstance(value, str | int | float):
        token = wire.at(schema, "x-mcp-header")
        if isinstance(token, str) and TOKEN.fullmatch(token):
            yield f"Mcp-Param-{token}", str(value).lower() if isinstance(value, bool) else str(value)


def _encoded(value: str) -> str:
    return value if _PLAIN.fullmatch(value) else f"=?base64?{base64.b64encode(value.encode()).decode()}?="
