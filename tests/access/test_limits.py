from itertools import accumulate

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tipstaff.access.limits import MINUTE, Limits, wait_for_turn, with_call


@given(st.integers(1, 8), st.lists(st.integers(0, 300_000) | st.integers(0, 40_000_000), max_size=150))
def test_no_minute_holds_more_than_the_limit_and_no_call_is_refused_early(rpm, gaps):
    window, admitted = [], []
    for now in accumulate(gaps):
        if wait := wait_for_turn(window, rpm, now):
            assert sum(time > now - MINUTE - 1_000_000 for time in admitted) >= rpm
            assert wait_for_turn(window, rpm, now + wait) == 0
        else:
            window = with_call(window, now)
            admitted.append(now)
            assert sum(time > now - MINUTE for time in admitted) <= rpm


def test_a_window_stays_small_and_survives_a_clock_that_is_behind():
    window = []
    for now in range(0, 3 * MINUTE, 10_000):
        window = with_call(window, now)
    assert len(window) <= 61
    assert wait_for_turn(with_call(with_call([], MINUTE), 0), 2, MINUTE) == MINUTE


@pytest.mark.parametrize(
    ("pattern", "model", "allowed"),
    [("gpt-5", "gpt-5-pro", False), ("gpt-*", "gpt-5", True), ("opus[1m]", "opus[1m]", True), ("o?", "o3", False)],
)
def test_only_a_star_is_special_in_an_allowlist(pattern, model, allowed):
    assert Limits(models=(pattern,)).allows(model) == allowed


@given(*[st.text("ab*", max_size=4)] * 2, st.text("ab", max_size=5))
def test_a_list_that_is_no_looser_allows_no_other_model(held, given_away, model):
    held, given_away = Limits(models=(held,)), Limits(models=(given_away,))
    assert given_away.exceeding(held) or held.allows(model) or not given_away.allows(model)
