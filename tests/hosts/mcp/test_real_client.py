"""The official client and real servers, with the proxy between them."""

import asyncio
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
from mcp import Client, MCPError, StdioServerParameters
from mcp.types import ElicitResult

SERVER = [sys.executable, str(Path(__file__).with_name("real_server.py"))]
ASK = '[[policy.rules]]\nname = "deploys"\nverdict = "ask"\ntool = "mcp__server__deploy"\n'


@contextmanager
def over_http(user, style):
    with subprocess.Popen([*SERVER, style], cwd=user.workspace, env=user.env, stdout=subprocess.PIPE) as server:
        try:
            yield f"http://127.0.0.1:{int(server.stdout.readline())}/mcp"
        finally:
            server.kill()


@pytest.fixture(params=["stdio", "http"])
def server(request, user):
    if request.param == "stdio":
        yield SERVER
    else:
        with over_http(user, "events") as url:
            yield [url]


def proxied(user, *args):
    return StdioServerParameters(
        command=sys.executable, args=["-m", "tipstaff", "mcp", *args], env=user.env, cwd=user.workspace
    )


async def said(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    return ("error: " if result.is_error else "") + result.content[0].text


async def until(condition):
    async with asyncio.timeout(20):
        while not condition():  # noqa: ASYNC110
            await asyncio.sleep(0.02)


@pytest.mark.parametrize(("mode", "revision"), [("legacy", "2025-11-25"), ("auto", "2026-07-28")])
async def test_a_whole_session(user, server, mode, revision):
    (user.workspace / ".env").write_text("PASSWORD=hunter2")
    (user.workspace / "notes.txt").write_text("hello")
    user.settings(ASK)
    prompts, progress, notices = [], [], []

    async def elicit(context, params):
        prompts.append(params.message)
        if params.message == "Which colour?":
            return ElicitResult(action="accept", content={"colour": "blue"})
        return ElicitResult(action="accept", content={"approve": "staging" in params.message})

    async def on_progress(done, total, message):
        progress.append(done)

    async def on_message(message):
        notices.append(getattr(message, "method", None))

    options = {"mode": mode, "elicitation_callback": elicit, "message_handler": on_message}
    async with Client(proxied(user, "--", *server), **options) as client:
        assert client.protocol_version == revision
        assert "deploy" in {tool.name for tool in (await client.list_tools()).tools}

        assert await said(client, "read_file", path="notes.txt") == "hello"
        refused = "error: Tipstaff refused this call (secret-file)"
        assert (await said(client, "read_file", path=".env")).startswith(refused)
        assert (await said(client, "read_multiple_files", paths='[".env"]')).startswith(refused)
        assert (await said(client, "read_file", path="absent")).startswith("error: Error executing tool")
        assert await said(client, "send_message", region="Zürich", text="hi") == "Zürich: hi"

        assert (await client.read_resource("file:///notes.txt")).contents[0].text == "hello"
        with pytest.raises(MCPError, match="secret-file"):
            await client.read_resource("file:///%2Eenv")

        assert await said(client, "deploy", target="staging") == "blue staging"
        assert "The user refused it" in await said(client, "deploy", target="production")
        assert [prompt.splitlines()[-1].strip() for prompt in prompts] == [
            "target: staging",
            "Which colour?",
            "target: production",
        ]

        await client.call_tool("count", progress_callback=on_progress)
        await until(lambda: progress == [1, 2])
        lingering = asyncio.create_task(client.call_tool("linger", progress_callback=on_progress))
        await until(lambda: len(progress) == 3)
        lingering.cancel()
        await until((user.workspace / "cancelled").exists)
        if mode == "legacy":
            await client.call_tool("announce")
            await until(lambda: "notifications/tools/list_changed" in notices)

    log = user.log()
    verdicts = [entry["verdict"] for entry in log if entry["kind"] == "tool.decided"]
    assert verdicts[:9] == ["allow", "deny", "deny", "allow", "allow", "allow", "deny", "ask", "ask"]
    results = [(e["tool"].removeprefix("mcp__server__"), e["error"]) for e in log if e["kind"] == "tool.finished"]
    assert results[:7] == [
        ("read_file", False),
        ("read_file", True),
        ("send_message", False),
        ("resources/read", False),
        ("deploy", False),
        ("count", False),
        ("linger", True),
    ]
    assert [entry["answer"] for entry in log if entry["kind"] == "approval.answered"] == ["once", "refused"]
    assert log[-1]["kind"] == "run.ended"


async def test_headers_come_from_the_environment_and_an_ask_with_no_prompt_is_refused(user):
    user.settings(ASK)
    user.env["TICKET"] = "t0ps3cret-ticket"
    with over_http(user, "json") as url:
        async with Client(proxied(user, "-H", "Authorization: Bearer ${TICKET}", "--", url)) as client:
            assert await said(client, "header", name="authorization") == "Bearer t0ps3cret-ticket"
            assert "Nobody was there to approve it" in await said(client, "deploy", target="staging")
    assert b"t0ps3cret" not in user.stored_bytes()
