"""The result of scoring one run on Spark."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame

from meanap.core.result import ByMeasure, Evaluation
from meanap.ranking import remarks
from meanap.ranking.groups import GroupMeans, in_order, none_scored
from meanap.ranking.loading import no_judgments
from meanap.ranking.summary import RankingSummary
from meanap.spark import per_query
from meanap.spark.cluster import add_up, short_errors
from meanap.spark.plan import Plan
from meanap.spark.tally import HIGH, LOW, Tally

if TYPE_CHECKING:
    from meanap.analysis.comparison import Method
    from meanap.analysis.differences import Difference


class SparkResult(RankingSummary):
    """The scores of one run: `result["AP"]`, `result.ties`, `result.counts` and `result.groups`.

    `per_query` is a Spark DataFrame, and `meanap.compare` tests two such results in the cluster.
    Only `ids`, `values`, `to_frame()` and saving bring a row for each query to the driver.
    """

    def __init__(self, plan: Plan, name: str) -> None:
        job, blank = plan.job, plan.blank
        tally = add_up(plan.packed, lambda batch: Tally.of(job.score(batch)), Tally.add)
        if tally is None or not tally.findings.judged_queries:
            raise no_judgments(blank.qrels.source)
        tally.findings.check(blank.qrels.source, blank.run.source)
        if plan.attributes and not tally.n_grouped:
            raise none_scored(tally.grouped, tally.findings.judged_queries)
        self.plan, self._tally, self.findings = plan, tally, tally.findings
        self.tool, self.measures, self.settings = blank.tool, blank.measures, blank.settings
        self.counts = {kind: getattr(self.findings, kind) for kind in blank.counts}
        self.groups = {attribute: self._groups_by(attribute) for attribute in plan.attributes}
        super().__init__(name, {n: tally.mean(measure) for n, measure in self.measures.items()})

    def _groups_by(self, attribute: str) -> dict[str, GroupMeans]:
        def group(scope: tuple[str, str]) -> GroupMeans:
            means = {n: self._tally.mean(measure, scope) for n, measure in self.measures.items()}
            return GroupMeans(self, means, self._tally.groups[scope])

        labels = in_order(label for name, label in self._tally.groups if name == attribute)
        return {label: group((attribute, label)) for label in labels}

    @property
    def ties(self) -> Mapping[str, tuple[float, float]]:
        def ends(name: str) -> tuple[float, float]:
            measure = self.measures[name]
            return self._tally.mean(measure, LOW), self._tally.mean(measure, HIGH)

        return ByMeasure({name: ends(name) for name in self.plan.blank.extremes}, self.canonical)

    @cached_property
    def notes(self) -> list[str]:
        blank = self.plan.blank
        run = replace(blank.ranked, notes=tuple(sorted(self._tally.run_notes or ())))
        on_inputs = remarks.on_inputs(self.findings, blank.qrels, run, blank.options)
        return [*self.tool.notes, *on_inputs, *remarks.on_scores(self, self._tally.mean)]

    @cached_property
    def per_query(self) -> DataFrame:
        """The column `query`, and one for each measure. Spark computes it anew for each action."""
        return per_query.values(self.plan, list(self.measures)).toDF("query", *self.measures)

    @cached_property
    def _fetched(self) -> pa.Table:
        with short_errors():
            return self.per_query.toArrow().sort_by("query")

    @cached_property
    def ids(self) -> list[str]:
        return self._fetched["query"].to_pylist()

    @cached_property
    def values(self) -> Mapping[str, np.ndarray]:
        return ByMeasure({n: self._fetched[n].to_numpy() for n in self.measures}, self.canonical)

    @cached_property
    def fingerprint(self) -> str:
        return per_query.fingerprint(self.plan)

    def to_dict(self, *, per_list: bool = False) -> dict[str, Any]:
        return super().to_dict(per_list=per_list)

    def differences(
        self,
        evaluation: Evaluation,
        measures: Sequence[str],
        pairs: Sequence[tuple[int, int]],
        method: "Method",
        wanted: float,
    ) -> list["Difference"]:
        """What `meanap.compare` calls in place of fetching each query's values."""
        from meanap.spark.comparison import differences

        return differences(evaluation, measures, pairs, method, wanted)
