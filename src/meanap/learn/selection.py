"""Choosing a model by its AP on each query."""

import numpy as np

from meanap.analysis.statistics import ROUNDING, mean_estimate


class Selection:
    """Of the models on offer, the last whose MAP is within a standard error of the best one's.

    The highest of many noisy MAPs is mostly luck. So the steadier models are offered last, more
    trees after fewer and an average after its parts, and an earlier one must be clearly better.
    """

    def __init__(self) -> None:
        self.history: list[float] = []
        self.chosen = 0
        self._best = np.empty(0)

    def offer(self, per_query: np.ndarray) -> None:
        """Consider the next model."""
        self.history.append(float(per_query.mean()))
        if self.history[-1] >= max(self.history):
            self._best = per_query
        shortfall = mean_estimate(self._best - per_query)
        if shortfall.value < ROUNDING or shortfall.value < shortfall.standard_error:
            self.chosen = len(self.history) - 1
