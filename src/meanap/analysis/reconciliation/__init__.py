"""`meanap.reconcile`: which tool prints another number for the same input, and why."""

from typing import Any

from meanap.analysis.live import check_live
from meanap.analysis.reconciliation.gaps import Reconciliation, Target


def reconcile(result: Any, value: float | str | None = None, measure: Any = None) -> Reconciliation:
    """Score a result's input under each tool's conventions, and account for every gap.

    Args:
        result: what `meanap.evaluate` or `meanap.detection.evaluate` returned.
        value: a number that another tool printed. It must match to the digits given, so write
            trailing zeros as text: `"0.430"`. Without a value, all tools are listed.
        measure: by default the result's first form of AP.

    >>> from meanap import evaluate
    >>> result = evaluate({"q": {"a", "b", "c", "d"}}, {"q": ["a", "x"]}, "AP@2")
    >>> match = reconcile(result, 0.5).matches[0]
    >>> match.tools[0], match.differences
    ('spark', ['norm=min: AP divides by min(R, k) (+0.2500)'])
    """
    check_live(result, "reconcile")
    target = None if value is None else Target.of(value)
    if result.task == "detection":
        from meanap.analysis.reconciliation.detection import DetectionScorer

        return Reconciliation(DetectionScorer(result, measure), target)

    from meanap.analysis.reconciliation.ranking import RankingScorer

    return Reconciliation(RankingScorer(result, measure), target)
