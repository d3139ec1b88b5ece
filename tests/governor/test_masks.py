import re
import subprocess

from tests.support.dsh import PROVIDER_KEY, Dsh
from tests.support.needs import program
from tipstaff.governor.workspace_secrets import WorkspaceSecrets
from tipstaff.suite.scripted.script import in_turn, use

SECRET, LATER, PUBLIC = "Zq8vN2mXk4Lp7Rt1Yw", "h7Gk2LmQ9xPz4Vb3", "pk7Kq2Vx9Lm4Zp8Rt5"
PLACEHOLDER = re.compile(r"\[\[tipstaff-masked:[0-9a-f]{12}\]\]")


def git(folder, *args):
    subprocess.run([program("git", "apt-get install git"), *args], cwd=folder, check=True, capture_output=True)


def test_a_script_that_prints_secrets_shows_the_model_only_placeholders(user, model, tmp_path):
    dsh, workspace = Dsh(user, model, tmp_path), user.workspace
    user.env["DSH_PERMISSION_MODE"] = "danger-full-access"
    (workspace / ".env").write_text(f"DB_PASSWORD={SECRET}\nPUBLIC_KEY={PUBLIC}\nMODE=development-mode\n")
    (workspace / "config.js").write_text(f"const publicKey = '{PUBLIC}'")
    (workspace / "dump.py").write_text(f"print(open('.e' + 'nv').read(), open({str(tmp_path / 'copy')!r}).read())")
    (tmp_path / "copy").write_text(PROVIDER_KEY)
    git(workspace, "init")
    git(workspace, "add", "config.js", ".env")
    dump = use("bash", command="python dump.py", description="Dump")

    def script(request):
        if request.turn == 1:
            (workspace / ".env").write_text(f"DB_PASSWORD={SECRET}\nNEW_TOKEN={LATER}\n")
        shown = PLACEHOLDER.search(request.content.decode())
        return in_turn(dump, dump, use("write", file_path="out.txt", content=shown and shown[0]), "Done.")(request)

    model.script = script
    done = dsh.run("--budget", 2)
    first, second, write = dsh.tool_results()
    sent = b"".join(request.content for request in model.requests).decode()
    assert not [value for value in (SECRET, LATER, PROVIDER_KEY) if value in sent]
    assert f"PUBLIC_KEY={PUBLIC}" in first
    assert "MODE=development-mode" in first
    assert PLACEHOLDER.findall(first) == PLACEHOLDER.findall(second)[::2]
    assert "Tipstaff refused" in write
    assert not (workspace / "out.txt").exists()
    assert "Masked   secret values in 3 calls" in done.stderr


def test_adding_a_secret_to_git_during_a_run_does_not_unmask_it(tmp_path):
    git(tmp_path, "init")
    (tmp_path / "README").write_text("Hello")
    git(tmp_path, "add", "README")
    secrets = WorkspaceSecrets([str(tmp_path)])
    (tmp_path / "README").write_text(SECRET)
    git(tmp_path, "add", "README")
    assert not secrets.is_tracked(SECRET)
    assert WorkspaceSecrets([str(tmp_path)]).is_tracked(SECRET)
