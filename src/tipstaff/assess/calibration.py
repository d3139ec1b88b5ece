"""Weighs reviewers by how well their past scores foretold outcomes."""

from collections.abc import Iterable
from statistics import fmean, pvariance

from tipstaff.assess.records import Forecast
from tipstaff.assess.report import ReviewerWeight
from tipstaff.assess.trail import rounded
from tipstaff.assess.words import folded

_LEAST, _UNINFORMED, _MOST = 0.1, 0.25, 2.0
_WEIGHT_PER_SKILL = 2.5
_PRIOR_CASES = 8
"""With this many outcomes, a reviewer is halfway from the usual weight of 1 to their own."""


def calibrate(forecasts: Iterable[Forecast]) -> dict[str, ReviewerWeight]:
    """By folded name. A reviewer's scores of one case are one forecast."""
    cases: dict[str, dict[str, set[tuple[float, float]]]] = {}
    for each in forecasts:
        cases.setdefault(folded(each.reviewer), {}).setdefault(each.case, set()).add((each.score, each.outcome))
    return {
        name: _weigh(name, [(fmean(s for s, _ in pairs), fmean(o for _, o in pairs)) for pairs in theirs.values()])
        for name, theirs in sorted(cases.items())
    }


def _weigh(name: str, pairs: list[tuple[float, float]]) -> ReviewerWeight:
    """Skill is the share of the outcomes' variance that their scores explain, severity apart. A constant has none."""
    misses = [outcome - score for score, outcome in pairs]
    spread = pvariance([outcome for _, outcome in pairs])
    skill = 1 - pvariance(misses) / spread if spread else 0
    own = min(max(_UNINFORMED + _WEIGHT_PER_SKILL * skill, _LEAST), _MOST)
    telling = len(pairs) * min(1, spread / 0.1)  # Outcomes that are all alike cannot tell reviewers apart.
    weight = (telling * own + _PRIOR_CASES) / (telling + _PRIOR_CASES)
    severity = fmean(misses) * telling / (telling + _PRIOR_CASES)
    return ReviewerWeight(name, rounded(weight), rounded(severity), len(pairs), rounded(fmean(m * m for m in misses)))
