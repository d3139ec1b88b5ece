"""The `tipstaff run` that started this program, reached through its control socket. Its store may be out of sight."""

import asyncio
import itertools
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from typing import Any

import msgspec

from tipstaff.config.errors import InputError
from tipstaff.hosts.control import HEARTBEAT_SECONDS, MAX_LINE_BYTES, Reply
from tipstaff.hosts.python.judge import Access, Judge, Ruling, Ungoverned, unjudged
from tipstaff.policy.calls import ToolCall
from tipstaff.policy.decision import Decision

SILENCE_SECONDS = 5 * HEARTBEAT_SECONDS
_GONE = "the run that started this program has ended"


@asynccontextmanager
async def joined_run(environ: Mapping[str, str]) -> AsyncIterator[Judge]:
    path = environ["TIPSTAFF_CONTROL"]
    try:
        line = Line(*await asyncio.open_unix_connection(path, limit=MAX_LINE_BYTES))
    except OSError as error:
        raise InputError(f"cannot join the run at {path}, which TIPSTAFF_CONTROL names: {error}") from error
    try:
        try:
            governed = (await line.ask({"op": "receipt"})).get("receipt")
        except ConnectionError as error:
            raise InputError(f"cannot join the run at {path}: {error}") from error
        yield JoinedJudge(line, governed["run"], environ) if governed else Ungoverned()
    finally:
        await line.close()


class Line:
    """Matches replies to requests. Raises `ConnectionError` once the other end is gone or silent."""

    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._writer = writer
        self._ids = itertools.count(1)
        self._waiting: dict[int, asyncio.Queue[Reply | None]] = {}
        self._reading = asyncio.create_task(self._read(reader))

    def tell(self, message: Mapping[str, Any]) -> None:
        if not self._reading.done():
            self._writer.write(msgspec.json.encode(message) + b"\n")

    async def ask(self, message: Mapping[str, Any]) -> Reply:
        request = next(self._ids)
        content = msgspec.json.encode({"id": request, **message}) + b"\n"
        if self._reading.done():
            raise ConnectionError(_GONE)
        if len(content) > MAX_LINE_BYTES:
            raise ConnectionError(f"it is larger than {MAX_LINE_BYTES >> 20} MB")
        replies = self._waiting[request] = asyncio.Queue()
        try:
            self._writer.write(content)
            while True:
                async with asyncio.timeout(SILENCE_SECONDS):
                    reply = await replies.get()
                if reply is None:
                    raise ConnectionError(_GONE)
                if not reply.get("wait"):
                    return reply
        except TimeoutError:
            raise ConnectionError(f"the run has not answered for {SILENCE_SECONDS} seconds") from None
        finally:
            del self._waiting[request]

    async def close(self) -> None:
        self._reading.cancel()
        self._writer.close()
        with suppress(OSError):  # The run has gone or stalled, and the last reports are lost with it.
            await asyncio.wait_for(self._writer.wait_closed(), SILENCE_SECONDS)

    async def _read(self, reader: asyncio.StreamReader) -> None:
        try:
            with suppress(OSError, ValueError):  # Whatever ends the connection, every call is refused from then on.
                while content := await reader.readline():
                    reply = msgspec.json.decode(content, type=dict[str, Any])
                    if replies := self._waiting.get(reply.get("id", 0)):
                        replies.put_nowait(reply)
        finally:
            for replies in self._waiting.values():
                replies.put_nowait(None)


class JoinedJudge(Judge):
    def __init__(self, line: Line, run: str, environ: Mapping[str, str]) -> None:
        super().__init__(run)
        self._line = line
        self._environ = environ

    def finished(self, ruling: Ruling, error: bool) -> None:
        self._line.tell({"op": "tool-ended", "name": ruling.tool, "callId": ruling.call_id, "error": error})

    async def access(self) -> Access:
        try:
            return Access(self._environ["TIPSTAFF_URL"], self._environ["TIPSTAFF_TOKEN"])
        except KeyError as error:
            raise InputError(f"{error.args[0]} was not passed on from `tipstaff run`") from None

    async def receipt(self) -> dict[str, Any]:
        receipt: dict[str, Any] = (await self._line.ask({"op": "receipt"}))["receipt"]
        return receipt

    async def most_to_spend(self) -> float:
        """In dollars: the lowest cap over the run, or nothing if it has no budget."""
        return float((await self._line.ask({"op": "receipt"}))["capUsd"])

    async def _admit(self, call: ToolCall, also: Sequence[ToolCall], call_id: str, can_prompt: bool) -> Decision:
        message = {"op": "tool", "name": call.tool, "arguments": call.args, "cwd": call.cwd, "also": also}
        return _decision(await self._line.ask(message | {"callId": call_id, "canPrompt": can_prompt}))

    async def _answered(self, call_id: str, approved: bool | None) -> Decision:
        return _decision(await self._line.ask({"op": "answer", "callId": call_id, "approved": approved}))


def _decision(reply: Reply) -> Decision:
    return msgspec.convert(reply, Decision) if "verdict" in reply else unjudged(str(reply.get("deny")).rstrip("."))
