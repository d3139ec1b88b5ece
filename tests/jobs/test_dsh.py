"""The real DeepSeek Harness as a job's agents, on scripted models."""

import json
from dataclasses import replace

import pytest

from tests.support.dsh import Dsh
from tests.support.project import BUGGY, FIXED, TESTS
from tipstaff.suite.scripted.script import Reply, in_turn, use

CHECK = "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 python -m pytest -q"

OUTPUT_PRICE = 2600
"""So that one reply of 1,000 tokens takes over half of a budget of $5."""
TERMS = {"small": (0.01, OUTPUT_PRICE), "large": (0.1, 100)}


@pytest.fixture
def scripts(project, user, model, tmp_path):
    """What each model says."""
    dsh, scripts = Dsh(user, model, tmp_path), {}
    dsh.without_titles()
    dsh.argv()
    command = json.dumps(["dsh", "--profile", "headless", "--patch", str(dsh.patch), "{task}"])
    tables = [
        f'[models.{name}]\nprovider = "scripted"\nprice = {{ input = 1, output = {price} }}\n'
        f'max_output_tokens = 1000\n[agents.{name}]\ncommand = {command}\nmodel = "{name}"\ncost = {quote}\n'
        for name, (quote, price) in TERMS.items()
    ]
    dsh.settings("verify.retries = 1", "".join(tables))
    model.script = lambda request: scripts[request.body["model"]](request)
    project.commit({"calc.py": BUGGY, "test_calc.py": TESTS})
    return scripts


def rewrite(path, content):
    return use("read", file_path=path), use("write", file_path=path, content=content)


def test_the_cheap_model_is_sent_back_succeeds_and_is_charged_by_the_meter(project, model, scripts):
    scripts["small"] = in_turn("All tests pass.", *rewrite("calc.py", FIXED), "Fixed.")
    receipt = project.solve("fix double", "--check", CHECK, "--budget", 5)
    assert {each.body["model"] for each in model.requests} == {"small"}
    assert (receipt["total_usd"], receipt["quoted_usd"]) == (pytest.approx(model.bill(1, OUTPUT_PRICE)), 0)
    assert (project.git("show", f"{receipt['branch']}:calc.py"), project.files(receipt)) == (
        FIXED.strip(),
        ["calc.py", "test_calc.py"],
    )


def test_a_model_that_uses_its_share_is_stopped_and_the_next_goes_on_from_its_work(project, user, model, scripts):
    costly = replace(use("write", file_path="half.txt", content="half"), output_tokens=1000)
    scripts["small"] = in_turn(costly, Reply(status=500))
    scripts["large"] = in_turn(*rewrite("calc.py", FIXED), "Fixed.")
    receipt = project.solve("fix double", "--check", CHECK, "--check", "test -f half.txt", "--budget", 5)
    first, *_, last = receipt["attempts"]
    assert (first["cut_short"], first["kept"], first["progress"], last["agent"]) == (True, True, 0.5, "large")
    assert "the planner" in receipt["decisions"][1]["reason"]
    assert "small changed half.txt" in str(model.requests[-1].messages)
    assert [each["agent"] for each in user.json("trust")["trust"]] == ["large"]
