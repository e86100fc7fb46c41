"""The result of scoring one run."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from meanap.core.errors import UnknownKeyError, quote, sample
from meanap.core.ids import id_text
from meanap.core.result import ByMeasure
from meanap.core.strings import Strings
from meanap.ranking import remarks, scoring
from meanap.ranking.conventions import find_tool
from meanap.ranking.findings import Findings
from meanap.ranking.inputs import Qrels, Run, joint_fingerprint
from meanap.ranking.join import join
from meanap.ranking.measures.definition import RANGE, Measure
from meanap.ranking.measures.names import parse_measure
from meanap.ranking.options import Options
from meanap.ranking.pairing import check_pairing, judgments_for, on_accents
from meanap.ranking.prepare import prepared
from meanap.ranking.summary import RankingSummary

if TYPE_CHECKING:
    from meanap.ranking.groups import Group


class RankingResult(RankingSummary):
    """The scores of one run: `result["AP"]`, `result.per_query["AP"]["q1"]`, `result.ties["AP"]`.

    `counts` has the queries that were `scored`, those judged but `missing` from the run, those in
    the run but `unjudged`, and the `empty` ones, which have nothing relevant. With `by=`,
    `groups["language"]["de"]["AP"]` is the mean of one group of queries.

    For analysis it keeps its inputs, `qrels` and `run`, the `ranked` run that the options made of
    it, and the `hits` of the scored queries. Query `i` is `qrels_query[i]` in the qrels and
    `run_query[i]`, or -1, in the run. A result that is not the `whole` evaluation, but a batch of
    its queries, may have scored none.
    """

    groups: dict[str, dict[str, "Group"]]

    def __init__(
        self,
        qrels: Qrels,
        run: Run,
        measures: Sequence[Measure],
        options: Options,
        *,
        whole: bool = True,
    ) -> None:
        self.tool = find_tool(options.like)
        measures = self.tool.measures(measures)
        scoring.check_tie_rule(measures, options.ties)
        check_pairing(qrels, run)
        qrels = judgments_for(qrels, measures, options.rel)
        self.qrels, self.run, self.options = qrels, run, options
        self.measures = {str(measure): measure for measure in measures}
        self.ranked = prepared(run, options)
        joined = join(qrels, self.ranked, options)

        values = scoring.score(joined.hits, measures, options)
        missing = joined.run_query < 0
        empty = joined.hits.n_relevant(options.rel) == 0
        scored = ~missing if options.missing == "skip" else np.ones(len(missing), bool)
        if options.no_relevant == "skip":
            scored &= ~np.isnan(values).all(axis=0)
        self.qrels_query = np.flatnonzero(scored)
        self.run_query = joined.run_query[scored]
        self.hits = joined.hits if scored.all() else joined.hits.of_queries(self.qrels_query)
        self._values = dict(zip(self.measures, values.compress(scored, axis=1), strict=True))
        self.counts = {
            "scored": len(self.qrels_query),
            "missing": int(missing.sum()),
            "unjudged": len(run.rows.queries) - int((~missing).sum()),
            "empty": int(empty.sum()),
        }
        self.settings = options.settings()
        self.findings = Findings.of(self, joined)
        if whole:
            self.findings.check(qrels.source, run.source)
        self._input_notes = remarks.on_inputs(self.findings, qrels, self.ranked, options)
        self._input_notes += on_accents(qrels, self.ranked)
        means = {n: scoring.aggregate(m, self._values[n]) for n, m in self.measures.items()}
        super().__init__(run.name, means)
        self.groups = {} if options.by is None else self.group_by(options.by)

    @cached_property
    def queries(self) -> Strings:
        """The ids of the scored queries, as `Strings`."""
        return self.qrels.rows.queries.take(self.qrels_query)

    @cached_property
    def ids(self) -> list[str]:
        return self.queries.tolist()

    def index_of(self, query: Any) -> int:
        """The position of a query among those scored."""
        index = int(Strings.of([query]).index_in(self.queries)[0])
        if index < 0:
            raise UnknownKeyError(
                f"Query {quote(id_text(query))} was not scored. Choose one of those judged: "
                f"{sample(self.queries)}."
            )
        return index

    @property
    def values(self) -> Mapping[str, np.ndarray]:
        return ByMeasure(self._values, self.canonical)

    @property
    def per_query(self) -> Mapping[str, dict[str, float]]:
        """For each measure, the value of each query by its id."""
        return self.per_list

    @cached_property
    def extremes(self) -> dict[str, tuple[np.ndarray, np.ndarray]]:
        """For each measure that has them, each query's lowest and highest value over tie orders."""
        names = [name for name, measure in self.measures.items() if measure.supports(RANGE)]
        measures = [self.measures[name] for name in names]
        values = np.reshape([self._values[n] for n in names], (len(names), self.hits.n_queries))
        low, high = scoring.extremes(self.hits, measures, self.options, values)
        return dict(zip(names, zip(low, high, strict=True), strict=True))

    @cached_property
    def ties(self) -> Mapping[str, tuple[float, float]]:
        def ends(name: str) -> tuple[float, float]:
            low, high = (scoring.aggregate(self.measures[name], v) for v in self.extremes[name])
            return low, high

        return ByMeasure({name: ends(name) for name in self.extremes}, self.canonical)

    @property
    def fingerprint(self) -> str:
        return joint_fingerprint(self.qrels, self.options.exclude)

    def score(self, measure: Any) -> np.ndarray:
        """Each query's value of any measure, under this result's options."""
        measure = parse_measure(measure)
        if str(measure) in self._values:
            return self._values[str(measure)]
        scoring.check_tie_rule([measure], self.options.ties)
        return scoring.score(self.hits, [measure], self.options)[0]

    def group_by(self, by: Any) -> dict[str, dict[str, "Group"]]:
        """The means of each group, as `[attribute][value]["AP"]`; `by` is as in `evaluate`."""
        from meanap.ranking.groups import groups_of, load_attributes

        return groups_of(self, load_attributes(by, self.qrels, self.options.columns))

    def drop_run(self) -> None:
        """Free the run's memory. Scores, ties and notes stay; what needs documents does not."""
        del self.run, self.ranked

    @cached_property
    def notes(self) -> list[str]:
        on_scores = remarks.on_scores(self, lambda m: scoring.aggregate(m, self.score(m)))
        return [*self.tool.notes, *self._input_notes, *on_scores]
