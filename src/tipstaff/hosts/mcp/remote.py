"""A server that is reached by streamable HTTP. Every request gets a reply, whatever becomes of its connection."""

import asyncio
import logging
import signal
from collections.abc import Mapping
from contextlib import aclosing, suppress
from typing import Any

import aiohttp

from tipstaff.hosts.mcp import wire
from tipstaff.hosts.mcp.endpoint import Endpoint
from tipstaff.hosts.mcp.events import Events
from tipstaff.hosts.mcp.routing import routing_headers
from tipstaff.hosts.mcp.server import Receive
from tipstaff.hosts.mcp.streams import body_of, messages_in, stream

log = logging.getLogger("tipstaff")

_POST = {"Accept": "application/json, text/event-stream", "Content-Type": "application/json"}
_SESSION, _VERSION = "Mcp-Session-Id", "MCP-Protocol-Version"
_INITIALIZED = "notifications/initialized"
_ENDING = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_FAULTS = (aiohttp.ClientError, TimeoutError, ValueError)
_ORDER_SECONDS = 30
_GOODBYE_SECONDS = 2


class RemoteServer:
    _receive: Receive
    _schemas: Mapping[str, Any]

    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._session: dict[str, str] = {}
        """The headers that the handshake settled."""
        self._handshake = b""
        self._renewing = asyncio.Lock()
        self._posts: dict[asyncio.Task[None], Any] = {}
        self._listening: asyncio.Task[None] | None = None
        self._status: asyncio.Future[int] = asyncio.get_running_loop().create_future()

    async def open(self, receive: Receive, schemas: Mapping[str, Any]) -> None:
        self._receive, self._schemas = receive, schemas
        for number in _ENDING:
            if signal.getsignal(number) != signal.SIG_IGN:
                asyncio.get_running_loop().add_signal_handler(number, self._end, 128 + number)

    async def send(self, line: bytes, value: Any) -> None:
        method = wire.at(value, "method")
        if method == wire.CANCELLED and self._hang_up(wire.at(value, "params", "requestId")):
            return
        if method == "initialize":
            self._session, self._handshake = {}, line
        task = asyncio.create_task(self._post(line, value))
        self._posts[task] = value
        task.add_done_callback(self._posts.pop)
        # Requests overlap. All else keeps its place, as it would on a pipe.
        if method == "initialize" or not _request_ids(value):
            await asyncio.wait([task], timeout=_ORDER_SECONDS)
        if method == _INITIALIZED:
            self._listen_afresh()

    async def end_input(self) -> None:
        """Replies that are due are still passed on. A subscription has no last reply."""
        if due := [task for task, value in self._posts.items() if wire.at(value, "method") != "subscriptions/listen"]:
            await asyncio.wait(due, timeout=_ORDER_SECONDS)
        self._end(0)

    async def wait(self) -> int:
        return await self._status

    async def close(self) -> None:
        tasks = [*self._posts, *filter(None, [self._listening])]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        if _SESSION in self._session:
            with suppress(*_FAULTS):  # The server ends an idle session by itself.
                async with asyncio.timeout(_GOODBYE_SECONDS):
                    (await self._endpoint.request("DELETE", self._session)).release()
        await self._endpoint.close()

    def _end(self, status: int) -> None:
        if not self._status.done():
            self._status.set_result(status)

    def _hang_up(self, request: object) -> bool:
        """Without a handshake, a request is cancelled by closing its connection, and no notification is sent."""
        for task, value in self._posts.items():
            if wire.is_stateless(value) and wire.request_id(value) == request:
                return task.cancel()
        return not self._handshake

    async def _post(self, line: bytes, value: Any) -> None:
        unanswered = _request_ids(value)
        try:
            failure = await self._exchange(line, value, unanswered)
        except _FAULTS as error:
            failure = self._failure(_cause(error))
        if failure and not unanswered:
            log.warning("%s", failure["message"])
        failure = failure or self._failure("its reply ended without an answer")
        for request in unanswered:
            await self._receive(wire.encode({"jsonrpc": "2.0", "id": request, "error": failure}))

    async def _exchange(self, line: bytes, value: Any, unanswered: set[wire.Id]) -> wire.Json | None:
        """Passes on what the server says. Gives the error for the requests that it leaves unanswered."""
        is_handshake = wire.at(value, "method") == "initialize"
        async with await self._posted(line, value) as response:
            if response.status >= 300:
                return await self._rejection(response)
            if not unanswered:
                return None
            session = {} if wire.is_stateless(value) else self._session
            async with aclosing(messages_in(response, self._endpoint, session)) as messages:
                async for message in messages:
                    parsed = wire.loosely(message)
                    if is_handshake:
                        self._settle(response, parsed)
                    unanswered -= {wire.response_id(each) for each in wire.each(parsed)}
                    await self._pass_on(message, parsed)
                    if not unanswered:
                        break
        return None

    async def _posted(self, line: bytes, value: Any) -> aiohttp.ClientResponse:
        if wire.is_stateless(value) and "method" in value:
            return await self._endpoint.request("POST", _POST | routing_headers(value, self._schemas), line)
        session = self._session
        response = await self._endpoint.request("POST", _POST | session, line)
        # The server has forgotten the session and run nothing. A client on a pipe cannot know to start a new one.
        if response.status == 404 and _SESSION in session and _request_ids(value):
            response.release()
            await self._renew(session)
            return await self._endpoint.request("POST", _POST | self._session, line)
        return response

    async def _renew(self, lost: dict[str, str]) -> None:
        async with self._renewing:
            if self._session is not lost:
                return
            log.warning("%s has ended the session, so a new one is started", self._endpoint.name)
            async with await self._endpoint.request("POST", _POST, self._handshake) as response:
                response.raise_for_status()
                async with aclosing(messages_in(response, self._endpoint, {})) as messages:
                    async for message in messages:
                        if self._settle(response, wire.loosely(message)):
                            break
            notice = wire.encode({"jsonrpc": "2.0", "method": _INITIALIZED})
            (await self._endpoint.request("POST", _POST | self._session, notice)).release()
            self._listen_afresh()

    def _settle(self, response: aiohttp.ClientResponse, message: object) -> bool:
        if isinstance(version := wire.at(message, "result", "protocolVersion"), str):
            session = response.headers.get(_SESSION)
            self._session = {_VERSION: version} | ({_SESSION: session} if session else {})
        return isinstance(version, str)

    def _listen_afresh(self) -> None:
        if self._listening:
            self._listening.cancel()
        self._listening = asyncio.create_task(self._listen())

    async def _listen(self) -> None:
        """For what the server says outside any request."""
        try:
            async with aclosing(stream(self._endpoint, self._session, Events())) as messages:
                async for message in messages:
                    await self._pass_on(message, wire.loosely(message))
        except _FAULTS as error:
            log.warning("%s", self._failure(_cause(error))["message"])

    async def _pass_on(self, message: bytes, parsed: object) -> None:
        if any(wire.at(each, "jsonrpc") for each in wire.each(parsed)):
            await self._receive(message.replace(b"\r", b" ").replace(b"\n", b" "))

    async def _rejection(self, response: aiohttp.ClientResponse) -> wire.Json:
        """The server's own error where it gave one, since clients choose their revision by it."""
        own = wire.at(wire.loosely(self._endpoint.scrubbed(await body_of(response))), "error")
        if isinstance(wire.at(own, "code"), int) and isinstance(wire.at(own, "message"), str):
            return dict(own)
        hint = "; give its credential with --header" if response.status in (401, 403) else ""
        return self._failure(f"it answered with HTTP status {response.status}{hint}")

    def _failure(self, cause: str) -> wire.Json:
        message = f"Tipstaff got no answer from the MCP server at {self._endpoint.name}: {cause}."
        return {"code": wire.INTERNAL_ERROR, "message": message}


def _request_ids(value: Any) -> set[wire.Id]:
    return {request for message in wire.each(value) if (request := wire.request_id(message)) is not None}


def _cause(error: Exception) -> str:
    """aiohttp's own messages quote the URL, which may hold a secret."""
    if isinstance(error, aiohttp.ClientConnectorError):
        return f"it cannot be reached ({type(error.os_error).__name__})"
    return str(error) if type(error) is ValueError else f"the connection failed ({type(error).__name__})"
