"""What a reader of a panel's result must be warned of."""

from collections.abc import Iterator, Sequence

import numpy as np

from tipstaff.evidence.panel.graph import components
from tipstaff.evidence.panel.model import Fitted
from tipstaff.evidence.panel.ratings import Ratings
from tipstaff.evidence.panel.reviewers import Reviewer

_MIN_SHARED = 5
_RARE_AMONG = 200
_OPPOSED = 0.35


def panels_of(ratings: Ratings) -> list[list[str]]:
    """Groups of reviewers with no task in common, the largest first."""
    neighbours = np.flatnonzero(np.diff(ratings.task) == 0)
    roots = components(len(ratings.reviewers), ratings.reviewer[neighbours], ratings.reviewer[neighbours + 1])
    groups: dict[int, list[str]] = {}
    for name, root in zip(ratings.reviewers, roots.tolist(), strict=True):
        groups.setdefault(root, []).append(name)
    return sorted(groups.values(), key=len, reverse=True)


def cautions(fitted: Fitted, reviewers: dict[str, Reviewer], panels: list[list[str]]) -> Iterator[str]:
    ratings = fitted.ratings
    if len(panels) > 1:
        yield (
            f"The reviewers form {len(panels):,} panels that do not overlap, so one panel's severity cannot be told "
            f"from harder tasks. Have them rate some of the same tasks. Outside the largest: {_some(panels[1])}."
        )
    elif bridge := _thin_bridge(ratings):
        yield f"Too few tasks overlap to compare {_some(bridge)} with the other reviewers. Have them share more."
    if few := [name for name, each in reviewers.items() if each.shared < _MIN_SHARED]:
        yield f"With under {_MIN_SHARED} ratings that overlap with others, these are taken as typical: {_some(few)}."
    if alone := int(((fitted.confusion.votes < 1.5) & (ratings.truth < 0)).sum()):
        yield f"Tasks that rest on one opinion: {alone:,}."
    for echo in fitted.echoes:
        names, size = [ratings.reviewers[place] for place in echo.reviewers], len(echo.reviewers)
        worth = size / (1 + (size - 1) * echo.dependence)
        yield f"{_some(names)} share their mistakes, so the {size} count as {worth:.1f}."
    rightness = np.einsum("ttr->r", fitted.confusion.tables) / 2
    if len(ratings.labels) == 2 and (opposed := [ratings.reviewers[n] for n in np.flatnonzero(rightness < _OPPOSED)]):
        yield (
            f"These mostly oppose the rest, so their answers are read in reverse: {_some(opposed)}. "
            "Only known truths can show which side is right."
        )
    if drifting := [name for name, each in reviewers.items() if each.drift and each.drift.significant]:
        yield f"These rate differently now than at first: {_some(drifting)}."
    uses = np.bincount(ratings.label, minlength=len(ratings.labels))
    if not ratings.ordered and len(ratings.label) >= _RARE_AMONG and (uses == 1).any():
        yield f"Used only once, so perhaps mistyped: {_some([ratings.labels[n] for n in np.flatnonzero(uses == 1)])}."
    if len(ratings.labels) == 1:
        yield "Only one label was given, so it is certain. List the others with --scale."


def _thin_bridge(ratings: Ratings) -> list[str]:
    """The smaller of two sizeable groups that hang together by a few tasks."""
    count, neighbours = len(ratings.reviewers), np.flatnonzero(np.diff(ratings.task) == 0)
    pairs, shared = np.unique(
        ratings.reviewer[neighbours] * count + ratings.reviewer[neighbours + 1], return_counts=True
    )
    roots = components(count, *np.divmod(pairs[shared >= _MIN_SHARED], count))
    sizes = np.bincount(roots, minlength=2)
    second = np.argsort(-sizes, kind="stable")[1]
    inside = roots == second
    members = np.bincount(ratings.task, inside[ratings.reviewer])
    crossing = ((members > 0) & (members < ratings.sizes)).sum()
    return (
        [ratings.reviewers[n] for n in np.flatnonzero(inside)] if sizes[second] > 1 and crossing < _MIN_SHARED else []
    )


def _some(names: Sequence[str]) -> str:
    return ", ".join(names[:5]) + (f" and {len(names) - 5:,} more" if len(names) > 5 else "")
