"""Turns evidence into calibrated probabilities.

A misleading task misleads many reviewers at once, so n votes with correlation r are worth n / (1 + (n - 1) r). The
correlation is measured from how the surprises on one task go together. Known truths then correct what is left.
"""

from typing import NamedTuple

import numpy as np

from tipstaff.evidence.logits import Floats
from tipstaff.evidence.panel.confusion import Confusion, pinned
from tipstaff.evidence.panel.echoes import Echo
from tipstaff.evidence.panel.ratings import Ratings
from tipstaff.evidence.panel.traits import softmax

_UNSEEN = 2.0
"""The fitted truths absorb about half of the correlation, since a mistake that most reviewers share looks right."""
_LEAST, _MOST = 0.02, 0.5
_USUAL, _USUAL_PAIRS = 0.04, 30.0
_FACTORS = np.exp(np.linspace(-2, 2, 81))
_FACTOR_VARIANCE = 0.12
_MAX_TRUTHS = 20_000


class Tempered(NamedTuple):
    probabilities: Floats
    correlation: float
    factor: float
    """By which known truths scale the evidence. Below 1, the panel was surer than it had a right to be."""


def temper(ratings: Ratings, confusion: Confusion, echoes: list[Echo]) -> Tempered:
    speaks = np.ones(len(ratings.reviewers))
    for echo in echoes:  # They are discounted already, so one speaks for each group.
        speaks[echo.reviewers[1:]] = 0
    seen = _correlation(ratings, confusion, ratings.share * speaks[ratings.reviewer])
    correlation = min(_LEAST + _UNSEEN * max(seen, 0), _MOST)
    evidence = confusion.evidence / (1 + correlation * np.maximum(confusion.votes - 1, 0))
    factor = _factor(ratings, evidence, confusion.prior)
    return Tempered(pinned(softmax(factor * evidence + confusion.prior), ratings), correlation, factor)


def _correlation(ratings: Ratings, confusion: Confusion, weight: Floats) -> float:
    """Of what two ratings on one task say for its truth, beyond what their reviewers usually say."""
    shares = np.exp(confusion.prior)[:, :, None]
    overall = (shares * confusion.tables).sum(0)
    cell = ratings.label * len(ratings.reviewers) + ratings.reviewer
    starts = np.cumsum(ratings.sizes) - ratings.sizes

    def over_pairs(values: Floats) -> Floats:
        return np.asarray(np.add.reduceat(values, starts) ** 2 - np.add.reduceat(values**2, starts))

    covariance = scale = 0.0
    for table, share, belief in zip(confusion.tables, shares, confusion.belief, strict=True):
        support = np.log(table + 1e-12) - np.log(np.maximum(overall - share * table, 1e-9))
        surprise = support - (table * support).sum(0)
        spread = np.sqrt((table * surprise**2).sum(0))
        covariance += (belief * over_pairs(surprise.ravel()[cell] * weight)).sum()
        scale += (belief * over_pairs(spread[ratings.reviewer] * weight)).sum()
    pairs = float(np.maximum(confusion.votes - 2, 0).sum())  # Two votes cannot show it.
    seen = covariance / scale if scale > 1e-9 else 0
    return float(pairs * seen + _USUAL_PAIRS * _USUAL) / (pairs + _USUAL_PAIRS)


def _factor(ratings: Ratings, evidence: Floats, prior: Floats) -> float:
    """Its posterior mean. Each known task's evidence comes from tables that leave that task out."""
    known = np.flatnonzero(ratings.truth >= 0)
    if not len(known):
        return 1.0
    known = known[:: len(known) // _MAX_TRUTHS + 1]
    evidence, right = evidence[:, known], (ratings.truth[known], np.arange(len(known)))
    fits = np.array([np.log(softmax(factor * evidence + prior)[right] + 1e-4).sum() for factor in _FACTORS])
    return float(np.exp(softmax(fits - np.log(_FACTORS) ** 2 / (2 * _FACTOR_VARIANCE)) @ np.log(_FACTORS)))
