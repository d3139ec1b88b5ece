"""What is expected of a reviewer before their own table is heard: the pool's mistakes, and their own few traits.

Tables are indexed by truth, answer and reviewer.
"""

import numpy as np

from tipstaff.evidence.logits import Floats

_SHARPNESS_VARIANCE, _LEANING_VARIANCE = 0.16, 0.5
"""The most by which reviewers are expected to differ. Where they prove more alike, less is allowed."""
_PRIOR_REVIEWERS = 2.0
_POOL_RATINGS = 30.0
"""No reviewer has more say than this in the pool's table."""
_PRIOR_RIGHT, _PRIOR_ANY = 2.0, 1.0
_EVEN_RATINGS = 100.0
"""With this many ratings of one truth, the pool's accuracy on it weighs as much as its accuracy on all."""


def softmax(logits: Floats, axis: int = 0) -> Floats:
    odds = np.exp(logits - logits.max(axis, keepdims=True))
    return np.asarray(odds / odds.sum(axis, keepdims=True))


class Traits:
    """Each reviewer's sharpness and leanings, moved by a damped Newton step a round."""

    def __init__(self, labels: int, voice: Floats) -> None:
        self._voice = voice
        self._sharpness, self._leaning = np.zeros(len(voice)), np.zeros((labels, len(voice)))
        self._widest = _SHARPNESS_VARIANCE * labels**0.5
        self._sharpness_variance, self._leaning_variance = self._widest, _LEANING_VARIANCE
        self.pool = np.eye(labels)

    def predict(self, counts: Floats) -> Floats:
        labels, totals = len(counts), counts.sum(1, keepdims=True)
        pool = counts @ (self._voice / (1 + totals.sum((0, 1)) / _POOL_RATINGS))
        self.pool = _evened(pool + _PRIOR_ANY / labels + _PRIOR_RIGHT * np.eye(labels))
        base, closeness = np.log(self.pool)[:, :, None], _closeness(self.pool)[:, :, None]

        def predicted() -> Floats:
            return softmax(base + self._sharpness * closeness + self._leaning, 1)

        chances, precision = predicted(), 1 / self._sharpness_variance
        slope = ((counts - totals * chances) * closeness).sum((0, 1)) - self._sharpness * precision
        spread = (totals * chances * (closeness - (chances * closeness).sum(1, keepdims=True)) ** 2).sum((0, 1))
        self._sharpness += np.clip(slope / (spread + precision), -1, 1)
        learned = (spread / (spread + precision)).sum()
        self._sharpness_variance = _variance(self._sharpness, learned, self._widest, self._widest)
        chances = predicted()
        slopes = (counts - totals * chances).sum(0) - self._leaning / self._leaning_variance
        spreads = (totals * chances * (1 - chances)).sum(0) + 1 / self._leaning_variance
        self._leaning += np.clip(slopes / spreads / 2, -1, 1)
        learned = (1 - 1 / (spreads * self._leaning_variance)).sum() * (labels - 1) / labels
        self._leaning_variance = _variance(self._leaning, learned, _LEANING_VARIANCE / 2, _LEANING_VARIANCE)
        return predicted()


def _closeness(pool: Floats) -> Floats:
    """What a sharper reviewer gives more of: right answers, and the pool's near misses before its far ones."""
    right, logs = np.eye(len(pool)), np.log(pool)
    logs = logs - logs.mean(0) - logs.mean(1, keepdims=True) + logs.mean()
    margin = np.trace(logs) / max(len(pool) - 1, 1)
    return np.asarray((right + logs / margin) / 2 if margin > 0.5 else right)


def _evened(counts: Floats) -> Floats:
    """The pool's table, drawn toward one accuracy and even mistakes, unless its mistakes show a pattern.

    Left alone, it takes a rare label for a common one that is hard to see, and chance mix-ups for habits.
    """
    labels, right = len(counts), np.eye(len(counts))
    if labels == 1:
        return right
    misses = counts * (1 - right)
    even = (1 - right) * misses.sum(1, keepdims=True) / (labels - 1)
    pattern = float(((misses - even) ** 2 / (even + right)).sum())  # Chi-squared.
    noise = min(1, labels * (labels - 2) / pattern) ** 2 if labels > 2 and pattern else 1
    say = _EVEN_RATINGS * noise
    accuracy = (counts.diagonal() + say * np.trace(counts) / counts.sum()) / (counts.sum(1) + say)
    misses = noise * even + (1 - noise) * misses
    return np.asarray(np.diag(accuracy) + misses * ((1 - accuracy) / misses.sum(1))[:, None])


def _variance(traits: Floats, learned: float, usual: float, most: float) -> float:
    """Between reviewers. `learned` is how many of the traits the ratings have settled."""
    return min(most, (float((traits**2).sum()) + _PRIOR_REVIEWERS * usual) / (max(learned, 0) + _PRIOR_REVIEWERS))
