"""Reads the offline price list, genai-prices. Importing it takes a fifth of a second, so that is left until needed."""

import re
from datetime import UTC, datetime
from decimal import Decimal
from functools import lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple

from tipstaff.spend.prices import LONG_CACHE_WRITE_FACTOR, Prices
from tipstaff.spend.rates import Rates, Tariff, rate

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo, ModelPrice, Provider

# Charges that no field of a request bounds. A model that has one is treated as unpriced.
_UNBOUNDED = ("output_citation_mtok", "output_image_mtok", "output_video_mtok", "input_mchars")
# In USD a thousand: the dearest usual fee, assumed where the list gives none.
_ASSUMED_SEARCH_FEE = 35


class Listed(NamedTuple):
    vendor: str
    prices: Prices
    context_window: int | None


@lru_cache(maxsize=256)
def vendor_at(base_url: str) -> str | None:
    return next((provider.id for provider in _providers() if re.match(provider.api_pattern, base_url)), None)


def vendors() -> list[str]:
    return [provider.id for provider in _providers()]


def models_of(vendor: str) -> list[str]:
    return [model.id for provider in _providers() if provider.id == vendor for model in provider.models]


@lru_cache(maxsize=1024)
def look_up(model: str, vendor: str | None) -> Listed | None:
    """With no vendor, the model's name decides whose prices apply."""
    name = model.lower()
    for provider in _providers():
        if provider.id == vendor or (vendor is None and provider.model_match and provider.model_match.is_match(name)):
            info = provider.find_model(name, all_providers=_providers())
            return None if info is None else _listed(provider.id, info)
    return None


def _providers() -> "list[Provider]":
    from genai_prices.data import providers

    return providers


def _listed(vendor: str, info: "ModelInfo") -> Listed | None:
    current = info.get_prices(datetime.now(UTC))
    if current.input_mtok is None or any(getattr(current, key) for key in _UNBOUNDED):
        return None
    variants = {
        value: variant.when
        for variant in info.price_variants or ()
        for key, value in variant.when.items()
        if key in ("service_tier", "speed")
    }

    def schedule(tier: str | None, seconds: float) -> Tariff | None:
        if tier and tier not in variants:
            return None
        price = info.get_prices(datetime.fromtimestamp(seconds, UTC), variants[tier] if tier else None)
        return _tariff(price, always_searches=re.search(r"\bsearch\b", info.id) is not None)

    prices = Prices(
        schedule,
        prices_output=current.output_mtok is not None,
        prices_search=True,
        prices_cache_writes=current.cache_write_mtok is not None,
    )
    return Listed(vendor, prices, info.context_window)


def _tariff(price: "ModelPrice", *, always_searches: bool) -> Tariff:
    thresholds = {tier.start for value in vars(price).values() for tier in getattr(value, "tiers", ())}
    return Tariff(tuple((above, _rates(price, above, always_searches)) for above in sorted({-1, *thresholds})))


def _rates(price: "ModelPrice", above: int, always_searches: bool) -> Rates:
    def usd(key: str, default: Decimal = Decimal(0)) -> Decimal:
        value: Any = getattr(price, key)
        if value is None or isinstance(value, Decimal):
            return default if value is None else value
        amount: Decimal = next((tier.price for tier in reversed(value.tiers) if tier.start <= above), value.base)
        return amount

    fresh = usd("input_mtok")
    long_write = fresh * LONG_CACHE_WRITE_FACTOR if price.cache_write_mtok else fresh
    search = rate(usd("web_searches_kcount", Decimal(_ASSUMED_SEARCH_FEE)), per=1000)
    return Rates(
        input=rate(fresh),
        cached_input=rate(usd("cache_read_mtok", fresh)),
        cache_write=rate(usd("cache_write_mtok", fresh)),
        cache_write_1h=rate(usd("cache_write_1h_mtok", long_write)),
        output=rate(max(usd("output_mtok"), usd("output_reasoning_mtok"))),
        search=search,
        request=rate(usd("requests_kcount"), per=1000) + (search if always_searches else 0),
    )
