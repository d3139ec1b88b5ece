"""Fit in one skill, with its interval, its dissent and any claim that the evidence contradicts."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from tipstaff.assess.gathering import MEETS_THE_BAR
from tipstaff.assess.records import OVERALL, Observation, Skill
from tipstaff.assess.report import Contradiction, Dissent, SkillFit, Voice
from tipstaff.assess.trail import Trail, rounded
from tipstaff.assess.weighing import Weighed, sigmoid
from tipstaff.assess.words import folded

Z = 1.2816
"""Of an 80% interval."""
PRIOR_PRECISION, PRECISION_PER_WEIGHT = 0.45, 0.4
CONTESTED = 0.35
_OTHER_IMPORTANCE = 0.5
_AUDIBLE = 0.05
_ENOUGH_WEIGHT = 0.5
_SHOWN, _REFUTED = 0.6, 0.25


@dataclass(frozen=True, slots=True)
class Estimate:
    skill: Skill
    weighed: list[Weighed]
    opinions: list[Voice]
    """What others think of this skill."""
    log_odds: float
    precision: float
    support: float
    opposition: float
    """Like `support`, in log-odds and without the candidate's claims."""
    observed: float
    """The weight of what others saw of this very skill."""

    @property
    def importance(self) -> float:
        return 1 if self.skill.critical else _OTHER_IMPORTANCE

    @property
    def disagreement(self) -> float:
        """Near 1 when strong evidence is evenly divided, and 0 when it all points one way."""
        return 2 * min(self.support, self.opposition) / (self.support + self.opposition + 0.5)

    def variance(self, more_weight: float = 0) -> float:
        """Of the log-odds. Evidence that cancels out leaves doubt, instead of certainty of a middling fit."""
        return (1 + 2 * self.disagreement) / (self.precision + PRECISION_PER_WEIGHT * more_weight)


def interval(log_odds: float, variance: float) -> dict[str, float]:
    reach = Z * variance**0.5
    return {name: rounded(sigmoid(log_odds + step)) for name, step in (("fit", 0), ("low", -reach), ("high", reach))}


def estimate(skill: Skill, observations: Sequence[Observation], weighed: list[Weighed], base_rate: float) -> Estimate:
    seen = [(each, found) for each, found in zip(observations, weighed, strict=True) if each.method != "claim"]
    # Somebody who likes the candidate on the whole, but not in this skill, is not at odds with themselves.
    specific = {folded(each.producer) for each, _ in seen if each.skill != OVERALL}
    seen = [(each, found) for each, found in seen if each.skill != OVERALL or folded(each.producer) not in specific]
    return Estimate(
        skill,
        weighed,
        [found.voice for _, found in seen],
        math.log(base_rate / (1 - base_rate)) + math.fsum(each.pull for each in weighed),
        PRIOR_PRECISION + PRECISION_PER_WEIGHT * math.fsum(each.weight for each in weighed),
        math.fsum(found.pull for _, found in seen if found.pull > 0),
        -math.fsum(found.pull for _, found in seen if found.pull < 0),
        math.fsum(found.weight for each, found in seen if each.skill != OVERALL or skill.name == OVERALL),
    )


def describe(found: Estimate, prior: int, trail: Trail) -> SkillFit:
    values = interval(found.log_odds, found.variance()) | {"disagreement": rounded(found.disagreement)}
    voices = sorted((each.voice for each in found.weighed), key=lambda voice: -abs(voice.effect))
    signal = trail.derived("skill", found.skill.name, [prior, *(voice.signal for voice in voices)], **values)
    return SkillFit(
        found.skill.name, found.skill.critical, **values, status=_status(found), evidence=voices, signal=signal
    )


def dissent(found: Estimate, fit: SkillFit) -> Dissent | None:
    """Kept however small the minority."""
    seen = sorted(found.opinions, key=lambda voice: -abs(voice.effect))
    supporting = list(dict.fromkeys(voice.producer for voice in seen if voice.score > 0.5))
    opposing = list(dict.fromkeys(voice.producer for voice in seen if voice.score < 0.5))
    return Dissent(fit.skill, supporting, opposing, fit.signal) if supporting and opposing else None


def contradiction(found: Estimate, trail: Trail) -> Contradiction | None:
    """Only evidence against a claim contradicts it. The lack of evidence for one does not."""
    claims = [
        each.voice for each in found.weighed if each.voice.method == "claim" and each.voice.score > MEETS_THE_BAR - 0.11
    ]
    if not claims or found.observed < _AUDIBLE or (net := found.opposition - found.support) <= _AUDIBLE:
        return None
    claim = max(claims, key=lambda voice: voice.score)
    seen = found.opinions
    strength = rounded(claim.score * (1 - math.exp(-net)))
    against = ", ".join(dict.fromkeys(voice.producer for voice in seen if voice.effect < 0))
    signal = trail.derived(
        "contradiction", found.skill.name, [each.signal for each in (claim, *seen)], strength=strength
    )
    return Contradiction(
        found.skill.name, strength, f"Claimed ({claim.source}), but rated below the bar by {against}.", signal
    )


def _status(found: Estimate) -> Literal["shown", "refuted", "contested", "unclear", "claimed", "unknown"]:
    if found.disagreement >= CONTESTED:
        return "contested"
    if found.observed >= _ENOUGH_WEIGHT:
        fit = sigmoid(found.log_odds)
        return (
            "shown"
            if fit >= _SHOWN and found.support > found.opposition
            else "refuted"
            if fit <= _REFUTED and found.opposition > found.support
            else "unclear"
        )
    if found.opinions:
        return "unclear"
    return "claimed" if found.weighed else "unknown"
