import json

import pytest
from click.testing import CliRunner

from tests.support.needs import ROOT
from tipstaff.cli import main

EXAMPLE = ROOT / "examples" / "assessment"


def run(*args, status=0):
    result = CliRunner().invoke(main, list(map(str, args)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


@pytest.mark.usefixtures("either_store")
def test_a_case_from_opening_to_erasure():
    for role in ("owner", "reviewer"):
        run("members", "add", role, "--role", role.replace("reviewer", "technical_reviewer"))
    opened = run(
        "cases", "open", EXAMPLE / "dossier.json", "--role", EXAMPLE / "role.json", "--as", "reviewer", "--json"
    )
    case = json.loads(opened)["id"]

    def cases(member, name, *args, status=0):
        return run("cases", name, case, *args, "--as", member, status=status)

    cases("reviewer", "review", "Mentoring=5/5", "yes", "--rationale", "Patient")
    assert "nearest valid one is `Coding`" in cases("reviewer", "review", "codng=yes", status=2)
    assert "`Coding` has no rating" in cases("reviewer", "review", "Coding=n/a", status=2)
    cases("reviewer", "add", EXAMPLE / "scorecards.csv")
    assert "override_recommendation" in cases("reviewer", "override", "advance", "--reason", "Why not", status=1)
    assert "blank" in cases("owner", "override", "advance", "--reason", " ", status=2)
    cases("owner", "escalate", "--to", "reviewer", "--reason", "Split panel")
    cases("reviewer", "resolve", "--reason", "Talked it over")
    cases("owner", "override", "advance", "--reason", "A second design round went well")
    shown = cases("reviewer", "show")
    assert "Candidate 17 (synthetic)" in shown
    assert "overridden the recommendation: advance" in shown
    assert "A second design round" in cases("reviewer", "history")
    cases("owner", "outcome", 1)
    assert "grader 1" in run("cases", "reviewers", "--as", "owner")
    cases("owner", "erase")
    assert "was erased" in cases("owner", "show", status=2)
    assert "Candidate 17" not in run("cases", "list", "--as", "owner")
    run("log", "verify")
