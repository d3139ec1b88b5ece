"""How unsure the overall fit is, and which check would do most about that."""

from collections.abc import Iterator, Sequence

from tipstaff.assess.context import Context
from tipstaff.assess.report import NextCheck
from tipstaff.assess.skills import PRECISION_PER_WEIGHT, PRIOR_PRECISION, Estimate
from tipstaff.assess.trail import Trail, rounded
from tipstaff.assess.weighing import SAME_METHOD, Scales, sigmoid
from tipstaff.config.reliabilities import Method

CONTEXT_SHARE = 0.4
_SKILL_CORRELATION = 0.3
"""Between errors in two skills. Without it, a long list of unknown skills would look like certainty."""
_SHOWN = 3
_FOR_PEOPLE: dict[Method, str] = {
    "structured_interview": "Hold a structured interview on {}, with somebody who has not yet rated it.",
    "job_knowledge": "Set a test of job knowledge in {}.",
    "work_sample": "Ask for a work sample in {}.",
    "reference": "Ask a reference who saw their work in {}.",
}
_FOR_AGENTS: dict[Method, str] = {
    "ledger": "Give it tasks in {} under `tipstaff run --check`.",
    "work_sample": "Have a panel judge a sample of its work in {}.",
}


def overall_variance(estimates: Sequence[Estimate], context: Context, more: Sequence[float] = ()) -> float:
    """`more` is further weight of evidence for each skill, and last for the context."""
    *extra, for_context = more or [0.0] * (len(estimates) + 1)
    total = sum(each.importance for each in estimates)
    errors = [each.importance / total * each.variance(add) ** 0.5 for each, add in zip(estimates, extra, strict=True)]
    variance = (1 - _SKILL_CORRELATION) * sum(e * e for e in errors) + _SKILL_CORRELATION * sum(errors) ** 2
    if context.shown.structure is None:
        return float(variance)
    return float(
        variance + CONTEXT_SHARE**2 / (2 * PRIOR_PRECISION + PRECISION_PER_WEIGHT * (context.weight + for_context))
    )


def next_checks(
    estimates: Sequence[Estimate], context: Context, is_agent: bool, scales: Scales, overall: int, trail: Trail
) -> list[NextCheck]:
    """The best check of each subject, ranked by the doubt that it removes where it matters and is still open."""
    now, ranked = overall_variance(estimates, context), []
    for place, subject, stake, options in _subjects(estimates, context, is_agent, scales):
        weight, method, action = max(options)
        more = [weight * (place == other) for other in range(len(estimates) + 1)]
        narrowing = 1 - (overall_variance(estimates, context, more) / now) ** 0.5
        ranked.append((-narrowing * stake, subject, method, action, rounded(narrowing)))
    checks = []
    for _, subject, method, action, narrowing in sorted(ranked)[:_SHOWN]:
        signal = trail.derived("next_check", subject, [overall, scales.method(method)[1]], narrowing=narrowing)
        checks.append(NextCheck(subject, method, action, narrowing, signal))
    return checks


def _openness(chance: float) -> float:
    return chance * (1 - chance)


def _subjects(
    estimates: Sequence[Estimate], context: Context, is_agent: bool, scales: Scales
) -> Iterator[tuple[int, str, float, list[tuple[float, Method, str]]]]:
    for place, each in enumerate(estimates):
        options = []
        for method, action in (_FOR_AGENTS if is_agent else _FOR_PEOPLE).items():
            used = {found.voice.producer for found in each.weighed if found.voice.method == method}
            options.append(
                (scales.method(method)[0] * SAME_METHOD ** len(used), method, action.format(each.skill.name))
            )
        yield place, each.skill.name, each.importance * _openness(sigmoid(each.log_odds)), options
    if (structure := context.shown.structure) is not None and not is_agent:
        setting = "structured" if structure >= 0.5 else "chaotic"
        action = f"Ask a reference who saw them work in a {setting} organisation."
        yield (
            len(estimates),
            "organisation",
            _openness(context.shown.fit),
            [(scales.method("reference")[0], "reference", action)],
        )
