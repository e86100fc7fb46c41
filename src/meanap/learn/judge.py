"""Asks the ranking engine for the AP of scores that a learner proposes."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from meanap.core import lists, threads
from meanap.ranking.hits import Judgments
from meanap.ranking.order import place
from meanap.ranking.ties import ExpectedHits

CHUNK_ROWS = 1 << 17


@dataclass(frozen=True, eq=False)
class Judge:
    """Queries of candidate rows, which of those are `relevant`, and each query's R.

    Tied scores count as the mean over their orders, so the order of rows earns nothing.

    >>> Judge.of(np.array([0, 2]), np.array([True, False])).mean(np.zeros(2))  # (1 + 1/2) / 2
    0.75
    """

    offsets: np.ndarray
    relevant: np.ndarray
    n_relevant: np.ndarray

    @classmethod
    def of(cls, offsets: np.ndarray, relevant: np.ndarray) -> "Judge":
        """For queries whose relevant documents are all among the candidates."""
        return cls(offsets, relevant, lists.lengths_of(lists.kept(relevant, offsets)))

    def of_queries(self, queries: np.ndarray) -> tuple[np.ndarray, "Judge"]:
        """The rows of the chosen queries, and their judge."""
        rows, offsets = lists.pick(self.offsets, queries)
        return rows, Judge(offsets, self.relevant[rows], self.n_relevant[queries])

    def repeated(self, times: int) -> "Judge":
        """A judge of several sets of scores, end to end: one call costs less than several."""
        offsets = lists.offsets_of(np.tile(lists.lengths_of(self.offsets), times))
        return Judge(offsets, np.tile(self.relevant, times), np.tile(self.n_relevant, times))

    @cached_property
    def contested(self) -> np.ndarray:
        """The queries whose AP depends on the scores: those with both kinds of row."""
        found = lists.lengths_of(lists.kept(self.relevant, self.offsets))
        return np.flatnonzero((found > 0) & (found < lists.lengths_of(self.offsets)))

    @cached_property
    def _key(self) -> np.ndarray:
        return self.relevant.astype(np.int64) - 1

    def average_precision(self, scores: np.ndarray) -> np.ndarray:
        """Each query's AP; 0 where nothing is relevant."""
        scores = np.ascontiguousarray(scores, np.float64)

        def judge(span: tuple[int, int]) -> np.ndarray:
            offsets = self.offsets[span[0] : span[1] + 1]
            key, n_relevant = self._key[offsets[0] : offsets[-1]], self.n_relevant[slice(*span)]
            placed = place(scores, None, (offsets[:-1], offsets[1:]), key, ascending=False)
            judged = lists.offsets_of(n_relevant)
            hits = ExpectedHits(
                lists.offsets_of(placed.lengths),
                placed._asdict().__getitem__,
                lists.lengths_of(offsets),
                Judgments(judged, np.broadcast_to(1.0, judged[-1]), 1.0),
            )
            return hits.average_precision(n_relevant, None, "none")

        return np.concatenate(threads.parallel(judge, threads.spans(self.offsets, CHUNK_ROWS)))

    def mean(self, scores: np.ndarray) -> float:
        """MAP."""
        return float(self.average_precision(scores).mean())
