"""The paired t-test between results whose per-query values stay in the cluster."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from meanap.analysis import terms
from meanap.analysis.comparison import Method, largest, movement
from meanap.analysis.differences import Difference, Move
from meanap.analysis.pairing import different
from meanap.analysis.statistics import Estimate, holm, paired_t
from meanap.core.errors import InputError, quote
from meanap.core.result import Evaluation
from meanap.spark import per_query
from meanap.spark.cluster import add_up
from meanap.spark.result import SparkResult


class Changes(NamedTuple):
    """How some queries changed in one measure. `squares` sums the squared deviations."""

    n_queries: int
    mean: float
    squares: float
    wins: int
    ties: int
    losses: int
    gained: list[Move]
    lost: list[Move]

    @classmethod
    def of(cls, ids: Any, before: np.ndarray, after: np.ndarray, kind: str) -> "Changes":
        """Of the queries that both systems have a value for."""
        kept = ~np.isnan(before)
        ids, before, after = ids[kept], before[kept], after[kept]
        scale: terms.Averaging = "geometric" if kind == "geometric" else "mean"
        change = terms.paired_differences(
            terms.terms(before, scale), terms.terms(after, scale), "mean"
        )
        mean = float(change.mean()) if len(change) else 0.0
        squares = float(np.square(change - mean).sum())
        return cls(len(change), mean, squares, **movement(ids, before, after))

    def add(self, other: "Changes") -> "Changes":
        """Those of both sets of queries (Chan, Golub and LeVeque, 1979)."""
        n_queries, gap = self.n_queries + other.n_queries, other.mean - self.mean
        share = other.n_queries / max(n_queries, 1)
        return Changes(
            n_queries,
            self.mean + gap * share,
            self.squares + other.squares + gap * gap * self.n_queries * share,
            self.wins + other.wins,
            self.ties + other.ties,
            self.losses + other.losses,
            _largest([*self.gained, *other.gained]),
            _largest([*self.lost, *other.lost]),
        )

    def estimate(self, kind: str, before: float, after: float) -> Estimate:
        """On the scale of the measure's summary, which is `before` and `after`."""
        scale = float(self.n_queries) if kind == "total" else 1.0
        if kind == "geometric":
            scale = (after - before) / self.mean if self.mean else before
        variance = self.squares / (self.n_queries - 1) if self.n_queries > 1 else math.nan
        return paired_t(self.n_queries, self.mean * scale, variance * scale**2)


def _largest(moves: list[Move]) -> list[Move]:
    if not moves:
        return []
    ids, before, after = zip(*sorted(moves), strict=True)
    return largest(ids, np.array(before), np.array(after), np.abs(np.subtract(after, before)))


def _of_batch(names: list[str], kinds: list[str], batch: pa.RecordBatch) -> list[Changes]:
    """The batch has the query, then each system's values and digest."""
    ids, *columns = batch.sort_by("query").columns
    *befores, first_digest = columns[: len(columns) // 2]
    *afters, second_digest = columns[len(columns) // 2 :]
    ids = ids.to_numpy(zero_copy_only=False)

    def check(equal: np.ndarray, problem: str) -> None:
        if not equal.all():
            raise different(names[0], names[1], problem.format(quote(ids[equal.argmin()])))

    check(
        first_digest.is_valid().to_numpy(False) & second_digest.is_valid().to_numpy(False),
        "queries (only one has {})",
    )
    check(
        first_digest.to_numpy() == second_digest.to_numpy(),
        "judgments or exclusions (as for query {})",
    )
    changes = []
    for before, after, kind in zip(befores, afters, kinds, strict=True):
        before, after = before.to_numpy(False), after.to_numpy(False)
        check(np.isnan(before) == np.isnan(after), "queries (only one has a value for {})")
        changes.append(Changes.of(ids, before, after, kind))
    return changes


def _changes(
    results: list[SparkResult], names: list[str], measures: Sequence[str], kinds: list[str]
) -> list[Changes]:
    if any(result.plan.numbered for result in results):
        raise InputError(
            "Rows without query ids cannot be paired on Spark. Add a column query_id, and score "
            "both systems again."
        )
    frames = [per_query.values(result.plan, measures, digests=True) for result in results]
    renamed = frames[1].toDF("query", *(f"{name}_after" for name in frames[1].columns[1:]))
    changes = add_up(
        frames[0].join(renamed, "query", "full"),
        partial(_of_batch, names, kinds),
        lambda some, others: list(map(Changes.add, some, others)),
    )
    return changes or []


def differences(
    evaluation: Evaluation,
    measures: Sequence[str],
    pairs: Sequence[tuple[int, int]],
    method: Method,
    wanted: float,
) -> list[Difference]:
    """One job for each pair of systems, whatever the number of measures."""
    if method.test != "t" or method.tukey:
        raise InputError(
            "Results on Spark are compared by the paired t-test, each against the first. "
            "Leave out test and all_pairs."
        )
    results: Any = evaluation.results
    names = evaluation.names
    kinds: list[str] = [terms.averaging(results[0], measure) for measure in measures]
    by_pair = [
        _changes([results[a], results[b]], [names[a], names[b]], measures, kinds) for a, b in pairs
    ]
    found = []
    for measure, kind, changes in zip(measures, kinds, zip(*by_pair, strict=True), strict=True):
        means = [(results[a][measure], results[b][measure]) for a, b in pairs]
        estimates = [each.estimate(kind, *two) for each, two in zip(changes, means, strict=True)]
        adjusted = holm([estimate.p for estimate in estimates])
        found += [
            Difference(
                *(names[a], names[b], measure, results[0].label(measure), *two),
                *(estimate, estimate.p, p_adjusted, "query", wanted),
                *(each.wins, each.ties, each.losses, each.gained, each.lost),
            )
            for (a, b), two, each, estimate, p_adjusted in zip(
                pairs, means, changes, estimates, adjusted, strict=True
            )
        ]
    return found
