"""The objective: one number by which any two plans compare."""

from dataclasses import dataclass, replace

import numpy as np

from tipstaff.evidence.logits import Floats

_ROUNDING = 1e-9
_NEARNESS = 1000.0
"""Among plans that break a limit, how much more the size of the breach counts than anything else."""


@dataclass(frozen=True, slots=True)
class Prices:
    """What a plan's added cost and time take from its utility. Neither ever falls as they grow: bounds rely on it."""

    dollar: float
    second: float
    late_second: float
    miss: float
    budget: float | None
    """What is left, like `deadline`."""
    deadline: float | None
    hard_deadline: bool
    time_doubt: float
    """The relative error of a duration."""
    fine: float = 0.0
    """For breaking a limit. It is more than the utilities of any two plans differ by."""

    def up_to(self, cost: float, seconds: float) -> "Prices":
        """Ready to rank plans that cost and take no more than this."""
        budget = None if self.budget is None or cost <= self.budget else self.budget
        return replace(self, budget=budget, fine=2 + float(self.charge(np.array(cost), np.array(seconds))))

    def merit(self, log_quality: Floats, cost: Floats, seconds: Floats) -> Floats:
        """Utility, less fines that rank a plan within its limits first, and a broken budget last."""
        merit = np.exp(np.minimum(log_quality, 0)) - self.charge(cost, seconds)
        for name, breach in self.breaches(cost, seconds).items():
            fine = self.fine * (2 * _NEARNESS if name == "budget" and self.hard_deadline else 1)
            merit = merit - fine * ((breach > 0) + _NEARNESS * breach)
        return merit

    def charge(self, cost: Floats, seconds: Floats) -> Floats:
        charge = self.dollar * cost + self.second * seconds
        if self.deadline is None:
            return charge
        chance, overrun = self.lateness(seconds, self.deadline)
        return charge + self.late_second * overrun + self.miss * chance

    def late_chance(self, seconds: Floats) -> Floats:
        return 0 * seconds if self.deadline is None else self.lateness(seconds, self.deadline)[0]

    def lateness(self, seconds: Floats, deadline: float) -> tuple[Floats, Floats]:
        """The chance of a miss and the expected overrun. Durations have long tails: Student's t with two degrees."""
        if deadline <= 0:
            return np.where(seconds > deadline, 1.0, 0.0), seconds - deadline
        over = seconds - deadline
        reach = np.sqrt(over * over + (self.time_doubt * seconds) ** 2 + 1e-30)
        return 0.5 + 0.5 * over / reach, 0.5 * (over + reach)

    def breaches(self, cost: Floats, seconds: Floats) -> dict[str, Floats]:
        """How far past each hard limit a plan is, from 0 to 1."""
        limits = {"deadline": (seconds, self.deadline if self.hard_deadline else None), "budget": (cost, self.budget)}
        return {name: _breach(amount, limit) for name, (amount, limit) in limits.items() if limit is not None}


def _breach(amount: Floats, limit: float) -> Floats:
    over = np.maximum(amount - (limit + _ROUNDING * abs(limit) + 1e-15), 0)
    return over / (over + (abs(limit) or 1.0))
