"""The one recommendation, and its reason. The first rule that applies decides."""

from collections.abc import Iterable, Sequence

from tipstaff.assess.report import ContextFit, Contradiction, Recommendation, SkillFit

_CONTRADICTED = 0.4
_ADVANCE = 0.7
_SETTLED_WIDTH = 0.55


def recommend(
    overall: dict[str, float], skills: Sequence[SkillFit], contradictions: Sequence[Contradiction], context: ContextFit
) -> tuple[Recommendation, str]:
    critical = [each for each in skills if each.critical] or skills
    if contested := _names(each.skill for each in critical if each.status == "contested"):
        return "ambiguous", f"The evidence is split on {contested}."
    refuted = _names(each.skill for each in critical if each.status == "refuted" and each.high < 0.5)
    if refuted and overall["high"] < 0.5:
        return "decline", f"The evidence puts {refuted} below the bar, and the rest does not make up for it."
    if contradicted := _names(each.subject for each in contradictions if each.strength >= _CONTRADICTED):
        return "investigate", f"The evidence contradicts what is claimed about {contradicted}."
    if below := _names(each.skill for each in critical if each.status == "refuted"):
        return "investigate", f"The evidence so far puts {below} below the bar."
    if context.verdict == "poor":
        return "investigate", "They have struggled in organisations like this one."
    unshown = _names(each.skill for each in critical if each.status != "shown")
    if not unshown and overall["fit"] >= _ADVANCE and overall["low"] > 0.5:
        return "advance", "Independent evidence shows every critical skill."
    if unshown and all(
        each.status in ("shown", "unclear") and each.high - each.low < _SETTLED_WIDTH for each in critical
    ):
        return "ambiguous", f"There is ample evidence, and it leaves {unshown} close to the bar."
    if unshown:
        return "investigate", f"Independent evidence does not yet show {unshown}."
    return "investigate", "The evidence is favourable, but there is too little of it."


def _names(names: Iterable[str]) -> str:
    *others, last = [*dict.fromkeys(names)] or [""]
    return f"{', '.join(others)} and {last}" if others else last
