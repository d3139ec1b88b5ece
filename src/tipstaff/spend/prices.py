"""A model's prices over time and service tiers, whether the user declared them or the price list has them."""

from collections.abc import Callable, Mapping
from functools import lru_cache

from tipstaff.config import models
from tipstaff.spend.rates import Rates, Tariff, dearest, rate

Tiers = tuple[str, ...]
"""The values of `service_tier`, `speed` and `inference_geo` that are not the standard ones."""
Schedule = Callable[[str | None, float], Tariff | None]
"""The tariff of a tier (None: the standard one) at a time in seconds, or None if that tier has no price."""

# Flex is never dearer than standard, and Anthropic adds a tenth for inference kept in the US.
_USUAL_MULTIPLIERS = {"flex": 1.0, "us": 1.1}
# Anthropic's and OpenAI's surcharges for the short and the long cache lifetime.
CACHE_WRITE_FACTOR, LONG_CACHE_WRITE_FACTOR = 1.25, 2
_DAY_IN_QUARTER_HOURS = range(0, 25 * 3600, 900)


class Prices:
    def __init__(
        self,
        schedule: Schedule,
        multipliers: Mapping[str, float] | None = None,
        *,
        prices_output: bool,
        prices_search: bool,
        prices_cache_writes: bool,
    ) -> None:
        self._schedule = schedule
        self._multipliers = {**_USUAL_MULTIPLIERS, **(multipliers or {})}
        self.prices_output = prices_output
        self.prices_search = prices_search
        self.prices_cache_writes = prices_cache_writes
        """A provider that does may write to its cache without being asked."""
        self._at_minute = lru_cache(maxsize=64)(self._tariff)
        self._from_hour = lru_cache(maxsize=64)(self._ceiling)

    def at(self, tiers: Tiers, seconds: float) -> Tariff | None:
        return self._at_minute(tiers, int(seconds // 60))

    def ceiling(self, tiers: Tiers, seconds: float, *, provider_picks_tier: bool) -> Tariff | None:
        """The dearest rates that could apply to a call that starts now, however long it takes."""
        return self._from_hour(tiers, int(seconds // 3600), provider_picks_tier)

    def _tariff(self, tiers: Tiers, minute: int) -> Tariff | None:
        tariff, factor = self._schedule(None, minute * 60), 1.0
        for tier in tiers:
            if own := self._schedule(tier, minute * 60):
                tariff = own
            elif tier in self._multipliers:
                factor *= self._multipliers[tier]
            else:
                return None
        return tariff and tariff.scaled(factor)

    def _ceiling(self, tiers: Tiers, hour: int, provider_picks_tier: bool) -> Tariff | None:
        if self._tariff(tiers, hour * 60) is None:
            return None
        # A tier may be downgraded to standard, and an OpenAI project can make priority its default.
        choices = {tiers, (), ("priority",) if provider_picks_tier else ()}
        tariffs = (self._tariff(c, hour * 60 + offset // 60) for c in choices for offset in _DAY_IN_QUARTER_HOURS)
        return dearest(filter(None, tariffs))


def declared_prices(price: models.Price) -> Prices:
    search = rate(price.web_search or 0, per=1000)
    steps = [(-1, _declared_rates(price, price, search))]
    if price.long_context:
        steps.append((price.long_context.above, _declared_rates(price.long_context, price, search)))
    tariff = Tariff(tuple(steps))
    return Prices(
        lambda tier, seconds: None if tier else tariff,
        price.tiers,
        prices_output=price.output is not None,
        prices_search=price.web_search is not None,
        prices_cache_writes=price.cache_write is not None,
    )


def _declared_rates(given: models.Rates, base: models.Rates, search: int) -> Rates:
    """A rate that is left out errs high: no discount for cached input, and the usual surcharges for cache writes."""

    def either(value: float | None, default: float) -> int:
        return rate(default if value is None else value)

    return Rates(
        input=rate(given.input),
        cached_input=either(given.cached_input, given.input),
        cache_write=either(given.cache_write, given.input * CACHE_WRITE_FACTOR),
        cache_write_1h=either(given.cache_write_1h, given.input * LONG_CACHE_WRITE_FACTOR),
        output=either(given.output, base.output or 0),
        search=search,
    )
