"""Splits 1 - MAP exactly by cause, and says whether to fix retrieval or ranking."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any

import numpy as np

from meanap.analysis.diagnoses.base import VISIBLE, WORST_SHOWN, Diagnosis, highest
from meanap.analysis.diagnoses.pool import Pool, worth_judging
from meanap.analysis.rankings import ORDERLESS, chosen_ap, is_judged_only
from meanap.core import lists
from meanap.core.errors import InputError, plural, quote
from meanap.core.result import defined
from meanap.core.table import Cell, Table, show
from meanap.ranking import scoring, ties
from meanap.ranking.hits import Hits, is_relevant
from meanap.ranking.measures.definition import Measure
from meanap.ranking.result import RankingResult

CAUSES = {
    "missed": "relevant documents not retrieved",
    "nonrelevant": "non-relevant documents above relevant ones",
    "unjudged": "unjudged documents above relevant ones",
    "no_relevant": "queries with nothing relevant",
}
RERANKED_DEPTHS = (10, 100)
# Findings name the shallowest reranker that wins this share of what any could.
MOST = 0.8
POOL_SIZE = 100
POOL_SHOWN = 5


def split_loss(hits: Hits, k: int | None, rel: float | None) -> dict[str, np.ndarray]:
    """Each query's 1 - AP by cause.

    A hit at rank r adds 1 / R to AP, less 1 / (r R) for each other document above it.
    """
    top, n_relevant = hits.top(k), hits.n_relevant(rel)
    relevant, found = is_relevant(top.grade, rel), top.relevant(rel)
    nonrelevant = top.so_far(~relevant & (top.grade >= 0))[relevant]
    unjudged = found.rank - found.so_far() - nonrelevant
    return {
        "missed": lists.ratio(n_relevant - found.count(), n_relevant),
        "nonrelevant": lists.ratio(found.sum(nonrelevant / found.rank), n_relevant),
        "unjudged": lists.ratio(found.sum(unjudged / found.rank), n_relevant),
        "no_relevant": (n_relevant == 0).astype(np.float64),
    }


def splits(result: RankingResult, measure: Measure) -> bool:
    """Whether the loss has an exact split: that of plain AP under one order of ties."""
    arguments = measure.arguments()
    plain = arguments["norm"] == "all" and arguments["interp"] == "none"
    return plain and result.options.ties not in ORDERLESS


class RankingDiagnosis(Diagnosis):
    """Where a run loses MAP: `loss["missed"]`, `per_query["missed"]["q1"]`, `reranked[100]`.

    `values` holds each query's AP and `losses` its loss by cause, in the order of `result.ids`.
    """

    result: RankingResult

    def __init__(self, result: RankingResult, measure: Any = None) -> None:
        self.result, self.measure = result, chosen_ap(result, measure)
        if not splits(result, self.measure):
            raise InputError(
                f"1 - {self.measure} with ties={result.options.ties} has no exact split. That "
                "needs an AP that divides by R, is not interpolated, and has ties in one order: "
                "use AP or AP@k, and ties=id, input, best or worst."
            )
        hits = ties.under_rule(result.hits, result.options.ties)
        self._hits = hits.judged_only() if is_judged_only(self.measure) else hits
        arguments = self.measure.arguments(result.options.rel)
        self._k, self._rel = arguments["k"], arguments["rel"]
        self.values = result.score(self.measure)
        # This takes over what `no_relevant` makes of a query: nothing to lose, or NaN if skipped.
        in_play = np.where(self._hits.n_relevant(self._rel), 1.0, 1 - self.values)
        by_cause = split_loss(self._hits, self._k, self._rel)
        self.losses = {cause: lost * in_play for cause, lost in by_cause.items()}
        self.label, self.value = self.measure.label, self._mean(self.values)
        self.loss = {cause: self._mean(lost) for cause, lost in self.losses.items()}

    def _mean(self, values: np.ndarray) -> float:
        return scoring.aggregate(self.measure, values)

    @cached_property
    def per_query(self) -> Mapping[str, dict[str, float]]:
        """For each cause, the AP that each query loses to it."""
        return self.result.by_id(self.losses)

    @cached_property
    def groups(self) -> dict[str, dict[str, dict[str, float]]]:
        """For a result with `by=`, each group's loss: `groups["language"]["de"]["missed"]`."""
        return {
            attribute: {
                name: {
                    cause: self._mean(lost[group.members]) for cause, lost in self.losses.items()
                }
                for name, group in groups.items()
            }
            for attribute, groups in self.result.groups.items()
        }

    def group_table(self) -> Table:
        """One row for each of the `groups`."""
        rows: list[list[Cell]] = [
            [by, name, group.n_queries, self._mean(self.values[group.members]), *lost.values()]
            for by, groups in self.result.groups.items()
            for (name, group), lost in zip(groups.items(), self.groups[by].values(), strict=True)
        ]
        return Table(["by", "group", "queries", self.label, *CAUSES], rows, "Loss by group")

    def reranked_to(self, depth: int | None) -> float:
        """MAP if a perfect reranker ordered the top `depth`, or all, and left the rest below."""
        found = self._hits.relevant(self._rel)
        rank = np.where(found.rank <= (depth or np.inf), found.so_far(), found.rank)
        plain = self.measure.changed(judged_only=False)
        moved = scoring.score(found.replaced(rank=rank), [plain], self.result.options, "id")
        return self._mean(moved[0])

    @cached_property
    def reranked(self) -> dict[int | str, float]:
        """The MAP that a perfect reranker of the top 10, 100 or `"all"` would reach."""
        return {depth or "all": self.reranked_to(depth) for depth in (*RERANKED_DEPTHS, None)}

    def pool(self, size: int = POOL_SIZE) -> Pool:
        """The unjudged documents that would raise AP most if they turned out relevant."""
        return worth_judging(self.result, self._hits, self.measure, size)

    def loss_table(self) -> Table:
        total = sum(self.loss.values())
        meanings = CAUSES | {"missed": CAUSES["missed"] + f" in the top {self._k}" * bool(self._k)}
        rows = [
            (cause, lost, f"{lost / total if total else 0:4.0%}", meanings[cause])
            for cause, lost in self.loss.items()
        ]
        title = f"{self.label} is {show(self.value)}. The other {show(total)} went to"
        return Table(["cause", "loss", "share", "meaning"], rows, title)

    def list_table(self, queries: np.ndarray | None = None, title: str = "") -> Table:
        """All queries, or those at these positions, each with its loss and main cause."""
        queries = np.arange(len(self.values)) if queries is None else queries
        rows = self._rows(
            self.result.queries.take(queries), self._hits.n_relevant(self._rel), queries
        )
        return Table(["query", "relevant", str(self.measure), *CAUSES, "main cause"], rows, title)

    def worst(self, count: int = WORST_SHOWN) -> Table:
        """The queries that lose most, leaving out those that have nothing to find."""
        queries = highest(1 - self.values - self.losses["no_relevant"], count)
        return self.list_table(queries, "Worst queries")

    def details(self) -> dict[str, Table]:
        rows = [(str(depth), value, value - self.value) for depth, value in self.reranked.items()]
        return {
            "loss_per_group": self.group_table(),
            "reranked": Table(["top", self.label, "gain"], rows, "With a perfect reranker"),
            "worst": self.worst(),
            "pool": self.pool(POOL_SHOWN).tables()[0],
        }

    @cached_property
    def findings(self) -> list[str]:
        found = [*self._on_absent(), *self._on_stages(), *self._on_judgments(), *self._on_groups()]
        if self._past_reach >= VISIBLE:
            found.append(
                f"Some queries have more than {self._k} relevant documents, which costs any system "
                f"{show(self._past_reach)}: raise the cutoff, or report AP(norm=min)@{self._k}."
            )
        return found or [f"{self.label} is perfect. To see differences, add harder queries."]

    @cached_property
    def _past_reach(self) -> float:
        """The loss to relevant documents for which the cutoff leaves no room."""
        n_relevant = self._hits.n_relevant(self._rel)
        surplus = lists.ratio(np.maximum(n_relevant - (self._k or np.inf), 0), n_relevant)
        return self._mean(np.minimum(surplus, self.losses["missed"]))

    def _on_absent(self) -> Iterator[str]:
        absent = (self.result.run_query < 0) & (self.losses["missed"] > 0)
        if absent.any():
            cost = show(self._mean(self.losses["missed"] * absent))
            queries = plural(int(absent.sum()), "query", "queries")
            yield f"The run has no ranking for {queries}, which costs {cost}: answer them all."

    def _on_stages(self) -> Iterator[str]:
        """Ranking and retrieval, the one with more to win first."""
        ranking = self.reranked["all"] - self.value
        retrieval = 1 - self.reranked["all"] - self.loss["no_relevant"] - self._past_reach
        depth = next(d for d, v in self.reranked.items() if v - self.value >= MOST * ranking)
        everything = depth == "all" or int(depth) > self._hits.n_retrieved.max()
        reranker = (
            f"a perfect reranker of {'the whole list' if everything else f'the top {depth}'} would "
            f"lift {self.label} from {show(self.value)} to {show(self.reranked[depth])}"
        )
        unretrieved = (
            f"{show(retrieval)} is lost to relevant documents that were never retrieved, "
            "which no reranker can win back"
        )
        stages = [(ranking, "ranking", reranker), (retrieval, "retrieval", unretrieved)]
        stages = sorted((stage for stage in stages if stage[0] >= VISIBLE), reverse=True)
        for place, (_, stage, reason) in enumerate(stages):
            yield f"Improve {stage}{' first' * (place < len(stages) - 1)}: {reason}."

    def _on_groups(self) -> Iterator[str]:
        for attribute, groups in self.groups.items():
            name = max(groups, key=lambda name: np.nan_to_num(sum(groups[name].values())))
            lost = groups[name]
            if len(groups) > 1 and sum(lost.values()) - sum(self.loss.values()) >= VISIBLE:
                cause = CAUSES[max(lost, key=lost.__getitem__)]
                yield (
                    f"Look at the {attribute} {quote(name)}: its {self.label} is the lowest, "
                    f"{show(1 - sum(lost.values()))}, mainly through {cause}."
                )

    def _on_judgments(self) -> Iterator[str]:
        if self.loss["unjudged"] >= VISIBLE:
            yield (
                "Judge more documents: unjudged ones count as not relevant and cost "
                f"{show(self.loss['unjudged'])}. Start with the pool that diagnose exports."
            )
        if self.loss["no_relevant"] >= VISIBLE:
            count = plural(int(np.nansum(self.losses["no_relevant"])), "query has", "queries have")
            yield (
                f"Review the judgments: {count} nothing relevant, which costs any system "
                f"{show(self.loss['no_relevant'])}. --no-relevant skip leaves them out."
            )

    @property
    def notes(self) -> list[str]:
        return self.result.notes

    def to_dict(self, *, per_list: bool = True) -> dict[str, Any]:
        entry = super().to_dict(per_list=per_list)
        for attribute, groups in entry.get("groups", {}).items():
            for name, group in groups.items():
                group["loss"] = {c: defined(v) for c, v in self.groups[attribute][name].items()}
        return entry
