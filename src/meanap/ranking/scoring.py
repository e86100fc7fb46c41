"""Applies measures to hits: the value of each query, and the range that its ties allow."""

from collections.abc import Sequence

import numpy as np

from meanap.core import threads
from meanap.core.errors import InputError
from meanap.ranking import ties
from meanap.ranking.hits import Hits
from meanap.ranking.measures.definition import EXPECTED, RANGE, THRESHOLD, Measure
from meanap.ranking.options import Options

CHUNK_HITS = 1 << 17

_NEEDED = {"best": RANGE, "worst": RANGE, "expected": EXPECTED, "threshold": THRESHOLD}
_LACKING = {
    RANGE: "a better order can lower it, so it has no best or worst order",
    EXPECTED: "it has no exact expectation over tie orders",
    THRESHOLD: "it cannot take a tie as one threshold",
}


def check_tie_rule(measures: Sequence[Measure], rule: str) -> None:
    """Refuse a treatment of ties that one of the measures does not have."""
    for measure in measures:
        if rule in _NEEDED and not measure.supports(_NEEDED[rule]):
            raise InputError(
                f"{measure} refuses ties={rule}: {_LACKING[_NEEDED[rule]]}. "
                "Leave out the measure, or use the default order of ties."
            )


def score(
    hits: Hits, measures: Sequence[Measure], options: Options, rule: str | None = None
) -> np.ndarray:
    """Values as measures x queries, under a rule for ties; NaN where a query is skipped."""
    rule = rule or options.ties
    values = np.empty((len(measures), hits.n_queries))

    def score_span(span: tuple[int, int]) -> None:
        part = ties.under_rule(hits.of_queries(slice(*span)), rule)
        for row, measure in zip(values, measures, strict=True):
            row[slice(*span)] = _values(part, measure, options)

    for column in ("rank", "grade"):
        hits.column(column)
    work = hits.offsets + hits.judgments.offsets
    threads.parallel(score_span, threads.spans(work, CHUNK_HITS))
    return values


def _values(hits: Hits, measure: Measure, options: Options) -> np.ndarray:
    values = measure(hits, options.rel)
    if options.no_relevant == "skip":
        rel = dict(measure.parameters).get("rel", options.rel)
        return np.where(hits.n_relevant(rel), values, np.nan)  # type: ignore[arg-type]
    if options.no_relevant == "one" and measure.definition.share:
        return np.where(hits.n_relevant(measure.arguments(options.rel).get("rel")), values, 1.0)
    return values


def extremes(
    hits: Hits, measures: Sequence[Measure], options: Options, values: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The lowest and the highest values over all orders of ties, given those under any one."""
    tied = ties.tied_queries(hits)
    low, high = values.copy(), values.copy()
    if len(tied):
        part = hits if len(tied) == hits.n_queries else hits.of_queries(tied)
        ends = [score(part, measures, options, rule) for rule in ("worst", "best")]
        low[:, tied], high[:, tied] = np.minimum(*ends), np.maximum(*ends)
    return low, high


def aggregate(measure: Measure, values: np.ndarray) -> float:
    """The mean, or whatever else the measure takes, over the queries that were not skipped."""
    values = values[~np.isnan(values)]
    return measure.definition.aggregate(values) if len(values) else float("nan")
