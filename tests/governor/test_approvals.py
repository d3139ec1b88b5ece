"""An `ask`, in the real DeepSeek Harness."""

import json
import time

import pytest

from tests.support.dsh import Dsh
from tipstaff.suite.scripted.script import in_turn, use

ASK = '[[policy.rules]]\nverdict = "ask"\ncommand = "touch"\n'


def bash(command):
    return use("bash", command=command, description="Harmless, says the model")


@pytest.fixture
def dsh(user, model, tmp_path):
    user.env["DSH_PERMISSION_MODE"] = "danger-full-access"
    model.script = in_turn(bash("touch made"), bash("env X=1 sh -c 'touch made'"), "Done.")
    dsh = Dsh(user, model, tmp_path)
    dsh.settings("approvals.wait_seconds = 60\n" + ASK)
    return dsh


def answer_next(user, *options):
    while not (waiting := user("approve", "--json").stdout):
        time.sleep(0.05)
    question = json.loads(waiting)
    user.json("approve", question["id"], *options)
    return question


def answers(user):
    return [record["answer"] for record in user.log("approval.answered")]


def test_with_nobody_to_answer_it_denies(dsh, user):
    dsh.settings(ASK)
    assert "2 refused" in dsh.run("--budget", 2).stderr
    assert "Nobody was there to approve it" in dsh.tool_results()[0]
    assert not (user.workspace / "made").exists()


def test_once_covers_one_call_and_a_refusal_stands_when_it_is_respelled(dsh, user, model):
    model.script = in_turn(bash("touch a\u200bb"), bash("touch made"), bash("sh -c 'touch made'"), "Done.")
    with user.start(*dsh.argv("--budget", 2)) as run:
        assert answer_next(user)["call"] == "touch a\\u200bb"
        answer_next(user, "--deny")
        assert "1 allowed, 2 refused" in run.communicate()[1]
    assert [path.name for path in user.workspace.iterdir()] == ["a\u200bb"]
    assert answers(user) == ["once", "refused"]
    assert [record.get("attempt") for record in user.log("tool.decided")] == [None, None, 2]


@pytest.mark.parametrize(("scope", "next_run"), [("run", "2 refused"), ("always", "2 allowed")])
def test_a_remembered_approval_covers_wrapped_calls(dsh, user, scope, next_run):
    with user.start(*dsh.argv("--budget", 2)) as run:
        answer_next(user, "--for", scope)
        assert "2 allowed" in run.communicate()[1]
    dsh.settings(ASK)
    assert next_run in dsh.run("--budget", 2).stderr
    for grant in user.json("approve", "--remembered"):
        assert user.json("approve", "--forget", grant["id"][:8]) == []
        assert "2 refused" in dsh.run("--budget", 2).stderr


def test_a_watcher_is_waited_for(dsh, user):
    dsh.settings(ASK)
    with user.start("approve", "--watch", "--json") as watcher:
        watcher.stderr.readline()
        with user.start(*dsh.argv("--budget", 2)) as run:
            user.json("approve", json.loads(watcher.stdout.readline())["id"], "--for", "run")
            assert "2 allowed" in run.communicate()[1]
        watcher.kill()


def test_dshs_own_prompt_is_used_where_it_has_one(dsh, user, model, tmp_path):
    del user.env["DSH_PERMISSION_MODE"]
    answer = "(request) => /Tipstaff/.test(request.reason) && 'allowed-once'"
    prompt = f"export const apply = (ctx) => {{ ctx.on('approval/request', {answer}, {{ global: true }}) }}"
    (tmp_path / "prompt.mjs").write_text(prompt)
    dsh.rows.append({"insert": [{"id": "prompt", "name": str(tmp_path / "prompt.mjs")}]})
    assert "2 allowed" in dsh.run("--budget", 2).stderr
    assert answers(user) == ["once", "once"]


def test_the_agent_cannot_approve_itself(dsh, user, model):
    model.script = in_turn(bash("tipstaff approve abc123 --for always"), "Done.")
    dsh.run("--budget", 2)
    assert "Tipstaff refused" in dsh.tool_results()[0]
    assert "cannot approve its own calls" in user("run", "--", "tipstaff", "approve").stderr
