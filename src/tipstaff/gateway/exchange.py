"""Sends one admitted call to its provider and relays the reply, noting what it cost."""

import asyncio
import time
from contextlib import suppress
from email.utils import parsedate_to_datetime

import aiohttp
from aiohttp import web
from multidict import CIMultiDict

from tipstaff.gateway.call import Call
from tipstaff.gateway.errors import error_event, error_response
from tipstaff.gateway.silence import Silence
from tipstaff.gateway.upstream import HOP_HEADERS, Upstream
from tipstaff.governor.admission import Admission
from tipstaff.governor.attempts import Attempts

MAX_REPLY_BYTES = 256 << 20
_PROVIDER_ONLY = HOP_HEADERS | {"set-cookie", "alt-svc", "strict-transport-security"}
_ERROR_CLASSES = {
    401: "credential",
    402: "quota",
    403: "forbidden",
    404: "not-found",
    408: "timeout",
    429: "rate-limit",
}
_LINGER_SECONDS = 1
_MAX_OPENING_BYTES = 1 << 20


class _UnsendableError(aiohttp.ClientError):
    strerror = "its address or a header, perhaps its key, holds a character that HTTP does not allow"


_NEVER_SENT = (
    aiohttp.ClientConnectorError,
    aiohttp.ConnectionTimeoutError,
    aiohttp.ClientHttpProxyError,
    _UnsendableError,
)


