"""How far one system's scores could move on other queries or images."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from meanap.analysis import bootstrap, pairing, terms
from meanap.analysis.comparison import Method
from meanap.analysis.saving import as_result
from meanap.analysis.statistics import Estimate, mean_estimate
from meanap.core.result import ByMeasure, Evaluation, Result, defined
from meanap.core.table import Cell, Table, Tabular

Interval = tuple[float, float]


def confidence_intervals(
    result: Any, measures: Any = None, *, resamples: int | None = None, seed: int = 0
) -> Mapping[str, Interval]:
    """The 95% confidence interval of each measure of a result; by default a detector's AP alone.

    It is Student's interval over queries, or that of a bootstrap over images. To decide between
    two systems use `compare`: their intervals may overlap although one is clearly better.

    >>> from meanap import evaluate
    >>> result = evaluate([["a"]] * 4, [["a"], ["a"], ["b", "a"], ["b", "a"]], "AP")
    >>> np.round(confidence_intervals(result)["MAP"], 4)  # 0.75 +- 3.18 * 0.289 / 2
    array([0.2907, 1.2093])
    """
    result = as_result(result)
    method = Method.of(result.task, resamples=resamples, seed=seed)
    names = pairing.chosen_measures([result], measures)
    intervals = {name: _interval(result, name, method) for name in names}
    return ByMeasure(intervals, result.canonical)


def _interval(result: Result, measure: str, method: Method) -> Interval:
    if method.test == "bootstrap":
        images = bootstrap.all_images([result])
        draws = bootstrap.resampled(result, measure, images, method.draws, method.seed)
        per_class = bootstrap.images_per_class(result, measure)
        return _of_share(
            bootstrap.bootstrap_estimate(result[measure], draws, per_class, len(images))
        )
    values, kind = result.values[measure], terms.averaging(result, measure)
    low, high = mean_estimate(terms.terms(values[~np.isnan(values)], kind)).interval
    return (math.exp(low), math.exp(high)) if kind == "geometric" else (low, high)


def _of_share(estimate: Estimate) -> Interval:
    """Symmetric in log-odds, since a share varies less the nearer it lies to 0 or 1."""
    from scipy.special import expit, logit

    share = estimate.value
    if not 0 < share < 1:
        return estimate.interval
    ends = logit(share) + np.subtract(estimate.interval, share) / (share * (1 - share))
    low, high = expit(ends).tolist()
    return low, high


class WithIntervals(Tabular):
    """An evaluation, and the confidence intervals of its results."""

    def __init__(self, evaluation: Evaluation) -> None:
        self.evaluation = evaluation
        self.intervals = list(map(confidence_intervals, evaluation.results))

    def interval_table(self) -> Table:
        """One row per system and measure."""
        systems = zip(self.evaluation.names, self.evaluation.results, self.intervals, strict=True)
        rows: list[list[Cell]] = [
            [name, result.label(measure), result[measure], *ends]
            for name, result, intervals in systems
            for measure, ends in intervals.items()
        ]
        return Table(["system", "measure", "value", "95% low", "95% high"], rows)

    def tables(self) -> list[Table]:
        tables = self.evaluation.tables()
        tables.insert(int(self.evaluation.per_list), self.interval_table())
        return tables

    @property
    def notes(self) -> list[str]:
        return self.evaluation.notes

    def to_dict(self) -> dict[str, Any]:
        whole = self.evaluation.to_dict()
        for entry, intervals in zip(whole["results"], self.intervals, strict=True):
            entry["intervals"] = {key: list(map(defined, ends)) for key, ends in intervals.items()}
        return whole
