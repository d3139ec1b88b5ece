"""How the scope of somebody's work has changed. Only change counts: not where they worked, or for how long."""

import math
from collections.abc import Iterable, Iterator
from datetime import date
from itertools import pairwise
from typing import Literal

from tipstaff.assess.records import CANDIDATE, Job
from tipstaff.assess.report import Contradiction, Inflection, Trajectory
from tipstaff.assess.trail import Trail, rounded
from tipstaff.assess.weighing import YEAR

_WINDOW_YEARS, _LEAST_YEARS, _PLATEAU_YEARS = 8, 2, 4
_STEEP, _RISING = 0.5, 0.15
_OVERSTATED = 1.5


def jobs_by(today: date, history: Iterable[Job]) -> list[Job]:
    return sorted({job for job in history if job.start <= today}, key=lambda job: (job.start, repr(job)))


def trajectory(jobs: list[Job], today: date, trail: Trail) -> Trajectory | None:
    """Years are counted only while in work, so a break changes nothing."""
    stints = _stints(jobs, today)
    if not stints or (len(stints) == 1 and stints[0][2] < _PLATEAU_YEARS):
        return None
    _, level, held = stints[-1]
    years, earliest = 0.0, level
    for _, before, length in reversed(stints):
        if years < _WINDOW_YEARS:
            years, earliest = years + length, before
    pace = (level - earliest) / min(max(years, _LEAST_YEARS), _WINDOW_YEARS)
    score = math.tanh(max(pace, 0) / 0.7) * (0.5 if held >= _PLATEAU_YEARS else 1)
    values = {"score": rounded(score), "pace": rounded(pace), "years_at_level": round(held, 1)}
    signal = trail.derived("trajectory", "scope", [seq for job in jobs for seq in _given(job, trail)], **values)
    return Trajectory(_shape(pace, held), **values, inflections=list(_inflections(stints)), signal=signal)


def overstatements(jobs: list[Job], trail: Trail) -> Iterator[Contradiction]:
    for job in jobs:
        if job.confirmed_level is not None and (gap := job.level - job.confirmed_level) >= _OVERSTATED:
            strength = rounded(1 - math.exp(-gap / 2))
            finding = (
                f"The job from {job.start:%Y-%m} is given as level {job.level:g}, "
                f"but {job.confirmed_by} puts it at {job.confirmed_level:g}."
            )
            signal = trail.derived("contradiction", "seniority", _given(job, trail), strength=strength)
            yield Contradiction("seniority", strength, finding, signal)


def _given(job: Job, trail: Trail) -> list[int]:
    subject = f"job from {job.start:%Y-%m}"
    signals = [trail.given("job", subject, CANDIDATE, job.source, level=job.level)]
    if job.confirmed_by and job.confirmed_level is not None:
        signals.append(trail.given("job", subject, job.confirmed_by, job.source, level=job.confirmed_level))
    return signals


def _stints(jobs: list[Job], today: date) -> list[tuple[date, float, float]]:
    """The start, level and years of each spell at one level. Of jobs held at once, the larger counts."""
    spans = [
        (job.start, min(job.end or today, today), job.level if job.confirmed_level is None else job.confirmed_level)
        for job in jobs
    ]
    stints: list[tuple[date, float, float]] = []
    for start, end in pairwise(sorted({day for span in spans for day in span[:2]})):
        if levels := [level for first, last, level in spans if first <= start < last]:
            level, years = max(levels), (end - start).days / YEAR
            if stints and stints[-1][1] == level:
                stints[-1] = (stints[-1][0], level, stints[-1][2] + years)
            else:
                stints.append((start, level, years))
    return stints


def _shape(pace: float, held: float) -> Literal["steep", "rising", "steady", "plateau", "falling"]:
    if held >= _PLATEAU_YEARS:
        return "plateau"
    return "steep" if pace >= _STEEP else "rising" if pace >= _RISING else "falling" if pace <= -_RISING else "steady"


def _inflections(stints: list[tuple[date, float, float]]) -> Iterator[Inflection]:
    """Where a step came at twice or half the pace of the step before."""
    previous = 0.0
    for (_, before, years), (day, level, _) in pairwise(stints):
        pace = (level - before) / max(years, 0.5)
        if pace < 0:
            yield Inflection(day, "stepped back")
        elif previous > 0 and not 0.5 < pace / previous < 2:
            yield Inflection(day, "sped up" if pace > previous else "slowed")
        previous = pace
