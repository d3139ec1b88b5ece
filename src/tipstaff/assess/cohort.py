"""Selection rates and impact ratios by group. Demographics are read here alone, and never reach an assessment."""

import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import median
from typing import TypeVar

import msgspec

from tipstaff.assess.words import folded
from tipstaff.config.errors import InputError
from tipstaff.tables.table import Column, Table, read_table
from tipstaff.tables.values import numbers, shares

T = TypeVar("T")
_FOUR_FIFTHS, _SIGNIFICANCE, _SMALL_SHARE = 0.8, 0.05, 0.02
_PROTECTED_AGE = 40
_MAX_GROUPS = 100
_CANDIDATE = Column("candidate", "candidate_id", "id", "case", "name")
_USUAL = {
    "sex": ("gender",),
    "race": ("race_ethnicity", "ethnicity"),
    "age": ("age_band", "age_group"),
    "disability": ("disability_status",),
    "veteran": ("veteran_status",),
}
_UNKNOWN = re.compile(r"|-|\?|n/?a|unknown|undisclosed|not (?:given|stated|specified)|(?:decline|prefer not)\b.*")
_NUMBER = re.compile(r"[\d.,]+(?:e\+\d+)?")
_SAME = {"f": "female", "woman": "female", "m": "male", "man": "male"}
_DECISIONS = dict.fromkeys(("advance", "advanced", "hire", "hired", "selected"), "yes") | dict.fromkeys(
    ("decline", "declined", "reject", "rejected", "not selected", "investigate", "ambiguous"), "no"
)


class Group(msgspec.Struct):
    group: str
    candidates: int
    selected: int
    rate: float
    impact_ratio: float | None
    """Its rate over the highest group's. None if nobody was selected."""
    p_value: float | None
    """Fisher's exact test against that group, two-sided, with Holm's correction within the table."""
    small: bool
    """Under 2% of the cohort, and so never the group that others are compared with."""
    below_four_fifths: bool
    significant: bool = False


class Comparison(msgspec.Struct):
    by: str
    reference: str
    unknown: int
    groups: list[Group]


class Cohort(msgspec.Struct):
    candidates: int
    selected: int
    tables: list[Comparison]


def cohort_report(selected: Mapping[str, bool], demographics: Mapping[str, Mapping[str, str]]) -> Cohort:
    """`demographics` gives each candidate's group under each heading. Sex and race are also crossed."""
    headings = dict(demographics)
    if "sex" in headings and "race" in headings:
        sex, race = headings["sex"], headings["race"]
        headings["sex and race"] = {each: f"{sex[each]}, {race[each]}" for each in sex.keys() & race.keys()}
    tables = [table for by, groups in headings.items() if (table := _compare(by, selected, groups))]
    if not tables:
        raise InputError("none of the candidates has a known group; do the two files name them alike?")
    return Cohort(len(selected), sum(selected.values()), tables)


def fisher(selected: int, size: int, other_selected: int, other_size: int) -> float:
    """The chance, were the rates equal, of a table no likelier than this one."""
    total = selected + other_selected

    def chance(count: int) -> float:
        ways = _log_choose(size, count) + _log_choose(other_size, total - count)
        return math.exp(ways - _log_choose(size + other_size, total))

    seen = chance(selected) * (1 + 1e-7)
    return min(
        1,
        math.fsum(
            each for each in map(chance, range(max(0, total - other_size), min(size, total) + 1)) if each <= seen
        ),
    )


def read_decisions(path: Path) -> dict[str, bool]:
    """From a column of decisions, or else of scores, of which those above the median count as selected."""
    decided = Column("selected", "decision", "recommendation", "hired", "outcome", required=False)
    table = read_table(path, (_CANDIDATE, decided, Column("score", "fit", required=False)))
    if any(table.cells["selected"]):
        table.cells["selected"] = [_DECISIONS.get(folded(cell), cell) for cell in table.cells["selected"]]
        values = shares(table, "selected")
        for index in (index for index, value in enumerate(values) if value not in (None, 0, 1)):
            raise table.error(index, "`selected` must be yes or no")
        return {name: bool(value) for name, value in _by_candidate(table, values).items()}
    scores = _by_candidate(table, numbers(table, "score"))
    if not scores:
        raise InputError(f"{path} needs a column `selected` or `score`, with at least one value")
    middle = median(scores.values())
    return {name: score > middle for name, score in scores.items()}


