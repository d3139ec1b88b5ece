"""What an HTTP server can do to a request, short of answering it."""

import asyncio
import json
from contextlib import asynccontextmanager

import pytest
from aiohttp import web

from tipstaff.gateway.listen import listening
from tipstaff.hosts.mcp.endpoint import Endpoint
from tipstaff.hosts.mcp.events import Events
from tipstaff.hosts.mcp.remote import RemoteServer

STREAM = "text/event-stream"


@asynccontextmanager
async def talking_to(handler):
    app = web.Application()
    app.router.add_route("*", "/mcp", handler)
    async with listening(app, "127.0.0.1", 0, 0.02) as url:
        server = RemoteServer(Endpoint(url + "/mcp?key=${KEY}", ["X-Key: ${KEY}"], {"KEY": "s3cret-key"}))
        replies = asyncio.Queue()
        await server.open(replies.put, {})

        async def ask(method):
            message = {"jsonrpc": "2.0", "id": method, "method": method}
            await server.send(json.dumps(message).encode(), message)
            return json.loads(await asyncio.wait_for(replies.get(), 20))

        yield ask
        await server.close()


@pytest.mark.parametrize(
    ("response", "told"),
    [
        ({"status": 401, "text": "bad s3cret-key"}, "HTTP status 401; give its credential"),
        ({"status": 400, "text": '{"error":{"code":-1,"message":"bad s3cret-key"}}'}, "bad [redacted]"),
        ({"status": 307, "headers": {"Location": "http://127.0.0.1:1/"}}, "HTTP status 307"),
        ({"text": "<html>"}, "ended without an answer"),
        ({"text": "data: {", "content_type": STREAM}, "ended without an answer"),
    ],
)
async def test_a_failure_becomes_an_error_that_holds_no_secret(response, told):
    async def handler(request):
        return web.Response(**response)

    async with talking_to(handler) as ask:
        reply = await ask("ping")
    assert reply["id"] == "ping"
    assert told in reply["error"]["message"]
    assert "s3cret" not in str(reply)


async def test_a_broken_stream_is_resumed_and_a_lost_session_renewed():
    sessions, ended = [], []

    async def handler(request):
        session = request.headers.get("Mcp-Session-Id")
        if request.method == "DELETE":
            ended.append(session)
        if request.headers.get("Last-Event-ID") == "7":
            return web.Response(text='data: {"jsonrpc":"2.0",\ndata: "id":"slow","result":{}}\n\n', content_type=STREAM)
        if request.method != "POST":
            return web.Response(status=405)
        if (await request.json())["method"] == "initialize":
            sessions.append(str(len(sessions)))
            reply = {"jsonrpc": "2.0", "id": "initialize", "result": {"protocolVersion": "2025-06-18"}}
            return web.json_response(reply, headers={"Mcp-Session-Id": sessions[-1]})
        if session == "0" or request.headers["MCP-Protocol-Version"] != "2025-06-18":
            return web.Response(status=404)
        return web.Response(text="id: 7\nretry: 1\ndata:\n\n", content_type=STREAM)

    async with talking_to(handler) as ask:
        await ask("initialize")
        assert await ask("slow") == {"jsonrpc": "2.0", "id": "slow", "result": {}}
    assert (sessions, ended) == (["0", "1"], ["1"])


@pytest.mark.parametrize("end", [b"\n", b"\r\n", b"\r"])
@pytest.mark.parametrize("size", [1, 2, 3, 1000])
def test_events_are_the_same_however_they_are_cut(end, size):
    content = b": hi\n\nid: 1\ndata: a\ndata:b\n\nevent: other\ndata: c\n\nid: 2\ndata: cut".replace(b"\n", end)
    events = Events()
    assert [data for at in range(0, len(content), size) for data in events.feed(content[at : at + size])] == [b"a\nb"]
    assert events.last_id == "1"
