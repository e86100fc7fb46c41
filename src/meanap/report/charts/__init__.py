"""Altair charts of results. Each shows in a notebook, and `meanap.report.save` writes it to a file.

A chart takes one result, a list of them with the baseline first, or a dict of them by name.
"""

from meanap.report.charts.causes import confusion, loss
from meanap.report.charts.curves import ap_by_iou, precision_recall
from meanap.report.charts.history import trend
from meanap.report.charts.scores import differences, gains, per_list, summary

__all__ = [
    "ap_by_iou",
    "confusion",
    "differences",
    "gains",
    "loss",
    "per_list",
    "precision_recall",
    "summary",
    "trend",
]
