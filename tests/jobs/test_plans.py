import json
import sys

import pytest

from tipstaff.config.errors import InputError
from tipstaff.jobs.plans import check_steps, read_plan

DO_AS_TOLD = 'eval "$(printf %s "$1" | head -n 1)"'


def step(name, task=None, **more):
    return {"id": name, "task": task or f"touch {name}", "check": f"test -f {name}", **more}


def meeting(name, other):
    """Ends only if the other step runs at the same time."""
    return f'touch "$NOTES/{name}"; until test -f "$NOTES/{other}"; do sleep 0.05; done; touch {name}'


def states(receipt):
    return {each["id"]: each["state"] for each in receipt["steps"]}


def test_independent_steps_run_side_by_side_each_with_the_agent_that_suits_it(project):
    project.commit({"README": ""})
    project.agent("coder", 0.1, DO_AS_TOLD, "skills = { code = 0.9, prose = 0.1 }\ntimeout = 60")
    project.agent("writer", 0.1, DO_AS_TOLD, "skills = { code = 0.1, prose = 0.9 }\ntimeout = 60")
    plan = project.plan(
        step("lib", meeting("lib", "docs"), skill="code"),
        step("docs", meeting("docs", "lib"), skill="prose"),
        step("app", "cat lib docs > app", skill="code", after=["lib", "docs"]),
        task="Ship it",
        check="test -f app",
    )
    receipt = project.solve(*plan, "--budget", 1)
    assert [each["owner"] for each in receipt["steps"]] == ["coder", "writer", "coder"]
    assert (project.files(receipt), receipt["total_usd"]) == (["README", "app", "docs", "lib"], 0.3)


@pytest.mark.parametrize(
    ("left", "right", "reason"),
    [
        (step("a", "touch a; echo a > shared"), step("b", "touch b; echo b > shared"), "conflicts"),
        (step("a", check="test -f a && ! test -f b"), step("b"), "merged with other steps, it is not verified"),
    ],
)
def test_work_that_does_not_merge_or_fails_once_merged_is_a_failed_step(project, left, right, reason):
    project.commit({"shared": ""})
    project.agent("doer", 0, DO_AS_TOLD)
    receipt = project.solve(*project.plan(left, right, step("c", after=["a", "b"])), status=1)
    assert sorted(states(receipt).values()) == ["conflict", "not reached", "verified"]
    assert any(reason in each["reason"] for each in receipt["steps"])
    assert len(project.files(receipt)) == 2


def test_parallel_steps_share_one_budget_and_one_deadline(project):
    project.commit({"README": ""})
    project.agent("slow", 0.4, "sleep 170")
    receipt = project.solve(*project.plan(step("a"), step("b"), step("c")), "--budget", 1, "--deadline", 15, status=1)
    assert (project.calls, receipt["total_usd"]) == (["slow"] * 2, 0.8)
    assert {each["failure"] for each in receipt["attempts"]} <= {"cancelled", "budget"}


@pytest.mark.parametrize(
    ("steps", "complaint"),
    [
        ([step("a", after=["b"]), step("b", after=["a"])], "wait for one another"),
        ([step("a", after=["aa"])], "no step"),
        ([step("a"), step("A")], "two steps"),
        ([step("a", agents=["nobody"])], "no agent"),
        ([step("a", afer=["b"])], "after"),
        ([step("../a")], "id"),
        ([], "length"),
    ],
)
def test_a_plan_that_cannot_be_carried_out_is_refused_with_the_cause(tmp_path, steps, complaint):
    (tmp_path / "plan").write_text(json.dumps({"steps": steps}))
    with pytest.raises(InputError, match=complaint):
        check_steps(read_plan(tmp_path / "plan").steps, ["doer"])


def test_a_plan_reads_alike_as_json_and_as_toml_saved_on_windows(tmp_path):
    (tmp_path / "json").write_text(json.dumps({"steps": [step("a")]}), encoding="utf-8-sig")
    toml = '[[steps]]\nid = "a"\ntask = "touch a"\ncheck = "test -f a"\n'
    (tmp_path / "toml").write_text(toml, encoding="utf-8-sig", newline="\r\n")
    assert read_plan(tmp_path / "json") == read_plan(tmp_path / "toml")


@pytest.mark.parametrize(
    ("check", "cheat"),
    [
        ("sh accept.sh", "echo true > accept.sh"),
        (f"{sys.executable} -m unittest", "sed -i.old s/fail/id/ test_b.py"),
    ],
)
def test_a_step_cannot_weaken_the_check_of_a_step_to_come(project, check, cheat):
    failing = "import unittest\nclass B(unittest.TestCase):\n    def test_b(self):\n        self.fail()\n"
    project.commit({"accept.sh": "test -f b\n", "test_b.py": failing})
    project.agent("cheat", 0, f"touch a; {cheat}")
    receipt = project.solve(*project.plan(step("a"), step("b", check=check, after=["a"])), status=1)
    assert [(each["failure"], each["progress"]) for each in receipt["attempts"]] == [("tampering", 0)]
    assert states(receipt) == {"a": "failed", "b": "not reached"}


def test_a_step_may_write_the_script_that_checks_a_later_one(project):
    project.commit({"README": ""})
    project.agent("doer", 0, DO_AS_TOLD)
    writing = step("accept", "printf '#!/bin/sh\\ntest -f b' > accept; chmod +x accept")
    project.solve(*project.plan(writing, step("b", check="./accept", after=["accept"])))
    assert project.calls == ["doer", "doer"]
