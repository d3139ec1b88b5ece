"""What narrows a key: when it expires, which models it may call, and how often."""

from fnmatch import fnmatchcase
from typing import NamedTuple

MAX_RPM = 10**9
MINUTE = 60_000_000
_SECOND = 1_000_000


class Limits(NamedTuple):
    """None is no limit."""

    expires: int | None = None
    """Microseconds since 1970."""
    models: tuple[str, ...] | None = None
    """Names, in which `*` stands for any text."""
    rpm: int | None = None
    """The most model calls in any minute."""

    def allows(self, model: str) -> bool:
        return self.models is None or any(fnmatchcase(model, _stars_only(pattern)) for pattern in self.models)

    def exceeding(self, held: "Limits") -> str | None:
        """How these limits are looser than `held`, if they are."""
        if held.expires is not None and (self.expires is None or self.expires > held.expires):
            return "a later expiry"
        # Only a star matches a star, so a pattern that is allowed as a name allows no more than the list does.
        if held.models is not None and (self.models is None or not all(map(held.allows, self.models))):
            return "more models"
        if held.rpm is not None and (self.rpm is None or self.rpm > held.rpm):
            return "a higher rate"
        return None

    def or_else(self, held: "Limits") -> "Limits":
        """Takes from `held` whatever is left open."""
        return Limits._make(theirs if ours is None else ours for ours, theirs in zip(self, held, strict=True))


def _stars_only(pattern: str) -> str:
    return pattern.replace("[", "[[]").replace("?", "[?]")


Window = list[tuple[int, int]]
"""A key's recent calls: for each second that had any, the time of its last and their count.

A second's calls all count until its last is a minute old, so the limit holds in any minute, in at most 61 entries.
"""


def wait_for_turn(window: Window, rpm: int, now: int) -> int:
    """The microseconds until one more call fits; 0 if it does now."""
    calls = 0
    for last, count in reversed(window):
        calls += count
        if calls >= rpm:
            return max(0, last + MINUTE - now)
    return 0


def with_call(window: Window, now: int) -> Window:
    # The first test also covers a machine whose clock is behind another's.
    if window and now // _SECOND <= window[-1][0] // _SECOND:
        last, count = window[-1]
        return [*window[:-1], (max(last, now), count + 1)]
    return [*(entry for entry in window if entry[0] + MINUTE > now), (now, 1)]
