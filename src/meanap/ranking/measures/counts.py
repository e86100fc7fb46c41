"""Counts, which are summed over queries instead of averaged."""

import numpy as np

from meanap.ranking.hits import Hits
from meanap.ranking.measures.definition import EXPECTED, RANGE, THRESHOLD, Definition, total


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


DEFINITIONS = [
    Definition("NumQ", queries, [RANGE, EXPECTED, THRESHOLD], aggregate=total, share=False),
    Definition("NumRet", retrieved, [RANGE, EXPECTED, THRESHOLD], aggregate=total, share=False),
    Definition("NumRel", relevant, [RANGE, EXPECTED, THRESHOLD], aggregate=total, share=False),
    Definition("NumRelRet", relevant_retrieved, [RANGE, EXPECTED], aggregate=total, share=False),
]
