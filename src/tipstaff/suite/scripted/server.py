"""Serves a script on a loopback port, from a thread of its own, and keeps its own account of what it was sent."""

import asyncio
import json
import threading
from collections.abc import Iterable
from contextlib import AsyncExitStack
from typing import Self

import msgspec
from aiohttp import web

from tipstaff.gateway.listen import listening
from tipstaff.suite.scripted.script import Reply, Request, Script
from tipstaff.suite.scripted.wire import FORMATS


class ScriptedModel:
    url: str

    def __init__(self, script: Script = lambda request: Reply("A scripted reply.")) -> None:
        self.script = script
        self.requests: list[Request] = []
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._stack = AsyncExitStack()

    def __enter__(self) -> Self:
        app = web.Application(client_max_size=1 << 30)
        app.router.add_route("*", "/{path:.*}", self._answer)
        self._thread.start()
        started = self._stack.enter_async_context(listening(app, "127.0.0.1", 0, drain_seconds=0.02))
        self.url = asyncio.run_coroutine_threadsafe(started, self._loop).result()
        return self

    def __exit__(self, *_: object) -> None:
        asyncio.run_coroutine_threadsafe(self._stack.aclose(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def bill(self, input_usd: float, output_usd: float) -> float:
        """In dollars, at these prices per million tokens."""
        return sum(each.input_tokens * input_usd + each.output_tokens * output_usd for each in self.requests) / 1e6

    async def _answer(self, http: web.Request) -> web.StreamResponse:
        wire = next((wire for suffix, wire in FORMATS.items() if http.path.endswith(suffix)), None)
        if wire is None or http.method != "POST":
            return web.json_response({"error": {"message": "The scripted model has no such path."}}, status=404)
        content = await http.read()
        request = Request(http.path, http.query, http.headers, content, json.loads(content))
        self.requests.append(request)
        number, reply = len(self.requests), self.script(request)
        if reply.status >= 300:
            error = msgspec.json.encode({"type": "error", "error": {"type": "scripted_error", "message": reply.text}})
            return await _send(http, request, reply, reply.raw or (error,), "application/json")
        _bill(request, reply)
        whole = wire.whole(request, reply, number) | {"model": request.body.get("model")} | reply.extra
        if request.body.get("stream") and wire.events:
            return await _send(http, request, reply, reply.raw or wire.events(request, whole), "text/event-stream")
        return await _send(http, request, reply, reply.raw or (msgspec.json.encode(whole),), "application/json")


def _bill(request: Request, reply: Reply) -> None:
    request.input_tokens = len(request.content) // 4 if reply.input_tokens is None else reply.input_tokens
    output = len(f"{reply.text}{reply.tools}") // 4 + 1 if reply.output_tokens is None else reply.output_tokens
    request.output_tokens = min(output, request.output_limit or output) * (request.body.get("n") or 1)


async def _send(
    http: web.Request, request: Request, reply: Reply, chunks: Iterable[bytes], kind: str
) -> web.StreamResponse:
    response = web.StreamResponse(status=reply.status, headers={"Content-Type": kind, **reply.headers})
    request.abandoned = True
    await asyncio.sleep(reply.delay)
    try:
        await response.prepare(http)
        for sent, chunk in enumerate(chunks):
            if sent == reply.drop_after and http.transport:
                http.transport.close()
                break
            await response.write(chunk)
            await asyncio.sleep(reply.pace)
    except ConnectionError:
        return response
    request.abandoned = False
    return response
