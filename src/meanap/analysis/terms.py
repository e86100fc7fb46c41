"""Measures as means of one term per query, which is what the tests work on."""

import math
from typing import Literal

import numpy as np

from meanap.analysis.statistics import ROUNDING
from meanap.core.result import Result
from meanap.ranking.measures.definition import total
from meanap.ranking.measures.precision import GEOMETRIC_FLOOR, geometric_mean
from meanap.ranking.summary import RankingSummary

Averaging = Literal["mean", "total", "geometric"]


def averaging(result: Result, measure: str) -> Averaging:
    """How a measure goes from the values of the lists to its summary."""
    if isinstance(result, RankingSummary):
        aggregate = result.measures[measure].definition.aggregate
        return (
            "total"
            if aggregate is total
            else "geometric"
            if aggregate is geometric_mean
            else "mean"
        )
    return getattr(result, "averaging", {}).get(measure, "mean")


def terms(values: np.ndarray, kind: Averaging) -> np.ndarray:
    """Values, a row per query, as terms whose mean is the summary, or else its logarithm."""
    if kind == "geometric":
        return np.log(np.maximum(values, GEOMETRIC_FLOOR))
    return values * len(values) if kind == "total" else values


def paired_differences(before: np.ndarray, after: np.ndarray, kind: Averaging) -> np.ndarray:
    """One number per query, whose mean is the difference between two summaries.

    For a geometric mean they are the differences of the logarithms, rescaled.
    """
    before, after = terms(before, kind), terms(after, kind)
    differences = np.where(np.abs(after - before) < ROUNDING, 0.0, after - before)
    if kind == "geometric":
        shift = differences.mean()
        differences *= math.exp(before.mean()) * (math.expm1(shift) / shift if shift else 1)
    return differences
