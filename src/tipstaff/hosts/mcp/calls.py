"""Decides what becomes of each tool call and file read, and follows it to its result."""

from collections.abc import Callable
from typing import Any, NamedTuple

from tipstaff.hosts.mcp import prompts, wire
from tipstaff.hosts.mcp.readings import Readings, of_resource_read, of_tool_call
from tipstaff.hosts.mcp.wire import Json
from tipstaff.hosts.python.judge import Judge, Ruling


class _Running(NamedTuple):
    request: Json
    ruling: Ruling


class Calls:
    def __init__(self, judge: Judge, send: Callable[[Json], None], prefix: str, cwd: str) -> None:
        """`send` reaches the client. `prefix` goes before each tool's name for the gate and the ledger."""
        self.schemas: dict[str, Any] = {}
        """Each tool's input schema, as the server last listed it."""
        self.requests = prompts.Requests(send)
        self._judge = judge
        self._prefix = prefix
        self._cwd = cwd
        self._rounds = prompts.Rounds()
        self._capabilities: object = None
        self._listing: set[wire.Id] = set()
        self._running: dict[wire.Id, _Running] = {}

    def readings(self, message: Json) -> Readings | None:
        """None for a message that needs no verdict."""
        params = message.get("params", {})
        if message.get("method") == wire.CALL:
            return of_tool_call(params, self.schemas.get(params["name"]), self._prefix, self._cwd)
        return of_resource_read(params["uri"], self._cwd) if message.get("method") == wire.READ else None

    async def decide(self, request: Json, raw: bytes, meanings: Readings) -> bytes | Json:
        """Gives the bytes for the server, or the reply for the client."""
        if paused := self._rounds.resume(request):
            ruling = paused.ruling
            if ruling.verdict == "ask":
                ruling = await self._judge.answered(ruling, prompts.approved_in(request))
                raw = prompts.as_first_sent(raw, paused)
        else:
            ruling = await self._judge.admit(*meanings, can_prompt=self._can_prompt(request))
        if ruling.verdict == "ask":
            if wire.is_stateless(request):
                return self._rounds.ask(request, ruling, meanings.call)
            ruling = await self._judge.answered(ruling, await self.requests.ask(ruling, meanings.call))
        if not ruling:
            return wire.refusal(request, ruling.message)
        if (request_id := wire.request_id(request)) is not None:
            self.abandon(request_id)
            self._running[request_id] = _Running(request, ruling)
        return raw

    def note_request(self, message: Json) -> None:
        """Learns from a message that passes unjudged."""
        method, request_id = message.get("method"), wire.request_id(message)
        if method == "initialize":
            self._capabilities = wire.at(message, "params", "capabilities")
        elif method == "tools/list" and request_id is not None:
            self._listing.add(request_id)
        elif (
            method == wire.CANCELLED and (cancelled := wire.as_id(wire.at(message, "params", "requestId"))) is not None
        ):
            self._listing.discard(cancelled)
            self.abandon(cancelled)

    def note_reply(self, line: bytes) -> None:
        if not (self._running or self._listing):
            return
        for message in wire.each(wire.loosely(line)):
            if (request_id := wire.response_id(message)) is None:
                continue
            if request_id in self._listing:
                self._listing.remove(request_id)
                tools = wire.each(wire.at(message, "result", "tools"))
                self.schemas |= {str(wire.at(tool, "name")): wire.at(tool, "inputSchema") for tool in tools}
            if running := self._running.pop(request_id, None):
                self._ended(running, message.get("result"))

    def abandon(self, request_id: wire.Id) -> None:
        if running := self._running.pop(request_id, None):
            self._judge.finished(running.ruling, error=True)

    def abandon_all(self) -> None:
        for request_id in list(self._running):
            self.abandon(request_id)

    def _ended(self, running: _Running, result: object) -> None:
        if wire.at(result, "resultType") == "input_required":
            self._rounds.pause(running.request, wire.at(result, "requestState"), running.ruling)
        else:
            self._judge.finished(running.ruling, error=result is None or wire.at(result, "isError") is True)

    def _can_prompt(self, request: Json) -> bool:
        own = wire.at(request, "params", "_meta", wire.CAPABILITIES)
        offered = prompts.offers_form(own if wire.is_stateless(request) else self._capabilities)
        return offered and wire.request_id(request) is not None
