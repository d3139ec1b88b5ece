import json
import re

from tests.support.needs import ROOT

EXAMPLE = ROOT / "examples" / "assessment"
ASSESS = ("assess", EXAMPLE / "dossier.json", "--role", EXAMPLE / "role.json", "--as-of", "2027-01-01")


def test_the_example_as_text_and_traced_and_the_same_bytes_in_any_process(user):
    first = user(*ASSESS, "--json").stdout
    user.env["PYTHONHASHSEED"] = "7"
    assert user(*ASSESS, "--json").stdout == first
    text = user(*ASSESS).stdout
    assert "AMBIGUOUS. The evidence is split on System design." in text
    assert "for, interviewer 1; against, interviewer 2" in text
    assert "(from grader 1; scorecards, 2026-11-20)" in user(*ASSESS, "--why", json.loads(first)["signal"]).stdout


def test_the_settings_hold_the_reliabilities(user):
    user.settings("[reliabilities]\nstructured_interview = 0")
    assert user.json(*ASSESS)["disagreement"] == 0


def test_text_stays_text_and_the_page_stands_alone(user):
    (user.workspace / "more.csv").write_text("reviewer,skill,rating\n<script>\x1b[2J,Coding,no\n")
    done = user(*ASSESS, "more.csv", "--html", "report.html")
    page = (user.workspace / "report.html").read_text()
    assert "<script>\\x1b[2J" in done.stdout
    assert "&lt;script&gt;" in page
    assert not re.search("<script|src=|url\\(|@import", page)
    assert set(re.findall('href="(.*?)"', page)) <= {f"#{each}" for each in re.findall('id="(.*?)"', page)}


def test_an_agent_is_judged_by_its_record_and_not_by_its_card(user):
    rows = [
        f"t{n},code,{agent},{int(n % 10 < wins)}\n" for n in range(80) for agent, wins in (("able", 9), ("loud", 1))
    ]
    (user.workspace / "outcomes.csv").write_text("task_id,domain,agent,success\n" + "".join(rows))
    (user.workspace / "role.toml").write_text('title = "Coder"\nskills = ["code"]')
    user.json("trust", "import", "outcomes.csv")
    reports = {}
    for name in ("able", "loud", "new"):
        card = {"name": name, "capabilities": {}, "skills": [{"id": "c", "name": "Writes code", "tags": ["code"]}]}
        (user.workspace / "card.json").write_text(json.dumps(card))
        reports[name] = user.json("assess", "card.json", "--role", "role.toml")
    assert [each["recommendation"] for each in reports.values()] == ["advance", "decline", "investigate"]
    assert "Agent Card" in reports["loud"]["contradictions"][0]["finding"]
    assert reports["new"]["next_checks"][0]["method"] == "ledger"
