import json

import pytest

EXTENSION = """
from tipstaff import Check, Result
from tipstaff.memory.providers import Recalled

class LineCount(Check, frozen=True, kw_only=True, tag="line-count"):
    path: str
    most: int

    def run(self, context):
        lines = context.read(self.path).count(b"\\n")
        return Result("pass" if 1 / self.most <= 1 / lines else "fail", f"{lines} lines")

class Archive:
    def recall(self, identity, task, limit):
        return [Recalled("from the archive")]
"""


@pytest.fixture(autouse=True)
def output(user):
    (user.workspace / "out.txt").write_text("first\nok\n")


def verify(user, content, *options):
    file = user.workspace.parent / "checks.json"
    file.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
    return user("verify", file, "--root", user.workspace, *options)


def statuses(done):
    return [json.loads(line)["status"] for line in done.stdout.splitlines()]


def test_one_line_for_each_check_in_order(user):
    checks = [
        {"type": "regex", "path": "out.txt", "pattern": "^ok$"},
        {"type": "file-exists", "path": "absent"},
        {"type": "file-exists", "path": "../checks.json"},
        {"type": "regex", "path": "out.txt", "patern": "^ok$"},
        {"type": "regx"},
        7,
    ]
    done = verify(user, checks, "--json")
    assert (done.returncode, statuses(done)) == (1, ["pass", "fail", "unavailable", "error", "error", "error"])
    assert "the nearest valid one is `pattern`" in done.stdout
    assert "the nearest valid one is `regex`" in done.stdout
    done = verify(user, json.dumps(checks[:1]).encode("utf-16"))
    assert (done.returncode, done.stdout) == (0, "pass        out.txt matches the pattern\n1 of 1 passed\n")


@pytest.mark.parametrize(
    "content", [b"[]", b"{}", b"[{},]", b'[{"type": "a", "type": "b"}]', b"[" * 100_000], ids=range(5)
)
def test_a_file_that_is_no_list_of_checks_is_bad_input(user, content):
    done = verify(user, content, "--json")
    assert (done.returncode, done.stdout) == (2, "")


def test_a_workspace_may_name_file_checks_but_commands_need_trust(user):
    settings = user.workspace / "tipstaff.toml"
    settings.write_text('[verify.checks.out]\ntype = "file-exists"\npath = "out.txt"\n')
    assert user.json("verify")["name"] == "out"
    settings.write_text('[verify.checks.run]\ntype = "command-exit"\ncommand = "touch ran"\n')
    assert user("verify").returncode == 2
    assert not (user.workspace / "ran").exists()
    user("config", "allow")
    assert user("verify").returncode == 0


def test_other_packages_add_checks_and_memory_providers(user, tmp_path):
    (tmp_path / "site/extra-1.dist-info").mkdir(parents=True)
    (tmp_path / "site/extra.py").write_text(EXTENSION)
    (tmp_path / "site/extra-1.dist-info/METADATA").write_text("Name: extra\nVersion: 1\n")
    points = "[tipstaff.checks]\nline-count = extra:LineCount\n[tipstaff.memory]\narchive = extra:Archive\n"
    (tmp_path / "site/extra-1.dist-info/entry_points.txt").write_text(points)
    user.env["PYTHONPATH"] = str(tmp_path / "site")
    given = [("out.txt", 2), ("out.txt", 1), ("out.txt", 0), ("../checks.json", 1)]
    done = verify(user, [{"type": "line-count", "path": path, "most": most} for path, most in given], "--json")
    assert statuses(done) == ["pass", "fail", "error", "unavailable"]
    user.settings('[memory]\nproviders = ["archive"]\n')
    assert user.json("memory", "select", "anything")["section"].endswith("- from the archive\n")
