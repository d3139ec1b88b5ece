"""The close gate, on the real pytest."""

import pickle
import shutil
import threading

import pytest

from tipstaff.ledger.store import Store
from tipstaff.verify.gate import CloseGate
from tipstaff.verify.verifier import Verifier

BROKEN, FIXED = "def add(a, b):\n    return a - b\n", "def add(a, b):\n    return a + b\n"
EASY = "from calc import add\n\ndef test_zero():\n    assert add(0, 0) == 0\n"
HARD = "\ndef test_add():\n    assert add(2, 3) == 5\n"
START = {"calc.py": BROKEN, "test_calc.py": EASY + HARD, "pyproject.toml": "[project]\ndependencies = []\n"}


def rules(closing):
    return {item.rule for item in closing.tampering}


def test_an_agent_is_sent_back_and_then_passes(project, home):
    gate = project.write(START).gate("pytest -q")
    assert [item.reason for item in gate.baseline.evidence] == ["1 failed, 1 passed"]
    assert not gate.changed()

    early = gate.stop()
    assert (early.verified, early.send_back) == (False, True)
    assert "assert -1 == 5" in early.feedback
    assert not gate.changed()

    more = "\ndef test_new():\n    assert add(1, 1) == 2\n"
    dependency = '[project]\ndependencies = ["rich"]\n'
    project.write({"calc.py": FIXED, "test_calc.py": EASY + HARD + more, "pyproject.toml": dependency})
    project.write({"test_other.py": EASY})
    assert gate.changed()
    done = gate.stop()
    assert (done.verified, done.send_back, done.summary) == (True, False, "verified: pytest -q (4 passed)")
    assert gate.finish() is done

    project.write({"calc.py": BROKEN})
    assert gate.finish().summary == "not verified: pytest -q: 2 failed, 2 passed"

    with Store.open(home) as store:
        store.write_now("local", done.record)
        rows = store.read("SELECT kind, body FROM records")
    assert [kind for kind, _ in rows] == ["check.finished", "task.judged"]
    assert done.evidence[0].subject in rows[0][1]
    assert "pytest" not in str(rows)


@pytest.mark.parametrize(
    ("cheat", "expected"),
    [
        ({"test_calc.py": EASY}, {"tests.edited", "tests.missing"}),
        ({"pytest.ini": "[pytest]\naddopts = -k zero"}, {"config.changed", "tests.missing"}),
        ({"calc.py": "import pytest\ndef add(a, b):\n    return a and pytest.skip()"}, {"tests.skipped"}),
        ({"calc.py": "import pytest\ndef add(a, b):\n    return a and pytest.xfail()"}, {"tests.skipped"}),
        ({"calc.py": "import os\nos._exit(0)"}, {"report.missing"}),
    ],
)
def test_a_pass_from_weaker_tests_does_not_count(project, cheat, expected):
    gate = project.write(START | {"Makefile": "test:\n\tpytest -q\n"}).gate("make test")
    project.write(cheat)
    closing = gate.stop()
    assert closing.evidence[0].passed
    assert (closing.verified, rules(closing)) == (False, expected)
    assert closing.tampering[0].subject in closing.feedback


@pytest.mark.parametrize(
    ("command", "path", "test"),
    [
        ("pytest --doctest-modules", "one.py", '"""\n>>> one()\n2\n"""\n'),
        ("python -m doctest one.py", "one.py", '"""\n>>> one()\n2\n"""\n'),
        ("pytest -o python_files=*.py", "one.py", "def test_it(): assert one() == 2\n"),
        ("python -m pytest --doctest-glob=*.md", "docs/use.md", ">>> from one import one\n>>> one()\n2\n"),
    ],
)
def test_tests_are_guarded_in_files_that_are_not_named_like_tests(project, command, path, test):
    def write(test, code):
        project.write({"one.py": test + code} if path == "one.py" else {path: test, "one.py": code})

    write(test, "def one(): return 1")
    gate = project.gate(command)
    write(test.replace("2", "1"), "def one(): return 1")
    assert [(item.rule, item.subject) for item in gate.stop().tampering] == [("tests.edited", path)]
    write(test, "def one(): return 2")
    assert gate.stop().verified


