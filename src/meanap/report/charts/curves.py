"""Charts of precision against recall, and of AP against the IoU threshold."""

from typing import Any

import numpy as np

from meanap.core.curves import RECALL_LEVELS, Curves
from meanap.core.errors import InputError
from meanap.ranking import ties
from meanap.report.charts.style import alt, by_system, finished, hover, plot
from meanap.report.systems import Systems

QUERY_LEVELS = np.arange(21) / 20


def _share(field: str, title: str, channel: Any) -> Any:
    return channel(f"{field}:Q", title=title, scale={"domain": [0, 1]}, axis={"tickCount": 5})


def _of_queries(result: Any, ap: Any, key: Any, levels: np.ndarray) -> np.ndarray:
    hits = result.hits if key is None else result.hits.of_queries(np.array([result.index_of(key)]))
    arguments = ap.arguments(result.options.rel)
    found = ties.under_rule(hits, result.options.ties).relevant(arguments["rel"])
    curves: Curves = found.top(arguments["k"]).curves(hits.n_relevant(arguments["rel"]))
    return curves.precision_at(levels).mean(axis=0)


def _of_classes(result: Any, threshold: int, key: Any, levels: np.ndarray) -> np.ndarray:
    by_class = result.matches.curves().precision_at(levels)[
        threshold :: result.matches.n_thresholds
    ]
    return by_class[result.n_objects > 0 if key is None else [result.class_index(key)]].mean(axis=0)


def precision_recall(results: Any, key: Any = None, *, iou: float | None = None) -> Any:
    """Interpolated precision against recall: the mean, or that of the query or class `key`."""
    systems = Systems.of(results)
    levels = RECALL_LEVELS["101"] if systems.detection or key is not None else QUERY_LEVELS
    scope = f"Mean over {systems.units}" if key is None else f"The {systems.unit} {key}"
    if systems.detection:
        threshold = systems.first.threshold_index(iou)
        scope += f" at IoU {systems.first.protocol.iou_thresholds[threshold]:g}"
        curves = [_of_classes(result, threshold, key, levels) for result in systems.results]
    else:
        curves = [_of_queries(result, systems.ap, key, levels) for result in systems.results]
    rows = [
        (name, *point)
        for name, curve in zip(systems.names, curves, strict=True)
        for point in zip(levels, curve, strict=True)
    ]
    chart = plot("system recall precision", rows).mark_line(strokeWidth=2)
    chart = chart.encode(
        x=_share("recall", "Recall: how much of what there is to find is found", alt.X),
        y=_share("precision", "Precision: how much is right", alt.Y),
        tooltip=hover("system", numbers=["recall", "precision"]),
        **by_system(systems.names, "strokeDash"),
    )
    return finished(chart, "Precision against recall", f"{scope}, interpolated. Higher is better.")


def ap_by_iou(results: Any) -> Any:
    """A detector's mAP at each IoU threshold."""
    systems = Systems.of(results)
    if not systems.detection:
        raise InputError("Only detection has IoU thresholds. Give results of detectors.")
    thresholds = systems.first.protocol.iou_thresholds
    rows = [
        (name, *point)
        for name, result in zip(systems.names, systems.results, strict=True)
        for point in zip(thresholds, np.nanmean(result.ap_by_threshold, axis=0), strict=True)
    ]
    chart = plot("system iou value", rows).mark_line(point=True, strokeWidth=2)
    chart = chart.encode(
        x=alt.X(
            "iou:Q", title="IoU threshold: the overlap that a hit needs", scale={"zero": False}
        ),
        y=_share("value", "mAP", alt.Y),
        tooltip=hover("system", numbers=["iou", "value"]),
        **by_system(systems.names, "strokeDash"),
    )
    subtitle = "A steep fall means that objects are found, but not placed exactly."
    return finished(chart, "mAP against the IoU threshold", subtitle)
