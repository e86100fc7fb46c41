"""Measures for judgments that do not cover every document. A negative grade is unjudged."""

import numpy as np

from meanap.core import lists
from meanap.ranking.hits import Hits, is_relevant
from meanap.ranking.measures.definition import EXPECTED, RANGE, Definition

SMOOTHING = 1e-5


def _nonrelevant(grades: np.ndarray, rel: float | None) -> np.ndarray:
    return (grades >= 0) & ~is_relevant(grades, rel)


def bpref(hits: Hits, k: int | None, *, rel: float | None = None) -> np.ndarray:
    """Each relevant document adds 1 - min(n, R) / min(N, R), and the sum is divided by R.

    n counts the judged non-relevant documents above it, and N all of them.
    """
    top = hits.top(k)
    n_relevant = hits.n_relevant(rel)
    n_nonrelevant = hits.judgments.count(_nonrelevant(hits.judgments.grades, rel))
    above = np.minimum(top.so_far(_nonrelevant(top.grade, rel)), top.spread(n_relevant))
    credit = 1 - lists.ratio(above, top.spread(np.minimum(n_nonrelevant, n_relevant)))
    return lists.ratio(top.sum(credit * is_relevant(top.grade, rel)), n_relevant)


def inferred_ap(hits: Hits, k: int | None, *, rel: float | None = None) -> np.ndarray:
    """AP estimated from a sample of the pool, whose unjudged documents have a negative grade.

    Pooled documents above a relevant one count as relevant at the rate of the judged ones there.
    """
    top = hits.top(k)
    relevant = is_relevant(top.grade, rel)
    relevant_above = top.so_far(relevant) - relevant
    judged_above = relevant_above + top.so_far(_nonrelevant(top.grade, rel))
    rate = (relevant_above + SMOOTHING) / (judged_above + 2 * SMOOTHING)
    precision = (1 + (top.so_far() - 1) * rate) / top.rank
    return lists.ratio(top.sum(precision * relevant), hits.n_relevant(rel))


def judged(hits: Hits, k: int | None) -> np.ndarray:
    """The share of the documents retrieved, down to the cutoff, that are judged."""
    depth = np.minimum(hits.n_retrieved, k) if k else hits.n_retrieved
    return lists.ratio(hits.relevant(0).count(k), depth)


DEFINITIONS = [
    Definition("Bpref", bpref, [RANGE]),
    Definition("infAP", inferred_ap),
    Definition("Judged", judged, [RANGE, EXPECTED], share=False),
]
