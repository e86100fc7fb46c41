"""Coordinate ascent on exact MAP (Metzler and Croft, 2007), for linear rankers and for fusion."""

from collections.abc import Iterable

import numpy as np

from meanap.learn.judge import CHUNK_ROWS, Judge

# The weights' sizes sum to 1, so these steps run from a nudge to a takeover.
STEPS = np.array([-2.7, -0.9, -0.3, -0.1, -0.03, -0.01, 0.01, 0.03, 0.1, 0.3, 0.9, 2.7])
MIN_GAIN_OF_STEP = 1e-9
MIN_GAIN_OF_PASS = 1e-3
MAX_PASSES = 25


def weighted_sum(columns: Iterable[np.ndarray], weights: np.ndarray) -> np.ndarray:
    """Column by column, as BLAS would not: equal rows get equal scores wherever they stand."""
    terms = (column * weight for column, weight in zip(columns, weights, strict=True))
    total = next(terms)
    for term in terms:
        total += term
    return total


class Ascent:
    """Weights for `columns`, as features x rows, that raise the MAP of their weighted sum."""

    def __init__(self, columns: np.ndarray, judge: Judge, *, signed: bool) -> None:
        self.columns, self.judge, self.signed = columns, judge, signed
        self._batch = max(4 * CHUNK_ROWS // columns.shape[1], 1)
        self._judges: dict[int, Judge] = {}

    def best_alone(self, signs: np.ndarray) -> np.ndarray:
        """Weights that leave only the column that ranks best by itself, under its sign."""
        alone = [self.judge.mean(s * column) for s, column in zip(signs, self.columns, strict=True)]
        return np.where(np.arange(len(signs)) == np.argmax(alone), signs, 0.0)

    def climb(self, start: np.ndarray, order: np.ndarray) -> np.ndarray:
        """Move one weight at a time, in this order, until a pass over all of them gains little."""
        weights = start / np.abs(start).sum()
        scores = weighted_sum(self.columns, weights)
        best = self.judge.mean(scores)
        for _ in range(MAX_PASSES):
            before = best
            for feature in order:
                steps = self._steps(weights, feature)
                values = self._along(scores, self.columns[feature], steps)
                if values.max() > best + MIN_GAIN_OF_STEP:
                    weights[feature] += steps[values.argmax()]
                    weights /= np.abs(weights).sum()
                    scores, best = weighted_sum(self.columns, weights), values.max()
            if best - before < MIN_GAIN_OF_PASS:
                break
        return weights

    def _steps(self, weights: np.ndarray, feature: int) -> np.ndarray:
        """The steps to try, the smallest first; one drops the feature, unless it is the last."""
        steps = STEPS if self.signed else STEPS[weights[feature] + STEPS > 0]
        if weights[feature] and np.count_nonzero(weights) > 1:
            steps = np.append(steps, -weights[feature])
        return steps[np.argsort(np.abs(steps), kind="stable")]

    def _along(self, scores: np.ndarray, column: np.ndarray, steps: np.ndarray) -> np.ndarray:
        """The MAP after each step."""
        values = []
        for start in range(0, len(steps), self._batch):
            trials = np.outer(steps[start : start + self._batch], column)
            trials += scores
            if len(trials) not in self._judges:
                self._judges[len(trials)] = self.judge.repeated(len(trials))
            per_query = self._judges[len(trials)].average_precision(trials.ravel())
            values.append(per_query.reshape(len(trials), -1).mean(axis=1))
        return np.concatenate(values)
