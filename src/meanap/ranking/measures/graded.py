"""Measures that weigh documents by their grade and their rank."""

from typing import Any, Literal

import numpy as np

from meanap.core import lists
from meanap.core.errors import InputError
from meanap.ranking.hits import Hits, Weight
from meanap.ranking.measures.definition import EXPECTED, RANGE, Definition

Gain = Literal["linear", "exp"]
MAX_EXPONENT = 900


def exponential(grades: np.ndarray) -> np.ndarray:
    """2 ** grade - 1."""
    if np.max(grades, initial=0) > MAX_EXPONENT:
        raise InputError(f"gain=exp cannot take a grade of {np.max(grades):g}. Use gain=linear.")
    return np.exp2(grades) - 1


GAINS: dict[str, Weight] = {"linear": np.asarray, "exp": exponential}


def log_discount(rank: np.ndarray) -> np.ndarray:
    """1 / log2(rank + 1)."""
    return 1 / np.log2(rank + 1.0)


def dcg(
    hits: Hits, k: int | None, *, rel: float | None = None, gain: Gain = "linear"
) -> np.ndarray:
    """The sum of gain / log2(rank + 1). The gain is the grade, or 2^grade - 1 with `gain=exp`."""
    return hits.relevant(rel).weighted_sum(GAINS[gain], log_discount, k)


def ndcg(
    hits: Hits, k: int | None, *, rel: float | None = None, gain: Gain = "linear"
) -> np.ndarray:
    """DCG, divided by the DCG of the best ranking of all judged documents."""
    return lists.ratio(dcg(hits, k, rel=rel, gain=gain), dcg(hits.ideal, k, rel=rel, gain=gain))


def rank_biased_precision(
    hits: Hits,
    k: int | None,
    *,
    rel: float | None = None,
    p: float = 0.8,
    gain: Literal["binary", "linear"] = "binary",
) -> np.ndarray:
    """(1 - p) times the sum of p^(rank - 1) over relevant documents.

    With `gain=linear`, each is weighted by its grade over the highest grade in the qrels.
    """
    top = hits.judgments.top_grade or 1
    weight = np.ones_like if gain == "binary" else lambda grades: grades / top
    return (1 - p) * hits.relevant(rel).weighted_sum(weight, lambda rank: p ** (rank - 1.0), k)


def expected_reciprocal_rank(
    hits: Hits,
    k: int | None,
    *,
    rel: float | None = None,
    gain: Gain = "exp",
    max: float | None = None,
) -> np.ndarray:
    """The expected 1 / rank at which a reader stops, satisfied.

    A document satisfies with the chance gain / (gain of the top grade + 1). The top grade is the
    highest in the qrels, or `max`; the TREC Web track used `max=4`, and NTCIR uses `gain=linear`.
    """
    top_grade = hits.judgments.top_grade if max is None else max
    if top_grade < hits.judgments.top_grade:
        raise InputError(
            f"ERR has max={max}, but a grade is {hits.judgments.top_grade:g}. Raise it."
        )
    top = hits.relevant(rel).top(k)
    stops = GAINS[gain](top.grade) / (GAINS[gain](np.array(top_grade)) + 1)
    return top.sum(lists.products_before(1 - stops, top.offsets) * stops / top.rank)


def q_measure(
    hits: Hits, k: int | None, *, rel: float | None = None, beta: float = 1
) -> np.ndarray:
    """NTCIR's graded AP: precision becomes (hits + beta x gain) / (rank + beta x ideal gain).

    Gains are grades, summed down to the rank. The sum is divided by R, or by min(R, k).
    """
    top, ideal = hits.relevant(rel).top(k), hits.ideal.relevant(rel)
    n_relevant = hits.n_relevant(rel)
    depth = np.minimum(top.rank, top.spread(ideal.count()))
    ideal_gain = np.append(0, ideal.so_far(ideal.grade))[top.spread(ideal.offsets[:-1]) + depth]
    ideal_gain[depth == 0] = 0
    blended = (top.so_far() + beta * top.so_far(top.grade)) / (top.rank + beta * ideal_gain)
    return lists.ratio(top.sum(blended), np.minimum(n_relevant, k) if k else n_relevant)


def _check_persistence(p: float, **_: Any) -> str | None:
    return "p must be below 1" if p >= 1 else None


DEFINITIONS = [
    Definition("nDCG", ndcg, [RANGE, EXPECTED], graded=True),
    Definition("DCG", dcg, [RANGE, EXPECTED], graded=True, share=False),
    Definition("RBP", rank_biased_precision, [RANGE, EXPECTED], check=_check_persistence),
    Definition("ERR", expected_reciprocal_rank, [RANGE], graded=True),
    Definition("Q", q_measure, [RANGE], graded=True),
]
