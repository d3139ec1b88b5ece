"""Answers the hooks of every host that runs inside one `tipstaff run`."""

import asyncio
import hashlib
import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from pathlib import Path

from tipstaff.hosts.control import Reply, control_socket
from tipstaff.hosts.hooks import events
from tipstaff.hosts.hooks.client import RUN_VARIABLE
from tipstaff.hosts.hooks.dialects import CARRY_ON, DIALECTS
from tipstaff.hosts.hooks.events import Request
from tipstaff.hosts.hooks.session import Session
from tipstaff.hosts.host import Launch

log = logging.getLogger("tipstaff")

Answer = Callable[[Request], Awaitable[Reply]]

_MAX_UNPAIRED = 1000


def hook_socket(path: Path, answer: Answer) -> AbstractAsyncContextManager[None]:
    return control_socket(path, lambda: _Call(answer))


class _Call:
    def __init__(self, answer: Answer) -> None:
        self._answer = answer

    async def answer(self, line: bytes) -> Reply:
        return await self._answer(events.decode(line))

    def close(self) -> None:
        """A call keeps nothing open."""


def socket_of(launch: Launch) -> Path:
    return launch.scratch / "hooks"


@asynccontextmanager
async def answering_hooks(launch: Launch) -> AsyncIterator[None]:
    """Every run has this socket, so a host that was `setup` is governed by the run that it is started in."""
    launch.env[RUN_VARIABLE] = str(socket_of(launch))
    listener = _Listener(launch)
    try:
        async with hook_socket(socket_of(launch), listener.answer):
            yield
    finally:
        listener.close()


class _Listener:
    def __init__(self, launch: Launch) -> None:
        self._launch = launch
        self._sessions: dict[tuple[str, str], Session] = {}
        self._unpaired: dict[tuple[bytes, bool], asyncio.Task[Reply]] = {}

    async def answer(self, request: Request) -> Reply:
        """A host with the hooks of both `run` and `setup` sends each event twice. The two share one answer."""
        digest, from_run = hashlib.sha256(request.content).digest(), request.caller.origin == "run"
        task = self._unpaired.pop((digest, not from_run), None)
        if task is None:
            if len(self._unpaired) >= _MAX_UNPAIRED:
                del self._unpaired[next(iter(self._unpaired))]
            task = self._unpaired[digest, from_run] = asyncio.create_task(self._translate(request))
        return await task

    def close(self) -> None:
        """A host that is killed does not report the end of its sessions."""
        if run := self._launch.run:
            for session in self._sessions.values():
                session.end(run)

    async def _translate(self, request: Request) -> Reply:
        run, host, event = self._launch.run, request.caller.host, request.event
        if host == "dsh":
            return {"say": {"socket": str(self._launch.control_socket)}}
        if run is None:
            if event.name == "SessionStart":
                log.info("%s has loaded Tipstaff; services: none", DIALECTS[host].title)
            return CARRY_ON
        key = host, event.session
        session = self._sessions.pop(key, None) or Session(DIALECTS[host], event.session)
        if event.name != "SessionEnd":
            self._sessions[key] = session
        return await session.answer(run, request)
