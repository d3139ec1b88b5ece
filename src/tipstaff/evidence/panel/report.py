"""A panel's result, as the command prints it and `fuse` returns it."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal

import msgspec
import numpy as np

from tipstaff.evidence.logits import Floats
from tipstaff.evidence.panel.cautions import cautions, panels_of
from tipstaff.evidence.panel.model import Fitted, fit
from tipstaff.evidence.panel.ratings import Ratings, number_ratings, with_truth
from tipstaff.evidence.panel.reviewers import Reviewer, describe_reviewers

_CLEAR_MAJORITY, _CLEAR_RESULT = 0.6, 0.8


class Panel(msgspec.Struct, frozen=True):
    items: dict[str, dict[str, float]]
    """Each task's probability of each label."""
    reviewers: dict[str, Reviewer]
    splits: dict[str, dict[str, list[str]]]
    """For each task on which the panel is split, who holds each label."""
    warnings: list[str]
    labels: list[str]
    scale: Literal["ordinal", "categorical"]
    panels: int
    """The number of groups of reviewers with no task in common."""
    correlation: float
    """Between two reviewers' mistakes on one task."""
    counts: dict[str, int]


def fuse(
    ratings: Iterable[tuple[object, object, object]],
    truth: Mapping[Any, object] | None = None,
    scale: Sequence[object] = (),
) -> Panel:
    """Fuses (task, reviewer, label) triples. `scale` lists the labels from lowest to highest."""
    rows = list(ratings)
    tasks, reviewers, labels = (_texts(row[column] for row in rows) for column in range(3))
    numbered = number_ratings(tasks, reviewers, labels, scale=_texts(scale))
    return report_on(with_truth(numbered, _texts(truth), _texts(truth.values())) if truth else numbered, bool(scale))


def report_on(ratings: Ratings, declared_ordinal: bool = False) -> Panel:
    fitted = fit(ratings)
    ordinal = declared_ordinal or (ratings.ordered and _misses_are_near(fitted.confusion.pool))
    reviewers, panels = describe_reviewers(fitted, ordinal), panels_of(ratings)
    rows = fitted.tempered.probabilities.T.round(9).tolist()
    counts = {"ratings": len(ratings.task), "repeats": ratings.repeats, "blanks": ratings.blanks}
    return Panel(
        {task: dict(zip(ratings.labels, row, strict=True)) for task, row in zip(ratings.tasks, rows, strict=True)},
        reviewers,
        _splits(fitted),
        list(cautions(fitted, reviewers, panels)),
        ratings.labels,
        "ordinal" if ordinal else "categorical",
        len(panels),
        round(fitted.tempered.correlation, 4),
        counts | {"truths": int((ratings.truth >= 0).sum()), "unrated_truths": ratings.unrated_truths},
    )


def _texts(values: Iterable[object]) -> list[str]:
    return ["" if value is None else str(value) for value in values]


def _misses_are_near(pool: Floats) -> bool:
    """Numbers may only be the codes of categories. On a real scale, a mistake is mostly one step."""
    steps = np.abs(np.subtract.outer(*[np.arange(len(pool))] * 2))
    return len(pool) < 3 or bool(pool[steps == 1].mean() > 1.5 * pool[steps > 1].mean())


def _splits(fitted: Fitted) -> dict[str, dict[str, list[str]]]:
    """Where reviewers differ, and either the vote or the result is close."""
    ratings, shape = fitted.ratings, fitted.tempered.probabilities.shape
    cells = ratings.label * shape[1] + ratings.task
    held = np.bincount(cells, ratings.share * fitted.independence, shape[0] * shape[1]).reshape(shape)
    close = (held.max(0) <= _CLEAR_MAJORITY * held.sum(0)) | (fitted.tempered.probabilities.max(0) < _CLEAR_RESULT)
    chosen = np.flatnonzero((close & ((held > 0).sum(0) > 1))[ratings.task])
    chosen = chosen[np.argsort(ratings.task[chosen] * shape[0] + ratings.label[chosen], kind="stable")]
    task, label = ratings.task[chosen], ratings.label[chosen]
    starts = np.flatnonzero(np.diff(task * shape[0] + label, prepend=-1))
    names = [ratings.reviewers[place] for place in ratings.reviewer[chosen].tolist()]
    splits: dict[str, dict[str, list[str]]] = {}
    bounds = [*starts.tolist(), len(names)]
    for one, side, start, end in zip(task[starts].tolist(), label[starts].tolist(), bounds, bounds[1:], strict=False):
        splits.setdefault(ratings.tasks[one], {})[ratings.labels[side]] = names[start:end]
    return splits
