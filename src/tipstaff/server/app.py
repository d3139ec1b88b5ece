"""Builds and runs what `tipstaff serve` offers."""

import asyncio
import signal
import socket
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager
from functools import partial

from aiohttp import web
from aiohttp.typedefs import Handler

from tipstaff.config.errors import StoreError
from tipstaff.config.load import Config
from tipstaff.gateway.listen import bound_socket, listening, url_of
from tipstaff.governor.services import Services, open_services
from tipstaff.server.api.dispatch import mount_api
from tipstaff.server.gateways import Gateways
from tipstaff.server.guard import HEALTH, foreign
from tipstaff.server.reloading import follow_settings
from tipstaff.suite.access.study import check_access

DRAIN_SECONDS = 60
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)
_GATEWAYS = web.AppKey("gateways", Gateways)


def build_app(services: Services, environ: Mapping[str, str], host: str = "localhost") -> web.Application:
    gateways = Gateways(services, environ)

    @web.middleware
    async def front_door(request: web.Request, handler: Handler) -> web.StreamResponse:
        refusal = foreign(request, (host, *services.config.settings.server.allowed_hosts))
        return await gateways.answer(request, handler) if refusal is None else refusal

    app = gateways.app
    app[_GATEWAYS] = gateways
    app.middlewares.append(front_door)
    app.router.add_get(HEALTH, partial(_health, services))
    mount_api(app, services)
    return app


@asynccontextmanager
async def running(
    config: Config, environ: Mapping[str, str], host: str, listener: socket.socket
) -> AsyncIterator[Callable[[Config], None]]:
    """One server process. Yields the function that puts new settings in force."""
    await check_access()
    async with open_services(config) as services:
        app = build_app(services, environ, host)

        def reconfigure(changed: Config) -> None:
            services.reconfigure(changed)
            app[_GATEWAYS].renew()

        async with listening(app, host, listener, DRAIN_SECONDS):
            yield reconfigure


async def serve(config: Config, environ: Mapping[str, str], host: str, port: int, ready: Callable[[str], None]) -> None:
    """Runs until SIGINT or SIGTERM, then lets open calls finish. A second signal ends it at once."""
    stop = stop_signal()
    with bound_socket(host, port) as listener:
        async with running(config, environ, host, listener) as reconfigure:
            following = follow_settings(config, environ, reconfigure)
            ready(url_of(host, listener))
            await stop.wait()
            following.cancel()
            for number in STOP_SIGNALS:
                signal.signal(number, signal.SIG_DFL)


def stop_signal() -> asyncio.Event:
    stop = asyncio.Event()
    for number in STOP_SIGNALS:
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    return stop


async def _health(services: Services, request: web.Request) -> web.Response:
    try:
        await asyncio.to_thread(services.store.read, "SELECT 1")
    except StoreError:
        return web.json_response({"status": "store-unavailable"}, status=503)
    return web.json_response({"status": "ok"})
