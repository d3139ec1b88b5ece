"""Replaces the gateway when settings change. A call finishes on the one that it began on, at its prices."""

import asyncio
from collections.abc import Awaitable, Mapping

from aiohttp import web
from aiohttp.typedefs import Handler

from tipstaff.gateway.relay import Gateway
from tipstaff.governor.services import Services

_RETIRE_POLL_SECONDS = 1


class _Generation:
    def __init__(self, services: Services, environ: Mapping[str, str]) -> None:
        self.gateway = Gateway(services.meter, services.config.settings, environ)
        self.app = self.gateway.application()
        self.max_body = services.config.settings.gateway.max_body_mb << 20
        self.calls = 0

    async def answer(self, handler: Handler, request: web.Request) -> web.StreamResponse:
        if request.client_max_size != self.max_body:
            request = request.clone(client_max_size=self.max_body)
        self.calls += 1
        try:
            return await handler(request)
        finally:
            self.calls -= 1

    async def retire(self) -> None:
        while self.calls:  # noqa: ASYNC110
            await asyncio.sleep(_RETIRE_POLL_SECONDS)
        for upstream in self.gateway.upstreams.values():
            await upstream.close()


class Gateways:
    def __init__(self, services: Services, environ: Mapping[str, str]) -> None:
        self._services = services
        self._environ = environ
        self._current = _Generation(services, environ)
        self._retiring: set[asyncio.Task[None]] = set()
        self.app = self._current.app
        """The first gateway's, whose routes lead to the current one."""
        self.app.on_cleanup.append(self._close)
        self._handlers = {route: route.handler for route in self.app.router.routes()}

    def renew(self) -> None:
        old, self._current = self._current, _Generation(self._services, self._environ)
        handlers = (route.handler for route in self._current.app.router.routes())
        self._handlers = dict(zip(self._handlers, handlers, strict=True))
        self._retiring.add(task := asyncio.create_task(old.retire()))
        task.add_done_callback(self._retiring.discard)

    def answer(self, request: web.Request, otherwise: Handler) -> Awaitable[web.StreamResponse]:
        handler = self._handlers.get(request.match_info.route)
        return self._current.answer(handler, request) if handler else otherwise(request)

    async def _close(self, app: web.Application) -> None:
        await asyncio.gather(self._current.retire(), *self._retiring)
