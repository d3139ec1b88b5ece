"""Finds reviewers who share their mistakes, such as two runs of one model, so that they do not count twice.

Two good reviewers also agree often. What gives an echo away is agreeing more than their skill explains: for
independent reviewers, agreement beyond chance (kappa) is a product of skills, so a group's skill squared is
kappa(group, rest)² / kappa(rest, rest).
"""

from typing import NamedTuple

import numpy as np

from tipstaff.evidence.logits import Flags, Floats, Ints
from tipstaff.evidence.panel.graph import components
from tipstaff.evidence.panel.ratings import Ratings

_MIN_SHARED = 15
_MAX_REVIEWERS = 1000
_MAX_PAIRS = 4_000_000
_LIKENESSES = (0.97, 0.9, 0.8, 0.7, 0.6)
_MAX_GROUPS = 40
_MIN_DEPENDENCE, _COPY = 0.5, 0.97
_BEST_INDEPENDENT = 0.85
"""The kappa of two excellent reviewers. Near copies are held to this where the rest cannot show their skill."""
_FALSE_ALARMS = 0.05


class Echo(NamedTuple):
    reviewers: Ints
    dependence: float
    """1 for copies."""


class _Pairs(NamedTuple):
    first: Ints
    second: Ints
    shared: Floats
    excess: Floats
    """Agreements beyond chance."""
    room: Floats
    """The most that `excess` could be."""

    def kappa(self, weights: Floats | Flags) -> tuple[float, float]:
        """With its standard error."""
        if (room := float((weights * self.room).sum())) <= 0:
            return 0.0, np.inf
        variance = (weights**2 * (self.room - self.excess + 0.5) * (1 - self.room / self.shared)).clip(0).sum()
        return float((weights * self.excess).sum()) / room, float(variance) ** 0.5 / room


def find_echoes(ratings: Ratings) -> list[Echo]:
    """The closest groups are taken first, and a reviewer is in one at most."""
    pairs, count = _pairs(ratings), len(ratings.reviewers)
    echoes, group_of = list[Echo](), np.full(count, -1)
    for likeness in _LIKENESSES:
        free = (group_of[pairs.first] < 0) & (group_of[pairs.second] < 0)
        alike = free & (pairs.shared >= _MIN_SHARED) & (pairs.excess >= likeness * pairs.room) & (pairs.room >= 3)
        root = components(count, pairs.first[alike], pairs.second[alike])
        support = np.bincount(root[pairs.first[alike]], pairs.room[alike])
        for group in np.argsort(-support, kind="stable")[: min(_MAX_GROUPS, np.count_nonzero(support))]:
            echoed = (group_of[pairs.first] == group_of[pairs.second]) & (group_of[pairs.first] >= 0)
            if dependence := _dependence(pairs, root == group, echoed):
                group_of[root == group] = len(echoes)
                echoes.append(Echo(np.flatnonzero(root == group), dependence))
    return echoes


def independence(ratings: Ratings, echoes: list[Echo]) -> Floats:
    """For each rating, how much of an independent vote it is."""
    weight = np.ones(len(ratings.task))
    for echo in echoes:
        theirs = np.isin(ratings.reviewer, echo.reviewers)
        task = ratings.task[theirs]
        weight[theirs] = 1 / (1 + echo.dependence * (np.bincount(task, ratings.share[theirs])[task] - 1))
    return weight


def _dependence(pairs: _Pairs, members: Flags, echoed: Flags) -> float:
    """0 unless the group disagrees too seldom for chance, given how many pairs could have done so."""
    inside = members[pairs.first].astype(int) + members[pairs.second]
    (within, _), (across, across_error) = pairs.kappa(inside == 2), pairs.kappa(inside == 1)
    if np.isinf(across_error) or across >= min(within, _BEST_INDEPENDENT):
        return 0
    # The rest are weighed by how often they met the group, as they are in `across`.
    outsider = np.where(members[pairs.first], pairs.second, pairs.first)
    met = np.bincount(outsider, pairs.shared * (inside == 1), len(members))
    rest, rest_error = pairs.kappa(met[pairs.first] * met[pairs.second] * ~echoed / pairs.shared)
    explained = plausible = 1.0
    if rest > 3 * rest_error:
        explained = across**2 / rest
        plausible = (max(across, 0) + across_error) ** 2 / (rest - rest_error)
    if within >= _COPY:
        explained, plausible = min(explained, across), min(plausible, _BEST_INDEPENDENT)
    if plausible >= within:
        return 0
    room = pairs.room[inside == 2].sum() * 2 / members.sum()
    seen, expected = (1 - within) * room, (1 - plausible) * room
    surprise = expected - seen + (seen * np.log(seen / expected) if seen > 0 else 0)
    dependence = min((within - explained) / (1 - explained), 1)
    unlikely = surprise > np.log((pairs.shared >= _MIN_SHARED).sum() / _FALSE_ALARMS)
    return dependence if unlikely and dependence >= _MIN_DEPENDENCE else 0


def _pairs(ratings: Ratings) -> _Pairs:
    """Of the busiest reviewers, on as many evenly spaced tasks as the budget allows."""
    loads = np.bincount(ratings.reviewer)
    busy = np.sort(np.argsort(-loads, kind="stable")[: min(_MAX_REVIEWERS, (loads >= _MIN_SHARED).sum())])
    place = np.full(len(loads), -1)
    place[busy] = np.arange(count := len(busy))
    kept = (place[ratings.reviewer] >= 0) & (ratings.share == 1)
    kept &= ratings.task % (int((np.bincount(ratings.task[kept]) ** 2).sum()) // (2 * _MAX_PAIRS) + 1) == 0
    task, reviewer, label = ratings.task[kept], place[ratings.reviewer[kept]], ratings.label[kept]
    later = np.searchsorted(task, task, "right") - np.arange(len(task)) - 1
    left = np.repeat(np.arange(len(task)), later)
    right = left + 1 + np.arange(len(left)) - np.repeat(np.cumsum(later) - later, later)
    pair = reviewer[left] * count + reviewer[right]
    met = np.flatnonzero(shared := np.bincount(pair))
    agreed = np.bincount(pair, label[left] == label[right])[met]
    labels = len(ratings.labels)
    habits = np.bincount(reviewer * labels + label, minlength=count * labels).reshape(count, labels)
    habits = habits / np.maximum(habits.sum(1, keepdims=True), 1)
    chance = (habits @ habits.T).ravel()[met] * shared[met]
    return _Pairs(
        busy[met // max(count, 1)],
        busy[met % max(count, 1)],
        shared[met].astype(float),
        agreed - chance,
        shared[met] - chance,
    )
