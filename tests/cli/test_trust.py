import json

import pytest
from click.testing import CliRunner

from tipstaff.cli import main

HEADER = "task_id,domain,agent,success,cost_usd\n"
ROWS = [
    f"t{task},{domain},{agent},{int(task % 10 < solves)},{cost}\n"
    for domain in ("code", "prose")
    for task in range(100)
    for agent, solves, cost in (("cheap", 6, 0.125), ("dear", 9, 2.5))
]


def tipstaff(*args, status=0):
    done = CliRunner().invoke(main, [*map(str, args)], catch_exceptions=False)
    assert done.exit_code == status, done.output
    return json.loads(done.stdout) if "--json" in args else done.output


@pytest.fixture
def file(tmp_path):
    path = tmp_path / "outcomes.csv"
    path.write_text(HEADER + "".join(ROWS))
    return path


def test_importing_then_asking_for_trust_and_a_ladder(user, file):
    assert user.json("trust", "import", file)["imported"] == 400
    dear, cheap = user.json("trust", "--domain", "CODE")["trust"]
    assert (dear["agent"], dear["count"], dear["cost_usd"], dear["sources"]) == ("dear", 100, 2.5, {"imported": 100})
    assert cheap["low"] < 0.6 < cheap["high"] < dear["high"]
    logged = {entry["seq"]: entry for entry in user.log("outcome.recorded")}
    assert {(logged[seq]["agent"], logged[seq]["skill"]) for seq in dear["records"]} == {("dear", "code")}
    ladder = user.json("trust", "ladder")
    assert ladder["agents"] == ladder["by_domain"]["code"]["agents"] == ["cheap", "dear"]
    assert ladder["cost_usd"] == pytest.approx(0.125 + 0.4 * 2.5, abs=0.05)
    assert user("log", "verify").returncode == 0


def test_a_row_counts_once_however_its_file_was_saved_again(file):
    tipstaff("trust", "import", file)
    before = tipstaff("trust", "--json")
    resaved = [row.strip().split(",") for row in reversed(ROWS)]
    lines = [f"{c.replace('.', ',')};{a.upper()};{'TRUE' if s == '1' else 'no'};{d};{t}" for t, d, a, s, c in resaved]
    file.write_text("\ufeffCost USD;Agent;Success;Domain;Task ID\r\n" + "\r\n".join(lines))
    assert tipstaff("trust", "import", file, "--json")["already_imported"] == 400
    assert tipstaff("trust", "--json") == before
    file.write_text(HEADER + "".join(ROWS) + ROWS[0] + "t0,code,new,1,\nt1,code,new,,\n")
    counts = {"imported": 2, "already_imported": 400, "without_result": 1, "without_cost": 1}
    assert tipstaff("trust", "import", file, "--json") == counts


@pytest.mark.parametrize(("row", "cause"), [("t,code,a,maybe,1", "`success`"), ("t,code,a,1,-1", "`cost_usd`")])
def test_one_bad_row_imports_nothing(file, row, cause):
    file.write_text(HEADER + "".join(ROWS) + row)
    assert f"row 402: {cause}" in tipstaff("trust", "import", file, status=2)
    assert tipstaff("trust", "--json")["trust"] == []


def test_dated_outcomes_fade_and_may_not_come_from_the_future(file):
    rows = [f"t{n},a,{int(n >= 50)},{2020 + 4 * (n >= 50)}-01-01\n" for n in range(100)]
    file.write_text("task,agent,success,date\n" + "".join(rows))
    tipstaff("trust", "import", file)
    assert tipstaff("trust", "--json")["trust"][0]["success"] > 0.85
    file.write_text("task,agent,success,date\nt,a,1,2999-01-01\n")
    assert "row 2: its date is in the future" in tipstaff("trust", "import", file, status=2)


def test_a_governed_agent_cannot_import(file, monkeypatch):
    monkeypatch.setenv("TIPSTAFF_RUN", "r1")
    assert "cannot report on itself" in tipstaff("trust", "import", file, status=2)


def test_the_ladder_takes_goals_and_explains_what_it_cannot_do(file):
    assert "no outcomes yet" in tipstaff("trust", "ladder", status=2)
    tipstaff("trust", "import", file)
    assert "Best single agent: dear" in tipstaff("trust", "ladder")
    assert tipstaff("trust", "ladder", "--domain", "code", "--target", "50%", "--json")["agents"] == ["cheap"]
    assert tipstaff("trust", "ladder", "--without", "cheap", "--json")["agents"] == ["dear"]
    assert tipstaff("trust", "ladder", "--check-cost", "5", "--json")["agents"] == ["dear"]
    assert tipstaff("trust", "ladder", "--target", "0.99", "--json", status=1)["met"] is False
    assert "nearest valid one is `code`" in tipstaff("trust", "ladder", "--domain", "cod", status=2)
    assert "options go after" in tipstaff("trust", "--org", "other", "ladder", status=2)


def test_a_name_cannot_drive_the_terminal(file):
    file.write_text(HEADER + "t,code,a\x1b[2J,1,\n")
    tipstaff("trust", "import", file)
    assert "\x1b" not in tipstaff("trust") + tipstaff("trust", "ladder")


def test_the_ladder_benchmark_scores_and_plots(file, tmp_path):
    svg = tmp_path / "plot.svg"
    report = tipstaff(
        "bench", "ladder", file, "--splits", 2, "--online-runs", 1, "--online-tasks", 5, "--svg", svg, "--json"
    )
    rows = {row["strategy"]: row for row in report["studies"][0]["held_out"]}
    ours = rows["Tipstaff, a ladder for each domain"]
    assert (ours["points"], ours["cost_share"]) == pytest.approx((0, 0.45), abs=0.1)
    assert rows["Noisy check, ignored"]["success"] < ours["success"]
    assert "Fixed cascade" in svg.read_text()
