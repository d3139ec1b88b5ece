"""The messages in a server's HTTP replies, whether they come whole or as a stream that may break and resume."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator, Mapping
from contextlib import aclosing, suppress

import aiohttp

from tipstaff.hosts.mcp.endpoint import Endpoint
from tipstaff.hosts.mcp.events import Events
from tipstaff.hosts.mcp.pipes import MAX_LINE_BYTES

_STREAM = "text/event-stream"
_MAX_RECONNECTIONS = 3
_SHORTEST_PAUSE_SECONDS = 0.1


async def messages_in(
    response: aiohttp.ClientResponse, endpoint: Endpoint, session: Mapping[str, str]
) -> AsyncGenerator[bytes, None]:
    """Within a session, a stream whose events have ids is taken up again when it ends."""
    if response.content_type != _STREAM:
        yield await body_of(response)
        return
    events = Events()
    async for message in _events(response, events):
        yield message
    if events.last_id and session:
        await asyncio.sleep(events.retry_seconds)
        async with aclosing(stream(endpoint, session, events)) as messages:
            async for message in messages:
                yield message


async def stream(endpoint: Endpoint, session: Mapping[str, str], events: Events) -> AsyncGenerator[bytes, None]:
    """Reconnects until the server declines, or fails several times in a row."""
    failures = 0
    while failures < _MAX_RECONNECTIONS:
        failures += 1
        resume = {"Last-Event-ID": events.last_id} if events.last_id else {}
        with suppress(aiohttp.ClientError):
            async with await endpoint.request("GET", {"Accept": _STREAM, **session, **resume}) as response:
                # 409 means that the server has not yet noticed the end of the last connection.
                if 300 <= response.status < 500 and response.status != 409:
                    return
                if response.content_type == _STREAM:
                    failures = 0
                    async for message in _events(response, events):
                        yield message
        await asyncio.sleep(max(events.retry_seconds, _SHORTEST_PAUSE_SECONDS))


async def _events(response: aiohttp.ClientResponse, events: Events) -> AsyncIterator[bytes]:
    events.reconnected()
    with suppress(aiohttp.ClientError):  # A stream that breaks has ended.
        async for chunk in response.content.iter_any():
            for message in events.feed(chunk):
                yield message


async def body_of(response: aiohttp.ClientResponse) -> bytes:
    body = bytearray()
    async for chunk in response.content.iter_any():
        body += chunk
        if len(body) > MAX_LINE_BYTES:
            raise ValueError(f"it sent a message of more than {MAX_LINE_BYTES >> 20} MB")
    return bytes(body)
