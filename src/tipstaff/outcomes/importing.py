"""Brings in outside results, marked as imported."""

from collections import Counter
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from tipstaff.config.errors import InputError
from tipstaff.ledger.book import Book
from tipstaff.ledger.records import OutcomeRecorded
from tipstaff.outcomes.recording import ANY_SKILL, storable_name
from tipstaff.outcomes.stored import read_outcomes
from tipstaff.tables.table import Column, Table, read_table
from tipstaff.tables.values import moments, numbers, shares

MAX_AGENTS = 2000
MAX_SKILLS = 500
_MAX_AMOUNT = 10**9
_DAY = 86_400

_COLUMNS = (
    Column("task_id", "task", "instance_id"),
    Column("agent", "agent_id", "agent_name", "model"),
    Column("success", "score", "resolved", "passed"),
    Column("domain", "skill", required=False),
    Column("cost_usd", "cost", "usd", required=False),
    Column("seconds", "duration_seconds", required=False),
    Column("finished", "finished_at", "date", "timestamp", required=False),
)


class OutcomeFile(NamedTuple):
    outcomes: list[OutcomeRecorded]
    blank: int
    """Rows with no result, which stand for attempts that were not made."""


def read_outcome_file(path: Path, now: float) -> OutcomeFile:
    table = read_table(path, _COLUMNS)
    name = cache(storable_name)
    rows = zip(
        map(name, table.texts("task_id")),
        map(name, table.texts("domain", ANY_SKILL)),
        map(name, table.texts("agent")),
        shares(table, "success"),
        _scaled(numbers(table, "cost_usd", 0, _MAX_AMOUNT), 10**9),
        _scaled(numbers(table, "seconds", 0, _MAX_AMOUNT), 10**3),
        _scaled(_times(table, now), 10**6),
        strict=True,
    )
    outcomes = [
        OutcomeRecorded(task, skill, agent, score, "imported", cost_nano=cost, duration_ms=duration, finished=finished)
        for task, skill, agent, score, cost, duration, finished in rows
        if score is not None
    ]
    if not outcomes:
        raise InputError(f"{path} has no row with a result")
    return OutcomeFile(_respelled(outcomes, []), len(table.lines) - len(outcomes))


def import_outcomes(outcomes: list[OutcomeRecorded], book: Book) -> int:
    """Records those that no earlier import holds, and returns their number.

    Rows are matched by their values, so a file that was saved again, sorted or extended adds only what is new. Equal
    rows within one file are repeated attempts.
    """
    book.flush()
    stored = [each.outcome for each in read_outcomes(book.sql, book.org)]
    earlier = Counter(_identity(outcome) for outcome in stored if outcome.source == "imported")
    added = 0
    for outcome in _respelled(outcomes, stored):
        if earlier.get(identity := _identity(outcome)):
            earlier[identity] -= 1
        else:
            book.append(outcome)
            added += 1
    return added


def _identity(outcome: OutcomeRecorded) -> tuple[object, ...]:
    return outcome.task, outcome.skill, outcome.agent, outcome.score, outcome.cost_nano, outcome.finished


def _respelled(outcomes: list[OutcomeRecorded], stored: list[OutcomeRecorded]) -> list[OutcomeRecorded]:
    """Names that differ only in case are one name: the ledger's spelling, or else the file's commonest."""
    agents = _spellings((each.agent for each in stored), (each.agent for each in outcomes), MAX_AGENTS, "agents")
    skills = _spellings((each.skill for each in stored), (each.skill for each in outcomes), MAX_SKILLS, "domains")
    return [replace(each, agent=agents[each.agent], skill=skills[each.skill]) for each in outcomes]


def _spellings(stored: Iterable[str], new: Iterable[str], limit: int, what: str) -> dict[str, str]:
    chosen: dict[str, str] = {}
    names = [*dict.fromkeys(stored), *(name for name, _ in Counter(new).most_common())]
    spellings = {name: chosen.setdefault(name.casefold(), name) for name in names}
    if len(chosen) > limit:
        raise InputError(f"that makes {len(chosen):,} {what}, and the limit is {limit:,}; is a column mislabelled?")
    return spellings


def _times(table: Table, now: float) -> list[float | None]:
    times = [moment.timestamp() if moment else None for moment in moments(table, "finished")]
    for index, time in enumerate(times):
        if time and time > now + _DAY:  # It would make everything else look old.
            raise table.error(index, "its date is in the future")
    return times


def _scaled(values: list[float | None], factor: int) -> list[int | None]:
    return [None if value is None else round(value * factor) for value in values]
