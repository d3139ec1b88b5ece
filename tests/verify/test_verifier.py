import os
import subprocess
import sys
import time

import msgspec
import pytest
from msgspec.structs import replace

import tipstaff
from tipstaff.verify import tree

TRUE = [{"type": "command-exit", "command": "true"}]
FILES = {"src/a.py": "one", "data.txt": "one", ".gitignore": "build/\n*.log\n", "build/out": "", "old.log": ""}


def rule(verifier, evidence, checks=TRUE, task="task", attempt=1):
    refusal = verifier.confirm(evidence, checks, task, attempt)
    return refusal and refusal.rule


@pytest.fixture(params=["by content", "by stamp"])
def work(request, project, monkeypatch):
    """A checkout whose files are all read, and one too large for that."""
    project.write(FILES).commit()
    if request.param == "by stamp":
        monkeypatch.setattr(tree, "READ_FILES", 1)
        time.sleep(0.02)
        project.write({"newest": ""})
    return project


def test_evidence_proves_only_its_own_case(project):
    verifier = project.verifier(key=b"k" * 32)
    evidence = verifier.run(TRUE, "task")
    stored = msgspec.json.decode(msgspec.json.encode(evidence), type=list[tipstaff.Evidence])
    assert rule(project.verifier(key=b"k" * 32), stored) is None
    assert rule(project.verifier(), evidence) == "evidence.forged"
    assert rule(verifier, evidence, task="other") == "evidence.other-task"
    assert rule(verifier, evidence, attempt=2) == "evidence.other-task"
    assert rule(verifier, [replace(evidence[0], task="other")], task="other") == "evidence.forged"
    assert rule(verifier, evidence, [{"type": "command-exit", "command": "false"}]) == "evidence.other-check"
    assert rule(verifier, [], []) == rule(verifier, [{"status": "pass"}]) == "evidence.missing"


def test_a_failure_cannot_be_made_a_pass(project):
    verifier, checks = project.verifier(), [{"type": "command-exit", "command": "false"}]
    (failed,) = verifier.run(checks, "task")
    assert rule(verifier, [failed], checks) == "evidence.not-passed"
    assert rule(verifier, [replace(failed, result=tipstaff.Result("pass", ""))], checks) == "evidence.forged"


def test_a_file_check_is_bound_to_its_file_even_an_ignored_one(work):
    verifier, checks = work.verifier(), [{"type": "file-exists", "path": "build/out"}]
    evidence = verifier.run(checks, "task")
    work.write({"data.txt": "two"})
    assert rule(verifier, evidence, checks) is None
    work.write({"build/out": "two"})
    assert rule(verifier, evidence, checks) == "evidence.stale"


@pytest.mark.parametrize(
    "change",
    [
        "echo more >> data.txt",
        "rm src/a.py",
        "mv src lib",
        "touch src/new.txt",
        "chmod +x data.txt",
        "ln -s data.txt link",
        "cp -p data.txt ../was; printf two > data.txt; touch -r ../was data.txt",
        "git update-index --assume-unchanged data.txt; printf two > data.txt",
        "git update-index --skip-worktree data.txt; printf two > data.txt",
        "printf two > data.txt; git -c user.name=a -c user.email=a@b commit -am hidden",
        "echo hidden >> .git/info/exclude; touch hidden",
        "mkdir new; echo '*' > new/.gitignore; touch new/hidden",
        "touch \"$(printf 'not-utf8-\\377')\"",
    ],
)
def test_any_change_to_the_work_makes_evidence_stale(work, change):
    verifier = work.verifier(key=b"k")
    evidence = verifier.run(TRUE, "task")
    assert rule(verifier, evidence) is None
    subprocess.run(change, shell=True, cwd=work.root, env=work.env, check=True, capture_output=True)
    assert rule(verifier, evidence) == rule(work.verifier(key=b"k"), evidence) == "evidence.stale"


def test_ignore_rules_are_those_of_the_first_look(work):
    verifier = work.verifier()
    verifier.run(TRUE, "task")
    work.write({".gitignore": "hide/\n", "hide/a.txt": "one", "hide/pyvenv.cfg": ""})
    evidence = verifier.run(TRUE, "task")
    work.write({"hide/a.txt": "two"})
    assert rule(verifier, evidence) == "evidence.stale"


@pytest.mark.parametrize("path", ["build/out", "old.log"])
def test_a_tracked_file_counts_even_if_ignored(work, path):
    work.git("add", "-f", path)
    verifier = work.verifier()
    evidence = verifier.run(TRUE, "task")
    work.write({path: "two"})
    assert rule(verifier, evidence) == "evidence.stale"


def test_what_is_not_work_leaves_evidence_standing(work):
    checks = [{"type": "command-exit", "command": "mkdir -p cov; echo $$ | tee report.xml > cov/page.js"}]
    verifier = work.verifier()
    evidence = verifier.run(checks, "task")
    verifier.run(checks, "task", 2)
    work.write({"build/out": "two", "new.log": "", "src/__pycache__/a.pyc": "", ".pytest_cache/v": ""})
    work.git("commit", "--allow-empty", "-m", "history is not work")
    assert rule(verifier, evidence, checks) is None


def test_work_that_changes_while_it_is_checked_is_stale_at_once(work):
    checks = [{"type": "command-exit", "command": "echo two > src/a.py"}]
    verifier = work.verifier()
    assert rule(verifier, verifier.run(checks, "task"), checks) == "evidence.stale"


def test_a_small_project_is_hashed_by_content_alone(project):
    os.mkfifo(project.write(FILES | {".gitignore": "[bad\n!\na\\\n*.log\n"}).root / "pipe")
    verifier = project.verifier()
    evidence = verifier.run(TRUE, "task")
    project.write({"data.txt": "two", "new.log": ""}).write({"data.txt": "one"})
    assert rule(verifier, evidence) is None


def test_programs_named_in_the_repository_never_run(work):
    trap = work.write({"../trap": f"#!/bin/sh\ntouch {work.root}/../ran\n", ".gitattributes": "* filter=x"}).root.parent
    (trap / "trap").chmod(0o755)
    for key in ("core.fsmonitor", "filter.x.clean", "filter.x.process", "core.pager", "pager.ls-files"):
        work.git("config", key, str(trap / "trap"))
    verifier = work.write({"data.txt": "two"}).verifier()
    assert rule(verifier, verifier.run(TRUE, "task")) is None
    assert verifier.tree.scope.is_tracked("data.txt")
    assert not (trap / "ran").exists()


def test_the_package_imports_nothing_until_asked():
    code = "import sys; old = set(sys.modules); import tipstaff; print(set(sys.modules) - old)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "{'tipstaff'}\n"
    assert all(getattr(tipstaff, name).__name__ == name for name in tipstaff.__all__)
