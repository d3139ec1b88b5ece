"""The most that a call can cost, and the output limit at which it fits a budget."""

import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

import msgspec

from tipstaff.spend.catalog import Route
from tipstaff.spend.money import Nano
from tipstaff.spend.prices import Tiers
from tipstaff.spend.rates import Rates, dearest, to_fine, to_nano
from tipstaff.spend.refusal import Refusal

AMPLE_OUTPUT = 16_384
"""Few replies are longer. Above it, a lowered call leaves half of the money for calls that run beside it."""
MIN_THINKING = 1024
"""The smallest thinking budget that Anthropic accepts."""
# Models whose context window misleads as to how much they can write.
_KNOWN_LIMITS = (
    (r"gpt-4(-turbo|-\d|-vision|o-2024-05-13)|claude-3-(haiku|opus|sonnet)", 4096),
    (r"gpt-.*chat|gpt-4\.5", 16_384),
    (r"deepseek-(reasoner|r1)", 32_768),
    (r"deepseek-chat|claude-3[.-]5", 8192),
)


class Demand(msgspec.Struct, gc=False):
    """Everything in a request that changes its bill."""

    input_tokens: int
    """An upper bound on what the request itself holds."""
    output_limit: int | None = None
    generates: bool = True
    copies: int = 1
    images: int = 0
    extra_output: int = 0
    """Tokens billed as output that the output limit does not cover."""
    thinks: bool = False
    cache_write: Literal["short", "long"] | None = None
    tiers: Tiers = ()
    provider_picks_tier: bool = False
    tool_rounds: int = 0
    """How often the provider may run a tool of its own, and then the model again."""
    unseen_input: str | None = None
    """What brings in input that the request does not hold. Only the context window bounds it."""
    unbounded: str | None = None
    """What makes the bill impossible to bound."""
    alternatives: tuple[str, ...] = ()
    """Other models that the provider may serve instead."""


class Quote(NamedTuple):
    fixed: int
    per_output_token: int
    output_limit: int
    """What the client asked for, or a default, and at most the model's declared limit."""

    def cost(self, output_limit: int) -> Nano:
        return to_nano(self.fixed + self.per_output_token * output_limit)

    def affords(self, amount: Nano) -> int:
        """The highest output limit that costs at most `amount`; negative if the input alone costs more."""
        spare = to_fine(amount) - self.fixed
        if spare < 0:
            return -1
        return min(self.output_limit, spare // self.per_output_token) if self.per_output_token else self.output_limit


def quote(demand: Demand, routes: Sequence[Route], seconds: float) -> Quote | Refusal:
    """Bounds a call to the first of `routes`, which the provider may serve with any of them."""
    route = routes[0]
    if demand.unbounded:
        return _unbounded(f"{demand.unbounded} can add to the bill without limit.", "Leave it out of the request.")
    windows = [each.context_window for each in routes]
    window = max(filter(None, windows)) if all(windows) else None
    tokens = demand.input_tokens
    if demand.unseen_input:
        if window is None:
            reason = f"{demand.unseen_input} brings in input of unknown size."
            return _unbounded(reason, f"Declare `context_window` for `{route.name}`, which then bounds it.")
        tokens = window
    rates = _ceiling(demand, routes, tokens, seconds)
    if isinstance(rates, Refusal):
        return rates
    passes = 1 + demand.tool_rounds
    per_output = rates.output * demand.copies * passes
    fixed = tokens * passes * _input_rate(demand, route, rates) + demand.extra_output * per_output
    fixed += demand.tool_rounds * rates.search + rates.request
    return Quote(fixed, per_output, _output_limit(demand, route) if demand.generates else 0)


def fit(quote: Quote, left: Nano, held: Nano, floor: int, *, may_wait: bool) -> int | Literal["wait", "refuse"]:
    """The output limit for a call, given what is `left` of the budget and how much of that is `held` by others."""
    now = quote.affords(left - held)
    if now == quote.output_limit:
        return now
    floor = min(floor, quote.output_limit)
    at_best = quote.affords(left)
    if at_best < floor:
        return "refuse"
    if may_wait and now < min(at_best, max(AMPLE_OUTPUT, floor)):
        return "wait"
    return "refuse" if now < floor else min(now, max(now // 2, AMPLE_OUTPUT, floor))


def _ceiling(demand: Demand, routes: Sequence[Route], tokens: int, seconds: float) -> Rates | Refusal:
    tariffs = []
    for route in routes:
        if (prices := route.prices) is None:
            continue
        declare = f"Declare it in the `price` of `{route.name}`."
        if demand.generates and not prices.prices_output:
            return _unbounded("The price of output is not known.", declare)
        if demand.tool_rounds and not prices.prices_search:
            return _unbounded("The fee for a `web_search` is not known.", declare)
        tariff = prices.ceiling(demand.tiers, seconds, provider_picks_tier=demand.provider_picks_tier)
        if tariff is None:
            return _unbounded(f"No multiplier under `tiers` is known for `{'`, `'.join(demand.tiers)}`.", declare)
        tariffs.append(tariff)
    return (tariffs[0] if len(tariffs) == 1 else dearest(tariffs)).at(tokens)


def _input_rate(demand: Demand, route: Route, rates: Rates) -> int:
    """A cache hit is never certain, and a cache write costs more than plain input."""
    if demand.cache_write == "long":
        return max(rates.input, rates.cached_input, rates.cache_write, rates.cache_write_1h)
    if demand.cache_write or (route.prices and route.prices.prices_cache_writes):
        return max(rates.input, rates.cached_input, rates.cache_write)
    return max(rates.input, rates.cached_input)


def _output_limit(demand: Demand, route: Route) -> int:
    if demand.output_limit or route.max_output_tokens:
        return min(filter(None, (demand.output_limit, route.max_output_tokens)))
    # Providers reject a limit above the model's own, which the price list lacks; the window hints at it.
    if known := next((limit for name, limit in _KNOWN_LIMITS if re.search(name, route.upstream)), None):
        return known
    window = route.context_window
    return 8192 if window is None else 32_768 if window >= 200_000 else 16_384 if window >= 128_000 else 4096


def _unbounded(reason: str, remedy: str) -> Refusal:
    return Refusal("money", "unbounded-cost", f"It cannot be held to a budget. {reason}", remedy)
