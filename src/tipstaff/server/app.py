"""Builds and runs what `tipstaff serve` offers."""

import asyncio
import signal
from collections.abc import Callable, Mapping

from aiohttp import web

from tipstaff.config.load import Config
from tipstaff.gateway.listen import listening
from tipstaff.gateway.relay import Gateway
from tipstaff.governor.services import Services, open_services

DRAIN_SECONDS = 60


def build_app(services: Services, environ: Mapping[str, str]) -> web.Application:
    app = Gateway(services.meter, services.config.settings, environ).application()
    app.router.add_get("/healthz", _healthy)
    return app


async def serve(config: Config, environ: Mapping[str, str], host: str, port: int, ready: Callable[[str], None]) -> None:
    """Runs until SIGINT or SIGTERM, then lets open calls finish. A second signal ends it at once."""
    loop, stop = asyncio.get_running_loop(), asyncio.Event()
    signals = (signal.SIGINT, signal.SIGTERM)
    for number in signals:
        loop.add_signal_handler(number, stop.set)
    async with (
        open_services(config) as services,
        listening(build_app(services, environ), host, port, DRAIN_SECONDS) as url,
    ):
        ready(url)
        await stop.wait()
        for number in signals:
            signal.signal(number, signal.SIG_DFL)


async def _healthy(request: web.Request) -> web.Response:
    return web.json_response({"status": "ok"})
