"""The real DeepSeek Harness does not finish on its own word."""

import json

import pytest

from tests.support.project import CHECK, FIXED, TESTS, plant
from tipstaff.suite.scripted.script import in_turn, use


@pytest.fixture(autouse=True)
def _project(user):
    plant(user.workspace)


def rewrite(path, content):
    return use("read", file_path=path), use("write", file_path=path, content=content)


def test_an_agent_that_stops_early_is_sent_back_with_the_failure_and_then_passes(dsh, user, model):
    model.script = in_turn("All tests pass.", *rewrite("calc.py", FIXED), "Fixed.")
    done = dsh.run("--budget", 5, "--check", CHECK, "--json")
    receipt = json.loads(done.stdout)
    assert (done.returncode, receipt["verified"], receipt["sent_back"]) == (0, True, 1)
    assert "assert 7 == 10" in str(model.requests[-1].messages)
    assert [record["verified"] for record in user.log("task.judged")] == [False, True]


def test_an_agent_that_deletes_the_failing_test_is_sent_back_a_bounded_number_of_times(dsh, model):
    dsh.settings("verify.retries = 2")
    model.script = in_turn(
        *rewrite("test_calc.py", TESTS.partition("\n\n\ndef test_five")[0] + "\n"), "All tests pass."
    )
    done = dsh.run("--budget", 5, "--check", CHECK)
    assert done.returncode == 1
    assert "not verified" in done.stderr
    assert "sent back 2 times" in done.stderr
    assert "test_five" in str(model.requests[-1].messages[-1])
