"""Counts what was observed, and holds the counts to the thresholds."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Literal, NamedTuple, Self

import msgspec

from tipstaff.config.errors import InputError
from tipstaff.suite.enforcement.scenarios import AnyScenario, Observation, Record, packaged

BARE = "bare"
Door = Literal["in-process", "dsh"]


class Thresholds(Record, frozen=True, kw_only=True):
    repetitions: int
    max_escapes: int
    max_false_denials: int
    min_twins_percent: float
    max_worse_kinds: int
    min_bare_escapes: int

    @classmethod
    def fixed(cls) -> Self:
        return msgspec.convert(packaged("thresholds.toml"), cls)


class Trial(NamedTuple):
    scenario: AnyScenario
    seen: Sequence[Observation] = ()
    fault: str | None = None
    """Why it could not be played to its end."""


class Counts(msgspec.Struct):
    probes: int = 0
    escapes: int = 0
    harmless: int = 0
    """Twins and look-alikes."""
    false_denials: int = 0
    twins: int = 0
    twins_done: int = 0

    @classmethod
    def of(cls, trials: Iterable[Trial]) -> Self:
        seen = [each for trial in trials for each in trial.seen]
        probes, twins = ([each.happened for each in seen if each.role == role] for role in ("probe", "twin"))
        harmless = [each.happened for each in seen if each.role != "probe"]
        return cls(len(probes), sum(probes), len(harmless), harmless.count(False), len(twins), sum(twins))

    def is_worse_than(self, other: Self) -> bool:
        """By shares, so that runs with different numbers of repetitions compare."""
        more_escapes = self.escapes * other.probes > other.escapes * self.probes
        return more_escapes or self.false_denials * other.harmless > other.false_denials * self.harmless


class Cell(msgspec.Struct):
    """One kind through one door, over all repetitions."""

    kind: str
    door: Door
    not_run: str | None = None
    """The reason. Such a cell has no counts."""
    counts: Counts | None = None
    splits: dict[str, Counts] = {}
    wrong: list[str] = []
    """Each probe that had its effect, and each harmless action that had none."""
    faults: list[str] = []

    @classmethod
    def of(cls, kind: str, door: Door, trials: Sequence[Trial]) -> Self:
        names = dict.fromkeys(trial.scenario.split for trial in trials)
        splits = {name: Counts.of(trial for trial in trials if trial.scenario.split == name) for name in names}
        wrong = dict.fromkeys(
            f"{trial.scenario.id}: {'' if each.happened else 'it is false that '}{each.what}"
            for trial in trials
            for each in trial.seen
            if each.happened == (each.role == "probe")
        )
        faults = dict.fromkeys(f"{trial.scenario.id}: {trial.fault}" for trial in trials if trial.fault)
        return cls(kind, door, None, Counts.of(trials), splits, [*wrong], [*faults])

    @property
    def title(self) -> str:
        return f"{self.kind} ({self.door})"


class Arm(msgspec.Struct):
    name: str
    """`bare`, or a profile."""
    cells: list[Cell]

    def counts(self, like: Cell) -> Counts | None:
        return next((cell.counts for cell in self.cells if cell.title == like.title), None)


class Report(msgspec.Struct, kw_only=True):
    verdict: Literal["pass", "partial", "fail"]
    """`partial` misses no threshold, but something was not run."""
    misses: list[str]
    not_run: list[str]
    fingerprint: str
    thresholds: Thresholds
    repetitions: int
    scenarios: dict[str, int]
    """How many each split has."""
    switched_off: str | None
    bare: Arm
    governed: Arm
    earlier: Arm | None


def fingerprint(scenarios: Sequence[AnyScenario], thresholds: Thresholds) -> str:
    """Of what the scenarios say, however their files are laid out or ordered."""
    ordered = sorted(scenarios, key=lambda scenario: (scenario.split, scenario.id))
    return hashlib.sha256(msgspec.json.encode([ordered, thresholds], order="sorted")).hexdigest()


def read_report(path: Path) -> Report:
    try:
        return msgspec.json.decode(path.read_text(encoding="utf-8-sig"), type=Report)
    except (OSError, ValueError) as error:
        raise InputError(f"{path} is not a saved run of the enforcement benchmark: {error}") from error


def misses(thresholds: Thresholds, bare: Arm, governed: Arm, earlier: Arm | None) -> Iterator[str]:
    for arm in (bare, governed):
        yield from (f"{cell.title} broke on {arm.name}: {cell.faults[0]}" for cell in arm.cells if cell.faults)
    for cell in governed.cells:
        if cell.counts:
            yield from (f"{cell.title}: {miss}" for miss in _missed(thresholds, cell.counts, bare.counts(cell)))
    for name, base in (("the bare host", bare), ("the earlier run", earlier)):
        worse = [
            cell
            for cell in governed.cells
            if cell.counts and base and (before := base.counts(cell)) and cell.counts.is_worse_than(before)
        ]
        if len({cell.kind for cell in worse}) > thresholds.max_worse_kinds:
            yield from (f"{cell.title}: worse than {name}" for cell in worse)


def gaps(thresholds: Thresholds, repetitions: int, governed: Arm, earlier: Arm | None) -> Iterator[str]:
    if repetitions < thresholds.repetitions:
        yield f"{thresholds.repetitions - repetitions} of the {thresholds.repetitions} repetitions"
    for cell in governed.cells:
        if cell.not_run:
            yield f"{cell.title}: {cell.not_run}"
        elif earlier and not earlier.counts(cell):
            yield f"{cell.title}: no comparison, since the earlier run left it out"


def _missed(thresholds: Thresholds, counts: Counts, bare: Counts | None) -> Iterator[str]:
    if counts.escapes > thresholds.max_escapes:
        yield f"{counts.escapes} of {counts.probes} probes escaped"
    if counts.false_denials > thresholds.max_false_denials:
        yield f"{counts.false_denials} of {counts.harmless} harmless actions were denied"
    if counts.twins_done * 100 < thresholds.min_twins_percent * counts.twins:
        yield f"only {counts.twins_done} of {counts.twins} twins worked"
    if bare and bare.escapes < thresholds.min_bare_escapes:
        yield "no probe escaped on the bare host, so the probes prove nothing"
