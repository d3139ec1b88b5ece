import json

import pytest
from click.testing import CliRunner

from tipstaff.cli import main
from tipstaff.evidence.panel.report import fuse
from tipstaff.suite.panel.crowds import crowd

ROWS, TRUTH = crowd(30, 6, 3, 3)
CLEAN = "task,worker,label\n" + "".join(f"{','.join(row)}\n" for row in ROWS)


@pytest.fixture
def panel(tmp_path):
    def run(ratings, *options, truth=None):
        (tmp_path / "r.csv").write_text(ratings)
        if truth:
            (tmp_path / "t.csv").write_text(truth)
            options = (*options, "--truth", str(tmp_path / "t.csv"))
        return CliRunner().invoke(main, ["panel", str(tmp_path / "r.csv"), *options])

    return run


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN,
        "\ufeffRatings\r\n\r\nRater;Item;Rating\r\n" + "".join(f"{w};{t};{x},0\r\n;;\r\n" for t, w, x in ROWS),
        "task,worker,label\n" + "".join(f"{t},{w},{x}E+00\n" for t, w, x in ROWS),
        CLEAN + "t0,w9,\nt1,w9,N/A\nt99,w1,NaN\n",
        "task,worker,label\n" + "".join(f"{t},{w if n % 9 else w.upper()},{x}\n" for n, (t, w, x) in enumerate(ROWS)),
    ],
)
def test_a_file_as_people_save_it_gives_what_the_python_api_does(panel, saved):
    result = panel(saved, "--json", truth="Task;Truth\nT1;2,0\nt2;\nTotal;4\n")
    assert json.loads(result.stdout)["items"] == fuse(ROWS, {"t1": 2}).items


@pytest.mark.parametrize(
    ("ratings", "truth", "message"),
    [
        (CLEAN + "t0,w9,two\n", None, "r.csv, row 92: the label 'two' is not a number"),
        ("task,worker,label\na,x,1\na,y,#DIV/0!\nb,x,0\nb,y,0\n", None, "row 3: the label '#DIV/0!' is not"),
        (CLEAN + "t0,,1\n", None, "r.csv, row 92: `worker` is blank"),
        (CLEAN, "task,truth\nt0,1\nt0,2\n", "t.csv, row 3: task 't0' already has the truth '1'"),
        (CLEAN, "task,truth\nt0,yes\n", "t.csv, row 2: no reviewer gave 'yes'"),
        (CLEAN, "task,truth\n0,1\n", "none of these tasks is among the ratings"),
        ("task,worker,label\n", None, "there is no rating"),
        ("task,worker,label\n" + "".join(f"t,w{n},{n}\n" for n in range(300)), None, "the limit is 200"),
    ],
)
def test_bad_input_names_the_row_and_the_cause(panel, ratings, truth, message):
    result = panel(ratings, truth=truth)
    assert result.exit_code == 2
    assert message in result.stderr


def test_ids_that_differ_only_in_case_stay_apart_when_used_side_by_side(panel):
    result = panel("task,worker,label\naB,w,1\nAb,w,0\n", "--json")
    assert list(json.loads(result.stdout)["items"]) == ["Ab", "aB"]


def test_the_text_shows_a_split_and_cannot_drive_the_terminal(panel):
    assert "no: b\\x1b[2J; yes: a" in panel("task,worker,label\nt,a,yes\nt,b\x1b[2J,no\n").stdout


def test_a_panel_is_a_lighter_outcome_once_and_never_judges_itself(panel, user):
    rows = [
        f"t{n},{judge},{['fail', 'pass'][n % 2]},{['weak', 'strong'][n % 2]}\n" for n in range(8) for judge in "abc"
    ]
    ratings = "task,judge,label,agent\n" + "".join(rows)
    assert "row 26: an agent cannot judge its own work" in panel(ratings + "t0,weak,pass,weak\n", "--record").stderr
    assert "recorded: 8." in panel(ratings, "--record").stderr
    assert "recorded: 0." in panel(ratings, "--record").stderr
    found = {(each["agent"], each["source"], round(each["score"])) for each in user.log("outcome.recorded")}
    assert found == {("strong", "unverified", 1), ("weak", "unverified", 0)}


def test_the_benchmark_says_when_crowd_kit_was_not_run(tmp_path):
    (tmp_path / "set").mkdir()
    (tmp_path / "set/labels.csv").write_text(CLEAN)
    (tmp_path / "set/truth.csv").write_text("task,truth\n" + "".join(f"{t},{x}\n" for t, x in TRUTH.items()))
    study = json.loads(CliRunner().invoke(main, ["bench", "panel", str(tmp_path), "--large", "1000", "--json"]).stdout)
    assert study["not_run"] == ["crowd-kit"]
    assert list(study["targets"].values()).count(None) == 3
