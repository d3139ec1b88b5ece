"""Splits each result between its agent's ability and its task's ease, by expectation propagation.

A result sends one normal message to its cell and one to its task. Each is worked out from what everything else says
of the other, and the sweep repeats until they agree. A message is two rows: precision, and mean times precision.
"""

from typing import NamedTuple

import numpy as np

from tipstaff.evidence.logits import Flags, Floats, Ints, as_measurement
from tipstaff.evidence.pooling import Cells, Pool, Prior
from tipstaff.evidence.spreads import Effects, Spreads, learn_spreads

_STEP = 0.8
"""All messages move at once, and would overshoot if each went the whole way."""
_LEAP = 2.0
"""The most by which a spread is multiplied or divided in one sweep, for the same reason."""
_MAX_TASK_SPREAD = 16.0
"""Tasks that everyone passes or everyone fails would widen it without end."""
_MAX_SWEEPS = 40
_SETTLED = 0.004


class Results(NamedTuple):
    cell: Ints
    task: Ints
    score: Floats
    graded: Flags
    weight: Floats


class Fit(NamedTuple):
    cells: Cells
    tasks: Floats
    """The sum of each task's messages."""
    spreads: Spreads


def fit(prior: Prior, earlier: Fit, results: Results, agents: int, relearn: bool) -> Fit:
    """Adds results to what was measured earlier."""
    cells, tasks, spreads = earlier
    known = np.array([cells.precision, cells.shift])
    to_cell, to_task = np.zeros((2, 2, len(results.cell)))
    belief = Pool(prior, spreads, cells, agents).belief(cells)
    shared_tasks = len(results.task) > tasks.shape[1]  # Otherwise nothing shows how much tasks differ.
    for sweep in range(_MAX_SWEEPS):
        step, before = _STEP if sweep else 1.0, belief.mean
        ease = _without(to_task, tasks[0] + 1 / spreads.task, tasks[1], results.task)
        ability = _without(to_cell, 1 / belief.variance, belief.mean / belief.variance, results.cell)
        mean, variance = ability + ease
        value, error = as_measurement(results.score, results.graded, mean, variance, spreads.noise)
        to_cell += step * (_message(value, error, ease, results.weight) - to_cell)
        precision, shift = known + _sums(to_cell, results.cell, len(cells.agent))
        cells = cells._replace(precision=precision, shift=shift)
        pool = Pool(prior, spreads, cells, agents)
        belief = pool.belief(cells)

        ability = _without(to_cell, 1 / belief.variance, belief.mean / belief.variance, results.cell)
        to_task += step * (_message(value, error, ability, results.weight) - to_task)
        tasks = earlier.tasks + _sums(to_task, results.task, tasks.shape[1])
        if sweep > 1 and np.abs(belief.mean - before).max() < _SETTLED:
            break
        if relearn and sweep:
            learned = pool.relearned(prior, cells, belief)._replace(
                task=_task_spread(prior, spreads, tasks) if shared_tasks else spreads.task,
                noise=_noise(prior, spreads, value, ability + ease, results.graded),
            )
            spreads = Spreads._make(np.clip(learned, np.divide(spreads, _LEAP), np.multiply(spreads, _LEAP)).tolist())
    return Fit(cells, tasks, spreads)


def _without(message: Floats, precision: Floats, shift: Floats, index: Ints) -> Floats:
    """The mean and variance of each result's cell or task, leaving out what that result said itself."""
    variance = 1 / np.maximum(precision[index] - message[0], 1e-3)
    return np.array([(shift[index] - message[1]) * variance, variance])


def _message(value: Floats, error: Floats, other: Floats, weight: Floats) -> Floats:
    precision = weight / (error + other[1])
    return np.array([precision, precision * (value - other[0])])


def _sums(message: Floats, index: Ints, count: int) -> Floats:
    return np.array([np.bincount(index, row, count) for row in message])


def _task_spread(prior: Prior, spreads: Spreads, tasks: Floats) -> float:
    variance = 1 / (tasks[0] + 1 / spreads.task)
    eases = Effects(tasks[1] * variance, variance, spreads.task, prior.spreads.task)
    return min(learn_spreads([eases])[0], _MAX_TASK_SPREAD)


def _noise(prior: Prior, spreads: Spreads, value: Floats, expected: Floats, graded: Flags) -> float:
    mean, variance = expected[:, graded]
    share = spreads.noise / (spreads.noise + variance)
    errors = Effects(share * (value[graded] - mean), share * variance, spreads.noise, prior.spreads.noise)
    return learn_spreads([errors])[0]
