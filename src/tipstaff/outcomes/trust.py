"""What the outcomes on a ledger say of each agent. The same records always give the same answer.

outcomes, settings = load_outcomes(store, org), config.settings.trust
abilities_of(outcomes, settings, by_model=True).qualities()     # for the model router
abilities_of(outcomes, settings)                                # for team plans
history_of(outcomes, settings)                                  # for ladders
"""

from collections import Counter
from collections.abc import Iterable
from statistics import fmean
from typing import NamedTuple

import msgspec

from tipstaff.config.trust import Trust
from tipstaff.evidence.ability import Abilities
from tipstaff.outcomes.recording import BLAMELESS
from tipstaff.outcomes.stored import Stored
from tipstaff.routing.history import Attempt, History
from tipstaff.spend.money import to_usd

INTERVAL = 0.9
_DAY = 86_400e6


class Standing(msgspec.Struct, frozen=True):
    """One agent in one skill."""

    agent: str
    skill: str
    success: float
    """The expected score on a new task."""
    low: float
    high: float
    count: int
    observed: float
    """The plain mean score, which takes no account of how hard the tasks were."""
    cost_usd: float | None
    seconds: float | None
    sources: dict[str, int]
    records: list[int]


class _Weighed(NamedTuple):
    stored: Stored
    weight: float


def abilities_of(outcomes: Iterable[Stored], settings: Trust, by_model: bool = False) -> Abilities:
    """With `by_model`, an outcome is credited to the model that it names, if any, instead of its agent."""
    model = Abilities(half_life=settings.half_life_days)
    for (_, time, _, each), weight in _weighed(outcomes, settings):
        subject = (by_model and each.model) or each.agent
        model.observe(subject, each.skill, each.score, (each.skill, each.task), weight, time / _DAY)
    return model


def history_of(outcomes: Iterable[Stored], settings: Trust) -> History:
    """A ladder moves on after any failure, so partial credit on a failed run counts for nothing here.

    Weights are relative to the heaviest: when every outcome is imported, there is nothing better to prefer.
    """
    weighed = _weighed(outcomes, settings)
    heaviest = max((weight for _, weight in weighed), default=1)
    attempts = (
        Attempt(
            each.task,
            each.skill,
            each.agent,
            0 if each.failure else each.score,
            None if each.cost_nano is None else to_usd(each.cost_nano),
            weight / heaviest,
            time / _DAY,
        )
        for (_, time, _, each), weight in weighed
    )
    return History(attempts, settings.half_life_days)


def standings(outcomes: list[Stored], settings: Trust) -> list[Standing]:
    """By skill, and the best agent first."""
    cells: dict[tuple[str, str], list[Stored]] = {}
    for stored, _ in _weighed(outcomes, settings):
        cells.setdefault((stored.outcome.agent, stored.outcome.skill), []).append(stored)
    model, found = abilities_of(outcomes, settings), []
    for skill in sorted(model.skills):
        agents = [agent for agent in model.agents if (agent, skill) in cells]
        forecast = model.typical(agents, skill)
        figures = (each.ravel().round(6).tolist() for each in (forecast.expected(), *forecast.interval(INTERVAL)))
        found += [_standing(cells[agent, skill], *row) for agent, *row in zip(agents, *figures, strict=True)]
    return sorted(found, key=lambda each: (each.skill, -each.success, each.agent))


def source_weights(settings: Trust) -> dict[str, float]:
    return {"verified": 1.0, "imported": settings.imported_weight, "unverified": settings.unverified_weight}


def _weighed(outcomes: Iterable[Stored], settings: Trust) -> list[_Weighed]:
    weights = source_weights(settings)
    counted = (each for each in outcomes if each.outcome.failure not in BLAMELESS)
    return [_Weighed(each, weight) for each in counted if (weight := weights[each.outcome.source])]


def _standing(stored: list[Stored], success: float, low: float, high: float) -> Standing:
    outcomes = [each.outcome for each in stored]
    costs = [to_usd(each.cost_nano) for each in outcomes if each.cost_nano is not None]
    seconds = [each.duration_ms / 1000 for each in outcomes if each.duration_ms is not None]
    return Standing(
        outcomes[0].agent,
        outcomes[0].skill,
        success,
        low,
        high,
        count=len(outcomes),
        observed=fmean(each.score for each in outcomes),
        cost_usd=fmean(costs) if costs else None,
        seconds=fmean(seconds) if seconds else None,
        sources=Counter(each.source for each in outcomes),
        records=[each.seq for each in stored],
    )
