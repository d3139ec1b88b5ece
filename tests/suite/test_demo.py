import json
import os


def test_the_demo_holds_its_claims_with_no_key_and_no_sandbox_program(user, tmp_path):
    user.env["PATH"] = user.env["PATH"].split(os.pathsep)[0]
    done = user("demo", "--json", "--keep", tmp_path / "demo")
    assert done.returncode == 0, done.stderr
    assert len(json.loads(done.stdout)["claims"]) >= 4
    assert "The model is scripted" in done.stderr
    assert "Receipt for run" in done.stderr


def test_the_demo_does_not_write_into_a_folder_of_other_files(user):
    (user.workspace / "mine.txt").write_text("mine")
    assert user("demo", "--keep", ".").returncode == 2
    assert [path.name for path in user.workspace.iterdir()] == ["mine.txt"]
