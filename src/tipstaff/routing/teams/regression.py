"""A small online regression, for what the ability model does not cover: quotes and teamwork."""

import math
from collections.abc import Mapping
from typing import NamedTuple

Term = tuple[str, ...]
"""A kind of effect, then the agents that it belongs to."""

_DRIFT = 0.003
"""The share of its first doubt that a term regains with each use, so that it follows change."""
_OUTLIER = 3.0
_NOISE_MEMORY = 50


class Prediction(NamedTuple):
    """A sum of terms as it stood when a plan was made, so that the result can be learned from at any later time."""

    terms: dict[Term, float]
    value: float


class Regression:
    """A Kalman filter with independent weights, so a result costs only as much as the terms that it touches."""

    def __init__(self, doubts: Mapping[str, float], noise: float) -> None:
        """Every weight starts at zero, with the standard deviation that `doubts` gives for its kind."""
        self.weights: dict[Term, float] = {}
        self.noise = noise
        self._first = {kind: doubt**2 for kind, doubt in doubts.items()}
        self._variances: dict[Term, float] = {}
        self._count = 2

    def weight(self, *term: str) -> float:
        return self.weights.get(term, 0.0)

    def predict(self, terms: dict[Term, float]) -> Prediction:
        return Prediction(terms, sum(self.weights.get(term, 0.0) * size for term, size in terms.items()))

    def learn(self, then: Prediction, miss: float) -> None:
        """`miss` is how far the result was above what was predicted then."""
        terms = then.terms
        variances = {term: self._variances.get(term, self._first[term[0]]) for term in terms}
        total = self.noise**2 + sum(variances[term] * size**2 for term, size in terms.items())
        reach = _OUTLIER * math.sqrt(total)
        error = min(max(then.value + miss - self.predict(terms).value, -reach), reach)
        for term, size in terms.items():
            gain = variances[term] * size / total
            self.weights[term] = self.weights.get(term, 0.0) + gain * error
            variance = variances[term] * (1 - gain * size)
            self._variances[term] = variance + _DRIFT * (self._first[term[0]] - variance)
        self._count = min(self._count + 1, _NOISE_MEMORY)
        self.noise = max(0.01, math.sqrt(self.noise**2 + (error**2 - self.noise**2) / self._count))
