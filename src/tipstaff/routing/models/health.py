"""Circuit breakers. Times are seconds on any steady clock."""

from collections import deque
from typing import Literal

Gate = Literal["provider", "credential", "model", "health", "quota"]

STREAK = 3
WINDOW_SECONDS = 300
"""Failures further apart than this are not a pattern."""
MAX_DOUBLING = 12
MAX_RETRY_AFTER = 86_400
_RECENT, _TOO_MANY = 10, 5
_LATENCY_SMOOTHING = 0.2


class Breaker:
    """Opens on three failures in a row, or five of the last ten calls. After a rest, one call probes it."""

    __slots__ = ("_recent", "_rest", "_rests", "gate", "probing", "until")

    def __init__(self, rest_seconds: float) -> None:
        self.gate: Gate | None = None
        """What is wrong, or None while it is closed."""
        self.until = 0.0
        self.probing = False
        self._rest, self._rests = rest_seconds, 0
        self._recent: deque[tuple[float, bool]] = deque(maxlen=_RECENT)

    def blocks(self, now: float) -> Gate | None:
        return self.gate if self.probing or now < self.until else None

    def succeeded(self, now: float) -> None:
        # A call that was sent before the breaker opened says nothing of the time since.
        if self.gate and now >= self.until:
            self.gate, self._rests = None, 0
            self._recent.clear()
        self._recent.append((now, True))

    def failed(self, gate: Gate, now: float) -> None:
        self._recent.append((now, False))
        results = [fine for when, fine in self._recent if now - when <= WINDOW_SECONDS]
        if self.gate or results[-STREAK:] == [False] * STREAK or results.count(False) >= _TOO_MANY:
            self.open(gate, now)

    def open(self, gate: Gate, now: float, seconds: float | None = None) -> None:
        """For as long as the provider asked, or else for a rest that grows."""
        if seconds is None:
            if now < self.until:
                return
            seconds = self._rest * min(2**self._rests, MAX_DOUBLING)
            self._rests = min(self._rests + 1, MAX_DOUBLING)
        self.gate, self.until = gate, max(self.until, now + min(seconds, MAX_RETRY_AFTER))


class Health:
    """One model's. Its provider's breaker is shared with that provider's other models."""

    __slots__ = ("latency", "own", "provider")

    def __init__(self, provider: Breaker, rest_seconds: float) -> None:
        self.provider, self.own = provider, Breaker(rest_seconds)
        self.latency = 0.0
        """Seconds to the first byte, smoothed. An untried model is given the benefit of the doubt."""

    def dispatching(self) -> list[Breaker]:
        """Returns the breakers that this call is the one probe of, to be given to `observe`."""
        probed = [breaker for breaker in (self.provider, self.own) if breaker.gate and not breaker.probing]
        for breaker in probed:
            breaker.probing = True
        return probed

    def observe(
        self, probed: list[Breaker], error: str | None, now: float, latency: float | None, retry_after: float | None
    ) -> None:
        """`error` is the call's error class. One that is the client's doing counts neither way."""
        for breaker in probed:
            breaker.probing = False
        match error:
            case None | "no-usage":
                self.provider.succeeded(now)
                self.own.succeeded(now)
                if latency is not None:
                    self.latency += (latency - self.latency) * (_LATENCY_SMOOTHING if self.latency else 1)
            case "rate-limit":
                self.own.open("quota", now, retry_after)
            case "quota":
                self.provider.open("quota", now, retry_after)
            case "credential":
                self.provider.open("credential", now)
            case "not-found" | "forbidden":
                self.own.open("model", now)
            case "unreachable":
                self.provider.failed("provider", now)
            case "server" if retry_after:
                self.own.open("health", now, retry_after)
            case "server" | "timeout" | "disconnected" | "provider-error" | "unreadable-reply":
                self.own.failed("health", now)
