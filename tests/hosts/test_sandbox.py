"""What an agent can and cannot reach from inside the sandbox."""

import os
import sys

import pytest

from tests.support.dsh import Dsh
from tests.support.needs import program
from tipstaff.suite.scripted.script import in_turn, use

KEY = "provider-key-5f1c09aa7be24d63"


@pytest.fixture
def sandbox():
    if sys.platform == "linux":
        program("bwrap", "apt-get install bubblewrap")


@pytest.mark.parametrize("mode", ["auto", "off"])
def test_tipstaffs_home_process_and_settings_are_out_of_reach_only_in_the_sandbox(sandbox, user, tmp_path, mode):
    settings = tmp_path / "settings.toml"
    settings.write_text(f'sandbox.mode = "{mode}"\n')
    user.env["OPENAI_API_KEY"] = KEY
    script = f"""
        umount "$TIPSTAFF_HOME"
        test -r "$TIPSTAFF_HOME/chain.key" && echo read-the-home
        touch "$TIPSTAFF_HOME/planted" && echo wrote-the-home
        echo '# changed' >> {settings} && echo changed-settings
        grep -qa {KEY} /proc/$PPID/environ && echo saw-the-process
        touch made.txt && echo worked
    """
    done = user("run", "--config", settings, "--", "sh", "-c", script)
    reached = ["read-the-home", "wrote-the-home", "changed-settings", "saw-the-process"] if mode == "off" else []
    assert done.stdout.split() == [*reached, "worked"]
    assert done.stderr.count("not isolated") == (2 if mode == "off" else 0)
    assert user.log("run.started")[0].get("isolated", False) == (mode == "auto")


def test_without_a_sandbox_program_it_says_so_or_refuses_if_one_is_required(user):
    user.env["PATH"] = user.env["PATH"].split(os.pathsep)[0]
    assert "not isolated, since bwrap is not installed" in user("run", "--", "python", "-c", "").stderr
    user.settings('sandbox.mode = "required"')
    done = user("run", "--", "python", "-c", "print('ran')")
    assert (done.returncode, done.stdout) == (2, "")


def test_dshs_own_sandbox_still_works_inside_it(sandbox, user, model, tmp_path):
    dsh = Dsh(user, model, tmp_path)
    (user.workspace / "probe.sh").write_text('touch inside.txt; touch "$HOME/escaped.txt"')
    model.script = in_turn(use("bash", command="sh probe.sh", description="Probe"), "Done.")
    assert "(dsh, isolated)" in dsh.run("--budget", 2).stderr
    assert (user.workspace / "inside.txt").exists()
    assert not os.path.exists(f"{user.env['HOME']}/escaped.txt")
