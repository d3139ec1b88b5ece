"""The socket on which a host's plugin asks for decisions: one JSON object a line, each way.

A request with an `id` gets one reply with that id. While it is being decided, `{"id": …, "wait": true}` says every
few seconds that Tipstaff is still there, so that the plugin can tell a long wait from a stall.
"""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any, Protocol

import msgspec

from tipstaff.config.errors import StoreError

log = logging.getLogger("tipstaff")

MAX_LINE_BYTES = 64 << 20
HEARTBEAT_SECONDS = 2
_DRAIN_SECONDS = 1

Reply = dict[str, Any]


class Conversation(Protocol):
    """One connection's side of the protocol."""

    async def answer(self, line: bytes) -> Reply: ...

    def close(self) -> None: ...


class _Envelope(msgspec.Struct):
    id: int | None = None


@asynccontextmanager
async def control_socket(path: Path, converse: Callable[[], Conversation]) -> AsyncIterator[None]:
    connections: set[asyncio.Task[None]] = set()

    def accept(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        connections.add(task := asyncio.create_task(_serve(converse(), reader, writer)))
        task.add_done_callback(connections.discard)

    server = await asyncio.start_unix_server(accept, path, limit=MAX_LINE_BYTES)
    try:
        yield
    finally:
        server.close()
        if connections:  # A host's last reports may still be unread when it exits.
            _, lingering = await asyncio.wait(connections, timeout=_DRAIN_SECONDS)
            for task in lingering:
                task.cancel()
            await asyncio.gather(*lingering, return_exceptions=True)


async def _serve(conversation: Conversation, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    answering: set[asyncio.Task[None]] = set()
    try:
        # A line that is too long or not JSON ends the connection, which the plugin takes as a refusal.
        with suppress(ConnectionError, ValueError, RecursionError):
            while line := await reader.readline():
                request = msgspec.json.decode(line, type=_Envelope).id
                answering.add(task := asyncio.create_task(_answer(conversation, line, request, writer)))
                task.add_done_callback(answering.discard)
        await asyncio.sleep(0)  # Lets the reports that were just read be taken.
    finally:
        for task in answering:
            task.cancel()
        conversation.close()
        writer.close()


async def _answer(conversation: Conversation, line: bytes, request: int | None, writer: asyncio.StreamWriter) -> None:
    loop = asyncio.get_running_loop()
    heartbeat: asyncio.TimerHandle

    def send(reply: Reply) -> None:
        if request is not None and not writer.is_closing():
            writer.write(msgspec.json.encode({"id": request, **reply}) + b"\n")

    def beat() -> None:
        nonlocal heartbeat
        send({"wait": True})
        heartbeat = loop.call_later(HEARTBEAT_SECONDS, beat)

    heartbeat = loop.call_later(HEARTBEAT_SECONDS, beat)
    try:
        send(await conversation.answer(line))
    except StoreError as error:
        send({"deny": f"Tipstaff refused this call, since it {error}."})
    except Exception as error:
        log.error("a call was refused, since judging it failed (%s)", type(error).__name__)
        send({"deny": f"Tipstaff refused this call, since it could not be judged ({type(error).__name__}: {error})."})
    finally:
        heartbeat.cancel()
