"""Remote agents, served on loopback by the official SDK."""

import asyncio
import socket
import threading
from contextlib import ExitStack

import pytest
import uvicorn
from a2a import types
from a2a.helpers import new_task_from_user_message
from a2a.server.agent_execution import AgentExecutor
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.routes import create_agent_card_routes, create_jsonrpc_routes
from a2a.server.tasks import InMemoryTaskStore, TaskUpdater
from a2a.types import Part
from starlette.applications import Starlette
from starlette.responses import Response

TOKEN = "dummy-remote-token"
PATCH = "--- a/one\n+++ b/one\n@@ -1 +1 @@\n-old\n+new\n"


class Remote(AgentExecutor):
    def __init__(self, work):
        self.work, self.messages, self.cancelled = work, [], False

    async def execute(self, context, queue):
        self.messages.append(context.message)
        if not context.current_task:
            await queue.enqueue_event(new_task_from_user_message(context.message))
        task = TaskUpdater(queue, context.task_id, context.context_id)
        await task.start_work()
        await self.work(task, len(self.messages))

    async def cancel(self, context, queue):
        self.cancelled = True
        await TaskUpdater(queue, context.task_id, context.context_id).cancel()


def application(remote, url, streaming):
    key = types.SecurityScheme(api_key_security_scheme={"location": "header", "name": "x-key"})
    card = types.AgentCard(
        name="Remote",
        supported_interfaces=[{"url": url, "protocol_binding": "JSONRPC", "protocol_version": "1.0"}],
        capabilities={"streaming": streaming},
        skills=[{"id": "code"}],
        security_schemes={"key": key},
        security_requirements=[{"schemes": {"key": {}}}],
    )
    handler = DefaultRequestHandler(remote, InMemoryTaskStore(), card)
    app = Starlette(routes=[*create_agent_card_routes(card), *create_jsonrpc_routes(handler, "/")])

    async def guarded(scope, receive, send):
        admitted = scope["method"] == "GET" or (b"x-key", TOKEN.encode()) in scope["headers"]
        await (app if admitted else Response(status_code=401))(scope, receive, send)

    return guarded


@pytest.fixture
def serve(project):
    project.user.env |= {"REMOTE_PASS": TOKEN, "WRONG_PASS": "another"}

    def serve(name, cost, work, *, streaming=True, token="REMOTE_PASS", more=""):
        listener = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        url, remote = f"http://127.0.0.1:{listener.getsockname()[1]}/", Remote(work)
        options = {"lifespan": "off", "log_config": None, "timeout_graceful_shutdown": 1, "interface": "asgi3"}
        server = uvicorn.Server(uvicorn.Config(application(remote, url, streaming), **options))
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        stack.callback(thread.join, 10)
        stack.callback(setattr, server, "should_exit", True)
        project.declare(f'[agents.{name}]\na2a = "{url}"\ntoken_env = "{token}"\ncost = {cost}\n{more}')
        return remote

    with ExitStack() as stack:
        yield serve


def test_remote_agents_are_believed_only_as_far_as_the_checks_go(project, user, serve):
    async def boast(task, _):
        await task.add_artifact([Part(text="All done.")])
        await task.complete()

    async def stray(task, _):
        await task.add_artifact([Part(text="x", filename="../outside")])
        await task.complete()

    async def hang(task, _):
        await asyncio.sleep(170)

    async def patch(task, _):
        await asyncio.sleep(0.2)
        await task.add_artifact([Part(text=PATCH, media_type="text/x-diff")])
        await task.complete()

    async def ask_then_stream(task, messages):
        if messages == 1:
            return await task.requires_input(task.new_agent_message([Part(text="Which file?")]))
        await task.add_artifact([Part(text="ne", filename="sub/two")], "file")
        await task.add_artifact([Part(raw=b"w\n")], "file", append=True, last_chunk=True)
        return await task.complete()

    project.commit({"one": "old\n", ".env": "PASSWORD=x"})
    locked = serve("locked", 0.01, boast, token="WRONG_PASS")
    serve("boaster", 0.02, boast)
    serve("strayer", 0.04, stray)
    hanger = serve("hanger", 0.08, hang, more="timeout = 3")
    serve("patcher", 0.16, patch, streaming=False)
    finisher = serve("finisher", 0.32, ask_then_stream)
    dear = serve("dear", 0.64, boast)
    checks = ("--check", "grep -qx new one", "--check", "grep -qx new sub/two")
    receipt = project.solve("renew", *checks, "--budget", 2, "--attempts", 8, "--skill", "code")
    assert [each["failure"] for each in receipt["attempts"]] == [
        "setup",
        "checks",
        "crashed",
        "timeout",
        "checks",
        None,
    ]
    assert (receipt["total_usd"], receipt["quoted_usd"]) == (0.62, 0.62)
    assert (locked.messages, dear.messages, hanger.cancelled) == ([], [], True)
    assert {part.filename: part.raw for part in finisher.messages[0].parts if part.filename} == {"one": b"new\n"}
    assert "quotes of agents that cannot be metered" in user("jobs", "show", "last").stdout
    assert TOKEN.encode() not in user.stored_bytes()


def test_after_a_crash_the_remote_task_is_followed_and_not_ordered_again(project, user, serve):
    crashed = threading.Event()

    async def slow(task, _):
        await asyncio.to_thread(crashed.wait, 170)
        await task.add_artifact([Part(text="new\n", filename="one")])
        await task.complete()

    project.commit({"one": "old\n"})
    remote = serve("slow", 0.5, slow)
    with user.start("solve", "renew", "--check", "grep -qx new one", "--budget", 0.5) as process:
        try:
            process.stderr.readline()
            while not any(each["remote_task"] for each in project.run("jobs", "show", "last")["attempts"]):
                assert process.poll() is None
        finally:
            process.kill()
    crashed.set()
    receipt = project.run("jobs", "resume", "last")
    assert (receipt["verified"], receipt["total_usd"], len(remote.messages)) == (True, 0.5, 1)
