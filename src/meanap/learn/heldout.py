"""Folds of queries, and the table that sets a learner's held-out MAP beside its baselines'."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from meanap.analysis.statistics import holm, mean_estimate
from meanap.core.checks import check_count, check_seed
from meanap.core.errors import InputError
from meanap.core.result import defined
from meanap.core.strings import Strings
from meanap.core.table import Cell, Table, show
from meanap.learn.judge import Judge
from meanap.ranking.order import sort_lists


def in_id_order(queries: Strings) -> np.ndarray:
    """The queries in an order that a file's order has no say in."""
    return sort_lists(np.zeros(len(queries)), np.array([0, len(queries)]), queries)


def deal_folds(queries: Strings, judge: Judge, folds: int, seed: int) -> np.ndarray:
    """Each query's fold. Every fold gets its share of the queries that have something to teach."""
    check_count("folds", folds, 2)
    check_seed(seed)
    if len(judge.contested) < 2:
        raise InputError(
            "Cross-validation needs two queries or more that have both relevant and other "
            f"documents; here it has {len(judge.contested)}. Add queries, or set folds to 0."
        )
    shuffled = np.random.default_rng(seed).permutation(in_id_order(queries))
    dealt = shuffled[np.argsort(~np.isin(shuffled, judge.contested), kind="stable")]
    fold = np.empty(len(dealt), np.int64)
    fold[dealt] = np.arange(len(dealt)) % min(folds, len(judge.contested))
    return fold


class Standing:
    """Each system's AP on the same queries. The first is the candidate, the rest its baselines.

    `means` has each system's MAP, and `gains` the candidate's lead over each baseline.
    """

    def __init__(self, title: str, per_query: Mapping[str, np.ndarray]) -> None:
        self.title, self.per_query = title, dict(per_query)
        self.means = {name: float(values.mean()) for name, values in per_query.items()}
        (self.candidate, ours), *baselines = per_query.items()
        self.gains = {name: mean_estimate(ours - theirs) for name, theirs in baselines}

    @property
    def map(self) -> float:
        """The candidate's MAP."""
        return self.means[self.candidate]

    def table(self) -> Table:
        rows: list[list[Cell]] = [[self.candidate, self.map, None, None, None]]
        rows += [[n, self.means[n], gain.value, *gain.interval] for n, gain in self.gains.items()]
        return Table(["system", "MAP", "gain over it", "95% low", "95% high"], rows, self.title)

    def verdict(self) -> list[str]:
        """A sentence on the strongest baseline, unless the candidate clearly beats it."""
        name = max(self.gains, key=self.means.__getitem__)
        gain = self.gains[name]
        if gain.interval[0] > 0:
            return []
        if gain.value <= 0:
            return [f"No gain over {name}: consider using that instead."]
        return [f"The gain of {show(gain.value)} over {name} may be chance: it needs more queries."]

    def to_dict(self) -> dict[str, Any]:
        adjusted = holm([gain.p for gain in self.gains.values()])
        comparisons = [
            {"baseline": name, "candidate": self.candidate, "measure": "AP"}
            | {"difference": gain.value, "interval": list(map(defined, gain.interval))}
            | {"p": gain.p, "p_adjusted": p}
            for (name, gain), p in zip(self.gains.items(), adjusted, strict=True)
        ]
        results = [{"name": name, "summary": {"AP": mean}} for name, mean in self.means.items()]
        return {"scored_on": self.title, "results": results, "comparisons": comparisons}
