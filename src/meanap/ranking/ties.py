"""The ways to treat tied scores other than by one fixed order."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from meanap.core import lists
from meanap.core.curves import Curves
from meanap.ranking.hits import Cutoff, Hits, Weight
from meanap.ranking.order import sort_lists


def reordered(hits: Hits, *, best: bool) -> Hits:
    """Each tie with its highest grades first and unjudged documents last, or the reverse."""
    is_tied = hits.tie_last != hits.tie_first
    tied, places = hits.where(is_tied), np.flatnonzero(is_tied)
    ties = tied.tie_offsets()
    top = tied.tie_first if best else tied.tie_last - lists.spread(lists.lengths_of(ties), ties) + 1
    rank, order = hits.rank.copy(), np.arange(len(is_tied))
    rank[places] = top + lists.positions(ties) - 1
    order[places] = places[sort_lists(tied.grade, ties, ascending=not best)]
    return hits.taken(order, hits.offsets).replaced(rank=rank)


def tied_queries(hits: Hits) -> np.ndarray:
    """The queries in which a judged document shares its score."""
    return np.flatnonzero(
        lists.lengths_of(lists.kept(hits.tie_last != hits.tie_first, hits.offsets))
    )


class _Slots(NamedTuple):
    """Every rank that a hit may take, and the tie that covers it."""

    offsets: np.ndarray
    rank: np.ndarray
    tie: np.ndarray
    above_in_tie: np.ndarray
    tie_size: np.ndarray
    hits_in_tie: np.ndarray

    def sum(self, per_slot: np.ndarray, k: Cutoff) -> np.ndarray:
        if k is not None:
            limit = lists.spread(k, self.offsets) if isinstance(k, np.ndarray) else k
            per_slot = per_slot * (self.rank <= limit)
        return lists.sums(per_slot, self.offsets)


class ExpectedHits(Hits):
    """Hits whose sums are means over all orders of their ties (McSherry and Najork, 2008)."""

    @cached_property
    def _ties(self) -> np.ndarray:
        return self.tie_offsets()

    @cached_property
    def _slots(self) -> _Slots:
        first = self.tie_first[self._ties[:-1]]
        sizes = self.tie_last[self._ties[:-1]] - first + 1
        slots = lists.offsets_of(sizes)
        tie = lists.owners(slots)
        above = lists.positions(slots) - 1
        offsets = slots[np.searchsorted(self._ties, self.offsets)]
        return _Slots(
            offsets, first[tie] + above, tie, above, sizes[tie], lists.lengths_of(self._ties)[tie]
        )

    def count(self, k: Cutoff = None) -> np.ndarray:
        if k is None:
            return super().count()
        return self._slots.sum(self._slots.hits_in_tie / self._slots.tie_size, k)

    def weighted_sum(self, gain: Weight, discount: Weight, k: Cutoff = None) -> np.ndarray:
        slots = self._slots
        mean_gain = lists.sums(gain(self.grade), self._ties)[slots.tie] / slots.tie_size
        return slots.sum(mean_gain * discount(slots.rank), k)

    def at_first(self, value: Weight, k: Cutoff = None) -> np.ndarray:
        slots = self._slots
        hit_if_none_yet = np.minimum(slots.hits_in_tie / (slots.tie_size - slots.above_in_tie), 1)
        none_yet = lists.products_before(1 - hit_if_none_yet, slots.offsets)
        return slots.sum(none_yet * hit_if_none_yet * value(slots.rank), k)

    def average_precision(self, n_relevant: np.ndarray, k: Cutoff, interp: str) -> np.ndarray:
        slots = self._slots
        # Given a hit here, each rank above it in the tie holds one of the others with this chance.
        another = lists.ratio(slots.hits_in_tie - 1, slots.tie_size - 1)
        found = self.so_far()[self._ties[:-1]][slots.tie] + slots.above_in_tie * another
        chance = slots.hits_in_tie / slots.tie_size
        return lists.ratio(slots.sum(chance * found / slots.rank, k), n_relevant)


class ThresholdHits(Hits):
    """Hits whose ties are each one point on the curve, as scikit-learn has it."""

    def curves(self, n_relevant: np.ndarray) -> Curves:
        ties = self.tie_offsets()
        last = ties[1:] - 1
        found, seen = self.so_far()[last], self.tie_last[last]
        points = (values.astype(np.float64) for values in (found, seen, n_relevant))
        return Curves(np.searchsorted(ties, self.offsets), *points)


def under_rule(hits: Hits, rule: str) -> Hits:
    """The hits as measures see them under a value of `ties=`."""
    if rule in ("best", "worst"):
        return reordered(hits, best=rule == "best")
    kind = {"expected": ExpectedHits, "threshold": ThresholdHits}.get(rule)
    return kind(hits.offsets, hits.column, hits.n_retrieved, hits.judgments) if kind else hits
