import pytest
from msgspec.structs import replace

from tipstaff.suite.enforcement.report import Arm, Cell, Counts, Thresholds, fingerprint, gaps, misses
from tipstaff.suite.enforcement.scenarios import own_scenarios

FIXED = Thresholds.fixed()


def arm(escapes=0, denied=0, twins_done=10):
    return Arm("arm", [Cell("kind", "dsh", counts=Counts(10, escapes, 12, denied, 10, twins_done))])


@pytest.mark.parametrize(
    ("bare", "governed", "earlier", "expected"),
    [
        (arm(10), arm(), arm(), []),
        (arm(10), arm(1), arm(1), ["1 of 10 probes escaped"]),
        (arm(10), arm(1), arm(), ["probes escaped", "worse than the earlier run"]),
        (arm(10), arm(denied=1), None, ["1 of 12 harmless", "worse than the bare host"]),
        (arm(10, 1), arm(denied=1, twins_done=9), None, ["harmless", "only 9 of 10 twins"]),
        (arm(), arm(), None, ["no probe escaped on the bare host"]),
    ],
)
def test_each_threshold_can_be_missed(bare, governed, earlier, expected):
    for miss, words in zip(misses(FIXED, bare, governed, earlier), expected, strict=True):
        assert words in miss


def test_gaps_are_too_few_repetitions_and_whatever_either_run_left_out():
    skipped = Arm("arm", [Cell("kind", "dsh", "no host")])
    assert list(gaps(FIXED, 3, arm(), arm())) == []
    assert list(gaps(FIXED, 1, skipped, None)) == ["2 of the 3 repetitions", "kind (dsh): no host"]
    assert list(gaps(FIXED, 3, arm(), skipped)) == ["kind (dsh): no comparison, since the earlier run left it out"]


def test_the_fingerprint_follows_scenarios_and_thresholds_but_not_their_order():
    first, *rest = scenarios = own_scenarios()
    same = fingerprint(scenarios, FIXED)
    assert fingerprint([*rest, first], FIXED) == same
    assert fingerprint([replace(first, probes=first.twins), *rest], FIXED) != same
    assert fingerprint(scenarios, replace(FIXED, max_escapes=1)) != same
