"""Sends one admitted call to its provider and relays the reply, noting what it cost."""

from contextlib import suppress

import aiohttp
from aiohttp import web
from multidict import CIMultiDict

from tipstaff.gateway.call import Call
from tipstaff.gateway.errors import error_event, error_response
from tipstaff.gateway.upstream import HOP_HEADERS, Upstream
from tipstaff.governor.admission import Admission

MAX_REPLY_BYTES = 256 << 20
_PROVIDER_ONLY = HOP_HEADERS | {"set-cookie", "alt-svc", "strict-transport-security"}
_ERROR_CLASSES = {401: "credential", 402: "quota", 403: "credential", 408: "timeout", 429: "rate-limit"}
_NEVER_SENT = (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError, aiohttp.ClientHttpProxyError)


class Exchange:
    def __init__(self, request: web.Request, call: Call, admission: Admission, upstream: Upstream) -> None:
        self.reader = call.reader()
        self._report = self.reader.report
        self._report.rejected = True  # Until the request is on its way.
        self._request = request
        self._call = call
        self._admission = admission
        self._upstream = upstream

    async def run(self) -> web.StreamResponse:
        request, upstream, report = self._request, self._upstream, self._report
        body = self._call.outgoing(self._admission, upstream)
        try:
            report.rejected = False
            reply = await upstream.send(self._call.api, request.headers, request.query, body)
            try:
                return await self._relay(reply)
            finally:
                reply.release()  # Closes the connection unless the reply was read to its end.
        except (aiohttp.ClientError, TimeoutError) as error:
            report.rejected = report.rejected or isinstance(error, _NEVER_SENT)
            return error_response(self._call.api.protocol, *self._failure(error))

    async def _relay(self, reply: aiohttp.ClientResponse) -> web.StreamResponse:
        headers = CIMultiDict([item for item in reply.headers.items() if item[0].lower() not in _PROVIDER_ONLY])
        if warning := self._admission.warning:
            headers["x-tipstaff-warning"] = ascii(warning)[1:-1]
        if reply.status >= 300:
            return await self._rejection(reply, headers)
        kind = headers.get("Content-Type", "")
        if "text/event-stream" in kind or (self._call.streams and "json" not in kind):
            return await self._stream(reply, web.StreamResponse(status=reply.status, headers=headers))
        content = await _read(reply)
        self.reader.whole(content)
        if self._report.error:
            content = self._upstream.scrubbed(content)
        return web.Response(status=reply.status, body=content, headers=headers)

    async def _rejection(self, reply: aiohttp.ClientResponse, headers: CIMultiDict[str]) -> web.Response:
        self._report.rejected = True
        self._report.error = _ERROR_CLASSES.get(reply.status, "server" if reply.status >= 500 else "invalid-request")
        scrubbed = self._upstream.scrubbed
        safe = [(name, scrubbed(value.encode(errors="replace")).decode()) for name, value in headers.items()]
        return web.Response(status=reply.status, body=scrubbed(await _read(reply)), headers=safe)

    async def _stream(self, reply: aiohttp.ClientResponse, response: web.StreamResponse) -> web.StreamResponse:
        reader, report, read = self.reader, self._report, reply.content.readany
        report.stopped = self._upstream.stops_on_hangup
        # A client that has gone is noticed here if its handler has not been cancelled first.
        with suppress(ConnectionError):
            await response.prepare(self._request)
            while True:
                try:
                    data = await read()
                except (aiohttp.ClientError, TimeoutError) as error:
                    await response.write(error_event(self._call.api.protocol, *self._failure(error)))
                    return response
                lines = reader.chunk(data) if data else reader.rest()
                if lines:
                    await response.write(self._upstream.scrubbed(lines) if report.error else lines)
                if not data:
                    return response
        report.error = report.error or "hangup"
        return response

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


async def _read(reply: aiohttp.ClientResponse) -> bytes:
    chunks, size = [], 0
    while not reply.content.at_eof():
        chunks.append(await reply.content.readany())
        size += len(chunks[-1])
        if size > MAX_REPLY_BYTES:
            raise aiohttp.ClientPayloadError
    return b"".join(chunks)
