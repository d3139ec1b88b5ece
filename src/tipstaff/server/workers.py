"""`serve --workers`: several server processes on one socket, under a parent that only looks after them.

The parent sends each worker new settings through a pipe. A worker drains and ends when that pipe closes, so none
outlives the parent, however it dies.
"""

import asyncio
import logging
import multiprocessing
import os
import signal
import socket
from collections.abc import Callable, Mapping
from contextlib import suppress
from multiprocessing.connection import Connection

import uvloop

from tipstaff.config.errors import InputError, StoreError
from tipstaff.config.load import Config
from tipstaff.gateway.listen import bound_socket, url_of
from tipstaff.server.app import running, stop_signal
from tipstaff.server.reloading import follow_settings

log = logging.getLogger("tipstaff")

RESTART_SECONDS = 1
_processes = multiprocessing.get_context("spawn")


async def serve_with_workers(
    config: Config, environ: Mapping[str, str], host: str, port: int, ready: Callable[[str], None], count: int
) -> None:
    stop = stop_signal()
    with bound_socket(host, port) as listener:
        crew = _Crew(config, dict(environ), host, listener)
        tasks: list[asyncio.Task[None]] = []
        try:
            for outcome in await asyncio.gather(*(crew.start() for _ in range(count)), return_exceptions=True):
                if isinstance(outcome, BaseException):
                    raise outcome
                tasks.append(asyncio.create_task(crew.keep_going(outcome)))
            tasks.append(follow_settings(config, environ, crew.reconfigure))
            ready(url_of(host, listener))
            await stop.wait()
        finally:
            for task in tasks:
                task.cancel()
            stop.clear()
            listener.close()
            await crew.finish(hurry=stop)


class _Crew:
    def __init__(self, config: Config, environ: dict[str, str], host: str, listener: socket.socket) -> None:
        self._config = config
        self._arguments = (environ, host, listener)
        self._workers: dict[Connection, multiprocessing.process.BaseProcess] = {}

    async def start(self) -> Connection:
        """Returns once the worker serves, or raises what stopped it."""
        ours, theirs = _processes.Pipe()
        with theirs:
            self._workers[ours] = _processes.Process(target=_work, args=(self._config, *self._arguments, theirs))
            self._workers[ours].start()
        if (answer := await _received(ours)) != "ready":
            await self._reap(ours)
            raise answer if isinstance(answer, Exception) else InputError("a worker ended before it could serve")
        return ours

    async def keep_going(self, worker: Connection | None) -> None:
        while True:
            if worker:
                await _received(worker)
                log.error("a worker ended with status %s, so another is started", await self._reap(worker))
            await asyncio.sleep(RESTART_SECONDS)
            try:
                worker = await self.start()
            except (InputError, StoreError) as error:
                log.error("a worker could not start: %s", error)
                worker = None

    def reconfigure(self, config: Config) -> None:
        self._config = config
        for worker in self._workers:
            with suppress(OSError):  # It has ended, and its successor starts with these settings.
                worker.send(config)

    async def finish(self, hurry: asyncio.Event) -> None:
        await asyncio.sleep(0)  # Lets cancelled tasks stop watching the pipes.
        for worker in self._workers:
            worker.close()
        while alive := [process for process in self._workers.values() if process.is_alive()]:
            for process in alive if hurry.is_set() else ():
                process.kill()
            await asyncio.sleep(0.02)

    async def _reap(self, worker: Connection) -> int | None:
        worker.close()
        process = self._workers[worker]
        while process.is_alive():  # noqa: ASYNC110
            await asyncio.sleep(0.02)
        return self._workers.pop(worker).exitcode


def _work(config: Config, environ: dict[str, str], host: str, listener: socket.socket, parent: Connection) -> None:
    # A terminal or a service manager signals the whole group, and the parent speaks for it.
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.SIG_IGN)
    logging.basicConfig(format="tipstaff: %(message)s")

    async def serve() -> None:
        async with running(config, environ, host, listener) as reconfigure:
            parent.send("ready")
            while isinstance(changed := await _received(parent), Config):
                reconfigure(changed)

    with suppress(BrokenPipeError):  # The parent has gone.
        try:
            uvloop.run(serve())
        except (InputError, StoreError) as error:
            parent.send(error)


async def _received(pipe: Connection) -> object:
    """The next message, or None once the other end has closed."""
    loop, readable = asyncio.get_running_loop(), asyncio.Event()
    loop.add_reader(descriptor := pipe.fileno(), readable.set)
    try:
        await readable.wait()
    finally:
        loop.remove_reader(descriptor)
    os.set_blocking(descriptor, True)  # Watching it changed that, and a long message comes in parts.
    with suppress(EOFError, ConnectionResetError):
        return pipe.recv()
    return None
