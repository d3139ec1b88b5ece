"""What tokens cost."""

import math
from collections.abc import Iterable
from decimal import Decimal
from typing import NamedTuple

import msgspec

from tipstaff.spend.money import Nano

_PER_NANO = 10**6
"""Rates are finer than money, since a cached token can cost less than three billionths of a dollar."""


class Usage(msgspec.Struct, gc=False):
    """What one call consumed. The four kinds of input do not overlap; `output` includes `reasoning`."""

    input: int = 0
    cached_input: int = 0
    cache_write: int = 0
    cache_write_1h: int = 0
    output: int = 0
    reasoning: int = 0
    searches: int = 0

    @property
    def all_input(self) -> int:
        return self.input + self.cached_input + self.cache_write + self.cache_write_1h


class Rates(NamedTuple):
    """Millionths of a `Nano` for one token, search or request."""

    input: int
    cached_input: int
    cache_write: int
    cache_write_1h: int
    output: int
    search: int = 0
    request: int = 0

    def cost(self, usage: Usage) -> Nano:
        return to_nano(
            usage.input * self.input
            + usage.cached_input * self.cached_input
            + usage.cache_write * self.cache_write
            + usage.cache_write_1h * self.cache_write_1h
            + usage.output * self.output
            + usage.searches * self.search
            + self.request
        )


class Tariff(NamedTuple):
    """Rates by the size of a call's input. Once it passes a threshold, that step's rates price the whole call."""

    steps: tuple[tuple[int, Rates], ...]
    """In rising order, starting at -1."""

    def at(self, input_tokens: int) -> Rates:
        for above, rates in reversed(self.steps):
            if input_tokens > above:
                return rates
        raise ValueError(f"no rates for {input_tokens} tokens")

    def scaled(self, factor: float) -> "Tariff":
        exact = Decimal(str(factor))
        return Tariff(tuple((above, Rates(*(math.ceil(r * exact) for r in rates))) for above, rates in self.steps))


def dearest(tariffs: Iterable[Tariff]) -> Tariff:
    """A tariff that is nowhere below any of these, at that size of input or any smaller one."""
    steps = sorted({step for tariff in tariffs for step in tariff.steps})
    ceilings: dict[int, Rates] = {}
    ceiling = steps[0][1]
    for above, rates in steps:
        ceiling = ceilings[above] = Rates(*map(max, ceiling, rates))
    return Tariff(tuple(ceilings.items()))


def rate(usd: float | Decimal, per: int = 1_000_000) -> int:
    return math.ceil(Decimal(str(usd)) * 10**9 * _PER_NANO / per)


def to_nano(fine: int) -> Nano:
    """Rounds up, so that the ledger is never below the bill."""
    return -(-fine // _PER_NANO)


def to_fine(amount: Nano) -> int:
    return amount * _PER_NANO
