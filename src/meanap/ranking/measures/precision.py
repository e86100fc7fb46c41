"""Average precision and its relatives."""

from typing import Any, Literal

import numpy as np

from meanap.core import lists
from meanap.ranking.hits import Hits
from meanap.ranking.measures.definition import EXPECTED, RANGE, THRESHOLD, Definition, mean

GEOMETRIC_FLOOR = 1e-5
ROUNDING = {"trec9": 0.9, "trec10": 0.5}


def average_precision(
    hits: Hits,
    k: int | None,
    *,
    rel: float | None = None,
    norm: Literal["all", "min", "k", "hits"] = "all",
    interp: Literal["none", "all", "11", "101"] = "none",
) -> np.ndarray:
    """The sum of the precision at each relevant rank, divided by R.

    R is the number of relevant documents, retrieved or not, also under a cutoff. `norm` divides
    instead by min(R, k), by k, or by the hits. `interp=all` raises each precision to the best
    further down; `11` and `101` average that at so many levels of recall, 101 on COCO's grid.
    """
    relevant = hits.relevant(rel)
    if norm == "hits":
        divisor = relevant.count(k)
    elif norm == "k":
        divisor = np.full(hits.n_queries, k)
    else:
        divisor = hits.n_relevant(rel)
        if norm == "min" and k:
            divisor = np.minimum(divisor, k)
    return relevant.average_precision(divisor, k, interp)


def _ap_ties(k: int | None, norm: str = "all", interp: str = "none", **_: Any) -> list[str]:
    if norm == "hits" and k:
        return []
    return [RANGE, *[EXPECTED] * (interp == "none"), *[THRESHOLD] * (k is None)]


def _check_ap(k: int | None, norm: str, **_: Any) -> str | None:
    return "norm=k needs a cutoff, as in AP(norm=k)@10" if norm == "k" and not k else None


def plain_average_precision(hits: Hits, k: int | None, *, rel: float | None = None) -> np.ndarray:
    """The geometric mean of AP over queries, which stresses the worst; AP counts as at least 1e-5.

    The value of one query is its AP.
    """
    return average_precision(hits, k, rel=rel)


def geometric_mean(values: np.ndarray) -> float:
    """As trec_eval has it, with a floor under each value."""
    return float(np.exp(mean(np.log(np.maximum(values, GEOMETRIC_FLOOR)))))


def interpolated_precision(
    hits: Hits,
    k: float,
    *,
    rel: float | None = None,
    rule: Literal["exact", "trec9", "trec10"] = "exact",
) -> np.ndarray:
    """The highest precision at any rank whose recall reaches the level after the @.

    trec_eval asks for level x R relevant documents, rounded: version 9 rounds up from a tenth,
    and version 10 from a half.
    """
    needed = hits.n_relevant(rel)
    if rule != "exact":
        needed, k = np.maximum(np.floor(k * needed + ROUNDING[rule]), 1), 1
    return hits.relevant(rel).curves(needed).precision_at(np.array([k]))[:, 0]


def reciprocal_rank(hits: Hits, k: int | None, *, rel: float | None = None) -> np.ndarray:
    """One over the rank of the first relevant document."""
    return hits.relevant(rel).at_first(lambda rank: 1 / rank, k)


def success(hits: Hits, k: int | None, *, rel: float | None = None) -> np.ndarray:
    """1 if any relevant document is retrieved, else 0. Also known as hit rate."""
    return hits.relevant(rel).at_first(np.ones_like, k)


def precision(hits: Hits, k: int | None, *, rel: float | None = None) -> np.ndarray:
    """Relevant documents in the top k, divided by k, even if fewer were retrieved.

    Without a cutoff, k is the number retrieved.
    """
    return lists.ratio(hits.relevant(rel).count(k), k or hits.n_retrieved)


def recall(hits: Hits, k: int | None, *, rel: float | None = None) -> np.ndarray:
    """Relevant documents retrieved, divided by R."""
    return lists.ratio(hits.relevant(rel).count(k), hits.n_relevant(rel))


def relative_precision(hits: Hits, k: int | None, *, rel: float | None = None) -> np.ndarray:
    """P as a share of the highest P possible: relevant documents retrieved, over min(R, k)."""
    most = np.minimum(hits.n_relevant(rel), k or hits.n_retrieved)
    return lists.ratio(hits.relevant(rel).count(k), most)


def set_average_precision(hits: Hits, *, rel: float | None = None) -> np.ndarray:
    """P times R of the set retrieved: the AP of a ranking that is one tie."""
    found = hits.relevant(rel).count()
    return lists.ratio(found * found, hits.n_retrieved * hits.n_relevant(rel))


def f1(
    hits: Hits, k: int | None, *, rel: float | None = None, beta: float = 1, weight: float = 1
) -> np.ndarray:
    """The harmonic mean of P and R; `beta` says how many times more recall matters.

    `weight` is the square of that, as trec_eval and ir_measures take it.
    """
    weight *= beta * beta
    p, r = precision(hits, k, rel=rel), recall(hits, k, rel=rel)
    return lists.ratio((weight + 1) * p * r, weight * p + r)


def _check_f1(beta: float, weight: float, **_: Any) -> str | None:
    return "give beta or weight, not both" if beta != 1 and weight != 1 else None


def r_precision(
    hits: Hits, k: int | None, *, rel: float | None = None, mult: float = 1
) -> np.ndarray:
    """The precision at rank R, or at `mult` times R, counting no document below a cutoff."""
    rank = np.floor(mult * hits.n_relevant(rel) + ROUNDING["trec9"])
    return lists.ratio(hits.relevant(rel).count(np.minimum(rank, k) if k else rank), rank)


def _check_level(k: float, **_: Any) -> str | None:
    return "a level of recall lies between 0 and 1" if k > 1 else None


DEFINITIONS = [
    Definition("AP", average_precision, _ap_ties, label="MAP", check=_check_ap),
    Definition("GMAP", plain_average_precision, [RANGE], aggregate=geometric_mean),
    Definition("IPrec", interpolated_precision, [RANGE, THRESHOLD], check=_check_level),
    Definition("RR", reciprocal_rank, [RANGE, EXPECTED], label="MRR"),
    Definition("Success", success, [RANGE, EXPECTED]),
    Definition("P", precision, [RANGE, EXPECTED]),
    Definition("R", recall, [RANGE, EXPECTED]),
    Definition("RelP", relative_precision, [RANGE, EXPECTED]),
    Definition("F1", f1, [RANGE, EXPECTED], check=_check_f1),
    Definition("SetAP", set_average_precision, [RANGE, EXPECTED]),
    Definition("Rprec", r_precision, [RANGE, EXPECTED]),
]
