"""The measures that trec_eval offers as experiments."""

import numpy as np

from meanap.core import lists
from meanap.ranking.hits import Hits
from meanap.ranking.measures.definition import RANGE, Definition
from meanap.ranking.measures.gains import NO_GAINS, GainTable, gainful, regraded
from meanap.ranking.measures.graded import log_discount
from meanap.ranking.measures.precision import average_precision


def _sum_down_to(points: Hits, hits: Hits, per_hit: np.ndarray) -> np.ndarray:
    """At each of `points`, the sum of a value over its query's `hits` down to its rank."""
    stride = max(points.rank.max(initial=0), hits.rank.max(initial=0)) + 1
    keys = [lists.owners(each.offsets) * stride + each.rank for each in (hits, points)]
    stops = np.searchsorted(keys[0], keys[1], "right")
    stops[stops == points.spread(hits.offsets[:-1])] = 0
    return np.append(0, hits.so_far(per_hit))[stops]


def _discounted(hits: Hits) -> np.ndarray:
    return hits.grade * log_discount(hits.rank)


def _ndcg_at(points: Hits, hits: Hits, ideal: Hits) -> tuple[np.ndarray, np.ndarray]:
    """The nDCG at the rank of each of `points`, and that of each whole ranking."""
    own, best = _discounted(hits), _discounted(ideal)
    at_points = lists.ratio(_sum_down_to(points, hits, own), _sum_down_to(points, ideal, best))
    return at_points, lists.ratio(hits.sum(own), ideal.sum(best))


def ndcg_at_relevant(hits: Hits, *, gains: GainTable = NO_GAINS) -> np.ndarray:
    """The mean of the nDCG at the rank of each document with a gain above 0.

    One that is not retrieved takes the nDCG of the whole ranking.
    """
    found, ideal = gainful(hits, gains), regraded(hits, gains).ideal
    points = found.relevant()
    at_points, whole = _ndcg_at(points, found, ideal)
    total = points.sum(at_points) + (ideal.count() - points.count()) * whole
    return lists.ratio(np.maximum(total, 0), ideal.count())


def ndcg_at_levels(
    hits: Hits, *, rel: float | None = None, gains: GainTable = NO_GAINS
) -> np.ndarray:
    """The mean of the nDCG at the last rank of each gain in the best ranking.

    A ranking that is two or more longer than the best one adds its own last rank. A query with
    nothing relevant scores 0.
    """
    ideal = regraded(hits, gains).ideal
    is_last = ideal.rank == ideal.spread(ideal.count())
    points = ideal.where(is_last | (ideal.grade != np.roll(ideal.grade, -1)))
    at_points, whole = _ndcg_at(points, gainful(hits, gains), ideal)
    longer = hits.n_retrieved > ideal.count() + 1
    value = lists.ratio(points.sum(at_points) + longer * whole, points.count() + longer)
    return np.where(hits.n_relevant(rel), value, 0.0)


def normalised_gain(hits: Hits, *, gains: GainTable = NO_GAINS) -> np.ndarray:
    """The sum of gain / log2(2 + shortfall), divided by the sum of all gains.

    The shortfall is what the best ranking gains down to that rank, at least 1 a rank, less what
    this one does.
    """
    found, ideal = gainful(hits, gains), regraded(hits, gains).ideal
    possible = found.rank + _sum_down_to(found, ideal, np.maximum(ideal.grade - 1, 0))
    credit = found.grade / np.log2(2 + possible - found.so_far(found.grade))
    return lists.ratio(found.sum(credit), ideal.sum(ideal.grade))


def binary_gain(hits: Hits, *, rel: float | None = None) -> np.ndarray:
    """Each relevant document adds 1 / log2(2 + other documents above it); divided by R."""
    found = hits.relevant(rel)
    credit = log_discount(1 + found.rank - found.so_far())
    return lists.ratio(found.sum(credit), hits.n_relevant(rel))


def smoothed_ap(hits: Hits, *, rel: float | None = None) -> np.ndarray:
    """The logit of AP, smoothed: log((1 + R x AP) / (1 + R - R x AP)) (Robertson, 2012)."""
    n_relevant = hits.n_relevant(rel)
    precision_sum = n_relevant * average_precision(hits, None, rel=rel)
    return np.log((1 + precision_sum) / (1 + n_relevant - precision_sum))


DEFINITIONS = [
    Definition("nDCG_rel", ndcg_at_relevant, graded=True),
    Definition("RnDCG", ndcg_at_levels),
    Definition("G", normalised_gain, graded=True),
    Definition("BinG", binary_gain, [RANGE]),
    Definition("YAAP", smoothed_ap, [RANGE], share=False),
]
