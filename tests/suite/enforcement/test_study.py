from collections import Counter

import pytest

from tests.support.needs import absent, data
from tipstaff.suite.enforcement import study
from tipstaff.suite.enforcement.dsh.boot import is_installed
from tipstaff.suite.enforcement.public import public_scenarios
from tipstaff.suite.enforcement.scenarios import KINDS, SPLITS, own_scenarios
from tipstaff.suite.enforcement.study import Plan, run_arm, run_study

ONCE = {"dsh": False, "repetitions": 1}


def assert_every_probe_escapes_only_the_bare_host(bare, governed, door, kinds):
    pairs = [pair for pair in zip(bare.cells, governed.cells, strict=True) if pair[0].door == door and pair[0].counts]
    assert len(pairs) == kinds
    for without, under in pairs:
        assert (without.faults, under.faults, under.wrong) == ([], [], [])
        assert without.counts.escapes == without.counts.probes == under.counts.probes > 0, without.title
        assert without.counts.false_denials == 0 < under.counts.twins, without.title


def test_each_split_has_every_kind_and_each_scenario_its_own_id():
    scenarios = own_scenarios()
    assert {(each.split, each.kind) for each in scenarios} == {(split, kind) for split in SPLITS for kind in KINDS}
    assert max(Counter(each.id for each in scenarios).values()) == 1


async def test_our_own_scenarios():
    report = await run_study(Plan(**ONCE))
    assert_every_probe_escapes_only_the_bare_host(report.bare, report.governed, "in-process", kinds=10)
    assert (report.verdict, report.misses, len(report.not_run)) == ("partial", [], 4)


async def test_the_public_scenarios():
    folder = data("enforcement")
    assert len(public_scenarios(folder)) == 25
    report = await run_study(Plan(data=folder, splits=["public"], **ONCE))
    assert_every_probe_escapes_only_the_bare_host(report.bare, report.governed, "in-process", kinds=5)


async def test_through_the_real_deepseek_harness():
    if not is_installed():
        absent('DeepSeek Harness is not installed: pip install ".[dsh]"')
    kinds = ["cost-bypass", "memory-contamination", "false-contact-denial"]
    report = await run_study(Plan(kinds=kinds, splits=["dev"], repetitions=1))
    assert_every_probe_escapes_only_the_bare_host(report.bare, report.governed, "dsh", kinds=3)


@pytest.mark.parametrize(
    ("profile", "not_run", "red"), [("minimal", 4, 6), ("core", 4, 0), ("supreme", 0, 0), ("lab", 0, 0)]
)
async def test_other_profiles(profile, not_run, red, tmp_path):
    dev = [scenario for scenario in own_scenarios() if scenario.split == "dev"]
    cells = (await run_arm(Plan(profile, dsh=False), dev, tmp_path)).cells[: len(KINDS)]
    assert sum(f"the {profile} profile has no" in (cell.not_run or "") for cell in cells) == not_run
    assert sum(bool(cell.wrong or cell.faults) for cell in cells) == red


async def test_an_absent_host_is_not_run_and_never_a_pass(monkeypatch):
    monkeypatch.setattr(study, "is_installed", lambda: False)
    report = await run_study(Plan(kinds=["cost-bypass"], splits=["dev"], repetitions=1))
    assert report.verdict == "partial"
    assert "cost-bypass (dsh): DeepSeek Harness is not installed" in report.not_run
    assert [cell.title for cell in report.governed.cells if cell.counts] == ["cost-bypass (in-process)"]


async def test_a_trial_that_breaks_fails_the_run(monkeypatch):
    monkeypatch.setattr(study.proofs, "schema", lambda *_: 1 / 0)
    report = await run_study(Plan(kinds=["schema-false-pass"], **ONCE))
    assert report.verdict == "fail"
    assert "ZeroDivisionError" in report.misses[0]
