"""All that the driver learns of a batch: sums that add up to the same digits in any order."""

import math
from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

import numpy as np

from meanap.analysis.terms import terms
from meanap.ranking import remarks
from meanap.ranking.findings import EXAMPLES, Findings, examples
from meanap.ranking.groups import members_of
from meanap.ranking.measures.definition import Measure, total
from meanap.ranking.measures.precision import geometric_mean
from meanap.spark.batches import Scored

ALL, LOW, HIGH = "all", "low", "high"


def precise_sum(values: np.ndarray) -> Fraction | float:
    """The sum to twice a float's precision, so that where batches are cut cannot show.

    >>> precise_sum(np.array([1, 2.0**-80])) - 1 == Fraction(1, 2**80)
    True
    """
    numbers = values[values != 0].tolist()
    rounded = math.fsum(numbers)
    if not math.isfinite(rounded):
        return rounded
    return Fraction(rounded) + Fraction(math.fsum([*numbers, -rounded]))


def _first(some: list[str], others: list[str]) -> list[str]:
    return sorted({*some, *others})[:EXAMPLES]


@dataclass
class Tally:
    """`sums` and `counts` go by (scope, measure). A scope is ALL, LOW, HIGH or one of `groups`.

    `groups` counts the queries of each (attribute, label), and `grouped` has examples of the
    queries that `by` names. `run_notes` are those on which all batches with rankings agree.
    """

    findings: Findings
    run_notes: set[str] | None
    sums: Any = field(default_factory=Counter)
    counts: Counter[Hashable] = field(default_factory=Counter)
    groups: Counter[tuple[str, str]] = field(default_factory=Counter)
    grouped: list[str] = field(default_factory=list)
    n_grouped: int = 0

    @classmethod
    def of(cls, scored: Scored) -> "Tally":
        """That of one batch."""
        result, findings = scored.result, scored.result.findings
        # A shuffle leaves no order of rows for scores to rise in.
        findings = findings._replace(rising=False, missing_queries=_missing(scored))
        tally = cls(findings, set(result.ranked.notes) if findings.run_queries else None)
        for measure in [*result.measures.values(), *remarks.capped(result.measures).values()]:
            if (ALL, str(measure)) not in tally.counts:
                tally._enter(ALL, measure, result.score(measure))
        for name, ends in result.extremes.items():
            for scope, values in zip((LOW, HIGH), ends, strict=True):
                tally._enter(scope, result.measures[name], values)
        for attribute, (queries, labels) in scored.attributes.items():
            query = queries.index_in(result.queries)
            tally.grouped = _first(tally.grouped, examples(queries))
            tally.n_grouped += int(np.count_nonzero(query >= 0))
            for label, members in members_of(query, labels, findings.scored).items():
                tally.groups[attribute, label] = len(members)
                for name, measure in result.measures.items():
                    tally._enter((attribute, label), measure, result.values[name][members])
        return tally

    def _enter(self, scope: Hashable, measure: Measure, values: np.ndarray) -> None:
        values = values[~np.isnan(values)]
        if measure.definition.aggregate is geometric_mean:
            values = terms(values, "geometric")
        self.sums[scope, str(measure)] = precise_sum(values)
        self.counts[scope, str(measure)] = len(values)

    def add(self, other: "Tally") -> "Tally":
        """Take in another batch."""
        pairs: Any = zip(self.findings, other.findings, strict=True)
        self.findings = Findings._make(
            _first(mine, theirs) if isinstance(mine, list) else mine + theirs
            for mine, theirs in pairs
        )
        notes = [each.run_notes for each in (self, other) if each.run_notes is not None]
        self.run_notes = set.intersection(*notes) if notes else None
        self.sums.update(other.sums)
        self.counts.update(other.counts)
        self.groups.update(other.groups)
        self.grouped = _first(self.grouped, other.grouped)
        self.n_grouped += other.n_grouped
        return self

    def mean(self, measure: Measure, scope: Hashable = ALL) -> float:
        """The mean, or whatever else the measure takes, over the queries that were not skipped."""
        key, aggregate = (scope, str(measure)), measure.definition.aggregate
        if not self.counts[key]:
            return math.nan
        if aggregate is total:
            return total(np.array([float(self.sums[key])]))
        mean = float(self.sums[key] / self.counts[key])
        return math.exp(mean) if aggregate is geometric_mean else mean


def _missing(scored: Scored) -> list[str]:
    """The first missing queries by id, so that a note names the same under any partitioning."""
    result = scored.result
    if not result.counts["missing"]:
        return []
    judged = result.qrels.rows.queries
    return _first(
        judged.take(np.flatnonzero(judged.index_in(result.run.rows.queries) < 0)).tolist(), []
    )
