"""`meanap.explain`: how the AP of a query or a class arose, rank by rank."""

from collections.abc import Iterable
from typing import Any

from meanap.analysis.explanations.working import Explanation
from meanap.analysis.live import check_live
from meanap.core.errors import InputError
from meanap.core.result import Result


def explain(
    result: Any = None,
    key: Any = None,
    *,
    ranks: Any = None,
    n_relevant: Any = None,
    measure: Any = None,
    iou: float | None = None,
    fold: bool = True,
) -> Explanation:
    """Work out the AP of a query or a class: a row per rank, then the sum and the division.

    Args:
        result: what `meanap.evaluate` or `meanap.detection.evaluate` returned.
        key: a query's id or a class's name; a list of them also gives their mean.
        ranks: instead of a result, the ranks of the relevant items; a list of lists for several.
        n_relevant: with `ranks`, how many items are relevant, as one number or one per list.
        measure: the form of AP, such as `"AP(norm=min)@10"`; by default the result's first.
        iou: for a class, the IoU threshold; by default 0.5.
        fold: in a long list, show a stretch without hits as one row.

    >>> explain(ranks=[2, 4, 5, 10]).lists[0].sums[0]
    Sum(measure='AP', value=0.5, arithmetic='(0.5000 + 0.5000 + 0.6000 + 0.4000) / 4')
    """
    if ranks is not None and (result is not None or key is not None):
        raise InputError("Give either a result with a query or class, or ranks=, but not both.")
    if ranks is None and (not isinstance(result, Result) or key is None):
        raise InputError("Give a result and a query or class, as in explain(result, 'q1').")
    if ranks is None:
        check_live(result, "explain")
    if n_relevant is not None and ranks is None:
        raise InputError("n_relevant goes with ranks=. A result has its own judgments.")
    several = isinstance(key, Iterable) and not isinstance(key, str | bytes)
    keys = list(key) if several else [key]
    if not keys:
        raise InputError("There is nothing to explain. Name at least one query or class.")
    if ranks is None and result.task == "detection":
        from meanap.analysis.explanations.detection import explain_classes

        return explain_classes(result, keys, measure, iou, fold)
    if iou is not None:
        raise InputError("iou applies to detection. Leave it out.")

    from meanap.analysis.explanations.ranking import explain_queries, explain_ranks

    if ranks is not None:
        return explain_ranks(ranks, n_relevant, measure, fold)
    return explain_queries(result, list(map(result.index_of, keys)), measure, fold)
