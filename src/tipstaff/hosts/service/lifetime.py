"""Keeps one service to a Tipstaff home, for as long as it has work."""

import asyncio
import fcntl
import os
import signal
import socket
import time
from contextlib import suppress
from pathlib import Path
from typing import TextIO

from tipstaff.config.home import make_private
from tipstaff.hosts.hooks.client import SERVICE_SOCKET
from tipstaff.hosts.hooks.listener import hook_socket
from tipstaff.hosts.service.desk import Desk

LOCK_FILE = "service.lock"
"""Locked by the running service, and holding its process id."""

_TICK_SECONDS = 0.5
_LAST_CALL_SECONDS = 0.2
_SOCKET = Path(SERVICE_SOCKET)


async def serve(home: Path) -> None:
    os.chdir(make_private(home))
    os.umask(0o077)
    with open(LOCK_FILE, "a") as lock:  # noqa: ASYNC230
        if not _take_over(lock):
            return
        stop = asyncio.Event()
        for number in (signal.SIGTERM, signal.SIGINT):
            asyncio.get_running_loop().add_signal_handler(number, stop.set)
        desk = Desk(home)
        try:
            async with hook_socket(_SOCKET, desk.answer):
                await _until_idle(desk, stop)
                # The next hook starts a new service. One that has just connected is still answered.
                _SOCKET.unlink(missing_ok=True)
                await asyncio.sleep(_LAST_CALL_SECONDS)
        finally:
            await desk.close()


async def _until_idle(desk: Desk, stop: asyncio.Event) -> None:
    while not stop.is_set() and _SOCKET.exists() and await desk.tidy():
        with suppress(TimeoutError):
            await asyncio.wait_for(stop.wait(), _TICK_SECONDS)


def _take_over(lock: TextIO) -> bool:
    """False if another service answers. One that is starting or leaving holds the lock with no socket, briefly."""
    for _ in range(500):
        with suppress(BlockingIOError):
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            lock.truncate(0)
            print(os.getpid(), file=lock, flush=True)
            _SOCKET.unlink(missing_ok=True)
            return True
        with socket.socket(socket.AF_UNIX) as link:
            if link.connect_ex(SERVICE_SOCKET) == 0:
                break
        time.sleep(0.02)
    return False
