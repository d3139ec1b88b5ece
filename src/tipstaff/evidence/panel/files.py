"""Reads ratings and truths from tables."""

from collections.abc import Sequence
from pathlib import Path

from tipstaff.evidence.panel.ratings import Ratings, number_ratings, with_truth
from tipstaff.tables.table import Column, Table, read_table
from tipstaff.tables.values import moments, numbers

_TASK = Column("task", "task_id", "item", "item_id", "question", "candidate")
_RATINGS = (
    _TASK,
    Column("worker", "worker_id", "reviewer", "rater", "judge", "annotator"),
    Column("label", "rating", "answer", "score", "vote"),
    Column("time", "date", "timestamp", "rated_at", required=False),
)
_TRUTH = (_TASK, Column("truth", "true_label", "gold", "outcome", "label"))


def read_rating_table(path: Path, extra: Sequence[Column] = ()) -> Table:
    return read_table(path, (*_RATINGS, *extra))


def ratings_of(table: Table, scale: Sequence[str] = ()) -> Ratings:
    return number_ratings(
        table.texts("task"), table.texts("worker"), table.texts("label", ""), _times(table), scale, table.error
    )


def with_truth_file(ratings: Ratings, path: Path) -> Ratings:
    table = read_table(path, _TRUTH)
    return with_truth(ratings, table.texts("task"), table.texts("truth", ""), table.error)


def _times(table: Table) -> list[float | None] | None:
    """Only their order matters, so plain numbers will do."""
    if not (cells := [cell for cell in set(table.cells["time"]) if cell.strip()]):
        return None
    if all(cell.strip().replace(".", "", 1).isdigit() for cell in cells):
        return numbers(table, "time")
    return [moment.timestamp() if moment else None for moment in moments(table, "time")]
