"""Turns the declared models into the router's candidates, and replays their latest calls into their breakers."""

import time
from collections.abc import Mapping
from datetime import UTC, datetime

from tipstaff.config.models import key_variables
from tipstaff.config.settings import Settings
from tipstaff.ledger.reading import Filter, entries
from tipstaff.ledger.store import Store
from tipstaff.routing.models.candidates import Candidate, Exclusion
from tipstaff.routing.models.health import WINDOW_SECONDS, Breaker, Health
from tipstaff.spend.catalog import Catalog, Route
from tipstaff.spend.rates import Usage

_TYPICAL_MILLION = Usage(input=400_000, cached_input=500_000, output=100_000)
_REPLAYED = 200
_MENDED_BY_SETTINGS = ("credential", "forbidden", "not-found")
"""Not replayed, since a restart is how a new key or model name takes effect."""


def candidates_of(
    settings: Settings, catalog: Catalog, environ: Mapping[str, str], now: float
) -> dict[str, tuple[Candidate, Route | None]]:
    rest = settings.routing.rest_seconds
    breakers = {name: Breaker(rest) for name in settings.providers}
    found: dict[str, tuple[Candidate, Route | None]] = {}
    for name, model in settings.models.items():
        provider = settings.providers[model.provider]
        domain, health = provider.failure_domain or model.provider, Health(breakers[model.provider], rest)
        candidate = Candidate(name, domain, provider.protocol, "paid", 0, frozenset(model.capabilities), None, health)
        route = catalog.attempts(name, provider.protocol)[0]
        if not isinstance(route, Route):
            candidate.barred = Exclusion("cost", route.reason)
            found[name] = candidate, None
            continue
        candidate.cost_class, candidate.window = route.cost_class, route.context_window
        if route.prices and (tariff := route.prices.at((), now)):
            candidate.price = tariff.at(0).cost(_TYPICAL_MILLION) / 1e9
        if route.prices and not route.prices.prices_output:
            candidate.barred = Exclusion("model", "It has no price for output, so it is not a model that writes.")
        if unset := sorted(variable for variable in key_variables(provider) if not environ.get(variable, "").strip()):
            candidate.barred = Exclusion("credential", f"{unset[0]} is not set.")
        found[name] = candidate, route
    return found


def recent_calls(store: Store, org: str) -> list[tuple[str, str | None, float]]:
    """The model, error class and steady-clock time of the latest calls, so that a restart forgets no outage."""
    now, steady = store.clock(), time.monotonic()
    wanted = Filter(
        org, kinds=("model.settled",), since=datetime.fromtimestamp(now - WINDOW_SECONDS, UTC), last=_REPLAYED
    )
    with store.database.reading() as sql:
        return [
            (each["model"], each.get("error"), steady - max(0, now - datetime.fromisoformat(each["time"]).timestamp()))
            for each in entries(sql, wanted)
            if each.get("error") not in _MENDED_BY_SETTINGS
        ]
