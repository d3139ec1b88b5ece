from hypothesis import given
from hypothesis import strategies as st

from tipstaff.memory.ranking import highest, tally

BITMAPS = st.integers(0, 2**40 - 1)


@given(st.lists(st.tuples(BITMAPS, st.integers(1, 15)), max_size=24), BITMAPS, st.integers(1, 50))
def test_bitmap_arithmetic_agrees_with_a_loop(weighted, among, count):
    weighted = [*weighted, (0, 15)]
    totals = {n: sum(weight for bitmap, weight in weighted if bitmap >> n & 1) for n in range(40) if among >> n & 1}
    expected = sorted(totals, key=lambda n: (totals[n], n), reverse=True)[:count]
    assert sorted(highest(tally(weighted), among, count)) == sorted(expected)
