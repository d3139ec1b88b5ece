"""`tipstaff setup dsh` in the real DeepSeek Harness."""

import json
import subprocess
from pathlib import Path

import pytest

from tests.support.dsh import PRICED
from tests.support.hosts import eventually
from tipstaff.suite.scripted.script import in_turn, use


def alone(dsh, user):
    argv = dsh.argv()[2:]
    env = user.env | {"DEEPSEEK_BASE_URL": dsh.model.url}
    return subprocess.run(argv, env=env, cwd=user.workspace, stdin=subprocess.DEVNULL, capture_output=True, text=True)


def test_tools_and_spend_are_governed_alone_and_only_once_inside_a_run(dsh, user, model):
    dsh.without_titles()
    (user.workspace / ".env").write_text("NOTE=kept-in-the-file\n")
    model.script = in_turn(use("read", file_path=".env"), "Done.")
    assert user.json("setup", "dsh")["caps_spend"] is True
    assert ("there is no budget" in alone(dsh, user).stderr, model.requests) == (True, [])

    dsh.settings(models=f"{PRICED}[budget]\nrun = 2")
    assert alone(dsh, user).returncode == 0
    assert "(secret-file)" in dsh.tool_results()[0]
    assert json.loads(dsh.run("--json").stdout)["tools"] == {"deny": 1}
    eventually(lambda: len(user.log("run.ended")) == 3)
    assert (len(user.log("tool.decided")), len(user.log("model.settled"))) == (2, len(model.requests))

    user.settings("profil = 1")
    model.requests.clear()
    assert (alone(dsh, user).returncode, model.requests) == (1, [])

    user.json("setup", "dsh", "--undo")
    assert alone(dsh, user).returncode == 0
    assert "kept-in-the-file" in dsh.tool_results()[0]


@pytest.mark.parametrize("text", ["# Mine.\n[]\n", "---\r\n  - id: hmr  # Mine.\r\n    disabled: !!js 'true'\r\n"])
def test_the_users_patch_is_kept(dsh, user, text):
    file = Path(user.env["DSH_HOME"], "cordis.patch.yml")
    file.write_bytes(text.encode())
    assert [user.json("setup", "dsh")["changed"] for _ in range(2)] == [[str(file)], []]
    dumped = subprocess.run(["dsh", "headless", "--dump-config"], env=user.env, capture_output=True, text=True)
    assert "tipstaff-setup" in dumped.stdout
    user.json("setup", "dsh", "--undo")
    assert file.read_bytes() == text.encode()
