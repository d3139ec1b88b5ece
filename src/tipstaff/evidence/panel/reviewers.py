"""What a fitted panel shows of each reviewer: reliability, severity and drift."""

import msgspec
import numpy as np

from tipstaff.evidence.logits import Floats
from tipstaff.evidence.panel.model import Fitted

_MIN_DATED = 20
_STANDARD_ERRORS = 3.5
_MIN_CHANGE = 0.1


class Drift(msgspec.Struct, frozen=True):
    """The later half of a reviewer's dated ratings less the earlier half, each against the panel's result."""

    agreement: float
    severity: float | None
    significant: bool


class Reviewer(msgspec.Struct, frozen=True):
    ratings: int
    shared: int
    """Of those, how many another reviewer or a known truth can be compared with."""
    reliability: float
    """The chance that their answer is the truth."""
    severity: float | None
    """How many steps of the scale below the pool they rate. None for categories."""
    leaning: dict[str, float]
    """How much more of each label they give than the pool would."""
    independence: float
    """Below 1 for a reviewer who echoes others."""
    drift: Drift | None


def describe_reviewers(fitted: Fitted, ordinal: bool) -> dict[str, Reviewer]:
    ratings, tables, shares = fitted.ratings, fitted.confusion.tables, np.exp(fitted.confusion.prior[:, 0])
    counts = np.bincount(ratings.reviewer)
    comparable = (np.bincount(ratings.task, ratings.share) > 1.5) | (ratings.truth >= 0)
    leaning = np.einsum("t,tar->ra", shares, tables) - shares @ fitted.confusion.pool
    rows = zip(
        counts.tolist(),
        np.bincount(ratings.reviewer[comparable[ratings.task]], minlength=len(counts)).tolist(),
        _rounded(np.einsum("t,ttr->r", shares, tables)),
        _rounded(-leaning @ np.arange(len(shares))) if ordinal else [None] * len(counts),
        [dict(zip(ratings.labels, row, strict=True)) for row in (leaning.round(4) + 0.0).tolist()],
        _rounded(np.bincount(ratings.reviewer, fitted.independence) / counts),
        _drifts(fitted, ordinal),
        strict=True,
    )
    return {name: Reviewer(*row) for name, row in zip(ratings.reviewers, rows, strict=True)}


def _drifts(fitted: Fitted, ordinal: bool) -> list[Drift | None]:
    ratings = fitted.ratings
    dated = np.flatnonzero(~np.isnan(ratings.time) & (ratings.sizes > 1)[ratings.task])
    dated = dated[np.lexsort((ratings.time[dated], ratings.reviewer[dated]))]
    drifts: list[Drift | None] = [None] * len(ratings.reviewers)
    task, label, probabilities = ratings.task[dated], ratings.label[dated], fitted.tempered.probabilities
    right, harsh = probabilities[label, task], (np.arange(len(probabilities)) @ probabilities)[task] - label
    counts = np.bincount(ratings.reviewer[dated], minlength=len(drifts))
    ends = np.cumsum(counts)
    for reviewer in np.flatnonzero(counts >= _MIN_DATED):
        theirs = slice(ends[reviewer] - counts[reviewer], ends[reviewer])
        times = ratings.time[dated[theirs]]
        cuts = np.flatnonzero(np.diff(times)) + 1  # Ratings of one moment stay together.
        cut = int(cuts[np.abs(cuts - len(times) / 2).argmin()]) if len(cuts) else 0
        if min(cut, len(times) - cut) >= _MIN_DATED // 2:
            (agreement, sure), (severity, also) = _change(right[theirs], cut), _change(harsh[theirs], cut)
            drifts[reviewer] = Drift(agreement, severity if ordinal else None, sure or (ordinal and also))
    return drifts


def _change(values: Floats, cut: int) -> tuple[float, bool]:
    change = float(values[cut:].mean() - values[:cut].mean())
    error = float(values.std()) * (1 / cut + 1 / (len(values) - cut)) ** 0.5
    return round(change, 4), abs(change) >= max(_MIN_CHANGE, _STANDARD_ERRORS * error)


def _rounded(values: Floats) -> list[float]:
    return list((values.round(4) + 0.0).tolist())
