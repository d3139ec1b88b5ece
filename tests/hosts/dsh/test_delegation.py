"""Delegation limits stop live calls in the real DeepSeek Harness."""

import time

import pytest

from tests.support.needs import program
from tipstaff.suite.scripted.script import Reply, ToolUse, in_turn, use

SESSION = "x-deepseek-harness-session-id"


@pytest.fixture(autouse=True)
def _no_titles(dsh):
    dsh.without_titles()


def family(parent, child):
    return lambda request: (child if "child task" in str(request.messages[0]) else parent)(request)


def spawn(*names):
    return Reply(tools=tuple(ToolUse("subagent", {"description": n, "prompt": f"child task {n}"}) for n in names))


def workflow(count):
    program("bwrap", "apt-get install bubblewrap")
    script = f"return await Promise.all([...Array({count}).keys()].map((i) => agent('child task ' + i)))"
    return use("workflow", script=script, meta={"name": "fan-out", "description": "Several children"})


def children(model):
    return {r.headers[SESSION] for r in model.requests if "child task" in str(r.messages[0])}


@pytest.mark.parametrize(
    ("limit", "started"), [("max_total = 2", 2), ("max_concurrent = 1", 1), ("max_depth = 0", 0), ("", 4)]
)
def test_spawns_past_a_limit_never_reach_the_model(dsh, model, limit, started):
    dsh.settings(f"[delegation]\n{limit}")
    model.script = family(in_turn(spawn(*"abcd"), "Done."), in_turn(Reply("Looked.", delay=0.5)))
    dsh.run("--budget", 50)
    assert len(children(model)) == started


def test_a_workflows_children_skip_the_tool_hook_but_not_the_total(dsh, user, model):
    user.env["DSH_PERMISSION_MODE"] = "danger-full-access"  # DSH's sandbox hides a runtime that is under /tmp.
    dsh.settings("delegation.max_total = 3")
    model.script = family(in_turn(workflow(6), "Done."), in_turn("Looked."))
    assert "(delegation-total, 3 times)" in dsh.run("--budget", 50).stderr
    assert len(children(model)) == 3


def test_a_workflows_children_take_turns_at_the_concurrent_limit(dsh, user, model):
    user.env["DSH_PERMISSION_MODE"] = "danger-full-access"  # DSH's sandbox hides a runtime that is under /tmp.
    dsh.settings("delegation.max_concurrent = 2")
    arrivals = []
    model.script = family(
        in_turn(workflow(5), "Done."), lambda _: arrivals.append(time.monotonic()) or Reply("Hi", delay=0.4)
    )
    assert dsh.run("--budget", 50).returncode == 0
    assert len(arrivals) == 5
    # A third call can arrive only after one of the two before it was answered.
    assert all(later - earlier >= 0.39 for earlier, later in zip(arrivals, arrivals[2:], strict=False))


def test_a_child_keeps_to_its_own_paths_and_budget_while_its_parent_goes_on(dsh, user, model):
    dsh.settings('delegation.agents."*" = { paths = ["docs/"], budget = 0.5 }')
    greedy = Reply(tools=(ToolUse("glob", {"pattern": "*"}),), output_tokens=10**9)
    child = in_turn(*(use("write", file_path=path, content="x") for path in ("docs/a.md", "b.py")), greedy)
    model.script = family(in_turn(spawn("a"), use("write", file_path="c.py", content="x"), "Done."), child)
    done = dsh.run("--budget", 50)
    assert (done.returncode, "(agent-budget)" in done.stderr, "(agent-paths)" in done.stderr) == (0, True, True)
    assert sorted(path.name for path in user.workspace.rglob("*.*")) == ["a.md", "c.py"]
    theirs = [r for r in model.requests if r.headers[SESSION] in children(model)]
    assert 0.4 < sum(r.input_tokens * 3 + r.output_tokens * 15 for r in theirs) / 1e6 <= 0.5
