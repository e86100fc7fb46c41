"""`meanap.diagnose`: where MAP was lost, and what to do about it."""

from typing import Any

from meanap.analysis.diagnoses.base import Diagnosis
from meanap.analysis.live import check_live
from meanap.core.errors import InputError


def diagnose(result: Any, measure: Any = None, *, iou: float | None = None) -> Any:
    """Find the causes of lost MAP. `loss` gives each cause's cost and `findings` what to do.

    For ranking, 1 - MAP splits exactly into relevant documents that were `missed`, `nonrelevant`
    and `unjudged` documents above relevant ones, and queries with `no_relevant` document. For
    detection, a cause's cost is the mAP that fixing that kind of mistake alone would win.

    Args:
        result: what `meanap.evaluate` or `meanap.detection.evaluate` returned.
        measure: for ranking, a plain AP, such as `"AP@10"`; by default the result's first.
        iou: for detection, the IoU threshold; by default 0.5.

    >>> from meanap import evaluate
    >>> result = evaluate({"q": {"a": 1, "b": 1, "c": 1, "x": 0}}, {"q": ["x", "a", "u", "b"]})
    >>> {cause: round(lost, 4) for cause, lost in diagnose(result).loss.items()}
    {'missed': 0.3333, 'nonrelevant': 0.25, 'unjudged': 0.0833, 'no_relevant': 0.0}
    """
    check_live(result, "diagnose")
    return _of_task(result, measure, iou)


def _of_task(result: Any, measure: Any, iou: float | None) -> Diagnosis:
    if result.task == "detection":
        from meanap.analysis.diagnoses.detection import DetectionDiagnosis

        if measure is not None:
            raise InputError("A detector is diagnosed at one IoU threshold. Choose it with iou.")
        return DetectionDiagnosis(result, iou)

    from meanap.analysis.diagnoses.ranking import RankingDiagnosis

    if iou is not None:
        raise InputError("iou applies to detection. Leave it out.")
    return RankingDiagnosis(result, measure)
