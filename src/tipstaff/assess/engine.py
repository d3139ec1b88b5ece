"""An assessment, as a pure function of the world, the inputs and the date."""

import math
from collections.abc import Iterator, Sequence
from datetime import date

from tipstaff.assess import skills, trajectory
from tipstaff.assess.context import context_fit
from tipstaff.assess.doubt import CONTEXT_SHARE, next_checks, overall_variance
from tipstaff.assess.gathering import gather
from tipstaff.assess.records import Dossier, Role, World
from tipstaff.assess.report import ContextFit, Report, SkillFit
from tipstaff.assess.trail import Trail, rounded
from tipstaff.assess.verdict import recommend
from tipstaff.assess.weighing import Scales

_TRAJECTORY_SHARE = 0.4
_GAPS = {"claimed": "{} is claimed, and nobody has checked it.", "unknown": "Nothing bears on {}."}
_NO_WORLD = World()


def assess_candidate(dossier: Dossier, role: Role, as_of: date, world: World = _NO_WORLD) -> Report:
    """The same arguments give the same report, whatever the order of the evidence."""
    trail, is_agent = Trail(), dossier.kind == "agent"
    gathered, scales = gather(dossier, world.record, role, as_of), Scales(world, is_agent, as_of, trail)
    prior = trail.given("role", "base rate", "operator", "role", base_rate=role.base_rate)
    estimates = [
        skills.estimate(skill, found, scales.weigh(skill.name, found), role.base_rate)
        for skill, found in zip(role.skills, gathered.skills.values(), strict=True)
    ]
    fits = [skills.describe(each, prior, trail) for each in estimates]
    jobs = trajectory.jobs_by(as_of, dossier.history)
    path = trajectory.trajectory(jobs, as_of, trail)
    context = context_fit(gathered.settings, world.organisation, scales, trail)
    contradictions = [found for each in estimates if (found := skills.contradiction(each, trail))]
    contradictions += trajectory.overstatements(jobs, trail)
    contradictions.sort(key=lambda each: -each.strength)

    log_odds = _mean(estimates, [each.log_odds for each in estimates]) + CONTEXT_SHARE * context.log_odds
    log_odds += _TRAJECTORY_SHARE * path.score if path else 0
    overall = skills.interval(log_odds, overall_variance(estimates, context)) | {
        "disagreement": rounded(_mean(estimates, [each.disagreement for each in estimates])),
        "contradiction": rounded(1 - math.prod(1 - each.strength for each in contradictions)),
    }
    parts = [*(each.signal for each in fits), *(each.signal for each in contradictions), context.shown.signal]
    signal = trail.derived("overall", "fit", parts + ([path.signal] if path else []), **overall)
    checks = next_checks(estimates, context, is_agent, scales, signal, trail)
    recommendation, reason = recommend(overall, fits, contradictions, context.shown)
    return Report(
        " ".join(dossier.name.split()), dossier.kind, dossier.synthetic, " ".join(role.title.split()), as_of,
        recommendation=recommendation,
        reason=reason,
        **overall,
        signal=signal,
        skills=fits,
        contradictions=contradictions,
        dissent=list(filter(None, map(skills.dissent, estimates, fits))),
        gaps=[*_gaps(fits, context.shown), *gathered.gaps],
        trajectory=path,
        context=context.shown,
        reviewers=[scales.reviewers[name] for name in sorted(scales.reviewers)],
        next_checks=checks,
        warnings=gathered.warnings,
        signals=trail.signals,
    )  # fmt: skip


def _mean(estimates: Sequence[skills.Estimate], values: Sequence[float]) -> float:
    weights = [each.importance for each in estimates]
    return math.fsum(weight * value for weight, value in zip(weights, values, strict=True)) / sum(weights)


def _gaps(fits: Sequence[SkillFit], context: ContextFit) -> Iterator[str]:
    yield from (_GAPS[each.status].format(each.skill) for each in fits if each.status in _GAPS)
    if context.structure is not None and context.verdict == "unknown":
        yield "Nothing shows how they do in an organisation like this one."
