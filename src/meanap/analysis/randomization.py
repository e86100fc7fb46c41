"""Tests that deal each query's values to the systems at random."""

import math
from itertools import permutations

import numpy as np

from meanap.analysis import _shuffles
from meanap.analysis.statistics import ROUNDING
from meanap.core import threads

MAX_ENUMERATED = 1 << 19
TRIALS_PER_TASK = 2500


def tukey_p(values: np.ndarray, trials: int, seed: int) -> np.ndarray:
    """Randomised Tukey HSD on queries x systems: the p-value of each pair, as systems x systems.

    It is the share of deals in which the best and the worst system lie as far apart as the pair
    does. With two systems this is the paired randomisation test. Where there are few enough
    deals, all are counted and the value is exact.

    >>> float(tukey_p(np.array([[0.1, 0.2], [0.3, 0.5], [0.0, 0.4]]), 100, 0)[0, 1])  # 2 of 8
    0.25
    """
    values = values - values.min(axis=1, keepdims=True)
    values = values[values.max(axis=1) >= ROUNDING]
    totals = values.sum(axis=0)
    gaps = np.abs(totals - totals[:, None]) - ROUNDING * (1 + values.sum())
    if (len(values) - 1) * math.lgamma(len(totals) + 1) <= math.log(MAX_ENUMERATED + 0.5):
        ranges = _every_range(values)
    else:
        # The observed deal counts as one of the trials, so that p is never 0.
        ranges = np.append(_random_ranges(values, trials, seed), np.inf)
    return (len(ranges) - np.searchsorted(np.sort(ranges), gaps)) / len(ranges)


def _every_range(values: np.ndarray) -> np.ndarray:
    # Renaming the systems changes no range, so the first query may stay as it is.
    sums = values[:1].sum(axis=0, keepdims=True)
    for row in values[1:]:
        sums = (sums[:, None] + np.array(list(permutations(row.tolist())))).reshape(-1, len(row))
    return np.ptp(sums, axis=1)


def _random_ranges(values: np.ndarray, trials: int, seed: int) -> np.ndarray:
    # Sorted, so that the order of the queries cannot change what a seed gives.
    values = np.ascontiguousarray(values[np.lexsort(values.T)])
    n_queries, n_systems = values.shape
    differences = np.append(values[:, 1] - values[:, 0], np.zeros(-n_queries % 64))

    def flipped(states: np.ndarray) -> np.ndarray:
        sums = np.zeros(len(states))
        _shuffles.flip_signs(differences, states, np.empty((8, 256)), sums)
        return np.abs(sums)

    def shuffled(states: np.ndarray) -> np.ndarray:
        sums = np.zeros((len(states), n_systems))
        _shuffles.shuffle_rows(values, states, np.empty(n_systems), sums)
        return np.ptp(sums, axis=1)

    tasks = np.array_split(np.random.PCG64(seed).random_raw(trials), -(-trials // TRIALS_PER_TASK))
    return np.concatenate(threads.parallel(flipped if n_systems == 2 else shuffled, tasks))
