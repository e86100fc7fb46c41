"""Measures for judgments that do not cover every document. A negative grade is unjudged."""

import numpy as np

from meanap.core import lists
from meanap.ranking.hits import Hits, is_relevant
from meanap.ranking.measures.counts import retrieved
from meanap.ranking.measures.definition import EXPECTED, RANGE, Definition
from meanap.ranking.measures.graded import check_persistence, persistence
from meanap.ranking.measures.precision import geometric_mean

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


def plain_bpref(hits: Hits, k: int | None, *, rel: float | None = None) -> np.ndarray:
    """The geometric mean of Bpref over queries, as GMAP is that of AP."""
    return bpref(hits, k, rel=rel)


def inferred_ap(hits: Hits, k: int | None, *, rel: float | None = None) -> np.ndarray:
    """AP estimated from a sample of the pool, whose unjudged documents have a negative grade.

    Pooled documents above a relevant one count as relevant at the rate of the judged ones there.
    """
    top = hits.top(k)
    relevant = is_relevant(top.grade, rel)
    relevant_above = top.so_far(relevant) - relevant
    judged_above = relevant_above + top.so_far(_nonrelevant(top.grade, rel))
    rate = (relevant_above + SMOOTHING) / (judged_above + 2 * SMOOTHING)
    pooled = lists.ratio(top.so_far() - 1, top.rank - 1)
    precision = 1 / top.rank + (top.rank - 1) / top.rank * pooled * rate
    return lists.ratio(top.sum(precision * relevant), hits.n_relevant(rel))


def judged(hits: Hits, k: int | None) -> np.ndarray:
    """The share of the documents retrieved, down to the cutoff, that are judged."""
    return lists.ratio(hits.relevant(0).count(k), retrieved(hits, k))


def unjudged(hits: Hits, k: int | None) -> np.ndarray:
    """Unjudged documents in the top k, divided by k, even if fewer were retrieved."""
    return lists.ratio(retrieved(hits, k) - hits.relevant(0).count(k), k or hits.n_retrieved)


def rbp_residual(hits: Hits, *, p: float = 0.8) -> np.ndarray:
    """How far RBP could rise if all unjudged documents, and all ranks past the end, were relevant.

    As in trec_eval, it is 0 when every document retrieved is judged.
    """
    known = hits.relevant(0)
    rise = 1 - (1 - p) * known.weighted_sum(np.ones_like, persistence(p))
    return np.where(known.count() < hits.n_retrieved, np.maximum(rise, 0), 0.0)


DEFINITIONS = [
    Definition("Bpref", bpref, [RANGE]),
    Definition("GMBpref", plain_bpref, [RANGE], aggregate=geometric_mean),
    Definition("infAP", inferred_ap),
    Definition("Judged", judged, [RANGE, EXPECTED], share=False),
    Definition("Unjudged", unjudged, [EXPECTED], share=False),
    Definition("RBP_resid", rbp_residual, [EXPECTED], check=check_persistence, share=False),
]
