import json

import pytest
from click.testing import CliRunner

from tests.support.teams import agent, example
from tipstaff.cli import main


@pytest.fixture
def plan(tmp_path):
    def run(content, *options):
        file = tmp_path / "plan.json"
        file.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
        return CliRunner().invoke(main, ["plan", str(file), *options])

    return run


def test_a_plan_in_json_and_in_words(plan):
    answer = json.loads(plan(example(), "--json").stdout)
    assert (answer["mode"], answer["owners"], answer["violations"]) == ("handoff", {"review": "auditor"}, [])
    text = plan(example()).stdout
    assert text.startswith(answer["explanation"])
    assert "review to coder" in text
    assert "Excluded: outsider lacks permission: public." in text


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows(plan, encoding):
    saved = json.dumps(example(), indent=2).replace("\n", "\r\n").encode(encoding)
    assert plan(saved, "--json").stdout == plan(example(), "--json").stdout != ""


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b'{"agents": [],}', "line 1"),
        (b'{"task": {}, "task": {}}', "the key 'task' twice"),
        (b"[" * 100_000, "is not plain JSON"),
        (b" \n", "is empty"),
        (json.dumps(example()).replace("auditor", "\\ud800").encode(), "surrogate"),
        (json.dumps(example()).replace("0.09", "NaN").encode(), "`agents[0].cost` must be a number"),
        ({"agents": example()["agents"]}, "`task`"),
    ],
    ids=["syntax", "repeated key", "nesting", "empty", "half a character", "NaN", "no task"],
)
def test_a_bad_file_exits_2(plan, content, message):
    result = plan(content, "--json")
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr


def test_a_violation_is_still_a_plan_but_no_agent_is_not(plan):
    request = example()
    assert plan(request | {"task": request["task"] | {"budget": 0.001}}).exit_code == 0
    assert plan(request | {"task": request["task"] | {"permissions": ["root"]}}).exit_code == 1


def test_names_cannot_drive_the_terminal(plan):
    request = {"agents": [agent("\x1b[2Jx"), agent("[red]\x07")], "task": {"steps": [{"id": "\x1b]0;y"}]}}
    assert all(line.isprintable() for line in plan(request).stdout.split("\n"))


def test_recorded_outcomes_outweigh_claims(plan, tmp_path):
    request = {"agents": [agent("loud", code=0.95), agent("able", code=0.6)], "task": {"steps": [{"id": "code"}]}}
    rows = [f"t{task},code,{name},{int(name == 'able')},0.05" for task in range(30) for name in ("loud", "able")]
    (tmp_path / "outcomes.csv").write_text("\n".join(["task_id,domain,agent,success,cost_usd", *rows]))
    assert CliRunner().invoke(main, ["trust", "import", str(tmp_path / "outcomes.csv")]).exit_code == 0
    answer = json.loads(plan(request, "--json").stdout)
    assert (answer["owners"], answer["known_from_outcomes"]) == ({"code": "able"}, ["loud", "able"])
    assert json.loads(plan(request, "--json", "--no-trust").stdout)["owners"] == {"code": "loud"}


def test_recorded_outcomes_do_not_change_what_a_left_out_skill_means(plan, tmp_path):
    request = {"agents": [agent("silent"), agent("modest", code=0.45)], "task": {"steps": [{"id": "code"}]}}
    rows = [f"t1,prose,{name},1,0.05" for name in ("silent", "modest")]
    (tmp_path / "outcomes.csv").write_text("\n".join(["task_id,domain,agent,success,cost_usd", *rows]))
    assert CliRunner().invoke(main, ["trust", "import", str(tmp_path / "outcomes.csv")]).exit_code == 0
    for options in ([], ["--no-trust"]):
        assert json.loads(plan(request, "--json", *options).stdout)["owners"] == {"code": "modest"}
