"""What a finished call costs."""

from typing import NamedTuple

import msgspec

from tipstaff.spend.money import Nano
from tipstaff.spend.prices import Prices, Tiers
from tipstaff.spend.rates import Usage

# The largest usual surcharge, assumed for a faster tier that was served unasked and has no known price.
_ASSUMED_SURCHARGE = 2.5
# Well above the speed of the providers that stop on a hang-up, and what they may generate before they notice one.
_TOKENS_A_SECOND, _TOKENS_AFTER_HANGUP = 1000, 2000


class Report(msgspec.Struct, gc=False):
    """What is known of a call when it ends."""

    usage: Usage | None = None
    final: bool = False
    """The provider's last word, not a count from part-way through a stream."""
    model: str | None = None
    tiers: Tiers | None = None
    """None if the provider did not say."""
    billed: Nano | None = None
    """The provider's own figure, where it gives one."""
    rejected: bool = False
    """The provider never took the call on."""
    stopped: bool = False
    """The provider is known to have stopped generating when the call ended."""
    error: str | None = None


class Charge(NamedTuple):
    amount: Nano
    estimated: bool


def priced(prices: Prices, usage: Usage, tiers: Tiers, began: float, ended: float) -> Charge:
    """Where the price changed during the call, the dearer one applies."""
    first, last = prices.at(tiers, began), prices.at(tiers, ended)
    if first is None or last is None:
        return Charge(int(priced(prices, usage, (), began, ended).amount * _ASSUMED_SURCHARGE), estimated=True)
    amount = first.at(usage.all_input).cost(usage)
    return Charge(amount if last is first else max(amount, last.at(usage.all_input).cost(usage)), estimated=False)


def output_bound(limit: int, seconds: float, *, stopped: bool) -> int:
    """Reasoning is billed unseen, and some providers finish a reply that nobody reads, so bytes seen bound nothing."""
    return min(limit, int(seconds * _TOKENS_A_SECOND) + _TOKENS_AFTER_HANGUP) if stopped else limit