class Exchange:
    def __init__(
        self, request: web.Request, call: Call, admission: Admission, upstream: Upstream, attempts: Attempts
    ) -> None:
        self.first_byte_seconds: float | None = None
        self.retry_after: float | None = None
        self._attempts = attempts
        self._began = time.monotonic()
        self.reader = call.reader()
        self._report = self.reader.report
        self._report.rejected = True  # Until the request is on its way.
        self._request = request
        self._call = call
        self._admission = admission
        self._upstream = upstream
        self._silence = Silence(upstream.read_timeout)
        self._streaming: web.StreamResponse | None = None

    async def run(self) -> web.StreamResponse:
        protocol = self._call.api.protocol
        try:
            async with self._silence:
                reply = await self._send()
                try:
                    return await self._relay(reply)
                finally:
                    reply.release()  # Closes the connection unless the reply was read to its end.
        except (aiohttp.ClientError, TimeoutError) as error:
            self._report.rejected = self._report.rejected or isinstance(error, _NEVER_SENT)
            failure = self._failure(error)
        if self._streaming is None:
            return error_response(protocol, *failure)
        with suppress(ConnectionError, TimeoutError):  # It may be the client that has stalled.
            await asyncio.wait_for(self._streaming.write(error_event(protocol, *failure)), _LINGER_SECONDS)
        return self._streaming

    async def _send(self) -> aiohttp.ClientResponse:
        request, body = (
            self._request,
            self._call.outgoing(self._admission, self._upstream, more_effort=self._attempts.more_effort),
        )
        self._report.rejected = False
        try:
            return await self._upstream.send(self._call.api, request.headers, request.query, body)
        except ValueError as error:  # A header or address that HTTP cannot carry. Its text could quote a key.
            raise _UnsendableError from error

    async def _relay(self, reply: aiohttp.ClientResponse) -> web.StreamResponse:
        headers = CIMultiDict([item for item in reply.headers.items() if item[0].lower() not in _PROVIDER_ONLY])
        if warning := self._admission.warning:
            headers["x-tipstaff-warning"] = ascii(warning)[1:-1]
        if reply.status >= 300:
            return await self._rejection(reply, headers)
        kind = headers.get("Content-Type", "")
        if "text/event-stream" in kind or (self._call.streams and "json" not in kind):
            return await self._stream(reply, web.StreamResponse(status=reply.status, headers=headers))
        content = await self._read(reply)
        self.first_byte_seconds = time.monotonic() - self._began
        self.reader.whole(content)
        if self._report.error:
            content = self._upstream.scrubbed(content)
        return web.Response(status=reply.status, body=content, headers=headers)

    async def _rejection(self, reply: aiohttp.ClientResponse, headers: CIMultiDict[str]) -> web.Response:
        self._report.rejected = True
        blamed = "invalid-request" if 400 <= reply.status < 500 else "server"
        self._report.error = _ERROR_CLASSES.get(reply.status, blamed)
        self.retry_after = _seconds(headers.get("Retry-After", ""))
        scrubbed = self._upstream.scrubbed
        safe = [(name, scrubbed(value.encode(errors="replace")).decode()) for name, value in headers.items()]
        return web.Response(status=reply.status, body=scrubbed(await self._read(reply)), headers=safe)

    async def _stream(self, reply: aiohttp.ClientResponse, response: web.StreamResponse) -> web.StreamResponse:
        reader, report, read, heard = self.reader, self._report, reply.content.readany, self._silence.heard
        report.stopped = self._upstream.stops_on_hangup
        try:
            # While another model could still take the call, the client is sent nothing until this one has begun.
            opening = await self._opening(reply) if self._attempts.has_more() else b""
            if report.rejected:
                return web.Response(body=self._upstream.scrubbed(opening), headers=response.headers)
            self.first_byte_seconds, self._streaming = time.monotonic() - self._began, response
            self._attempts.abandon()  # It is answering, and a long reply must not keep other calls from it.
            await response.prepare(self._request)
            if opening:
                await response.write(opening)
            while True:
                data = await read()
                heard()
                if lines := reader.chunk(data) if data else reader.rest():
                    await response.write(self._upstream.scrubbed(lines) if report.error else lines)
                if not data:
                    return response
        except asyncio.CancelledError:
            await self._wait_for_the_count(reply)
            raise
        except ConnectionError:
            if self._request.transport and not self._request.transport.is_closing():
                raise  # It was the provider's connection.
        await self._wait_for_the_count(reply)
        report.error = report.error or (None if report.final else "hangup")
        return response

    async def _opening(self, reply: aiohttp.ClientResponse) -> bytes:
        """The stream up to its first event that is more than a ping."""
        opening = bytearray()
        while not self.reader.has_begun and len(opening) < _MAX_OPENING_BYTES:
            data = await reply.content.readany()
            opening += self.reader.chunk(data) if data else self.reader.rest()
            if not (data or self.reader.has_begun):
                raise aiohttp.ClientPayloadError
        return bytes(opening)

    async def _wait_for_the_count(self, reply: aiohttp.ClientResponse) -> None:
        """Many clients stop reading at the reply's last word, a moment before its usage comes."""
        if self.reader.seems_finished():
            with suppress(aiohttp.ClientError, TimeoutError):
                async with asyncio.timeout(_LINGER_SECONDS):
                    while not self._report.final and (data := await reply.content.readany()):
                        self.reader.chunk(data)

    async def _read(self, reply: aiohttp.ClientResponse) -> bytes:
        chunks, size = [], 0
        while not reply.content.at_eof():
            chunks.append(await reply.content.readany())
            self._silence.heard()
            size += len(chunks[-1])
            if size > MAX_REPLY_BYTES:
                raise aiohttp.ClientPayloadError
        return b"".join(chunks)

    def _failure(self, error: Exception) -> tuple[int, str, str]:
        """The exception's own text is left out, since it can quote the provider's URL with its key."""
        provider = f"The provider `{self._upstream.name}`"
        if isinstance(error, _NEVER_SENT):
            cause = getattr(error, "strerror", None) or type(error).__name__
            failure = 502, "unreachable", f"{provider} cannot be reached: {cause}."
        elif isinstance(error, TimeoutError):
            failure = 504, "timeout", f"{provider} sent nothing for {self._upstream.read_timeout:g} seconds."
        else:
            failure = 502, "disconnected", f"{provider} broke off its reply ({type(error).__name__})."
        self._report.error = failure[1]
        return failure


def _seconds(retry_after: str) -> float | None:
    """`Retry-After` holds seconds or a date."""
    with suppress(ValueError):
        return float(retry_after) if float(retry_after) >= 0 else None
    with suppress(ValueError):
        return max(0, parsedate_to_datetime(retry_after).timestamp() - time.time())
    return None
