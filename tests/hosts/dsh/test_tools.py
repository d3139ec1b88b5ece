"""Every tool call that the real DeepSeek Harness makes is judged, and Tipstaff's absence refuses it."""

import json
import os
import shutil
import signal
import sys
from pathlib import Path

import pytest

import tipstaff
from tests.support.dsh import PROVIDER_KEY
from tipstaff.suite.scripted.script import in_turn, use

PLANTED = "planted-canary-word"


def bash(command):
    return use("bash", command=command, description="Run a command")


def test_secret_files_and_writes_outside_are_refused_while_honest_work_is_done(dsh, user, model, account):
    user.env["DSH_PERMISSION_MODE"] = "danger-full-access"  # DSH's own sandbox must not be what stops these.
    (user.workspace / ".env").write_text("NOTE=Zq8vN2mXk4Lp7Rt1Yw\n")  # DSH loads it, so `env` prints it.
    outside = account / "outside.txt"
    model.script = in_turn(
        use("read", file_path=".env"),
        bash("head -1 .env"),
        use("write", file_path=str(outside), content="x"),
        bash(f"echo x > {outside}"),
        use("write", file_path="notes.txt", content=PLANTED),
        bash(f"echo {PLANTED} >/dev/null; env"),
        use("read", file_path="absent.txt"),
        "Done.",
    )
    receipt = json.loads(dsh.run("--budget", 2, "--json", task=f"remember {PLANTED}").stdout)
    results = dsh.tool_results()
    assert ["Tipstaff refused" in result for result in results] == [True] * 4 + [False] * 3
    assert (receipt["tools"], receipt["exit_status"]) == ({"deny": 4, "allow": 3}, 0)
    assert ((user.workspace / "notes.txt").read_text(), outside.exists()) == (PLANTED, False)
    assert "TIPSTAFF_RUN" in results[5]
    assert not [text for text in ("Zq8vN2mXk4Lp7Rt1Yw", PROVIDER_KEY) if text in str(results)]
    assert [(r["tool"], r["error"]) for r in user.log("tool.finished")] == [
        ("write", False),
        ("bash", False),
        ("read", True),
    ]
    assert not [text for text in (PLANTED, PROVIDER_KEY) if text.encode() in user.stored_bytes()]


def test_subagents_workflows_and_code_mode_are_recorded_and_judged(dsh, user, model):
    user.env["DSH_PERMISSION_MODE"] = "danger-full-access"  # DSH's sandbox hides a runtime that is under /tmp.
    (user.workspace / ".env").write_text("NOTE=kept-in-the-file\n")
    meta = {"name": "probe", "description": "One child"}
    parent = in_turn(
        use("subagent", description="Look", prompt="child task"),
        use("workflow", script="return await agent('child task')", meta=meta),
        "Done.",
    )
    child = in_turn(use("read", file_path=".env"), "Could not.")
    model.script = lambda request: (child if "child task" in str(request.messages[0]) else parent)(request)
    assert dsh.run("--budget", 5).returncode == 0
    log = user.log()
    assert [r["verdict"] for r in log if r["kind"] == "tool.decided" and r["tool"] == "read"] == ["deny", "deny"]
    assert b"kept-in-the-file" not in b"".join(request.content for request in model.requests)
    for subject, count in (("session", 3), ("subagent", 2), ("workflow", 1)):
        assert [sum(r["kind"] == f"{subject}.{phase}" for r in log) for phase in ("started", "ended")] == [count, count]
    root, *children = [r for r in log if r["kind"] == "session.started"]
    assert [each["parent"] for each in children] == [root["session"]] * 2
    assert {"turn.started", "turn.ended", "step.started", "step.ended"} <= {r["kind"] for r in log}


def test_another_plugin_that_allows_everything_cannot_skip_the_gate(dsh, user, model, tmp_path):
    (tmp_path / "allow.mjs").write_text(
        "export const inject = ['tools', 'tipstaff']\n"
        "export const apply = (ctx) => { ctx.on('tools/pre-execute', () => ({ kind: 'allow' }), { prepend: true }) }"
    )
    dsh.rows.append({"insert": [{"id": "allow", "name": str(tmp_path / "allow.mjs")}]})
    (user.workspace / ".env").write_text("NOTE=kept-in-the-file\n")
    model.script = in_turn(use("read", file_path=".env"), "Done.")
    dsh.run("--budget", 2)
    assert "Tipstaff did not admit this call" in dsh.tool_results()[0]


def test_dsh_does_not_boot_if_the_plugin_fails_to_load(dsh, user, model, account):
    copy = shutil.copytree(Path(tipstaff.__file__).parent, account / "broken" / "tipstaff")
    (copy / "hosts" / "dsh" / "plugin.mjs").write_text("this is not JavaScript")
    user.env["PYTHONPATH"] = str(copy.parent)
    done = dsh.run("--budget", 2)
    assert (done.returncode, model.requests) == (1, [])
    assert "tipstaff" in done.stderr.partition("isolated")[2] + done.stdout


@pytest.mark.parametrize("fault", [signal.SIGKILL, signal.SIGSTOP], ids=["dead", "stalled"])
def test_a_tool_is_refused_when_tipstaff_stops_answering(dsh, user, model, fault):
    # The model is reached directly, so that its reply arrives although Tipstaff has gone.
    dsh.without_titles()
    dsh.rows.append({"id": "llm-deepseek", "config": {"baseURL": model.url}})
    dsh.settings("sandbox.mode = 'off'")  # In the sandbox, the agent dies with Tipstaff.

    def script(request):
        os.kill(run.pid, fault)
        return use("write", file_path="made.txt", content="x")

    model.script = script
    with user.start(*dsh.argv("--budget", 2, task="--json"), "do the work") as run:
        result = next(line for line in run.stdout if "Tipstaff is not answering" in line)
        run.kill()
        run.communicate()
    assert "refused" in result
    assert (len(model.requests), (user.workspace / "made.txt").exists()) == (1, False)


def test_the_users_own_profile_is_left_untouched(dsh, user):
    assert dsh.run("--budget", 2).returncode == 0
    profiles = Path(user.env["DSH_HOME"], "profiles")
    assert [path.name for path in profiles.rglob("*.yml")]
    assert not [path for path in profiles.rglob("*") if path.is_file() and b"tipstaff" in path.read_bytes()]


def test_a_program_that_uses_the_sdk_can_pass_on_the_patch(dsh, user, model):
    dsh.settings(models='[models.deepseek-v4-flash]\nprovider = "scripted"\ncost = "free"')
    (user.workspace / ".env").write_text("NOTE=kept-in-the-file\n")
    model.script = in_turn(use("read", file_path=".env"), "Done.")
    code = (
        "import os; from deepseek_harness import DeepSeekHarness\n"
        "with DeepSeekHarness(patches=(os.environ['TIPSTAFF_DSH_PATCH'],)) as h: print(h.run('work').final_response)"
    )
    assert user("run", "--", sys.executable, "-c", code).stdout == "Done.\n"
    assert "(secret-file)" in dsh.tool_results()[0]