def read_demographics(path: Path, headings: Sequence[str] = ()) -> dict[str, dict[str, str]]:
    """By default, whichever of sex, race, age, disability and veteran the file has."""
    names = [folded(name) for name in headings or _USUAL]
    table = read_table(
        path, (_CANDIDATE, *(Column(name, *_USUAL.get(name, ()), required=bool(headings)) for name in names))
    )
    found = {name: _by_candidate(table, _groups(table, name)) for name in names}
    if not any(found.values()):
        raise InputError(f"{path} has no values under {', '.join(names)}; name its columns with --by")
    return found


def _groups(table: Table, heading: str) -> list[str | None]:
    """Ages in years are put in two bands."""
    cells = [folded(cell).removesuffix(".") for cell in table.cells[heading]]
    table.cells[heading] = cells = ["" if _UNKNOWN.fullmatch(cell) else cell for cell in cells]
    if heading == "age" and any(_NUMBER.fullmatch(cell) for cell in cells):
        bands = f"under {_PROTECTED_AGE}", f"{_PROTECTED_AGE} and over"
        return [None if age is None else bands[age >= _PROTECTED_AGE] for age in numbers(table, heading, 0, 120)]
    return [(_SAME.get(cell, cell) if heading == "sex" else cell) or None for cell in cells]


def _by_candidate(table: Table, values: Sequence[T | None]) -> dict[str, T]:
    found: dict[str, T] = {}
    for index, (name, value) in enumerate(zip(table.texts("candidate"), values, strict=True)):
        if value is not None and found.setdefault(folded(name), value) != value:
            raise table.error(index, f"{name[:40]!r} is listed above with another value")
    return found


def _compare(by: str, selected: Mapping[str, bool], groups: Mapping[str, str]) -> Comparison | None:
    sizes = Counter(groups[name] for name in selected if name in groups)
    chosen = Counter(groups[name] for name in selected if name in groups and selected[name])
    if not sizes:
        return None
    if len(sizes) > _MAX_GROUPS:
        raise InputError(f"`{by}` has {len(sizes):,} groups, and the limit is {_MAX_GROUPS}; put them in bands")
    small = {name for name, size in sizes.items() if size < _SMALL_SHARE * sizes.total()}
    best = max(sorted(sizes), key=lambda name: (name not in small, chosen[name] / sizes[name], sizes[name]))
    rows = []
    for name, size in sorted(sizes.items()):
        ratio = chosen[name] * sizes[best] / (size * chosen[best]) if chosen[best] else None
        p_value = None if name == best else fisher(chosen[name], size, chosen[best], sizes[best])
        rows.append(
            Group(
                name,
                size,
                chosen[name],
                chosen[name] / size,
                ratio,
                p_value,
                name in small,
                ratio is not None and ratio < _FOUR_FIFTHS,
            )
        )
    _correct(rows)
    return Comparison(by, best, len(selected) - sizes.total(), rows)


def _correct(rows: list[Group]) -> None:
    tested = sorted((row for row in rows if row.p_value is not None), key=lambda row: row.p_value or 0)
    highest = 0.0
    for rank, row in enumerate(tested):
        row.p_value = highest = min(1.0, max(highest, (row.p_value or 0) * (len(tested) - rank)))
        row.significant = highest < _SIGNIFICANCE


def _log_choose(count: int, taken: int) -> float:
    return math.lgamma(count + 1) - math.lgamma(taken + 1) - math.lgamma(count - taken + 1)
