"""Moves messages between the client and the server, in order, and holds back those that need a verdict."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any, NamedTuple

import msgspec

from tipstaff.hosts.mcp import wire
from tipstaff.hosts.mcp.calls import Calls
from tipstaff.hosts.mcp.pipes import MAX_LINE_BYTES, Outlet
from tipstaff.hosts.mcp.readings import Readings
from tipstaff.hosts.mcp.wire import Json

log = logging.getLogger("tipstaff")

Send = Callable[[bytes, Any], Awaitable[None]]
"""Takes a message's bytes, and the value that they hold, to the server."""

MAX_HELD = 1000
_ORDER_SECONDS = 0.25
"""A message waits this long behind a call that is being judged. After that the call is waiting for a person."""
_LAST_VERDICTS_SECONDS = 3


class _Held(NamedTuple):
    request: Json
    raw: bytes
    readings: Readings


_Outcome = bytes | Json | None
"""The bytes for the server, the reply for the client, or nothing for either."""


class Relay:
    def __init__(self, calls: Calls, client: Outlet, to_server: Send) -> None:
        self._calls = calls
        self._client = client
        self._to_server = to_server
        self._holding: set[asyncio.Task[None]] = set()
        self._ahead: set[asyncio.Task[None]] = set()
        self._deciding: dict[wire.Id | None, asyncio.Task[_Outcome]] = {}

    async def from_client(self, line: bytes | None) -> None:
        """None stands for a line that was too long to keep."""
        try:
            value, raws = _split(line)
        except wire.UnclearError as error:
            self._client.write(wire.encode(_rejection(wire.loosely(line or b""), error)))
            return await self._client.drained()
        messages = wire.each(value)
        steps = [self._step(message, raw) for message, raw in zip(messages, raws, strict=True)]
        if any(isinstance(step, _Held) for step in steps):
            if len(self._holding) >= MAX_HELD:
                await asyncio.wait(self._holding, return_when=asyncio.FIRST_COMPLETED)
            started = [self._start(step) if isinstance(step, _Held) else step for step in steps]
            task = asyncio.create_task(self._hold(value, started))
            for tasks in (self._holding, self._ahead):
                tasks.add(task)
                task.add_done_callback(tasks.discard)
        else:
            if self._ahead:
                await asyncio.wait(self._ahead, timeout=_ORDER_SECONDS)
                self._ahead.clear()
            await self._deliver(value, [step for step in steps if not isinstance(step, _Held)])
        return await self._client.drained()

    async def from_server(self, line: bytes) -> None:
        self._calls.note_reply(line)
        self._client.write(line)
        await self._client.drained()

    async def finish(self, *, wait: bool) -> None:
        """With `wait`, calls that came just before the end of input still get their verdict."""
        if wait and self._holding:
            await asyncio.wait(self._holding, timeout=_LAST_VERDICTS_SECONDS)
        for task in (*self._deciding.values(), *self._holding):
            task.cancel()
        await asyncio.gather(*self._holding, return_exceptions=True)

    def _step(self, message: Any, raw: bytes) -> _Outcome | _Held:
        try:
            wire.check(message)
            readings = self._calls.readings(message)
        except wire.UnclearError as error:
            return _rejection(message, error)
        if readings:
            return _Held(message, raw, readings)
        if self._calls.requests.take(message) or self._withdraws(message):
            return None
        self._calls.note_request(message)
        return raw

    def _withdraws(self, message: Json) -> bool:
        """Whether this cancels a call that the server has not seen, and now never will."""
        request = wire.as_id(wire.at(message, "params", "requestId"))
        task = self._deciding.get(request) if message.get("method") == wire.CANCELLED and request is not None else None
        return task is not None and task.cancel()

    def _start(self, held: _Held) -> asyncio.Task[_Outcome]:
        request = wire.request_id(held.request)
        task: asyncio.Task[_Outcome] = asyncio.create_task(self._calls.decide(*held))
        self._deciding[request] = task
        task.add_done_callback(partial(self._decided, request))
        return task

    def _decided(self, request: wire.Id | None, task: asyncio.Task[_Outcome]) -> None:
        if self._deciding.get(request) is task:
            del self._deciding[request]

    async def _hold(self, value: Any, steps: list[_Outcome | asyncio.Task[_Outcome]]) -> None:
        await asyncio.gather(*(step for step in steps if isinstance(step, asyncio.Task)), return_exceptions=True)
        await self._deliver(value, [_outcome(*pair) for pair in zip(wire.each(value), steps, strict=True)])

    async def _deliver(self, value: Any, outcomes: list[_Outcome]) -> None:
        """A batch stays a batch on both sides."""
        pairs = list(zip(wire.each(value), outcomes, strict=True))
        passed = [(message, outcome) for message, outcome in pairs if isinstance(outcome, bytes)]
        replies = [outcome for message, outcome in pairs if isinstance(outcome, dict) and not _is_notice(message)]
        is_batch = isinstance(value, list)
        if replies:
            self._client.write(wire.encode(replies if is_batch else replies[0]))
        if passed and is_batch:
            await self._to_server(b"[%b]" % b",".join(raw for _, raw in passed), [message for message, _ in passed])
        elif passed:
            await self._to_server(passed[0][1], value)


def _split(line: bytes | None) -> tuple[Any, list[bytes]]:
    """The line's value, and the bytes of each message in it."""
    if line is None:
        raise wire.UnclearError(f"it is larger than {MAX_LINE_BYTES >> 20} MB")
    value = wire.parse(line)
    if value == []:
        raise wire.UnclearError("it is an empty batch")
    # In JSON a bare carriage return is only a blank, but a server that reads text takes it for the end of a message.
    line = line.replace(b"\r", b" ")
    if isinstance(value, list):
        return value, [bytes(raw) for raw in msgspec.json.decode(line, type=list[msgspec.Raw])]
    return value, [line]


def _outcome(message: Any, step: _Outcome | asyncio.Task[_Outcome]) -> _Outcome:
    if not isinstance(step, asyncio.Task):
        return step
    if step.cancelled():
        return None
    if fault := step.exception():
        return _rejection(
            message, wire.UnclearError(f"judging it failed ({type(fault).__name__})", wire.INTERNAL_ERROR)
        )
    return step.result()


def _rejection(message: object, error: wire.UnclearError) -> Json:
    log.warning("%s", error)
    return wire.error(wire.request_id(message), error.code, str(error))


def _is_notice(message: object) -> bool:
    return isinstance(message, dict) and isinstance(message.get("method"), str) and "id" not in message
