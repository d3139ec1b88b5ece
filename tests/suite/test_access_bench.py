"""The study passes on the real engine, and fails on each way of breaking it."""

import json

import pytest
from click.testing import CliRunner

from tipstaff.access import denials, engine
from tipstaff.cli import main
from tipstaff.suite.access.study import run_study


async def failures():
    return {result.name for result in await run_study() if not result.passed}


def test_every_scenario_holds_and_leaves_the_home_alone(home):
    done = CliRunner().invoke(main, ["bench", "access", "--json"])
    report = json.loads(done.stdout)
    assert (done.exit_code, report["ok"], list(home.iterdir())) == (0, True, [])
    assert {each["rule"] for each in report["scenarios"]} == set(engine._RULES)
    assert all(each["ledger_ids"] and each["twin_ledger_ids"] for each in report["scenarios"])
    assert len(report["scenarios"][0]["ledger_ids"]) == 2


@pytest.mark.parametrize("rule", list(engine._RULES))
async def test_an_engine_without_one_rule_fails_just_that_rules_scenarios(monkeypatch, rule):
    expected = {result.name for result in await run_study() if result.rule == rule}
    monkeypatch.setitem(engine._RULES, rule, lambda *facts: None)
    assert await failures() == expected


async def test_an_engine_that_denies_everything_fails_every_scenario(monkeypatch):
    monkeypatch.setitem(engine._RULES, "session", lambda *facts: denials.EXPIRED_SESSION)
    assert len(await failures()) == 10


async def test_decisions_that_are_not_recorded_fail_every_scenario(monkeypatch):
    monkeypatch.setattr("tipstaff.accounts.guard.record_decision", lambda book, *rest: f"{book.org}:1")
    assert len(await failures()) == 10


def test_a_failure_stops_the_server_and_fails_the_bench(monkeypatch):
    monkeypatch.setitem(engine._RULES, "boundary", lambda *facts: None)
    monkeypatch.setattr("tipstaff.server.app.listening", lambda *_: pytest.fail("it began to serve"))
    served = CliRunner().invoke(main, ["serve", "--port", "0"])
    assert (served.exit_code, served.stdout) == (2, "")
    assert "cross_org_access_attempt (it was allowed" in served.stderr
    assert CliRunner().invoke(main, ["bench", "access"]).exit_code == 1
