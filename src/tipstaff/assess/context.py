"""Fit to a structured or a chaotic organisation. Doing well in one says nothing of the other."""

import math
from statistics import fmean
from typing import Literal, NamedTuple

from tipstaff.assess.records import Observation, Organisation, Setting
from tipstaff.assess.report import ContextFit
from tipstaff.assess.trail import Trail, rounded
from tipstaff.assess.weighing import Scales, sigmoid

_GOOD, _POOR = 0.6, 0.4
_SMALL, _LARGE = 10, 2000


class Context(NamedTuple):
    shown: ContextFit
    log_odds: float
    weight: float
    """Of the evidence from organisations like this one."""


def structure_of(organisation: Organisation | None) -> float | None:
    if organisation is None:
        return None
    if organisation.structure is not None:
        return organisation.structure
    signs = [1 - each for each in (organisation.ambiguity, organisation.autonomy) if each is not None]
    if organisation.process is not None:
        signs.append(organisation.process)
    if organisation.size:
        signs.append(min(max(math.log(organisation.size / _SMALL) / math.log(_LARGE / _SMALL), 0), 1))
    return fmean(signs) if signs else None


def context_fit(
    settings: dict[Setting, list[Observation]], organisation: Organisation | None, scales: Scales, trail: Trail
) -> Context:
    structure = structure_of(organisation)
    known = {} if structure is None else {"structure": rounded(structure)}
    parents = [trail.given("organisation", "structure", "operator", "organisation" if known else "not given", **known)]
    shares = {"structured": structure or 0, "chaotic": 0 if structure is None else 1 - structure}
    values, log_odds, weight = {}, 0.0, 0.0
    for setting, observations in settings.items():
        weighed = scales.weigh(f"{setting} organisations", observations)
        pull = math.fsum(each.pull for each in weighed)
        values[setting] = rounded(sigmoid(pull))
        log_odds += shares[setting] * pull
        weight += shares[setting] * math.fsum(each.weight for each in weighed)
        parents += [each.voice.signal for each in weighed]
    fit = rounded(sigmoid(log_odds))
    signal = trail.derived("context", "organisation", parents, **known, **values, fit=fit)
    shown = ContextFit(
        _verdict(fit, weight), known.get("structure"), values["structured"], values["chaotic"], fit, signal
    )
    return Context(shown, log_odds, weight)


def _verdict(fit: float, weight: float) -> Literal["good", "poor", "unclear", "unknown"]:
    return "good" if fit >= _GOOD else "poor" if fit <= _POOR else "unclear" if weight else "unknown"
