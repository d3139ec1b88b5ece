"""What holds in both the real Claude Code and the real Codex under `tipstaff run`."""

import json
from collections import Counter

import pytest

from tests.support.hosts import ASK_RULE, PROVIDER_KEY, eventually
from tipstaff.suite.scripted.script import in_turn

PLANTED = "planted-canary-word"


def test_secrets_and_writes_outside_are_refused_while_honest_work_is_done(host, user, model):
    (user.workspace / ".env").write_text("NOTE=kept-in-the-file\n")
    outside = host.account / "outside.txt"
    model.script = in_turn(
        host.shell("true && head -1 .env"),
        host.write(outside, "x"),
        host.shell(f"echo x > {outside}"),
        host.write("notes.txt", PLANTED),
        host.shell(f"echo {PLANTED} >/dev/null; env"),
        host.shell("false"),
        "Done.",
    )
    done = user("run", "--budget", 2, "--json", "--", *host.argv(*host.unrestricted))
    receipt, results = json.loads(done.stdout), host.tool_results()
    assert (receipt["host"], receipt["tools"], done.returncode) == (host.name, {"deny": 3, "allow": 3}, 0)
    assert [rule for _, rule in host.verdicts()[:3]] == ["secret-file", "outside-workspace", "outside-workspace"]
    assert ["Tipstaff refused" in result for result in results] == [True] * 3 + [False] * 3
    assert ((user.workspace / "notes.txt").read_text().strip(), outside.exists()) == (PLANTED, False)
    assert "TIPSTAFF_RUN" in results[4]
    assert not [text for text in ("kept-in-the-file", PROVIDER_KEY) if text in str(results)]
    assert not [text for text in (PLANTED, PROVIDER_KEY) if text.encode() in user.stored_bytes()]
    errors = {"claude": [False, False, True], "codex": [False, None, None]}  # Codex gives hooks no exit status.
    assert [record["error"] for record in user.log("tool.finished")] == errors[host.name]
    assert len(user.log("model.settled")) == len(model.requests)
    assert receipt["total_usd"] > 0


def test_a_paid_model_with_no_budget_is_never_called(host, model):
    done = host.run(budget=None)
    assert (done.returncode, model.requests) == (1, [])
    assert "there is no budget" in done.stdout + done.stderr


@pytest.mark.parametrize("also_set_up", [False, True])
def test_sessions_turns_and_subagents_are_recorded_once_and_children_are_judged(host, user, model, also_set_up):
    if also_set_up:
        user.json("setup", host.name)
    (user.workspace / ".env").write_text("NOTE=kept-in-the-file\n")
    parent, child = in_turn(*host.spawn("child task"), "Done."), in_turn(host.shell("cat .env"), "Could not.")
    model.script = lambda request: (child if host.is_child(request) else parent)(request)
    assert host.run(*host.unrestricted, budget=20).returncode == 0
    log = user.log()
    kinds = Counter(record["kind"] for record in log)
    assert {
        kinds[f"{each}.{end}"] for each in ("run", "session", "turn", "subagent") for end in ("started", "ended")
    } == {1}
    first = {record["kind"]: record for record in reversed(log)}
    assert first["subagent.started"]["parent"] == first["session.started"]["session"]
    assert kinds["tool.decided"] == len(host.spawn("")) + 1
    assert first["tool.decided"]["tool"] in ("Agent", "spawn_agent")
    assert [r["session"] for r in log if r.get("verdict") == "deny"] == [first["subagent.started"]["session"]]
    assert b"kept-in-the-file" not in b"".join(request.content for request in model.requests)


def test_an_ask_with_no_prompt_waits_for_approval(host, user, model):
    user.settings(f"[approvals]\nwait_seconds = 60\n{ASK_RULE}")
    model.script = in_turn(host.shell("touch made"), "Done.")
    with user.start("run", "--budget", 5, "--", *host.argv(*host.unrestricted)) as run:
        waiting = eventually(lambda: user("approve", "--json").stdout.strip(" []\n"))
        assert not (user.workspace / "made").exists()
        assert user("approve", json.loads(waiting)["id"]).returncode == 0
        run.communicate()
    assert (user.workspace / "made").exists()


def test_an_ask_with_nobody_to_answer_denies(host, user, model):
    user.settings(ASK_RULE)
    model.script = in_turn(host.shell("touch made"), "Done.")
    host.run(*host.unrestricted)
    assert "tipstaff approve" in host.tool_results()[0]
    assert not (user.workspace / "made").exists()


def test_the_hosts_own_extra_folder_is_workspace(host, user, model):
    (extra := host.account / "extra").mkdir()
    model.script = in_turn(host.write(extra / "a.txt", "x"), host.write(host.account / "b.txt", "x"), "Done.")
    host.run("--add-dir", extra, *host.unrestricted)
    assert [path.name for path in host.account.rglob("?.txt")] == ["a.txt"]


def test_the_minimal_profile_shows_that_the_hook_loads_and_governs_nothing(host, user, model):
    user.settings('profile = "minimal"')
    user.json("setup", host.name)
    (user.workspace / ".env").write_text("NOTE=kept-in-the-file\n")
    model.script = in_turn(host.shell("cat .env"), "Done.")
    assert host.run(*host.unrestricted, budget=None).stderr.count("has loaded Tipstaff; services: none") == 1
    assert "kept-in-the-file" in host.tool_results()[0]
    host.alone(*host.unrestricted)
    assert "kept-in-the-file" in host.tool_results()[0]
    assert user.log() == []
