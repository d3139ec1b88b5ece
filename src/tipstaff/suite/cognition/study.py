"""Runs the scenarios and the guards. It reads only the package's own data, and writes only on `update_snapshot`."""

from importlib.resources import files
from pathlib import Path

import msgspec

from tipstaff.assess.engine import assess_candidate
from tipstaff.assess.report import Report
from tipstaff.config.errors import InputError
from tipstaff.suite.cognition.guards import GUARDS, Snapshot, Trial, snapshot_of
from tipstaff.suite.cognition.sabotage import saboteurs
from tipstaff.suite.cognition.scenarios import NAMES, Engine, Scenario, load_scenarios, unmet

SNAPSHOT = Path(str(files(__package__) / "snapshot.json"))


class ScenarioResult(msgspec.Struct):
    name: str
    recommendation: str
    fit: float
    low: float
    high: float
    disagreement: float
    contradiction: float
    flipped: str | None
    """The recommendation in the opposite organisation."""
    problems: list[str]


class GuardResult(msgspec.Struct):
    name: str
    problems: list[str]
    caught: list[str]
    """The sabotaged engines on which it failed, as it should."""


class Study(msgspec.Struct):
    ok: bool
    scenarios: list[ScenarioResult]
    guards: list[GuardResult]
    synthetic: bool = True


def run_study(engine: Engine = assess_candidate, smoke: bool = False) -> Study:
    """The smoke form leaves out the sabotaged engines."""
    scenarios, snapshot = load_scenarios(), msgspec.json.decode(SNAPSHOT.read_bytes(), type=Snapshot)
    trial, guards = _trial(engine, scenarios, snapshot), []
    for name, guard in GUARDS.items():
        result = GuardResult(name, list(guard(trial)), [])
        for fault, broken in ({} if smoke else saboteurs()[name]).items():
            if any(guard(_trial(broken, scenarios, snapshot))):
                result.caught.append(fault)
            else:
                result.problems.append(f"it passes an engine that {fault}")
        guards.append(result)
    results = [_result(name, trial.reports) for name in NAMES]
    return Study(
        not any(each.problems for each in results) and not any(each.problems for each in guards), results, guards
    )


def update_snapshot() -> None:
    snapshot = snapshot_of(_trial(assess_candidate, load_scenarios(), {}).reports)
    try:
        SNAPSHOT.write_bytes(msgspec.json.format(msgspec.json.encode(snapshot)) + b"\n")
    except OSError as error:
        raise InputError(f"{SNAPSHOT} cannot be written: {error.strerror}") from None


def _trial(engine: Engine, scenarios: dict[str, Scenario], snapshot: Snapshot) -> Trial:
    return Trial(engine, scenarios, {name: each.run(engine) for name, each in scenarios.items()}, snapshot)


def _result(name: str, reports: dict[str, Report]) -> ScenarioResult:
    report, flipped = reports[name], reports.get(f"{name}/flipped")
    figures = report.fit, report.low, report.high, report.disagreement, report.contradiction
    return ScenarioResult(
        name, report.recommendation, *figures, flipped.recommendation if flipped else None, list(unmet(name, reports))
    )
