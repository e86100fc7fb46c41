"""A weighted sum of features, fitted by coordinate ascent."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from meanap.core import lists, progress, threads
from meanap.learn.ascent import Ascent, weighted_sum
from meanap.learn.features import Queries
from meanap.learn.selection import Selection

if TYPE_CHECKING:
    from meanap.learn.ranker import Ranker


@dataclass(frozen=True, eq=False)
class Linear:
    """The `weights` of the features as they are given, and each one's `spread` within queries."""

    weights: np.ndarray
    spread: np.ndarray

    def predict(self, X: np.ndarray) -> np.ndarray:
        step = max((1 << 17) // X.shape[1], 1024)
        blocks = (X[start : start + step].T for start in range(0, len(X), step))
        return np.concatenate([weighted_sum(block, self.weights) for block in blocks])

    def importances(self) -> np.ndarray:
        """How far each feature moves the scores within a query."""
        return np.abs(self.weights) * self.spread


def _centred(train: Queries) -> np.ndarray:
    """Features x rows, less each query's mean. What is constant in a query is exactly 0."""
    offsets = train.judge.offsets
    columns = np.array(train.X.T, np.float64, order="C")
    for column in columns:
        column -= lists.spread(column[offsets[:-1]], offsets)
        column -= lists.spread(lists.sums(column, offsets) / lists.lengths_of(offsets), offsets)
    return columns


def fit_linear(
    settings: "Ranker", train: Queries, valid: Queries | None
) -> tuple[Linear, Selection]:
    """Climb from the best feature and from random weights; keep one summit, or their mean."""
    columns = _centred(train)
    spread = np.array([column.std() for column in columns])
    varying = np.flatnonzero(spread)
    if not len(varying):
        return Linear(np.zeros(len(spread)), spread), Selection()
    columns = columns[varying]
    columns /= spread[varying, None]
    ascent = Ascent(columns, train.judge, signed=True)
    signs = np.where(columns.compress(train.judge.relevant, axis=1).sum(axis=1) < 0, -1.0, 1.0)

    def climb(restart: int) -> np.ndarray:
        random = np.random.default_rng([settings.seed, restart])
        start = signs * random.random(len(signs)) if restart else ascent.best_alone(signs)
        return ascent.climb(start, random.permutation(len(signs)))

    summits = []
    with progress.track("Climbing", settings.n_restarts) as report:
        for summit in threads.stream(climb, range(settings.n_restarts)):
            summits.append(summit)
            report(len(summits))

    weights = np.zeros((len(summits) + 1, len(spread)))
    weights[:, varying] = np.array([*summits, np.mean(summits, axis=0)]) / spread[varying]
    selection, judged = Selection(), valid or train
    for candidate in weights:
        selection.offer(judged.judge.average_precision(Linear(candidate, spread).predict(judged.X)))
    return Linear(weights[selection.chosen], spread), selection
