"""Puts an application on a port."""

import logging
import os
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from aiohttp import web

from tipstaff.config.errors import InputError

_BACKLOG = 2048


class _WithoutRequestText(logging.Filter):
    """aiohttp quotes a malformed request, headers and all, in the traceback that it logs."""

    def filter(self, record: logging.LogRecord) -> bool:
        if record.exc_info and (error := record.exc_info[1]) and type(error).__module__.startswith("aiohttp.http"):
            record.msg, record.args, record.exc_info = "malformed HTTP (%s)", (type(error).__name__,), None
        return True


_http_log = logging.getLogger("tipstaff.http")
_http_log.addFilter(_WithoutRequestText())


def bound_socket(host: str, port: int) -> socket.socket:
    """On the host's IPv4 address, if it has one."""
    try:
        family, *_, address = min(socket.getaddrinfo(host or None, port, flags=socket.AI_PASSIVE))
        listener = socket.create_server(address, family=family, backlog=_BACKLOG)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
        raise InputError(f"cannot listen on {host}:{port}: {cause}") from error
    except UnicodeError as error:
        raise InputError(f"cannot listen on {host}: it is not a host name") from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def url_of(host: str, listener: socket.socket) -> str:
    return f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"


@asynccontextmanager
async def listening(
    app: web.Application, host: str, port: int | socket.socket, drain_seconds: float
) -> AsyncIterator[str]:
    """Yields the base URL. On the way out, calls in flight get `drain_seconds` to finish."""
    runner = web.AppRunner(
        app, access_log=None, logger=_http_log, handler_cancellation=True, shutdown_timeout=drain_seconds / 2
    )
    await runner.setup()
    try:
        listener = bound_socket(host, port) if isinstance(port, int) else port
        await web.SockSite(runner, listener, backlog=_BACKLOG).start()
        yield url_of(host, listener)
    finally:
        await runner.cleanup()
