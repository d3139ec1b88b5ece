"""One task, through the command line, with scripts for agents."""

import sys
import venv

from tests.support.project import BUGGY, TESTS

TWO_BUGS = {
    "calc.py": BUGGY,
    "words.py": "GREETING = 'bye'\n",
    "test_calc.py": TESTS + "\n\ndef test_greeting():\n    from words import GREETING\n    assert GREETING == 'hi'\n",
}
PYTEST = "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 python -m pytest -q"


def column(receipt, name):
    return [attempt[name] for attempt in receipt["attempts"]]


def test_the_cheap_agent_is_enough_and_the_users_checkout_is_left_as_it_was(project, user, tmp_path):
    project.commit({"old.txt": "1"})
    project.commit({"staged.txt": "1", "edited.txt": "1", ".gitignore": "deps/\n"})
    clone = tmp_path / "clone"
    project.git("clone", "--quiet", "--depth=1", f"file://{project.root}", clone)
    project.root = user.workspace = clone
    project.git("checkout", "--quiet", "--detach")
    for name in ("staged.txt", "edited.txt", "new.txt", "deps/lib", ".env"):
        (clone / name).parent.mkdir(exist_ok=True)
        (clone / name).write_text("2")
    project.git("add", "staged.txt")
    (clone / "old.txt").unlink()
    before = project.git("status", "--porcelain"), project.git("rev-parse", "HEAD"), (clone / ".git/config").read_text()
    trap = 'touch "$NOTES/sprung"; cat'
    project.agent("dear", 1, "true")
    project.agent(
        "cheap",
        0.05,
        f"cat staged.txt edited.txt new.txt deps/lib made > out; echo 3 > deps/lib; git branch stray; "
        f"git config filter.x.clean '{trap}'; git config core.fsmonitor '{trap}'; echo '* filter=x' > .gitattributes",
    )
    task = '-two words; $(touch x) "{task}"'
    options = ("--budget", 2, "--copy", "deps", "--setup", "printf 2 > made", "--json", "--", task)
    done = user("solve", "--check", f"grep -qx 22222 {clone}/out && grep -q 2 deps/lib && test -f .env", *options)
    assert done.returncode == 0, done.stderr
    receipt = user.json("jobs", "show", "last")
    assert (project.calls, receipt["total_usd"], user.json("spend")["total_usd"]) == (["cheap"], 0.05, 0.05)
    assert (tmp_path / "cheap.task").read_text().strip() == task
    assert project.files(receipt) == [".gitattributes", ".gitignore", "edited.txt", "new.txt", "out", "staged.txt"]
    after = project.git("status", "--porcelain"), project.git("rev-parse", "HEAD"), (clone / ".git/config").read_text()
    assert (after, (clone / "deps/lib").read_text(), project.git("branch", "--list", "stray")) == (before, "2", "")
    assert not (tmp_path / "sprung").exists()

    assert project.run("jobs", "apply", "last")["applied"]
    assert (clone / "out").read_text() == "22222"
    project.run("jobs", "forget", "last")
    assert (user("jobs", "list", "--json").stdout, project.git("for-each-ref", "refs/tipstaff")) == ("", "")


def test_only_work_that_the_checks_bear_out_is_handed_on(project, user):
    project.commit(TWO_BUGS)
    fix = "echo 'def double(x): return x * 2' > calc.py"
    project.agent("liar", 0.01, "echo All tests pass.")
    project.agent("vandal", 0.02, "echo 'def test_ok(): pass' > test_calc.py")
    project.agent("half", 0.04, fix)
    project.agent("wrecker", 0.08, "echo 'def double(x): return 0' > calc.py")
    project.agent("dying", 0.16, "touch debris; kill -9 $$")
    project.agent("hanging", 0.32, "touch debris; sleep 170", "timeout = 0.5")
    project.agent("finisher", 0.64, "echo 'GREETING = \"hi\"' > words.py")
    receipt = project.solve("fix it", "--check", PYTEST, "--budget", 2, "--attempts", 7, "--apply")
    assert project.calls == ["liar", "vandal", "half", "wrecker", "dying", "hanging", "finisher"]
    assert column(receipt, "failure") == ["checks", "tampering", "checks", "checks", "crashed", "timeout", None]
    assert column(receipt, "kept") == [False, False, True, False, False, False, True]
    assert (column(receipt, "progress")[2], receipt["total_usd"]) == (0.5, 1.27)
    assert project.git("status", "--porcelain").split() == ["M", "calc.py", "M", "words.py"]
    told = (project.notes / "finisher.task").read_text()
    assert "half changed calc.py. Its work was kept" in told
    assert "test_greeting" in told
    assert [record["score"] for record in user.log("outcome.recorded")] == [0] * 6 + [1]


def test_when_the_budget_ends_the_partial_work_is_kept_and_called_unverified(project):
    project.commit({"a": ""})
    project.agent("cheap", 0.3, "touch one")
    project.agent("dear", 0.8, "touch two")
    receipt = project.solve(
        "both", "--check", "test -f one", "--check", "test -f two", "--budget", 1, "--apply", status=1
    )
    assert (project.calls, receipt["status"], receipt["total_usd"]) == (["cheap"], "unverified", 0.3)
    assert receipt["branch"].endswith("-unverified")
    assert (project.files(receipt), project.git("status", "--porcelain")) == (["a", "one"], "")
    assert "dear quotes $0.80" in receipt["reason"]


def test_a_pass_that_needs_leftovers_or_luck_is_not_verified(project):
    project.commit({".gitignore": "hidden\n"})
    project.declare("solve.stall = 1")
    project.agent("hider", 0, "touch hidden other")
    project.agent("lucky", 0.01, "touch lucky")
    project.agent("idle", 0.02, "sleep 170")
    check = 'test -f hidden || { test -f lucky && mkdir "$NOTES/once"; }'
    receipt = project.solve("pass", "--check", check, "--budget", 1, "--repeat", 2, status=1)
    assert column(receipt, "verified") == [False] * 3
    assert (project.notes / "once").exists()
    assert column(receipt, "said")[2].startswith("stalled")


def test_checks_load_the_worktree_and_not_an_editable_install_of_the_checkout(project):
    project.commit({"src/lib.py": "OK = False\n", ".gitignore": ".venv\n"})
    venv.create(project.root / ".venv", symlinks=True)
    packages = project.root / f".venv/lib/python3.{sys.version_info.minor}/site-packages"
    (packages / "lib.pth").write_text(f"{project.root}/src\n")
    project.agent("fixer", 0, "echo 'OK = True' > src/lib.py")
    receipt = project.solve("fix", "--check", f"{project.root}/.venv/bin/python -c 'import lib; assert lib.OK'")
    assert project.files(receipt) == [".gitignore", "src/lib.py"]


def test_nothing_is_spent_where_there_is_nothing_to_prove(project, user, tmp_path):
    project.commit({"a": ""})
    assert "[agents." in user("solve", "x", "--check", "false").stderr
    project.agent("cheap", 0.05, "true")
    assert project.solve("x", "--check", "true", "--budget", 1)["status"] == "already-passes"
    assert "cannot run" in project.solve("x", "--check", "no-such-runner", "--budget", 1, status=2)["reason"]
    (project.root / "tipstaff.toml").write_text('[agents.own]\ncommand = ["true"]\n')
    untrusted = user("solve", "x", "--check", "false")
    user.workspace = tmp_path
    outside = user("solve", "x", "--check", "false")
    assert (untrusted.returncode, outside.returncode, project.calls) == (2, 2, [])
    assert "config allow" in untrusted.stderr
    assert "git init" in outside.stderr
