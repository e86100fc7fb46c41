"""`meanap.learn.Fusion`: a way to blend runs, with weights that may be learned."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Self

import numpy as np

from meanap.core import lists
from meanap.core.checks import check_number
from meanap.core.errors import InputError, check_choice, quote, sample
from meanap.io.files import FilePath
from meanap.learn import stored
from meanap.learn.ascent import Ascent, weighted_sum
from meanap.learn.judge import Judge
from meanap.learn.pool import NORMS, Pool, load_runs
from meanap.ranking.evaluation import evaluate
from meanap.ranking.inputs import Run

METHODS = ["learned", "rrf", "combsum", "combmnz"]


class Fusion:
    """Blends runs into one that has every document of any of them.

    Args:
        method: `"learned"` is a weighted sum of normalised scores, with the weights that `fit`
            finds. The rest need no judgments: `"combsum"` is the plain sum, `"combmnz"` that times
            the number of runs with the document, and `"rrf"` the sum of 1 / (k + rank).
        norm: how each query's scores are scaled: `"minmax"` from 0 to 1, by default; `"zscore"`
            in standard deviations above the lowest; `"rank"` as 1 / (k + rank); or `"none"`, but
            for a shift that leaves no score negative. A document that a run lacks gets 0 from it.
        k: the constant of `"rrf"` and `"rank"`.
        weights: of each run, by its name.

    >>> runs = [{"q": {"a": 3.0, "b": 2.0, "c": 1.0}}, {"q": {"b": 0.9, "d": 0.1}}]
    >>> Fusion("combsum").apply(runs).to_dict()
    {'q': {'a': 1.0, 'b': 1.5, 'c': 0.0, 'd': 0.0}}
    """

    def __init__(
        self,
        method: str = "learned",
        *,
        norm: str | None = None,
        k: float = 60,
        weights: Mapping[str, float] | None = None,
    ) -> None:
        check_choice("method", method, METHODS)
        check_choice("norm", norm, [None, "rank"] if method == "rrf" else [None, *NORMS])
        check_number("k", k, at_least=0)
        if not isinstance(weights, Mapping | None):
            raise InputError("weights go by the runs' names. Give them as in {'bm25': 0.3, ...}.")
        for name, weight in (weights or {}).items():
            check_number(f"The weight of {quote(name)}", weight, at_least=0)
        self.method, self.k = method, k
        self.norm = norm or ("rank" if method == "rrf" else "minmax")
        self.weights = weights and {str(name): float(w) for name, w in weights.items()}

    def __repr__(self) -> str:
        return f"Fusion({self.method!r}, norm={self.norm!r}, k={self.k}, weights={self.weights})"

    def fit(self, qrels: Any, runs: Any, *, rel: float | None = None, **options: Any) -> Self:
        """Find the weights that give the highest MAP on all the judged queries.

        `runs` is a list of runs, or a dict of them by name; `options` are those of `apply`. MAP on
        these queries flatters the weights: `meanap.learn.fuse` reports it on held-out ones.
        """
        pool = self.pool(runs, **options)
        return self.learn(Judged(pool, qrels, rel))

    def learn(self, judged: "Judged") -> Self:
        """As `fit`, from runs that are pooled and judged."""
        if self.method != "learned":
            raise InputError(f"The method {self.method} has nothing to learn. Use apply.")
        self.weights = dict(zip(judged.names, judged.best_weights().tolist(), strict=True))
        return self

    def apply(self, runs: Any, *, depth: int | None = None, **options: Any) -> Run:
        """The fused run, cut at rank `depth` if that is given.

        Weights go to the runs by name, or in order where the names are new. `order` and
        `duplicates` are as in `meanap.evaluate`; `order` may also be a list, one for each run.
        """
        pool = self.pool(runs, **options)
        return pool.run(self.scores(pool), self.method, depth)

    def pool(self, runs: Any, *, order: Any = None, duplicates: str = "error") -> Pool:
        """The runs side by side, on this fusion's scale."""
        return Pool(load_runs(runs, order, duplicates), self.norm, self.k)

    def scores(self, pool: Pool) -> np.ndarray:
        """The fused score of each of the pool's rows."""
        total = pool.total(self.weights_of([run.name for run in pool.runs]))
        return total * pool.votes() if self.method == "combmnz" else total

    def weights_of(self, names: list[str]) -> list[float]:
        """The weights of the runs with these names."""
        if not self.weights:
            if self.method == "learned":
                raise InputError("This Fusion has no weights. Call fit first, or Fusion.load.")
            return [1.0] * len(names)
        if set(names) == set(self.weights):
            return [self.weights[name] for name in names]
        moved = (
            new != old and new in self.weights for new, old in zip(names, self.weights, strict=True)
        )
        if len(names) != len(self.weights) or any(moved):
            raise InputError(
                f"The weights are for {sample(self.weights, 20)}, but the runs are "
                f"{sample(names, 20)}. Give the same systems' runs, in that order."
            )
        return list(self.weights.values())

    def save(self, path: FilePath) -> None:
        """Write the settings and weights as JSON, which every later release reads."""
        settings: Any = self.method, self.norm, self.k, self.weights
        stored.save(stored.StoredFusion(stored.VERSION, "fusion", *settings), path)

    @classmethod
    def load(cls, path: FilePath) -> Self:
        """Read what `save` wrote."""
        saved = stored.load(path, stored.StoredFusion)
        return cls(saved.method, norm=saved.norm, k=saved.k, weights=saved.weights)


class Judged:
    """A pool's scores for the judged queries; query `i` of `judge` is `pool_query[i]` there."""

    def __init__(self, pool: Pool, qrels: Any, rel: float | None) -> None:
        # With every score tied and ties in input order, a hit's rank is its place in the pool.
        unranked = replace(pool.run(np.zeros(len(pool)), ""), source="the runs")
        result = evaluate(qrels, unranked, "AP", rel=rel, ties="input", missing="skip")
        rows, offsets = lists.pick(pool.rows.offsets, result.run_query)
        hits = result.hits.relevant(rel)
        relevant = np.zeros(len(rows), bool)
        relevant[hits.spread(offsets[:-1]) + hits.rank - 1] = True
        self.judge = Judge(offsets, relevant, result.hits.n_relevant(rel))
        self.names = [run.name for run in pool.runs]
        self.queries, self.pool_query = result.queries, result.run_query
        self._columns = pool.columns().take(rows, axis=1)
        if not len(self.judge.contested):
            raise InputError(
                f"For no query do the runs have both a document that is relevant in "
                f"{result.qrels.source} and one that is not, so all weights are as good. Check "
                "the document ids and rel, or use the method rrf."
            )

    def best_weights(self, chosen: np.ndarray | None = None) -> np.ndarray:
        """The weights with the highest MAP on the queries where `chosen` is true, or on all."""
        queries = self.judge.contested
        rows, judge = self.judge.of_queries(queries if chosen is None else queries[chosen[queries]])
        columns = self._columns.take(rows, axis=1)
        # Steps are sized for columns of one scale, which scores under norm="none" need not have.
        scale = columns.max(axis=1)
        scale[scale == 0] = 1
        columns /= scale[:, None]
        ascent, equal = Ascent(columns, judge, signed=False), np.ones(len(columns))
        starts = equal, ascent.best_alone(equal)
        start = max(starts, key=lambda weights: judge.mean(weighted_sum(columns, weights)))
        weights = ascent.climb(start, np.arange(len(columns))) / scale
        return weights / weights.sum()
