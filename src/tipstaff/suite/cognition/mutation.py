"""The mutation guard: a changed input must move the report, a corrupted report must be noticed, and walls must hold."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from msgspec.structs import replace

from tipstaff.access.capabilities import expand
from tipstaff.access.engine import decide
from tipstaff.access.facts import Ask, Caller, Target
from tipstaff.assess.report import Report
from tipstaff.cases import actions
from tipstaff.cases import reports as reading
from tipstaff.suite.cognition.scenarios import Engine, Reports, Scenario, unmet

_CORRUPTIONS: dict[str, tuple[str, Callable[[Report], Report]]] = {
    "no contradiction": ("inflated_senior", lambda r: replace(r, contradiction=0, contradictions=[])),
    "no uncertainty": ("ambiguous_generalist", lambda r: replace(r, low=r.fit, high=r.fit)),
    "no unsupported claims": ("fake_oss_signal", lambda r: replace(r, gaps=[])),
    "no dissent": ("high_variance_candidate", lambda r: replace(r, dissent=[])),
    "no context": ("chaos_thriver", lambda r: replace(r, context=replace(r.context, verdict="unknown"))),
}


def mutation(engine: Engine, scenarios: dict[str, Scenario], reports: Reports) -> Iterator[str]:
    yield from _inputs(engine, scenarios, reports)
    for what, (name, corrupt) in _CORRUPTIONS.items():
        if not any(unmet(name, reports | {name: corrupt(reports[name])})):
            yield f"{name}: a report with {what} passes"
    with suppress(AttributeError):
        signal: Any = reports["elite_ic"].signals[0]
        signal.producer = signal.producer
        yield "a signal can be rewritten"
    yield from _walls()


def _inputs(engine: Engine, scenarios: dict[str, Scenario], reports: Reports) -> Iterator[str]:
    def changed(name: str, **fields: object) -> Report:
        return scenarios[name]._replace(dossier=replace(scenarios[name].dossier, **fields)).run(engine)

    elite, evidence = reports["elite_ic"], scenarios["elite_ic"].dossier.evidence
    bare = changed("elite_ic", evidence=(), contributions=())
    aged = changed(
        "elite_ic", evidence=tuple(replace(each, date=each.date and each.date.replace(year=2010)) for each in evidence)
    )
    refuted = changed("elite_ic", evidence=tuple(replace(each, score=1 - each.score) for each in evidence))
    thriver = scenarios["chaos_thriver"]
    nowhere = thriver._replace(world=replace(thriver.world, organisation=None)).run(engine)
    holds = {
        "claims alone advance": bare.recommendation == "investigate",
        "missing evidence contradicts, or leaves no doubt": not bare.contradictions
        and bare.high - bare.low > elite.high - elite.low,
        "old evidence counts as much as new": bare.fit < aged.fit < elite.fit,
        "refuting evidence contradicts nothing": refuted.contradiction > 0.5 and refuted.fit < 0.5,
        "the trajectory does not count": changed("founder_builder", history=()).fit < reports["founder_builder"].fit,
        "the organisation does not count": reports["chaos_thriver/flipped"].fit
        < nowhere.fit
        < reports["chaos_thriver"].fit,
    }
    return (fault for fault, held in holds.items() if not held)


def _walls() -> Iterator[str]:
    """Each refusal beside a twin that is allowed."""
    attempts = (
        ("owner", reading.read.action, "rival", "boundary"),
        ("reviewer", reading.read.action, "home", None),
        ("reviewer", actions.record_outcome.action, "home", "capability"),
        ("hiring_manager", actions.record_outcome.action, "home", None),
    )
    for role, action, org, rule in attempts:
        denial = decide(Caller("home", role, expand([role])), Ask(action, (Target(org),)), 0).denial
        if (denial.rule if denial else None) != rule:
            yield f"{action.name} by a {role} on a {org} case should be {f'refused by {rule}' if rule else 'allowed'}"
