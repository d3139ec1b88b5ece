"""What the proxy needs of a server, and the server that is a child process."""

import asyncio
import logging
import subprocess
import sys
from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import IO, Any, Protocol, cast

from tipstaff.config.errors import InputError
from tipstaff.hosts.mcp.pipes import MAX_LINE_BYTES, Outlet, lines
from tipstaff.hosts.process import exit_status

log = logging.getLogger("tipstaff")

Receive = Callable[[bytes], Awaitable[None]]
_LAST_OUTPUT_SECONDS = 0.5


class Server(Protocol):
    async def open(self, receive: Receive, schemas: Mapping[str, Any]) -> None:
        """From here on, each of the server's messages goes to `receive` as one line."""

    async def send(self, line: bytes, value: Any) -> None: ...

    async def end_input(self) -> None:
        """The client has no more to say."""

    async def wait(self) -> int:
        """Gives the exit status, once the server has ended and all that it said has been received."""

    async def close(self) -> None: ...


class ChildServer:
    """Starts at once, so that it loads while Tipstaff does."""

    _input: Outlet

    def __init__(self, argv: Sequence[str], env: Mapping[str, str]) -> None:
        try:
            self._child = subprocess.Popen(argv, env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)
        except OSError as error:
            raise InputError(f"cannot start `{argv[0]}`: {error.strerror}") from error
        self._exit = asyncio.create_task(exit_status(self._child))
        self._relaying: asyncio.Task[None] | None = None
        self._is_receiving = False

    async def open(self, receive: Receive, schemas: Mapping[str, Any]) -> None:
        self._input = await Outlet.open(cast("IO[bytes]", self._child.stdin))
        self._relaying = asyncio.create_task(self._relay(receive))

    async def send(self, line: bytes, value: Any) -> None:
        self._input.write(line)
        await self._input.drained()

    async def end_input(self) -> None:
        await self._input.close()

    async def wait(self) -> int:
        status = await self._exit
        # A process that the server left behind can hold its output open. Only a slow client is waited for.
        while self._relaying and not self._relaying.done():
            await asyncio.wait([self._relaying], timeout=_LAST_OUTPUT_SECONDS)
            if not self._is_receiving:
                break
        return status

    async def close(self) -> None:
        self._child.kill()
        await self._exit
        if self._relaying:
            self._relaying.cancel()

    async def _relay(self, receive: Receive) -> None:
        async for line in lines(cast("IO[bytes]", self._child.stdout)):
            if line is None:
                # Its request can never be answered, and the client would wait for ever.
                log.error("the server is stopped, since it sent a message of more than %d MB", MAX_LINE_BYTES >> 20)
                self._child.terminate()
            elif line.startswith((b"{", b"[")) and b'"jsonrpc"' in line:
                self._is_receiving = True
                await receive(line)
                self._is_receiving = False
            else:  # A stray `print` would break the client's parser.
                sys.stderr.buffer.write(line + b"\n")
                sys.stderr.buffer.flush()
