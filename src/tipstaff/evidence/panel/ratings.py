"""Ratings as numbered arrays. Neither the order of the rows nor a repeated row changes them."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from tipstaff.config.errors import InputError, nearest
from tipstaff.evidence.logits import Floats, Ints
from tipstaff.evidence.panel.labels import Key, in_order, is_blank, key_of, spellings

MAX_LABELS = 200
MAX_CELLS = 40_000_000
"""Of ratings times labels, and of reviewers times labels squared."""
_STRAY_SHARE, _STRAYS = 0.02, 2

Blame = Callable[[int, str], InputError]
"""Makes the error for the row at an index."""


@dataclass(frozen=True, slots=True)
class Ratings:
    """The arrays have an entry a rating, sorted by task and then by reviewer."""

    tasks: list[str]
    reviewers: list[str]
    labels: list[str]
    ordered: bool
    task: Ints
    reviewer: Ints
    label: Ints
    share: Floats
    """Of its reviewer's one vote on the task: below 1 where they gave several answers."""
    time: Floats
    """NaN where unknown."""
    truth: Ints
    """An entry a task; -1 where unknown."""
    repeats: int
    blanks: int
    unrated_truths: int = 0

    @property
    def sizes(self) -> Ints:
        return np.bincount(self.task, minlength=len(self.tasks))


def by_position(index: int, cause: str) -> InputError:
    return InputError(f"entry {index + 1}: {cause}")


def number_ratings(
    tasks: Sequence[str],
    reviewers: Sequence[str],
    labels: Sequence[str],
    times: Sequence[float | None] | None = None,
    scale: Sequence[str] = (),
    blame: Blame = by_position,
) -> Ratings:
    """`scale` lists the labels from lowest to highest."""
    names, ordered, label = _labels(labels, scale, blame)
    (task_names, task), (reviewer_names, reviewer) = _identities(tasks, reviewers)
    time = np.full(len(label), np.nan) if times is None else np.array(times, float)
    answered = label >= 0
    if not answered.any():
        raise InputError("there is no rating to fuse")
    if not answered.all():
        (task_names, task), (reviewer_names, reviewer) = (
            _only(task_names, task[answered]),
            _only(reviewer_names, reviewer[answered]),
        )
        label, time = label[answered], time[answered]
    if max(len(label), len(reviewer_names) * len(names)) * len(names) > MAX_CELLS:
        raise InputError(
            f"{len(names)} labels are too many for {len(label):,} ratings by {len(reviewer_names):,} reviewers"
        )
    keys, row = np.unique((task * len(reviewer_names) + reviewer) * len(names) + label, return_inverse=True)
    earliest = np.full(len(keys), np.nan)
    if times is not None:
        np.fmin.at(earliest, row, time)
    vote, kept_label = np.divmod(keys, len(names))
    run = np.cumsum(np.diff(vote, prepend=-1) > 0)
    kept_task, kept_reviewer = np.divmod(vote, len(reviewer_names))
    return Ratings(
        task_names, reviewer_names, names, ordered, kept_task, kept_reviewer, kept_label,
        share=1 / np.bincount(run)[run], time=earliest, truth=np.full(len(task_names), -1),
        repeats=len(label) - len(keys), blanks=len(labels) - len(label),
    )  # fmt: skip


def with_truth(ratings: Ratings, tasks: Sequence[str], truths: Sequence[str], blame: Blame = by_position) -> Ratings:
    """A blank truth is unknown. A number that no reviewer gave joins the labels."""
    keys = [key_of(label) for label in ratings.labels]
    given = {truth: key_of(truth) for truth in dict.fromkeys(truths) if not is_blank(truth, keys)}
    task_places = _task_places(ratings)
    rated = [task_places.get(task, task_places.get(task.casefold())) for task in tasks]
    ratings = _with_labels(ratings, spellings([t for t, place in zip(truths, rated, strict=True) if place is not None]))
    places = {key_of(label): place for place, label in enumerate(ratings.labels)}
    known, unrated = ratings.truth.copy(), set()
    for index, (task, truth, place) in enumerate(zip(tasks, truths, rated, strict=True)):
        if truth not in given:
            continue
        if place is None:
            unrated.add(task)
        elif (label := places.get(given[truth])) is None:
            hint = nearest(truth, ratings.labels)
            raise blame(index, f"no reviewer gave {truth[:40]!r}, so list it with --scale if it is a label{hint}")
        elif known[place] in (-1, label):
            known[place] = label
        else:
            raise blame(index, f"task {task[:40]!r} already has the truth {ratings.labels[known[place]]!r}")
    if unrated and known.max() < 0:
        raise blame(0, "none of these tasks is among the ratings")
    return replace(ratings, truth=known, unrated_truths=len(unrated))


