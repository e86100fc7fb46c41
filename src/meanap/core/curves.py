"""Average precision, written once for every task.

AP is the sum of the precision at each relevant item, divided by the number of relevant items.
"""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from meanap.core import _curves, lists

RECALL_LEVELS = {
    "11": np.arange(11) / 10,
    # These very floats are COCO's: ten of them lie just above k / 100.
    "101": np.linspace(0, 1, 101),
}
TRAPEZOIDS = ("trapezoid", "trapezoid-to-1")
INTERPOLATIONS = ("none", "all", *RECALL_LEVELS, *TRAPEZOIDS)


@dataclass(frozen=True)
class Curves:
    """The precision-recall curves of many lists, as the points at which recall rises.

    At each point, `found` is the amount of relevant items so far and `seen` the amount of all
    items so far. For a plain ranking they are 1, 2, 3, ... and the ranks of the hits. With weights
    they are sums of weights, and a tie that counts as one threshold is one point, at its end.
    `offsets` (int64) delimits the lists; the other arrays are contiguous float64. `n_seen()`
    gives the amount of all items in each list; without it, a list ends at its last point.

    >>> Curves.of_ranks(np.array([2, 4, 5, 10]), np.array([0, 4]), [4]).average_precision()
    array([0.5])
    """

    offsets: np.ndarray
    found: np.ndarray
    seen: np.ndarray
    n_relevant: np.ndarray
    n_seen: Callable[[], np.ndarray] | None = field(default=None, kw_only=True)

    @classmethod
    def of_ranks(
        cls, ranks: np.ndarray, offsets: np.ndarray, n_relevant: np.ndarray | list[float]
    ) -> "Curves":
        """The curves of lists whose hits lie at these rising ranks."""
        found = lists.positions(offsets).astype(np.float64)
        return cls(offsets, found, ranks.astype(np.float64), np.asarray(n_relevant, np.float64))

    @property
    def precision(self) -> np.ndarray:
        """The precision at each point."""
        return self.found / self.seen

    @property
    def recall(self) -> np.ndarray:
        """The recall at each point."""
        return lists.ratio(self.found, lists.spread(self.n_relevant, self.offsets))

    @property
    def interpolated_precision(self) -> np.ndarray:
        """At each point, the highest precision at that recall or beyond."""
        precision = self.precision
        _curves.raise_to_best_later(self.offsets, precision)
        return precision

    def precision_at(self, levels: np.ndarray) -> np.ndarray:
        """Interpolated precision at the first point whose recall reaches each rising level.

        The shape is lists x levels; the value is 0 where recall never gets there.
        """
        out = np.empty((len(self.n_relevant), len(levels)))
        levels = np.ascontiguousarray(levels, np.float64)
        _curves.precision_at(self.offsets, self.found, self.seen, self.n_relevant, levels, out)
        return out

    def precision_sum(self, *, interpolated: bool = False) -> np.ndarray:
        """Per list, the sum of the precision at each relevant item: AP before its division."""
        out = np.empty(len(self.n_relevant))
        precision = self.interpolated_precision if interpolated else self.precision
        _curves.sum_over_hits(self.offsets, self.found, precision, out)
        return out

    def trapezoid_area(self, *, to_full_recall: bool) -> np.ndarray:
        """Ultralytics' AP: trapezoids over 101 levels, each read just past its recall.

        Beyond the last hit precision is 0, or with `to_full_recall` falls there in a straight line.

        >>> one_of_two = Curves.of_ranks(np.array([1]), np.array([0, 1]), [2])
        >>> [round(one_of_two.trapezoid_area(to_full_recall=on).item(), 4) for on in (False, True)]
        [0.495, 0.75]
        """
        levels = RECALL_LEVELS["101"]
        precision = self.precision_at(np.nextafter(levels, 2))
        if to_full_recall:
            last = np.where(lists.lengths_of(self.offsets) > 0, self.offsets[1:], 0)
            found, seen = (np.append(0, each)[last] for each in (self.found, self.seen))
            recall = lists.ratio(found, self.n_relevant)
            slope = lists.ratio(
                lists.ratio(found, self.n_seen() if self.n_seen else seen), 1 - recall
            )
            precision += (levels >= recall[:, None]) * np.outer(slope, 1 - levels)
        return np.trapezoid(precision, levels)

    def average_precision(self, interpolation: str = "none") -> np.ndarray:
        """Each list's AP under one of `INTERPOLATIONS`; 0 for a list with nothing relevant."""
        if interpolation in TRAPEZOIDS:
            return self.trapezoid_area(to_full_recall=interpolation == "trapezoid-to-1")
        if interpolation in RECALL_LEVELS:
            return self.precision_at(RECALL_LEVELS[interpolation]).mean(axis=1)
        return lists.ratio(self.precision_sum(interpolated=interpolation == "all"), self.n_relevant)
