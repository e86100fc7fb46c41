"""Measures that weigh documents by their grade and their rank."""

from typing import Any, Literal

import numpy as np

from meanap.core import lists
from meanap.core.errors import InputError
from meanap.ranking.hits import Hits, Weight
from meanap.ranking.measures.definition import EXPECTED, RANGE, Definition
from meanap.ranking.measures.gains import NO_GAINS, GainTable, gainful, regraded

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
    hits: Hits,
    k: int | None,
    *,
    rel: float | None = None,
    gain: Gain = "linear",
    gains: GainTable = NO_GAINS,
) -> np.ndarray:
    """The sum of gain / log2(rank + 1). The gain is the grade, or 2^grade - 1 with `gain=exp`.

    `gains={1:3,2:9}` gives grades 1 and 2 the gains 3 and 9.
    """
    return gainful(hits, gains, rel).weighted_sum(GAINS[gain], log_discount, k)


def ndcg(
    hits: Hits,
    k: int | None,
    *,
    rel: float | None = None,
    gain: Gain = "linear",
    gains: GainTable = NO_GAINS,
) -> np.ndarray:
    """DCG, divided by the DCG of the best ranking of all judged documents."""
    best = dcg(regraded(hits, gains).ideal, k, rel=rel, gain=gain)
    return lists.ratio(dcg(hits, k, rel=rel, gain=gain, gains=gains), best)


def _dcg_ties(gains: str, **_: Any) -> list[str]:
    return [RANGE, EXPECTED] if gains == NO_GAINS else [EXPECTED]


def _check_gains(rel: float | None, gain: str, gains: str, **_: Any) -> str | None:
    clash = gains != NO_GAINS and (rel is not None or gain != "linear")
    return "gains sets the gain of each grade, so leave out rel and gain" if clash else None


def rank_biased_precision(
    hits: Hits,
    k: int | None,
    *,
    rel: float | None = None,
    p: float = 0.8,
    gain: Literal["binary", "linear", "query"] = "binary",
    max: float | None = None,
) -> np.ndarray:
    """(1 - p) times the sum of p^(rank - 1) over relevant documents.

    With `gain=linear`, each is weighted by its grade over the highest grade in the qrels, or over
    `max`; with `gain=query`, as in trec_eval, over the query's highest grade if that is above 1.
    """
    weight = np.ones_like if gain == "binary" else np.asarray
    value = hits.relevant(rel).weighted_sum(weight, persistence(p), k)
    if gain == "query":
        value /= np.maximum(lists.firsts(hits.ideal.grade, hits.ideal.offsets), 1)
    elif gain == "linear":
        value /= _top_grade("RBP", hits, max) or 1
    return (1 - p) * value


def _top_grade(family: str, hits: Hits, given: float | None) -> float:
    highest = hits.judgments.top_grade
    if given is not None and given < highest:
        raise InputError(f"{family} has max={given}, but a grade is {highest:g}. Raise it.")
    return highest if given is None else given


def persistence(p: float) -> Weight:
    """The chance that a reader gets to a rank, going on each time with the chance `p`."""
    return lambda rank: p ** (rank - 1.0)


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
    top_grade = _top_grade("ERR", hits, max)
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


def check_persistence(p: float, gain: str = "", max: float | None = None, **_: Any) -> str | None:
    if max is not None and gain != "linear":
        return "max applies only with gain=linear"
    return "p must be below 1" if p >= 1 else None


DEFINITIONS = [
    Definition("nDCG", ndcg, _dcg_ties, check=_check_gains, graded=True),
    Definition("DCG", dcg, _dcg_ties, check=_check_gains, graded=True, share=False),
    Definition("RBP", rank_biased_precision, [RANGE, EXPECTED], check=check_persistence),
    Definition("ERR", expected_reciprocal_rank, [RANGE], graded=True),
    Definition("Q", q_measure, [RANGE], graded=True),
]
