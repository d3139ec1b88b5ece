"""What any agent is given for one attempt, and how its turn can end."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from tipstaff.config.agents import Agent
from tipstaff.jobs.entries import Attempt
from tipstaff.jobs.spec import Step
from tipstaff.jobs.workshop import Place, Workshop
from tipstaff.ledger.records import Failure
from tipstaff.spend.money import Nano
from tipstaff.verify.baseline import Baseline


class Ending(NamedTuple):
    said: str
    obstacle: Failure | None = None
    cut_short: bool = False
    output: str = ""


UNAFFORDABLE = Ending("was not started, since the budget no longer covers its quote", "budget")


@dataclass(frozen=True, slots=True)
class Turn:
    shop: Workshop
    step: Step
    attempt: Attempt
    agent: Agent
    place: Place
    brief: str
    baseline: Baseline
    threshold: Nano | None
    """The metered spend at which it is stopped for a checkpoint."""

    def time_limit(self) -> tuple[float, Ending]:
        """The seconds that it has, and its ending if it uses them all. The job's deadline is no fault of its own."""
        own, left = self.agent.timeout or self.shop.job.options.timeout, self.shop.seconds_left()
        if (math.inf if left is None else left) < own:
            return max(left or 0, 0), Ending("was stopped at the job's deadline", "cancelled")
        return own, Ending(f"timed out after {own:g} s", "timeout")

    def stalled(self) -> Ending:
        return Ending(f"stalled, with no sign of work for {self.shop.job.options.stall:g} s", "timeout")
