"""Puts an `ask` to the user through the client's own prompt, which MCP calls elicitation.

Up to revision 2025-11-25 the proxy sends the client a request. From 2026-07-28 it answers `input_required`, and the
client sends the call again with the user's answer.
"""

import asyncio
import hashlib
import secrets
from collections.abc import Callable
from typing import NamedTuple

import msgspec

from tipstaff.hosts.mcp import wire
from tipstaff.hosts.mcp.wire import Json
from tipstaff.hosts.python.judge import Ruling
from tipstaff.policy.calls import ToolCall
from tipstaff.policy.effects import shown

_KEY = "tipstaff-approval"
_ROUND_FIELDS = ("inputResponses", "requestState")
_MAX_PAUSED = 1000
_MAX_ARGUMENTS_SHOWN = 20
_MAX_VALUE_SHOWN = 2000
# A field that must be ticked: a client may accept an empty form without showing it.
_FORM = {
    "type": "object",
    "properties": {"approve": {"type": "boolean", "title": "Allow this call once", "default": False}},
    "required": ["approve"],
}


def offers_form(capabilities: object) -> bool:
    modes = wire.at(capabilities, "elicitation")
    return isinstance(modes, dict) and ("form" in modes or "url" not in modes)


def _question(ask: Ruling, call: ToolCall) -> Json:
    lines = [ask.message, "", f"Tool: {shown(call.tool)}"]
    for key, value in list(call.args.items())[:_MAX_ARGUMENTS_SHOWN]:
        text = value if isinstance(value, str) else msgspec.json.encode(value).decode()
        lines.append(f"  {shown(key)}: {shown(text, _MAX_VALUE_SHOWN)}")
    if (hidden := len(call.args) - _MAX_ARGUMENTS_SHOWN) > 0:
        lines.append(f"  and {hidden} more arguments")
    return {"method": "elicitation/create", "params": {"message": "\n".join(lines), "requestedSchema": _FORM}}


def _approves(answer: object) -> bool:
    return wire.at(answer, "action") == "accept" and wire.at(answer, "content", "approve") is True


class Requests:
    """The proxy's own requests to the client. Their ids are random, so the server can neither match nor forge one."""

    def __init__(self, send: Callable[[Json], None]) -> None:
        self._send = send
        self._prefix = f"tipstaff-{secrets.token_hex(8)}-"
        self._waiting: dict[wire.Id, asyncio.Future[Json]] = {}

    async def ask(self, ask: Ruling, call: ToolCall) -> bool | None:
        """None if the client could not show the prompt."""
        request = self._prefix + secrets.token_hex(8)
        response = self._waiting[request] = asyncio.get_running_loop().create_future()
        self._send({"jsonrpc": "2.0", "id": request, **_question(ask, call)})
        try:
            return _approves(answer["result"]) if "result" in (answer := await response) else None
        except asyncio.CancelledError:
            self._send({"jsonrpc": "2.0", "method": wire.CANCELLED, "params": {"requestId": request}})
            raise
        finally:
            del self._waiting[request]

    def take(self, message: Json) -> bool:
        """Whether this answers one of them, in which case the server does not see it."""
        request = wire.response_id(message)
        if not (isinstance(request, str) and request.startswith(self._prefix)):
            return False
        if (response := self._waiting.get(request)) and not response.done():
            response.set_result(message)
        return True


class Paused(NamedTuple):
    ruling: Ruling
    """An `ask` if the proxy paused the call, and an `allow` if the server did."""
    fields: Json
    """What the client had sent of `inputResponses` and `requestState` when the proxy paused it."""


class Rounds:
    """Calls that wait for the client to send them again. Each resumes once, and only with the same arguments."""

    def __init__(self) -> None:
        self._paused: dict[bytes, Paused] = {}

    def ask(self, request: Json, ask: Ruling, call: ToolCall) -> Json:
        state = f"{_KEY}-{secrets.token_hex(16)}"
        fields = {name: request["params"][name] for name in _ROUND_FIELDS if name in request["params"]}
        self.pause(request, state, ask, fields)
        body = {"resultType": "input_required", "inputRequests": {_KEY: _question(ask, call)}, "requestState": state}
        return wire.result(wire.request_id(request), body)

    def pause(self, request: Json, state: object, ruling: Ruling, fields: Json | None = None) -> None:
        if len(self._paused) >= _MAX_PAUSED:
            del self._paused[next(iter(self._paused))]
        self._paused[_fingerprint(request, state)] = Paused(ruling, fields or {})

    def resume(self, request: Json) -> Paused | None:
        params = request["params"]
        if not (self._paused and any(name in params for name in _ROUND_FIELDS)):
            return None
        return self._paused.pop(_fingerprint(request, params.get("requestState")), None)


def approved_in(request: Json) -> bool:
    return _approves(wire.at(request, "params", "inputResponses", _KEY))


def as_first_sent(raw: bytes, paused: Paused) -> bytes:
    """Takes the proxy's round out of a request, and leaves the bytes of every other value alone."""
    request = msgspec.json.decode(raw, type=dict[str, msgspec.Raw])
    params = msgspec.json.decode(request["params"], type=dict[str, msgspec.Raw])
    kept = {name: value for name, value in params.items() if name not in _ROUND_FIELDS}
    return msgspec.json.encode({**request, "params": kept | paused.fields})


def _fingerprint(request: Json, state: object) -> bytes:
    params = {name: value for name, value in request["params"].items() if name not in (*_ROUND_FIELDS, "_meta")}
    return hashlib.sha256(
        wire.encode(state) + msgspec.json.encode([request["method"], params], order="sorted")
    ).digest()
