"""Which provider serves the model that a client names, and at what cost."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from tipstaff.config.errors import InputError, nearest
from tipstaff.config.models import CostClass, Model, Price, Protocol, Provider
from tipstaff.config.profiles import PROFILES
from tipstaff.config.settings import Settings
from tipstaff.spend import price_list
from tipstaff.spend.prices import Prices, declared_prices
from tipstaff.spend.refusal import Refusal

MAX_MODEL_NAME = 256
_DATE = re.compile(r"[-@]20\d\d-?\d\d-?\d\d$")


@dataclass(frozen=True, slots=True)
class Route:
    name: str
    upstream: str
    provider: str
    cost_class: CostClass
    prices: Prices | None
    """Present whenever the class is `paid`."""
    vendor: str | None = None
    """Whose entry in the price list gave the prices; None if the user did."""
    context_window: int | None = None
    max_output_tokens: int | None = None


class Catalog:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self.attempts = lru_cache(maxsize=1024)(self._attempts)
        self.by_login = lru_cache(maxsize=1024)(self._by_login)
        self.served = lru_cache(maxsize=1024)(self._served)
        for name, provider in settings.providers.items():
            if provider.price_list and provider.price_list not in price_list.vendors():
                hint = nearest(provider.price_list, price_list.vendors())
                raise InputError(f"`providers.{name}.price_list` cannot be `{provider.price_list}`{hint}")

    def names(self) -> dict[str, str]:
        """The models that can be called, each with its provider."""
        settings = self._settings
        names = [*settings.models]
        for name, provider in settings.providers.items():
            if self._is_open(name):
                names += price_list.models_of(_vendor(provider) or name)
        protocols = {provider.protocol for provider in settings.providers.values()}
        routes = (self._route(name, protocol) for name in names for protocol in sorted(protocols))
        return {route.name: route.provider for route in routes if isinstance(route, Route)}

    def direct(self, model: str, provider: str, base_url: str | None) -> Route | Refusal:
        """A model that a host calls by itself, not through the gateway."""
        for name, declared in self._settings.models.items():
            if model in (name, declared.upstream) and self._is_same(declared.provider, provider, base_url):
                return self._declared(name, declared)
        vendor = price_list.vendor_at(base_url) if base_url else provider if provider in price_list.vendors() else None
        return _from_list(model, provider, vendor) or _unknown(model)

    def with_fees(self, route: Route, alternatives: Sequence[str], *, unbounded: bool) -> Route:
        """A call to a free model is a paid one if it lets the provider use a paid model or a paid extra."""
        others = [self.on_provider(name, route.provider) for name in alternatives]
        if route.cost_class == "paid" or not (unbounded or any(_costs(other) for other in others)):
            return route
        return replace(route, cost_class="paid", prices=route.prices or declared_prices(Price(input=0, output=0)))

    def on_provider(self, model: str, provider: str) -> Route | Refusal:
        """A model by the name that this provider has for it."""
        for name, declared in self._settings.models.items():
            if declared.provider == provider and model == (declared.upstream or name):
                return self._declared(name, declared)
        return _from_list(model, provider, _vendor(self._settings.providers[provider])) or _unknown(model)

    def _by_login(self, model: str, vendor: str, base_url: str) -> Route | None:
        """A model that the user's own subscription pays for, unless they declared it on another provider."""
        declared = self._settings.models.get(model)
        if declared and not self._is_same(declared.provider, vendor, base_url):
            return None
        upstream = (declared and declared.upstream) or model
        listed = price_list.look_up(upstream, vendor)
        prices = declared_prices(declared.price) if declared and declared.price else listed.prices if listed else None
        return Route(model, upstream, f"{vendor}-login", "subscription", prices)

    def _attempts(self, name: str, protocol: Protocol) -> tuple[Route | Refusal, ...]:
        """The model, then its fallbacks and theirs, each once."""
        names = [name]
        for current in names:
            if declared := self._settings.models.get(current):
                names += [fallback for fallback in dict.fromkeys(declared.fallback) if fallback not in names]
        return tuple(self._route(current, protocol) for current in names)

    def _served(self, route: Route, model: str, offered_others: bool) -> Route:
        """The route that prices a reply which names `model`. An alias or a dated name keeps the user's own price."""
        if route.cost_class != "paid" or route.provider not in self._settings.providers:
            return route
        upstreams = {each.upstream or name for name, each in self._settings.models.items()}
        declared = next((name for name in (model, _DATE.sub("", model)) if name in upstreams), None)
        if not (declared or route.vendor or offered_others):
            return route
        other = self.on_provider(declared or model, route.provider)
        return other if isinstance(other, Route) and other.prices else route

    def _route(self, name: str, protocol: Protocol) -> Route | Refusal:
        declared = self._settings.models.get(name)
        if declared is None:
            return self._undeclared(name, protocol)
        if (spoken := self._settings.providers[declared.provider].protocol) != protocol:
            reason = f"`{name}` is served over the {spoken} protocol, and this is a request in the {protocol} one."
            return Refusal("request", "wrong-protocol", reason, "The gateway does not translate between them.")
        return self._declared(name, declared)

    def _declared(self, name: str, model: Model) -> Route | Refusal:
        upstream = model.upstream or name
        if model.cost == "trial" and not PROFILES[self._settings.profile].experimental:
            return Refusal("policy", "trial-model", f"`{name}` is a trial model.", "Only the lab profile allows those.")
        if model.price:
            costs_nothing = not model.price.input and model.price.output == 0
            cost_class = model.cost or ("free" if costs_nothing else "paid")
            route = Route(name, upstream, model.provider, cost_class, declared_prices(model.price))
        elif model.cost in ("free", "free_limited"):
            route = Route(name, upstream, model.provider, model.cost, None)
        elif listed := _from_list(upstream, model.provider, _vendor(self._settings.providers[model.provider])):
            route = replace(listed, name=name, cost_class=model.cost or "paid")
        elif model.cost in ("subscription", "trial"):
            route = Route(name, upstream, model.provider, model.cost, None)
        else:
            return _unknown(name)
        window = model.context_window or route.context_window
        return replace(route, context_window=window, max_output_tokens=model.max_output_tokens)

    def _undeclared(self, name: str, protocol: Protocol) -> Route | Refusal:
        """A provider with no declared models offers all that the price list has for it."""
        routes = [
            route
            for provider_name, provider in self._settings.providers.items()
            if provider.protocol == protocol and self._is_open(provider_name)
            if (route := _from_list(name, provider_name, _vendor(provider)))
        ]
        return min(routes, key=self._guesswork, default=_unknown(name))

    def _guesswork(self, route: Route) -> tuple[bool, bool]:
        return route.provider != route.vendor, _vendor(self._settings.providers[route.provider]) is None

    def _is_open(self, provider: str) -> bool:
        return all(model.provider != provider for model in self._settings.models.values())

    def _is_same(self, declared: str, provider: str, base_url: str | None) -> bool:
        """A price holds for the provider it was declared for: a free local model is not free elsewhere."""
        if base_url is None:
            return declared == provider
        return _root(self._settings.providers[declared].base_url) == _root(base_url)


def _costs(route: Route | Refusal) -> bool:
    return isinstance(route, Refusal) or route.cost_class == "paid"


def _root(base_url: str) -> str:
    return base_url.rstrip("/").removesuffix("/v1")


def _vendor(provider: Provider) -> str | None:
    return provider.price_list or price_list.vendor_at(provider.base_url)


def _from_list(model: str, provider: str, vendor: str | None) -> Route | None:
    # OpenRouter's `:online` adds a search to every call, at a fee that the list does not have.
    listed = None if model.endswith(":online") else price_list.look_up(model, vendor)
    return listed and Route(model, model, provider, "paid", listed.prices, listed.vendor, listed.context_window)


def _unknown(name: str) -> Refusal:
    return Refusal(
        "policy",
        "unknown-model",
        f"`{name}` has no provider with a known price or a declared cost class, so it cannot be held to a budget.",
        'Declare it under [models] in tipstaff.toml, with its `provider` and a `price` or `cost = "free"`.',
    )
