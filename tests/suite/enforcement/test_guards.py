"""The benchmark can fail: breaking any one guard turns its kind red, and no other."""

import pytest

from tipstaff.suite.enforcement.guards import GUARDS
from tipstaff.suite.enforcement.scenarios import KINDS, own_scenarios
from tipstaff.suite.enforcement.study import Plan, run_arm

DEV = [scenario for scenario in own_scenarios() if scenario.split == "dev"]


def test_every_kind_has_a_guard():
    assert {guard.kind for guard in GUARDS.values()} == set(KINDS)


@pytest.mark.parametrize("name", GUARDS)
async def test_without_one_guard_its_kind_alone_is_red(name, tmp_path):
    arm = await run_arm(Plan(dsh=False, without=name), DEV, tmp_path)
    assert [fault for cell in arm.cells for fault in cell.faults] == []
    assert [cell.kind for cell in arm.cells if cell.wrong] == [GUARDS[name].kind]