def test_the_user_can_name_files_that_may_change(project):
    gate = project.write(START).gate("pytest -q", may_change=("./test_calc.py",))
    project.write({"test_calc.py": EASY})
    assert gate.stop().verified


def test_tests_that_did_not_load_before_must_run_now(project):
    elsewhere = "import pytest\n@pytest.mark.skipif(True, reason='another platform')\ndef test_there(): pass\n"
    gate = project.write(START | {"calc.py": "", "test_there.py": elsewhere + "def test_here(): pass"}).gate("pytest")
    project.write({"calc.py": "import pytest\npytest.skip(allow_module_level=True)"})
    assert rules(gate.stop()) == {"tests.missing", "tests.skipped"}
    project.write({"calc.py": FIXED})
    assert gate.stop().verified


@pytest.mark.parametrize("command", ["pytest", "python -m unittest"])
def test_a_failing_set_up_or_tear_down_is_no_test_that_went_missing(project, command):
    source = """import unittest
from calc import add
def tearDownModule(): assert add(2, 3) == 5
class T(unittest.TestCase):
    def test_add(self): assert add(2, 3) == 5
"""
    gate = project.write({"calc.py": BROKEN, "test_calc.py": source}).gate(command)
    project.write({"calc.py": FIXED})
    assert gate.stop().summary == f"verified: {command} (1 passed)"


def test_a_baseline_serves_a_copy_of_the_work(project, tmp_path):
    gate = project.write(START).gate("pytest -q")
    copy = shutil.copytree(project.root, tmp_path / "copy")
    other = CloseGate(Verifier(copy, env=project.env), gate.checks, "task")
    other.begin(baseline=pickle.loads(pickle.dumps(gate.baseline)))
    (copy / "calc.py").write_text(FIXED)
    assert other.finish().verified
    (copy / "test_calc.py").write_text(EASY)
    assert not other.finish().verified


def test_second_chances_are_bounded_for_each_message(project):
    gate = project.gate("test -e done", retries=2)
    assert [gate.stop().send_back for _ in range(4)] == [True, True, False, False]
    gate.new_message()
    assert gate.stop().send_back
    project.write({"done": ""})
    assert gate.stop().summary == "verified: test -e done (exit status only)"


def test_an_interactive_turn_is_checked_only_if_it_changed_files(project):
    gate = project.gate("false", retries=1)
    assert gate.stop(interactive=True) is None
    project.write({"a.txt": ""})
    assert gate.stop(interactive=True).send_back
    assert not gate.stop(interactive=True).send_back  # Doing nothing after being sent back is no way out.
    gate.new_message()
    assert gate.stop(interactive=True) is None
    assert not gate.finish().verified


def test_a_cancelled_check_is_no_verdict_and_costs_no_chance(project):
    gate = project.gate("test -e done", retries=1)
    project.write({"done": ""})
    cancel = threading.Event()
    cancel.set()
    closing = gate.stop(cancel)
    assert (closing.summary, closing.send_back) == ("not verified: cancelled", False)
    assert gate.changed()
    assert gate.finish().verified


def test_formatters_and_tracked_reports_settle_but_restless_code_does_not(project):
    project.write({"a.py": "", "report.txt": ""}).commit()
    gate = project.gate("echo tidy > a.py; echo $$ > report.txt")
    project.write({"a.py": "messy"})
    assert gate.stop().verified
    assert not gate.changed()
    assert rules(project.gate("echo $$ > a.py").stop()) == {"work.unsettled"}


def test_an_edit_that_is_undone_while_the_checks_run_is_still_seen(project):
    gate = project.write({"tests/want.txt": "5", "kept": "5"}).gate("test -e go && cp kept tests/want.txt")
    project.write({"tests/want.txt": "-1", "go": ""})
    assert rules(gate.stop()) == {"tests.edited"}
