"""Lines in and out of pipes, with a limit on their length and on what is buffered."""

import asyncio
import os
import shutil
import stat
import threading
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import IO

MAX_LINE_BYTES = 64 << 20


async def lines(source: IO[bytes]) -> AsyncIterator[bytes | None]:
    """Yields each line that is not blank, and None for one that is too long."""
    reader = asyncio.StreamReader(MAX_LINE_BYTES)
    loop = asyncio.get_running_loop()
    transport, _ = await loop.connect_read_pipe(lambda: asyncio.StreamReaderProtocol(reader), _as_pipe(source))
    too_long = False
    try:
        while not reader.at_eof():
            try:
                line = await reader.readuntil()
            except asyncio.IncompleteReadError as last:
                line = last.partial
            except asyncio.LimitOverrunError as overrun:
                await reader.readexactly(overrun.consumed)
                too_long = True
                continue
            except ConnectionError:
                return
            if too_long or (line := line.strip()):
                yield None if too_long else line
            too_long = False
    finally:
        transport.close()


def _is_pipe(file: IO[bytes]) -> bool:
    mode = os.fstat(file.fileno()).st_mode
    return stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode)


def _as_pipe(source: IO[bytes]) -> IO[bytes]:
    """An event loop cannot wait on a file, and would leave a terminal non-blocking for the user's shell."""
    if _is_pipe(source):
        return source
    read_end, write_end = os.pipe()

    def copy() -> None:
        with suppress(OSError), open(write_end, "wb", buffering=0) as sink:
            shutil.copyfileobj(source, sink)

    threading.Thread(target=copy, daemon=True).start()
    return open(read_end, "rb", buffering=0)


class Outlet(asyncio.Protocol):
    """Writes whole lines. Once the reader has gone they are dropped."""

    def __init__(self, sink: IO[bytes]) -> None:
        self._sink = sink
        self._transport: asyncio.WriteTransport | None = None
        self._has_room = asyncio.Event()
        self._has_room.set()
        self.gone = asyncio.Event()

    @classmethod
    async def open(cls, sink: IO[bytes]) -> "Outlet":
        outlet = cls(sink)
        if _is_pipe(sink):
            outlet._transport, _ = await asyncio.get_running_loop().connect_write_pipe(lambda: outlet, sink)
        return outlet

    def write(self, line: bytes) -> None:
        if self._transport is None:
            self._sink.write(line + b"\n")
        elif not self._transport.is_closing():
            self._transport.write(line + b"\n")

    async def drained(self) -> None:
        await self._has_room.wait()

    async def close(self) -> None:
        """Returns when the reader has everything, or has gone."""
        if self._transport:
            self._transport.close()
            await self.gone.wait()

    def pause_writing(self) -> None:
        self._has_room.clear()

    def resume_writing(self) -> None:
        self._has_room.set()

    def connection_lost(self, exc: Exception | None) -> None:
        self._has_room.set()
        self.gone.set()