def _task_places(ratings: Ratings) -> dict[str, int]:
    """By name, and by folded name where no two tasks share one."""
    exact = {task: place for place, task in enumerate(ratings.tasks)}
    folded = {task.casefold(): place for task, place in exact.items()}
    return folded | exact if len(folded) == len(exact) else exact


def _labels(labels: Sequence[str], scale: Sequence[str], blame: Blame) -> tuple[list[str], bool, Ints]:
    chosen = spellings(scale or labels)
    keys, ordered = ([key_of(label) for label in scale], True) if scale else in_order(chosen)
    if len(keys) != len(chosen):
        raise InputError("the scale has a blank or a repeated label")
    if len(keys) > MAX_LABELS:
        raise InputError(f"there are {len(keys):,} labels, and the limit is {MAX_LABELS}; round the ratings to a scale")
    counts, places = Counter(labels), dict[str, int]()
    words = [label for label in counts if isinstance(key := key_of(label), str) and key in chosen]
    strays = min(max(_STRAYS, _STRAY_SHARE * len(labels)), len(labels) / 4)
    if not scale and 0 < sum(counts[word] for word in words) <= strays and len(words) < len(chosen):
        cause = f"the label {words[0][:40]!r} is not a number like the others; if it is meant, list all with --scale"
        raise blame(labels.index(words[0]), cause)
    for label in counts:
        if key_of(label) not in keys and not is_blank(label, keys):
            raise blame(labels.index(label), f"the label {label[:40]!r} is not on the scale{nearest(label, scale)}")
        places[label] = keys.index(key_of(label)) if key_of(label) in keys else -1
    return [chosen[key] for key in keys], ordered, _looked_up(places, labels)


def _with_labels(ratings: Ratings, found: dict[Key, str]) -> Ratings:
    chosen = {key_of(label): label for label in ratings.labels}
    new = {key: label for key, label in found.items() if isinstance(key, float) and key not in chosen}
    if not new or len(new) > len(chosen) or not all(isinstance(key, float) for key in chosen):
        return ratings
    keys, _ = in_order(chosen | new)
    moved = np.array([keys.index(key) for key in chosen])
    return replace(ratings, labels=[(chosen | new)[key] for key in keys], label=moved[ratings.label])


def _identities(tasks: Sequence[str], reviewers: Sequence[str]) -> list[tuple[list[str], Ints]]:
    """Names that differ only in case are one, unless a column uses such names side by side, as random ids do."""
    columns = [_numbered(tasks), _numbered(reviewers)]
    for side, (names, codes) in enumerate(columns):
        if len({name.casefold() for name in names}) == len(names):
            continue
        commonest: dict[str, str] = {}
        for place in np.argsort(-np.bincount(codes), kind="stable"):
            commonest.setdefault(names[place].casefold(), names[place])
        merged_names, merged = _numbered([commonest[name.casefold()] for name in names])
        other = columns[1 - side][1] * len(names)
        if len(np.unique(other + merged[codes])) == len(np.unique(other + codes)):
            columns[side] = merged_names, merged[codes]
    return columns


def _numbered(values: Sequence[str]) -> tuple[list[str], Ints]:
    names = sorted(sorted(dict.fromkeys(values)), key=len)  # So that 2 comes before 10.
    return names, _looked_up({name: place for place, name in enumerate(names)}, values)


def _looked_up(places: Mapping[str, int], values: Sequence[str]) -> Ints:
    return np.fromiter(map(places.__getitem__, values), np.intp, len(values))


def _only(names: list[str], codes: Ints) -> tuple[list[str], Ints]:
    used, renumbered = np.unique(codes, return_inverse=True)
    return [names[place] for place in used], renumbered
