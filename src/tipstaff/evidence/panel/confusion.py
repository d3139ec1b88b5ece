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

_OWN_TABLE_RATINGS = 30.0
"""With this many ratings of one truth, a reviewer's own counts weigh as much as what was predicted of them."""
_SHARPNESS_VARIANCE, _LEANING_VARIANCE = 0.16, 0.5
_POOL_RATINGS = 30.0
"""No reviewer has more say than this in the pool's table."""
_PRIOR_RIGHT, _PRIOR_ANY = 2.0, 1.0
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


def softmax(logits: Floats, axis: int = 0) -> Floats:
    odds = np.exp(logits - logits.max(axis, keepdims=True))
    return np.asarray(odds / odds.sum(axis, keepdims=True))


def pinned(belief: Floats, ratings: Ratings) -> Floats:
    """Known truths are certain."""
    known = np.flatnonzero(ratings.truth >= 0)
    belief[:, known] = np.eye(len(belief))[:, ratings.truth[known]]
    return belief


def learn(ratings: Ratings, independence: Floats) -> Confusion:
    labels, tasks, reviewers = len(ratings.labels), len(ratings.tasks), len(ratings.reviewers)
    weight = ratings.share * independence
    votes = np.bincount(ratings.task, weight).astype(float)
    shares = np.bincount(ratings.label * tasks + ratings.task, weight, labels * tasks).reshape(labels, tasks) / votes
    belief, rounds = pinned(shares, ratings), _Rounds(ratings, weight, votes)
    traits = _Traits(
        labels, np.bincount(ratings.reviewer, independence) / np.bincount(ratings.reviewer, None, reviewers)
    )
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


class _Traits:
    """Each reviewer's sharpness and leanings, moved by a damped Newton step a round."""

    def __init__(self, labels: int, voice: Floats) -> None:
        self._voice = voice
        self._sharpness, self._leaning = np.zeros(len(voice)), np.zeros((labels, len(voice)))
        self.pool = np.eye(labels)

    def predict(self, counts: Floats) -> Floats:
        labels, totals = len(counts), counts.sum(1, keepdims=True)
        pool = counts @ (self._voice / (1 + totals.sum((0, 1)) / _POOL_RATINGS))
        pool += _PRIOR_ANY / labels + _PRIOR_RIGHT * np.eye(labels)
        self.pool = pool / pool.sum(1, keepdims=True)
        base, closeness = np.log(self.pool)[:, :, None], _closeness(self.pool)[:, :, None]

        def predicted() -> Floats:
            return softmax(base + self._sharpness * closeness + self._leaning, 1)

        chances, precision = predicted(), 1 / (_SHARPNESS_VARIANCE * labels**0.5)
        slope = ((counts - totals * chances) * closeness).sum((0, 1)) - self._sharpness * precision
        spread = (totals * chances * (closeness - (chances * closeness).sum(1, keepdims=True)) ** 2).sum((0, 1))
        self._sharpness += np.clip(slope / (spread + precision), -1, 1)
        chances = predicted()
        slopes = (counts - totals * chances).sum(0) - self._leaning / _LEANING_VARIANCE
        spreads = (totals * chances * (1 - chances)).sum(0) + 1 / _LEANING_VARIANCE
        self._leaning += np.clip(slopes / spreads / 2, -1, 1)
        return predicted()


def _closeness(pool: Floats) -> Floats:
    """What a sharper reviewer gives more of: right answers, and the pool's near misses before its far ones."""
    right, logs = np.eye(len(pool)), np.log(pool)
    logs = logs - logs.mean(0) - logs.mean(1, keepdims=True) + logs.mean()
    margin = np.trace(logs) / max(len(pool) - 1, 1)
    return np.asarray((right + logs / margin) / 2 if margin > 0.5 else right)
