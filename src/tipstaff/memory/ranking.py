"""Scores notes against a task: BM25, counting each term once."""

import math
from collections.abc import Iterable, Iterator

_K1, _B, _USUAL_TERMS = 1.2, 0.5, 12
_STEPS = 15


def rarity(holders: int, total: int) -> float:
    return math.log(1 + (total - holders + 0.5) / (holders + 0.5))


def score(rarities: Iterable[float], terms: int) -> float:
    """`rarities` are of the terms that the note shares with the task, and `terms` is how many it has in all."""
    return sum(rarities) * (_K1 + 1) / (1 + _K1 * (1 - _B + _B * terms / _USUAL_TERMS))


def tally(weighted: list[tuple[int, float]]) -> list[int]:
    """Adds up every note's weights at once, given a bitmap and a weight for each term.

    Bit `n` of the result's item `k` is binary digit `k` of note `n`'s total, so a few operations on large integers do
    the work of a loop over all notes.
    """
    top = max((weight for _, weight in weighted), default=1)
    steps = [(bitmap, max(round(_STEPS * weight / top), 1)) for bitmap, weight in weighted]
    digits: list[int] = []
    carries: list[int] = []
    for place in range(sum(step for _, step in steps).bit_length()):
        column = carries + [bitmap for bitmap, step in steps if step >> place & 1]
        total, carries = column.pop() if len(column) % 2 else 0, []
        for one, other in zip(column[::2], column[1::2], strict=True):  # A full adder takes two at a time.
            either = one ^ other
            carries.append((one & other) | (total & either))
            total ^= either
        digits.append(total)
    return digits


def highest(digits: list[int], among: int, count: int) -> list[int]:
    """The `count` notes with the highest totals. Of equals, the newest."""
    above, tied = 0, among
    for digit in reversed(digits):
        ahead = tied & digit
        if (above | ahead).bit_count() >= count:
            tied = ahead
        else:
            above, tied = above | ahead, tied ^ ahead
    best = list(_newest(above, count))
    return best + list(_newest(tied, count - len(best)))


def _newest(bitmap: int, count: int) -> Iterator[int]:
    for _ in range(count):
        if not bitmap:
            return
        yield (slot := bitmap.bit_length() - 1)
        bitmap ^= 1 << slot
