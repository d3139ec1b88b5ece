"""Scorecards from tables, and reviewers' track records."""

from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import NamedTuple, TypeVar

from tipstaff.assess.inputs import spoken
from tipstaff.assess.inputs.fields import read
from tipstaff.assess.records import OVERALL, Forecast, Observation, Setting
from tipstaff.assess.words import folded
from tipstaff.config.errors import InputError
from tipstaff.config.reliabilities import Method
from tipstaff.tables.table import Column, Table, read_table
from tipstaff.tables.values import moments, shares

T = TypeVar("T")
_REVIEWER = Column("reviewer", "interviewer", "producer", "rater", "judge", "referee", "worker")
_RATING = Column("rating", "score", "forecast", "label", "recommendation", "overall_recommendation")
_CANDIDATE = ("candidate_id", "candidate_name", "applicant", "applicant_id", "applicant_name", "interviewee", "name")
_SCORECARDS = (
    _REVIEWER,
    _RATING,
    Column("skill", "attribute", "competency", "criterion", "domain", required=False),
    Column("candidate", *_CANDIDATE, required=False),
    Column("overall", "overall_recommendation", "overall_rating", "recommendation", required=False),
    Column("method", required=False),
    Column("date", "interviewed_at", "submitted_at", required=False),
    Column("setting", required=False),
    Column("source", required=False),
    Column("confidence", required=False),
    Column("out_of", "max", "max_score", required=False),
)
_FORECASTS = (_REVIEWER, Column("case", "candidate", "task"), _RATING, Column("outcome", "truth"))


class Choice(NamedTuple):
    """What a file of scorecards may leave open."""

    candidate: str | None
    out_of: int | None
    met: dict[bool, str]
    """Whom the files so far were of, by whether that is a number, since one person may have a name and an id."""
    skills: tuple[str, ...] = ()
    """The role's, each of which may head a column of ratings."""


def from_table(path: Path, choice: Choice) -> list[Observation]:
    table, by_skill = _with_skill_columns(path, choice)
    rows = zip(
        _ratings(table, choice.out_of),
        _overall(table, choice.out_of),
        range(len(table.lines)),
        table.texts("candidate", ""),
        table.parsed("method", lambda cell: spoken.method(cell) if cell else None),
        table.texts("reviewer"),
        table.texts("skill", OVERALL),
        moments(table, "date"),
        table.texts("source", "scorecards"),
        table.parsed("setting", setting),
        shares(table, "confidence"),
        strict=True,
    )
    found = []
    for score, overall, index, whom, method, who, skill, when, source, where, sure in of_one(
        list(rows), table.texts("candidate", ""), choice, f"{path}: "
    ):
        usual: Method = "unstructured_interview" if folded(skill) == OVERALL else "structured_interview"
        rated = [(name, scores[index]) for name, scores in by_skill.items() if scores[index] is not None]
        usual = "structured_interview" if rated else usual
        how = "claim" if folded(who) == folded(whom) and not who.isdecimal() else method or usual
        day = when.date() if when else None
        for subject, value in ((skill, score), (OVERALL, overall), *rated):
            if value is not None:
                found.append(Observation(value, how, who, subject, day, source, where, 1 if sure is None else sure))
    return found


def read_forecasts(path: Path, out_of: int | None = None) -> tuple[Forecast, ...]:
    """Rows of reviewer, case, rating and outcome. One with no outcome yet is skipped."""
    table = read_table(path, (*_FORECASTS, _SCORECARDS[-1]))
    rows = zip(
        table.texts("reviewer"), table.texts("case"), _ratings(table, out_of), shares(table, "outcome"), strict=True
    )
    return tuple(
        Forecast(who, case, score, outcome)
        for who, case, score, outcome in rows
        if score is not None and outcome is not None
    )


def setting(value: object) -> Setting | None:
    match folded(str(value or "")):
        case "":
            return None
        case "structured":
            return "structured"
        case "chaotic":
            return "chaotic"
    raise ValueError("is neither structured nor chaotic")


def _with_skill_columns(path: Path, choice: Choice) -> tuple[Table, dict[str, list[float | None]]]:
    """The table, and the ratings in columns that are named after the role's skills."""
    taken = {key for column in _SCORECARDS for key in column.keys} | {""}
    skills = [column for name in choice.skills if (column := Column(name, required=False)).keys[0] not in taken]
    rating = Column(_RATING.name, *_RATING.keys, required=not skills)
    table = read_table(path, (*(rating if each is _RATING else each for each in _SCORECARDS), *skills))
    used = [column for column in skills if any(table.cells[column.name])]
    if table.lines and not used and not any(table.cells["rating"]) and not any(table.cells["overall"]):
        raise InputError(f"{path} has no ratings; head their column `rating`, or with a skill of the role")
    for column in used:
        if {"+", "#"} & set(column.name) or column.keys[0] == "c":
            raise InputError(f"{path}: headings such as C and C++ read alike; rate {column.name} in a row of its own")
    return table, {column.name: _ratings(table, choice.out_of, column.name) for column in used}


def _overall(table: Table, out_of: int | None) -> list[float | None]:
    """A column of its own beside the ratings, unless the ratings were themselves taken from it."""
    if table.cells["overall"] == table.cells["rating"]:
        return [None] * len(table.lines)
    return _ratings(table, out_of, "overall")


def _ratings(table: Table, out_of: int | None, column: str = "rating") -> list[float | None]:
    scores, unscaled = [], dict[str, int]()
    for index, (cell, top) in enumerate(zip(table.cells[column], table.parsed("out_of", _top), strict=True)):
        try:
            scores.append(read(partial(spoken.rating, top=top or out_of), text := cell.strip(), column))
        except InputError as error:
            raise table.error(index, str(error)) from None
        if not (top or out_of) and text.replace(".", "").replace(",", "").isdecimal():
            unscaled.setdefault(text, index)
    if list(unscaled) == ["1"]:
        cause = f"`{column}` is 1, which may be the best or the worst; give the top of the scale with --out-of"
        raise table.error(unscaled["1"], cause)
    return scores


def _top(cell: str) -> int | None:
    if cell and not cell.isdecimal():
        raise ValueError("is not a whole number")
    return int(cell) if cell else None


def of_one(rows: list[T], candidates: Iterable[str], choice: Choice, place: str) -> list[T]:
    """Somebody else's scorecard must never count for this candidate."""
    names = [folded(name) for name in candidates]
    found = sorted(set(names) - {""})
    wanted = folded(choice.candidate or "")
    if not found or (len(found) == 1 and wanted in ("", found[0])):
        if found and (other := choice.met.setdefault(found[0].isdecimal(), found[0])) != found[0]:
            raise InputError(f"{place}these scorecards are of {found[0]}, and the others of {other}")
        return rows
    if wanted not in found:
        shown = ", ".join(found[:8]) + ", …" * (len(found) > 8)
        raise InputError(f"{place}the scorecards are of {shown}; say which is the candidate with --candidate")
    if "" in names:
        raise InputError(f"{place}scorecard {names.index('') + 1} does not say which candidate it is of")
    return [row for row, name in zip(rows, names, strict=True) if name == wanted]
