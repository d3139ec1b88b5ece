"""Learns, for each reviewer, the chance of each answer given each truth.

Three levels share what they know. The pool has one table of mistakes, which is where an ordinal scale shows itself.
A reviewer has a sharpness and a leaning toward each label, both shrunk toward the pool's. Their own table is shrunk
toward what those two predict. A rating is judged by a table that leaves it out, so nobody vouches for themselves.

Tables are indexed by truth, answer and reviewer; beliefs by truth and task.
"""

from typing import NamedTuple

import numpy as np

from tipstaff.evidence.logits import Floats
from tipstaff.evidence.panel.ratings import Ratings
from tipstaff.evidence.panel.traits import Traits, softmax

_OWN_TABLE_RATINGS = 30.0
"""With this many ratings of one truth, a reviewer's own counts weigh as much as what was predicted of them."""
_CLEAR_ERRORS = 3.0
_TRUTH_VOICES = 2.0
_ROUNDS, _SETTLED = 40, 3e-4


class Confusion(NamedTuple):
    tables: Floats
    pool: Floats
    evidence: Floats
    """Each task's log-likelihood under each truth, were its reviewers independent. It ignores a known truth."""
    prior: Floats
    """The log of each truth's share, as a column."""
    belief: Floats
    votes: Floats
    """Each task's number of independent votes."""


def pinned(belief: Floats, ratings: Ratings) -> Floats:
    """Known truths are certain."""
    known = np.flatnonzero(ratings.truth >= 0)
    belief[:, known] = np.eye(len(belief))[:, ratings.truth[known]]
    return belief


def learn(ratings: Ratings, independence: Floats) -> Confusion:
    labels, tasks = len(ratings.labels), len(ratings.tasks)
    weight = ratings.share * independence
    votes = np.bincount(ratings.task, weight).astype(float)
    shares = np.bincount(ratings.label * tasks + ratings.task, weight, labels * tasks).reshape(labels, tasks) / votes
    rounds = _Rounds(ratings, weight, votes)
    voice = np.bincount(ratings.reviewer, independence) / np.bincount(ratings.reviewer)
    found = _settle(ratings, rounds, voice, votes, shares)
    if labels == 2 and _is_upside_down(ratings, rounds.count(found.belief), voice, found.evidence):
        return _settle(ratings, rounds, voice, votes, softmax(found.evidence + found.prior)[::-1].copy())
    return found


def _is_upside_down(ratings: Ratings, counts: Floats, voice: Floats, evidence: Floats) -> bool:
    """Two labels fit as well when swapped, and a few who always lie can outvote many who are often right.

    So the side with more reviewers and known truths wins, counting both the clear reviewers and all of them.
    """
    totals = counts.sum(1) + 1e-9
    lead = counts[0, 0] / totals[0] - counts[1, 0] / totals[1]
    errors = 2 * lead / np.sqrt((1 / totals).sum(0))
    clear = voice * np.sign(errors) * (np.abs(errors) > _CLEAR_ERRORS)
    known = np.flatnonzero(ratings.truth >= 0)
    truth = ratings.truth[known]
    truths = _TRUTH_VOICES * np.sign(evidence[truth, known] - evidence[1 - truth, known]).sum()
    return bool((clear < 0).any() and max(clear.sum(), voice @ np.tanh(errors)) + truths < 0)


def _settle(ratings: Ratings, rounds: "_Rounds", voice: Floats, votes: Floats, start: Floats) -> Confusion:
    labels, tasks = start.shape
    belief, traits = pinned(start, ratings), Traits(labels, voice)
    for _ in range(_ROUNDS):
        counts = rounds.count(belief)
        smoothed = counts + _OWN_TABLE_RATINGS * traits.predict(counts)
        evidence, prior = rounds.judge(smoothed), np.log((belief.sum(1, keepdims=True) + 2) / (tasks + 2 * labels))
        before, belief = belief, pinned(softmax(evidence + prior), ratings)
        if np.abs(belief - before).sum() < _SETTLED * tasks:
            break
    return Confusion(smoothed / smoothed.sum(1, keepdims=True), traits.pool, evidence, prior, belief, votes)


class _Rounds:
    """The two passes over all ratings, a truth at a time and in single precision, since they are most of the work."""

    def __init__(self, ratings: Ratings, weight: Floats, votes: Floats) -> None:
        self._ratings, self._weight = ratings, weight.astype(np.float32)
        self._cell = ratings.label * len(ratings.reviewers) + ratings.reviewer
        self._starts = np.cumsum(ratings.sizes) - ratings.sizes
        # A rating that nothing can be compared with says nothing of its reviewer.
        comparable = (votes > 1.5) | (ratings.truth >= 0)
        self._lesson = (ratings.share * comparable[ratings.task]).astype(np.float32)
        self._counted = np.empty((len(ratings.labels), len(weight)), np.float32)

    def count(self, belief: Floats) -> Floats:
        shape = len(belief), len(belief), len(self._ratings.reviewers)
        for counted, row in zip(self._counted, belief.astype(np.float32), strict=True):
            np.multiply(row.take(self._ratings.task), self._lesson, out=counted)
        return np.array([np.bincount(self._cell, row, shape[1] * shape[2]) for row in self._counted], float).reshape(
            shape
        )

    def judge(self, smoothed: Floats) -> Floats:
        evidence = np.empty((len(smoothed), len(self._starts)))
        for truth, (table, own) in enumerate(zip(smoothed.astype(np.float32), self._counted, strict=True)):
            chance = table.ravel().take(self._cell) - own
            chance /= table.sum(0).take(self._ratings.reviewer) - own
            np.log(np.maximum(chance, 1e-7, out=chance), out=chance)
            chance *= self._weight
            evidence[truth] = np.add.reduceat(chance, self._starts)
        return evidence
