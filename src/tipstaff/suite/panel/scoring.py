"""Scores probabilities against truths."""

from collections.abc import Mapping, Sequence

import msgspec
import numpy as np

Items = Mapping[str, Mapping[str, float]]
_BINS = 10


class Score(msgspec.Struct, frozen=True):
    accuracy: float
    brier: float
    """Summed over the labels."""
    ece: float
    """Of the top label, in ten equal bins."""


def score(items: Items, truth: Mapping[str, str]) -> Score:
    pairs = [(items[task], label) for task, label in truth.items() if task in items]
    right = np.array([max(chances, key=chances.__getitem__) == label for chances, label in pairs])
    sure = np.array([max(chances.values()) for chances, _ in pairs])
    brier = [1 - 2 * chances.get(label, 0) + sum(each**2 for each in chances.values()) for chances, label in pairs]
    gaps = np.bincount(np.minimum(sure * _BINS, _BINS - 1).astype(int), sure - right)
    return Score(float(right.mean()), float(np.mean(brier)), float(np.abs(gaps).sum() / len(pairs)))


def mean(scores: Sequence[Score]) -> Score:
    return Score(*np.mean([msgspec.structs.astuple(each) for each in scores], axis=0).tolist())
