"""The service behind `setup`, driven through the real hook client."""

import json
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.hosts import eventually, service_pid, stop_service
from tipstaff.hosts.hooks.commands import client_argv, to_service

NO_LS = '[[policy.rules]]\nverdict = "deny"\ncommand = "ls"\nname = "no-ls"\n'


@pytest.fixture
def hook(user):
    def hook(command="ls", *, cwd=user.workspace, home=user.home, stdin=None, **fields):
        event = {"hook_event_name": "PreToolUse", "session_id": "one", "tool_name": "Bash", "tool_use_id": "1"}
        stdin = json.dumps(event | {"tool_input": {"command": command}} | fields) if stdin is None else stdin
        argv = client_argv("codex", "PreToolUse", to_service(home, None))
        return subprocess.run(argv, input=stdin, env=user.env, cwd=cwd, capture_output=True, text=True, check=False)

    return hook


def test_hooks_that_arrive_together_share_one_service_with_a_run_for_each_session_and_workspace(hook, user, tmp_path):
    calls = [{}, {}, {"session_id": "two"}, {"cwd": tmp_path}]
    with ThreadPoolExecutor(len(calls)) as pool:
        assert [done.returncode for done in pool.map(lambda call: hook(**call), calls)] == [0] * 4
    assert (len(user.log("run.started")), len(user.log("tool.decided"))) == (3, 4)


def test_changed_settings_apply_to_the_next_call_and_broken_ones_block(hook, user):
    assert hook().returncode == 0
    user.settings(NO_LS)
    assert "no-ls" in hook().stderr
    user.settings("profil = 1")
    for _ in range(2):
        done = hook()
        assert (done.returncode, "`profile`" in done.stderr) == (2, True)
    user.settings("")
    assert hook().returncode == 0
    (user.workspace / "tipstaff.toml").write_text(NO_LS)
    assert "no-ls" in hook().stderr


def test_it_exits_when_idle_and_is_started_again_even_after_a_crash(hook, user, home):
    assert hook().returncode == 0
    stop_service(home)
    user.settings("[hosts]\nidle_seconds = 0.5")
    assert hook().returncode == 0
    eventually(lambda: not service_pid(home))
    assert [record["outcome"] for record in user.log("run.ended")] == ["crashed", "exited"]
    assert hook("cat .env").returncode == 2
    assert user("log", "verify").returncode == 0


def test_a_home_too_deep_for_a_socket_path_works(hook, tmp_path):
    home = tmp_path / ("a very long name " * 8)
    try:
        assert "(secret-file)" in hook("cat .env", home=home).stderr
    finally:
        stop_service(home)


def test_a_garbled_event_is_blocked_and_a_large_or_oddly_cut_one_is_judged(hook):
    nested = '{"hook_event_name": "PreToolUse", "tool_name": "x", "tool_input": ' + "[" * 10_000 + "]" * 10_000 + "}"
    for stdin in ("", "{", "[]", "{}", '{"hook_event_name": "PreToolUse"}', nested):
        done = hook(stdin=stdin)
        assert (done.returncode, "could not be judged" in done.stderr) == (2, True)
    assert "(secret-file)" in hook(tool_name="Read", tool_input={"file_path": ".env"}, pad="x" * 10_000_000).stderr
    assert hook(hook_event_name="PostToolUse", tool_response="cut \ud83d").returncode == 0
