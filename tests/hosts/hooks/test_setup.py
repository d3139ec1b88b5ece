"""`tipstaff setup` in the real Claude Code and the real Codex."""

import json
import os
import shutil
import signal
import sys
from contextlib import suppress
from pathlib import Path

import pytest

import tipstaff
from tests.support.hosts import eventually, service_pid, stop_service
from tipstaff.suite.scripted.script import in_turn

HOOK_FILES = {"claude": "settings.json", "codex": "hooks.json"}
THEIRS = {"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [{"type": "command", "command": "echo é >&2"}]}]}}


def snapshot(host):
    files = [host.folder / name for name in ("settings.json", "hooks.json", "config.toml")]
    return {f.name: (f.read_bytes(), f.stat().st_mode, f.is_symlink()) for f in files if f.exists()}


def test_the_host_alone_is_governed_until_setup_is_undone(host, user, model, home):
    before = snapshot(host)
    assert user.json("setup", host.name)["caps_spend"] is False
    stop_service(home)
    (user.workspace / ".env").write_text("NOTE=kept-in-the-file\n")
    (extra := host.account / "extra").mkdir()
    model.script = in_turn(host.shell("cat .env"), host.write("a.txt", "x"), host.write(extra / "b.txt", "x"), "Done.")
    host.alone(*host.unrestricted, *(("--add-dir", extra) if sys.platform == "linux" else ()))
    assert "(secret-file)" in host.tool_results()[0]
    assert ((user.workspace / "a.txt").exists(), (extra / "b.txt").exists()) == (True, sys.platform == "linux")
    eventually(lambda: user.log("run.ended"))
    assert [record["host"] for record in user.log("run.started")] == [host.name]

    assert user.json("setup", host.name, "--undo")["changed"]
    assert {name: content for name, content in snapshot(host).items() if name != "config.toml"} == {}
    assert "hooks" not in str(snapshot(host))
    assert snapshot(host).keys() == before.keys()
    host.alone(*host.unrestricted)
    assert "kept-in-the-file" in host.tool_results()[0]


@pytest.mark.parametrize(("indent", "newline", "encoding"), [(4, "\n", "utf-8"), ("\t", "\r\n", "utf-8-sig")])
def test_setup_is_repeatable_and_undo_restores_every_byte(host, user, tmp_path, indent, newline, encoding):
    kept = tmp_path / "dotfiles.json"
    encoding = encoding if host.name == "claude" else "utf-8"  # Codex itself cannot read JSON with a BOM.
    kept.write_text(json.dumps(THEIRS, indent=indent, ensure_ascii=False) + "\n", encoding, newline=newline)
    kept.chmod(0o640)
    (host.folder / HOOK_FILES[host.name]).symlink_to(kept)
    before = snapshot(host)
    assert user.json("setup", host.name)["changed"]
    after = snapshot(host)
    assert {name: rest for name, (_, *rest) in after.items()} == {name: rest for name, (_, *rest) in before.items()}
    theirs, _ours = json.loads(kept.read_bytes())["hooks"]["PreToolUse"]
    assert [theirs] == THEIRS["hooks"]["PreToolUse"]
    assert (user.json("setup", host.name)["changed"], snapshot(host)) == ([], after)
    user.json("setup", host.name, "--undo")
    assert snapshot(host) == before
    assert user.json("setup", host.name, "--undo")["changed"] == []


@pytest.mark.parametrize("text", ['{"hooks": ', "[]", '{"hooks": {"Stop": 3}}'])
def test_a_broken_file_is_named_and_left_alone(host, user, text):
    (host.folder / HOOK_FILES[host.name]).write_text(text)
    before, done = snapshot(host), user("setup", host.name)
    assert (done.returncode, snapshot(host)) == (2, before)
    assert HOOK_FILES[host.name] in done.stderr


@pytest.mark.parametrize("fault", ["stalled", "dead", "hook crashes"])
def test_a_tool_is_blocked_when_tipstaff_fails(host, user, model, home, tmp_path, fault):
    copy = shutil.copytree(Path(tipstaff.__file__).parent, tmp_path / "copy" / "tipstaff")
    user.env["PYTHONPATH"] = str(copy.parent)
    client = copy / "hosts/hooks/client.py"
    client.write_text(client.read_text().replace("SILENCE_SECONDS = 10", "SILENCE_SECONDS = 4"))
    user.json("setup", host.name)
    pid = service_pid(home)

    def script(request):
        if request.turn:
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGCONT)
        elif fault == "stalled":
            os.kill(pid, signal.SIGSTOP)
        elif fault == "dead":  # And unable to start again.
            (copy / "hosts/service/__main__.py").write_text("raise SystemExit(1)")
            os.kill(pid, signal.SIGKILL)
        else:
            client.write_text("import os; os.kill(os.getpid(), 9)")
        return in_turn(host.shell("touch made"), "Done.")(request)

    model.script = script
    host.alone(*host.unrestricted)
    assert ("hook" if fault == "hook crashes" else "Tipstaff is not answering") in host.tool_results()[0]
    assert not (user.workspace / "made").exists()
