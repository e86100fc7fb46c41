"""`meanap.average_precision`: the AP of one list."""

from typing import Any

import numpy as np

from meanap.core.errors import InputError
from meanap.io.tensors import to_numpy
from meanap.ranking.hits import Hits
from meanap.ranking.measures.definition import at_least_zero
from meanap.ranking.measures.names import parse_measure

MAX_RELEVANT = 10_000_000


def average_precision(
    labels: Any = None,
    scores: Any = None,
    *,
    ranks: Any = None,
    n_relevant: int | None = None,
    k: int | None = None,
    norm: str = "all",
    interp: str | int = "none",
    sample_weight: Any = None,
    average: str | None = "macro",
    pos_label: Any = 1,
    classes: Any = None,
) -> Any:
    """The sum of the precision at each relevant item, divided by the number of relevant items.

    Args:
        labels: one ranked list, with 1 for a relevant item and 0 for any other.
        scores: with these, `labels` are in any order and may be classes or a matrix, as in
            scikit-learn. The highest score ranks first, and a tie is one threshold.
        ranks: instead, the positions of the relevant items, from 1.
        n_relevant: how many relevant items there are, those not in the list included. By default,
            as many as the list holds. With none, AP is 0.
        k: look no further than this rank.
        norm: divide by `"all"` relevant items, by `"min"(R, k)`, by `"k"`, or by the `"hits"`.
        interp: `"all"`, `11` or `101` interpolates precision, as object detection does.
        sample_weight: with scores, the weight of each sample.
        average: with scores, `"macro"`, `"micro"`, `"weighted"`, `"samples"`, or None for an
            array with the AP of each class.
        pos_label: with one column of scores, the label that is relevant.
        classes: with one label per sample, the class of each column of scores.

    >>> average_precision([0, 1, 0, 1, 1], n_relevant=4)  # (1/2 + 2/4 + 3/5) / 4
    0.4
    >>> average_precision(ranks=[2, 4, 5, 10])
    0.5
    """
    of_lists = {"ranks": ranks is not None, "n_relevant": n_relevant is not None}
    of_lists |= {"k": k is not None, "norm": norm != "all", "interp": interp != "none"}
    of_scores = {"sample_weight": sample_weight is not None, "classes": classes is not None}
    of_scores |= {"average": average != "macro", "pos_label": pos_label != 1}
    for name, given in (of_scores if scores is None else of_lists).items():
        if given:
            needs = "scores beside the labels" if scores is None else "a ranked list, not scores"
            raise InputError(f"{name} needs {needs}. Leave it out, or use meanap.evaluate.")
    if scores is not None:
        from meanap.ranking.classifiers import classifier_average_precision

        return classifier_average_precision(
            labels,
            scores,
            sample_weight=sample_weight,
            average=average,
            pos_label=pos_label,
            classes=classes,
        )
    if (labels is None) == (ranks is None):
        raise InputError("Give either a list of 0 and 1, or ranks=, but not both.")
    measure = parse_measure("AP").changed(k=k, norm=norm, interp=interp)
    found = checked_ranks(ranks) if labels is None else _ranks_of_hits(labels)
    hits = Hits.of_ranks([found], [checked_total(n_relevant, len(found))])
    return float(measure(hits)[0])


def _flat_numbers(values: Any, what: str) -> np.ndarray:
    try:
        array = to_numpy(list(values) if isinstance(values, set | frozenset) else values)
    except (TypeError, ValueError):
        array = np.array(None)
    if array.ndim != 1 or array.dtype.kind not in "biuf":
        raise InputError(
            f"{what} must be one flat list of numbers. For document ids or many queries, "
            "use meanap.evaluate."
        )
    return array


def _ranks_of_hits(labels: Any) -> np.ndarray:
    labels = _flat_numbers(labels, "The hits")
    wrong = np.flatnonzero((labels != 0) & (labels != 1))
    if len(wrong):
        raise InputError(
            f"Item {wrong[0] + 1} of the list is {labels[wrong[0]]}, but a hit is 1 and a miss 0. "
            "For positions use ranks=, and for grades meanap.evaluate."
        )
    return np.flatnonzero(labels) + 1


def checked_ranks(ranks: Any) -> np.ndarray:
    """Distinct whole ranks from 1, in rising order."""
    ranks = np.sort(_flat_numbers(ranks, "ranks"))
    wrong = ranks[~((ranks >= 1) & (ranks <= 1 << 53) & (ranks == np.floor(ranks)))]
    if len(wrong):
        raise InputError(f"{wrong[0]} cannot be a rank. Ranks are whole numbers from 1.")
    twice = ranks[1:][ranks[1:] == ranks[:-1]]
    if len(twice):
        raise InputError(f"Rank {twice[0]} is given twice. A rank holds one item.")
    return ranks.astype(np.int64)


def checked_total(n_relevant: Any, n_found: int) -> int:
    """The number of relevant items, which is at least the number found."""
    if n_relevant is None:
        return n_found
    total = at_least_zero("The number of relevant items", n_relevant)
    if not isinstance(total, int) or not n_found <= total <= MAX_RELEVANT:
        raise InputError(
            f"The number of relevant items is {total}, and the list has {n_found} hits. "
            f"Give a whole number from {n_found} to {MAX_RELEVANT:,}."
        )
    return total
