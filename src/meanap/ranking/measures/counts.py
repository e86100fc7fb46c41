"""Counts, which are summed over queries instead of averaged, and their worth."""

import numpy as np

from meanap.ranking.hits import Hits
from meanap.ranking.measures.definition import EXPECTED, RANGE, THRESHOLD, Definition, Signed, total


def queries(hits: Hits) -> np.ndarray:
    """The number of queries scored."""
    return np.ones(hits.n_queries)


def retrieved(hits: Hits, k: int | None) -> np.ndarray:
    """The number of documents retrieved."""
    return np.minimum(hits.n_retrieved, k) if k else hits.n_retrieved


def relevant(hits: Hits, *, rel: float | None = None) -> np.ndarray:
    """The number of relevant documents, retrieved or not."""
    return hits.n_relevant(rel)


def relevant_retrieved(hits: Hits, k: int | None, *, rel: float | None = None) -> np.ndarray:
    """The number of relevant documents retrieved."""
    return hits.relevant(rel).count(k)


def nonrelevant_retrieved(hits: Hits, *, rel: float | None = None) -> np.ndarray:
    """The number of documents retrieved that are judged not to be relevant."""
    return hits.relevant(0).count() - hits.relevant(rel).count()


def utility(
    hits: Hits,
    *,
    rel: float | None = None,
    hit: Signed = 1,
    false_alarm: Signed = -1,
    miss: Signed = 0,
    rejection: Signed = 0,
    n_docs: float = 0,
) -> np.ndarray:
    """The worth of the set retrieved, given that of each outcome for a document.

    Rejections, neither relevant nor retrieved, need the size of the collection in `n_docs`.
    """
    found = hits.relevant(rel).count().astype(np.float64)
    false_alarms, misses = hits.n_retrieved - found, hits.n_relevant(rel) - found
    rejections = n_docs - found - false_alarms - misses
    return hit * found + false_alarm * false_alarms + miss * misses + rejection * rejections


DEFINITIONS = [
    Definition("NumQ", queries, [RANGE, EXPECTED, THRESHOLD], aggregate=total, share=False),
    Definition("NumRet", retrieved, [RANGE, EXPECTED, THRESHOLD], aggregate=total, share=False),
    Definition("NumRel", relevant, [RANGE, EXPECTED, THRESHOLD], aggregate=total, share=False),
    Definition("NumRelRet", relevant_retrieved, [RANGE, EXPECTED], aggregate=total, share=False),
    Definition(
        "NumNonrelRet", nonrelevant_retrieved, [RANGE, EXPECTED], aggregate=total, share=False
    ),
    Definition("Utility", utility, [RANGE, EXPECTED], share=False),
]
