"""Delegation limits, through the governor."""

import asyncio
import itertools
from contextlib import AsyncExitStack

import pytest

from tipstaff.config.load import load_config
from tipstaff.governor.run import Terms, governed_run
from tipstaff.governor.services import open_services
from tipstaff.policy.calls import ToolCall


@pytest.fixture
async def start(home, tmp_path):
    numbers = itertools.count()

    async with AsyncExitStack() as stack:

        async def start(settings):
            (home / "tipstaff.toml").write_text(f"[delegation]\n{settings}")
            services = await stack.enter_async_context(open_services(load_config()))
            run = await stack.enter_async_context(governed_run(services, Terms(tmp_path), "test"))

            async def rule(session, tool, **args):
                return (await run.tools.admit(ToolCall(tool, args), session, f"call-{next(numbers)}")).rule

            return run, rule

        yield start


async def test_simultaneous_spawns_cannot_pass_the_limit_and_a_failed_one_frees_its_place(start):
    run, rule = await start("max_concurrent = 2")
    rules = await asyncio.gather(*(rule("root", "subagent", prompt=str(i), activeAgents=0) for i in range(5)))
    assert rules == ["default"] * 2 + ["delegation-concurrent"] * 3
    run.tools.finished("subagent", "root", "call-0", error=True)
    assert await rule("root", "subagent", prompt="again") == "default"


async def test_the_same_task_is_delegated_only_so_often(start):
    run, rule = await start("max_retries = 1")
    for child in ("a", "b"):
        assert await rule("root", "Agent", prompt="same") == "default"
        run.subagent_started(child)
        run.subagent_ended(child)
    assert [await rule("root", "Agent", prompt=text) for text in ("same", "other")] == ["delegation-retries", "default"]


async def test_an_agent_and_a_run_that_are_out_of_time_make_no_more_calls(start):
    run, rule = await start("agent_seconds = 10\nrun_seconds = 100")
    run.subagent_started("child", "root")
    began = run.agents._clock()
    for seconds, expected in ((9, [True, True]), (11, [True, False]), (101, [False, False])):
        run.agents._clock = lambda seconds=seconds: began + seconds
        assert [await rule(who, "read", file_path="a") != "delegation-time" for who in ("root", "child")] == expected
        assert [await run.refuse_agent(who, "m") is None for who in ("root", "child")] == expected


async def test_a_child_inherits_every_ancestors_grant_and_its_denials_do_not_bind_them(start):
    run, rule = await start(
        'agents.writer = { paths = ["docs/"], rules = [{ verdict = "deny", command = "curl" }] }\n'
        'agents.wide.paths = ["docs/api/", "src/"]\nagents.reader.risk = "low"'
    )
    for session, kind, parent in (("w", "writer", "root"), ("g", "wide", "w"), ("r", "reader", "g")):
        assert await rule(parent, "Agent", subagent_type=kind, prompt=kind) == "default"
        run.subagent_started(session, kind=kind)
    paths = ("docs/api/a.md", "docs/b.md", "src/c.py", "docs/../src/c.py")
    assert [await rule("g", "write", file_path=path) for path in paths] == ["default"] + ["agent-paths"] * 3
    assert await rule("w", "bash", command="echo x > docs/b.md; rm src/c.py") == "agent-paths"
    assert await rule("g", "bash", command="curl https://example.test") != "default"
    assert await rule("root", "bash", command="curl https://example.test > src/c.py") == "default"
    assert await rule("r", "bash", command="python tool.py", riskLevel="low") == "agent-risk"
    assert await rule("r", "read", file_path="src/c.py") == "default"
    assert await rule("r", "read", file_path=".env") == "secret-file"


async def test_contacts_are_known_by_the_tool_and_never_by_an_arguments_name(start):
    run, rule = await start('contacts = { main = ["reviewer"], reviewer = ["main"] }')
    assert await rule("root", "Agent", subagent_type="reviewer", prompt="look") == "default"
    run.subagent_started("child", kind="reviewer")
    assert await rule("root", "send_message", agent_id="child") == "default"
    assert await rule("child", "send_message", agent_id="root") == "default"
    assert await rule("root", "copy_file", source="a", target="b") == "default"
    assert await rule("root", "notify", to="stranger", agent_id="stranger") == "default"
    for sender, tool, args in (
        ("root", "send_message", {"to": "stranger"}),
        ("root", "send_message", {"to": "stranger", "agent_id": "child"}),
        ("root", "send_message", {"message": "to nobody"}),
        (None, "send_message", {"to": "stranger", "sender": "reviewer"}),
        ("root", "subagent", {"prompt": "unnamed"}),
        ("child", "Agent", {"subagent_type": "reviewer"}),
    ):
        assert await rule(sender, tool, **args) == "contact", (sender, tool, args)


async def test_naming_a_permitted_kind_does_not_start_another(start):
    run, rule = await start('contacts.main = ["reviewer"]')
    assert await rule("root", "subagent", agent_id="reviewer", prompt="look") == "default"
    run.subagent_started("child", "root")
    assert await rule("child", "read", file_path="a") == "contact"
