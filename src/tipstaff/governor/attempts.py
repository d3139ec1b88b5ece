"""The models that one call is tried on, in turn."""

from collections.abc import Iterable
from typing import Protocol

from tipstaff.spend.catalog import Route
from tipstaff.spend.refusal import Refusal

PASSING_ERRORS = frozenset(("timeout", "rate-limit", "server", "unreachable", "disconnected", "provider-error"))
"""The error classes after which another model may do better."""


class Attempts(Protocol):
    more_effort: bool
    """Whether the current attempt should ask for more reasoning than the client did."""

    def next(self) -> Route | Refusal | None: ...

    def has_more(self) -> bool: ...

    def refused(self, refusal: Refusal) -> None: ...

    def dispatching(self) -> None: ...

    def abandon(self) -> None:
        """Gives up the current attempt's claim to be the only probe of a resting model."""

    def stored_as(self, reply_id: str) -> None:
        """The provider keeps the reply, and a later call may continue from it."""

    def ended(self, error: str | None, first_byte_seconds: float | None, retry_after: float | None) -> bool:
        """Returns whether to try another model."""


class Declared:
    """A model and its declared fallbacks."""

    more_effort = False

    def __init__(self, routes: Iterable[Route | Refusal]) -> None:
        self._left = list(routes)[::-1]

    def next(self) -> Route | Refusal | None:
        return self._left.pop() if self._left else None

    def has_more(self) -> bool:
        return bool(self._left)

    def refused(self, refusal: Refusal) -> None:
        """Each is admitted on its own, so one refusal says nothing of the next."""

    def dispatching(self) -> None:
        """Nothing is tracked."""

    def abandon(self) -> None:
        """Nothing is held."""

    def stored_as(self, reply_id: str) -> None:
        """The client names the model of its next call too."""

    def ended(self, error: str | None, first_byte_seconds: float | None, retry_after: float | None) -> bool:
        return error in PASSING_ERRORS
