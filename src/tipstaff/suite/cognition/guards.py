"""Five guards. Each yields what is wrong with an engine."""

import gc
import hashlib
import sys
from collections.abc import Callable, Iterator
from statistics import fmean, pvariance
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import asdict, replace

from tipstaff.assess.records import Forecast, Observation
from tipstaff.assess.report import Report
from tipstaff.suite.cognition.mutation import mutation
from tipstaff.suite.cognition.scenarios import Engine, Reports, Scenario

Snapshot = dict[str, dict[str, Any]]

_OUTSIDE = {"time", "posix", "io", "_io", "_socket", "socket"}
_OUTCOMES = [number % 2 for number in range(40)]
_REVIEWERS: dict[str, tuple[Callable[[int, int], float], float, float]] = {
    "sharp": (lambda outcome, n: 0.15 + 0.7 * outcome, 1.6, 2.0),
    "harsh but sharp": (lambda outcome, n: 0.5 * outcome, 1.5, 2.0),
    "often right": (lambda outcome, n: 0.25 + 0.5 * (outcome ^ (n % 5 == 0)), 0.9, 1.4),
    "constant": (lambda outcome, n: 0.5, 0.2, 0.45),
    "sure and wrong": (lambda outcome, n: outcome ^ (n % 4 < 2), 0.1, 0.3),
}
_BETTER_THAN_CONSTANT = 0.75


class Trial(NamedTuple):
    engine: Engine
    scenarios: dict[str, Scenario]
    reports: Reports
    snapshot: Snapshot


def determinism(trial: Trial) -> Iterator[str]:
    """The same bytes and numbers from the evidence reversed and doubled, with no clock, file or socket touched."""
    for name, scenario in trial.scenarios.items():
        dossier, first = scenario.dossier, trial.reports[name]
        again = replace(
            dossier, evidence=dossier.evidence[::-1] * 2, claims=dossier.claims[::-1] * 2, history=dossier.history[::-1]
        )
        second, touched = _watched(scenario._replace(dossier=again), trial.engine)
        if msgspec.json.encode(first) != msgspec.json.encode(second):
            yield f"{name}: the bytes differ"
        if [signal.seq for signal in first.signals] != list(range(1, len(first.signals) + 1)):
            yield f"{name}: the sequence numbers have a gap"
        yield from (f"{name}: it called {call}" for call in sorted(touched))


def provenance(trial: Trial) -> Iterator[str]:
    for name, report in trial.reports.items():
        yield from (f"{name}: {fault}" for fault in untraced(report))


def untraced(report: Report) -> Iterator[str]:
    """Every signal has a producer, and earlier parents or a source. Every figure is a value of its signal."""
    values = {signal.seq: signal.values for signal in report.signals}
    for signal in report.signals:
        if not signal.producer or not (signal.parents or signal.source):
            yield f"signal {signal.seq} has no origin"
        if any(parent not in values or parent >= signal.seq for parent in signal.parents):
            yield f"a parent of signal {signal.seq} does not resolve"
    for part in _parts(report):
        figures = {key: value for key, value in part.items() if type(value) in (int, float) and key != "signal"}
        if not figures.items() <= values.get(part["signal"], {}).items():
            yield f"{', '.join(figures)} do not trace to signal {part['signal']}"


def calibration(trial: Trial) -> Iterator[str]:
    """Reviewers of known quality weigh within their bands, and the fits beat every constant forecast."""
    scenario = trial.scenarios["elite_ic"]
    forecasts = tuple(
        Forecast(name, str(n), score(outcome, n), outcome)
        for name, (score, _, _) in _REVIEWERS.items()
        for n, outcome in enumerate(_OUTCOMES)
    )
    bands = {name: (low, high) for name, (_, low, high) in _REVIEWERS.items()} | {"new": (1, 1)}
    seen = tuple(Observation(0.8, "structured_interview", name, "Coding") for name in bands)
    scenario = scenario._replace(
        dossier=replace(scenario.dossier, evidence=seen), world=replace(scenario.world, forecasts=forecasts)
    )
    weights = {each.reviewer: each.weight for each in scenario.run(trial.engine).reviewers}
    for name, (low, high) in bands.items():
        if not low <= weights.get(name, 0) <= high:
            yield f"the {name} reviewer weighs {weights.get(name)}, outside {low} to {high}"
    outcomes = [float(each.did_well) for each in trial.scenarios.values()]
    brier = fmean((report.fit - outcome) ** 2 for report, outcome in zip(trial.reports.values(), outcomes, strict=True))
    if brier > _BETTER_THAN_CONSTANT * pvariance(outcomes):
        yield f"the fits' Brier score is {brier:.3f}, and the best constant's is {pvariance(outcomes):.3f}"


def snapshot(trial: Trial) -> Iterator[str]:
    for name, now in snapshot_of(trial.reports).items():
        if changed := [key for key, value in now.items() if trial.snapshot.get(name, {}).get(key) != value]:
            yield f"{name}: {', '.join(changed)} changed; if that is meant, run with --update"


def snapshot_of(reports: Reports) -> Snapshot:
    shown = ("recommendation", "fit", "low", "high", "disagreement", "contradiction")
    return {
        name: {key: getattr(report, key) for key in shown}
        | {"sha256": hashlib.sha256(msgspec.json.encode(report)).hexdigest()}
        for name, report in reports.items()
    }


GUARDS: dict[str, Callable[[Trial], Iterator[str]]] = {
    "determinism": determinism,
    "provenance": provenance,
    "calibration": calibration,
    "snapshot": snapshot,
    "mutation": lambda trial: mutation(trial.engine, trial.scenarios, trial.reports),
}


def _parts(value: object) -> Iterator[dict[str, Any]]:
    if isinstance(value, list):
        yield from (part for each in value for part in _parts(each))
    elif isinstance(value, msgspec.Struct) and "signal" in (fields := asdict(value)):
        yield fields
        yield from _parts(list(fields.values()))


def _watched(scenario: Scenario, engine: Engine) -> tuple[Report, set[str]]:
    """Its report, and the built-in functions that it called to reach a clock, a file or the network."""
    touched, before, collecting = set(), sys.getprofile(), gc.isenabled()

    def watch(frame: object, event: str, function: Any) -> None:
        if event == "c_call":
            owner = function.__module__ or type(function.__self__).__module__
            if owner in _OUTSIDE or function.__qualname__ in ("date.today", "datetime.now", "datetime.utcnow"):
                touched.add(function.__qualname__)

    gc.disable()  # A collection would run other code's finalisers here.
    sys.setprofile(watch)
    try:
        return scenario.run(engine), touched
    finally:
        sys.setprofile(before)
        if collecting:
            gc.enable()
