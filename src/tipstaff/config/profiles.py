"""The five profiles: which services each one runs, and how strict its defaults are."""

from dataclasses import dataclass
from typing import Literal

ProfileName = Literal["minimal", "core", "standard", "supreme", "lab"]
Service = Literal["ledger", "spend", "policy", "verifier", "memory", "outcomes", "routing"]


@dataclass(frozen=True, slots=True)
class Profile:
    name: ProfileName
    services: tuple[Service, ...]
    """In the order in which they are built."""
    strict: bool = False
    """Network and high-risk work need approval, and every task needs a passing check to close."""
    experimental: bool = False
    """Trial and scripted models may be called."""


_CORE: tuple[Service, ...] = ("ledger", "spend", "policy")
_STANDARD: tuple[Service, ...] = (*_CORE, "verifier", "memory", "outcomes", "routing")

# From the loosest to the tightest.
PROFILES: dict[ProfileName, Profile] = {
    "minimal": Profile("minimal", ()),
    "core": Profile("core", _CORE),
    "lab": Profile("lab", _STANDARD, experimental=True),
    "standard": Profile("standard", _STANDARD),
    "supreme": Profile("supreme", _STANDARD, strict=True),
}


def at_least_as_tight(name: ProfileName, base: ProfileName) -> bool:
    order = list(PROFILES)
    return order.index(name) >= order.index(base) and PROFILES[name].experimental <= PROFILES[base].experimental
