"""Lets a panel of judges stand in for a check. Its results are unverified outcomes, and weigh as those do."""

from tipstaff.config.errors import InputError
from tipstaff.evidence.panel.report import Panel
from tipstaff.ledger.book import Book
from tipstaff.outcomes.recording import ANY_SKILL, Result, record_outcome, storable_name
from tipstaff.outcomes.stored import read_outcomes
from tipstaff.tables.table import Column, Table

SUBJECT = (Column("agent", "agent_id"), Column("domain", "skill", required=False))
"""Whose work each task is."""


def results_of(panel: Panel, table: Table) -> list[Result]:
    """A task's score is its expected place on the scale, from 0 to 1."""
    if panel.scale != "ordinal" or len(panel.labels) < 2:
        raise InputError("an outcome needs labels that run from bad to good; list them with --scale")
    subjects: dict[str, tuple[str, str]] = {}
    rows = zip(
        table.texts("task"), table.texts("worker"), table.texts("agent"), table.texts("domain", ANY_SKILL), strict=True
    )
    for index, (task, judge, agent, skill) in enumerate(rows):
        if judge.casefold() == agent.casefold():
            raise table.error(index, "an agent cannot judge its own work; remove the row")
        if [*map(str.casefold, subjects.setdefault(task, (agent, skill)))] != [agent.casefold(), skill.casefold()]:
            raise table.error(index, "its task has another agent or domain above; give each attempt its own id")
    results = []
    for task, chances in panel.items.items():
        score = sum(step * chance for step, chance in enumerate(chances.values())) / (len(chances) - 1)
        results.append(Result(*subjects[task], task, round(score, 4)))
    return results


def record_judged(results: list[Result], book: Book) -> int:
    """Returns how many were new. Work that already has an outcome, from a check or from a panel, keeps it."""
    book.flush()
    known = {(each.outcome.agent.casefold(), each.outcome.task) for each in read_outcomes(book.sql, book.org)}
    new = [
        each for each in results if (storable_name(each.agent).casefold(), storable_name(each.task or "")) not in known
    ]
    for result in new:
        record_outcome(result, book)
    return len(new)
