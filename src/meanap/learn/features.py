"""Rows of features, each a document for a query: what rankers learn from and score."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from meanap.core import lists
from meanap.core.errors import InputError, plural, quote, sample
from meanap.core.strings import Strings
from meanap.learn.heldout import in_id_order
from meanap.learn.judge import Judge
from meanap.ranking.hits import is_relevant
from meanap.ranking.inputs import Qrels, Run, repeats
from meanap.ranking.order import sort_lists
from meanap.ranking.rows import Rows

CHUNK_CELLS = 1 << 17


class Queries(NamedTuple):
    """Features and grades with each query's rows together, as its `judge` has them."""

    X: np.ndarray
    y: np.ndarray
    judge: Judge


def numbered(count: int) -> list[str]:
    """The names of features that have none, as LETOR files number them."""
    return [str(number) for number in range(1, count + 1)]


@dataclass(frozen=True, eq=False, repr=False)
class Features:
    """The matrix `X`, with a grade in `y` and a query in `qid` for each row, in any order.

    Row `i` is document `docs[i]`, or else number `i + 1`, for query `queries[query[i]]`. `names`
    is None for a bare matrix. In `sparse` data, a feature that no row mentions is 0. `ratings`
    are grades that need `rel=`. Queries from a group file only have numbers, not `has_ids`.
    """

    X: np.ndarray
    y: np.ndarray | None
    query: np.ndarray
    queries: Strings
    docs: Strings | None = None
    names: list[str] | None = None
    source: str = "X"
    sparse: bool = False
    ratings: bool = False
    has_ids: bool = True
    notes: tuple[str, ...] = ()

    def __repr__(self) -> str:
        queries = plural(len(self.queries), "query", "queries")
        rows, features = plural(len(self.X), "row"), plural(self.X.shape[1], "feature")
        return f"<Features: {rows} of {features} for {queries}>"

    @property
    def qid(self) -> np.ndarray:
        """The id of each row's query."""
        return np.array(self.queries.tolist(), object)[self.query]

    @property
    def labels(self) -> list[str]:
        """What tables and messages call the features."""
        return self.names or numbered(self.X.shape[1])

    @property
    def grades(self) -> np.ndarray:
        """`y`, where there must be one."""
        if self.y is None:
            raise InputError(
                f"{self.source} has no grades. Give a table a column such as label or relevance, "
                "or name it with columns, as in relevance=NAME."
            )
        return self.y

    # By query

    @cached_property
    def by_query(self) -> tuple[np.ndarray, np.ndarray]:
        """The rows, query by query, and the offsets of the queries."""
        sizes = np.bincount(self.query, minlength=len(self.queries))
        return np.argsort(self.query, kind="stable"), lists.offsets_of(sizes)

    @cached_property
    def digests(self) -> np.ndarray:
        """For each row, a number that stands for its features."""
        mixture = np.random.default_rng(0).random(self.X.shape[1])
        step = max(CHUNK_CELLS // self.X.shape[1], 1)

        def digest(block: np.ndarray) -> np.ndarray:
            finite = block if np.isfinite(block).all() else np.nan_to_num(block, True, -0.7, 9, -9)
            return np.einsum("ij,j->i", np.ascontiguousarray(finite, np.float64), mixture)

        return np.concatenate(
            [digest(self.X[at : at + step]) for at in range(0, len(self.X), step)]
        )

    @property
    def query_digests(self) -> np.ndarray:
        """For each query, a number that stands for its rows in any order."""
        rows, offsets = self.by_query
        digests = self.digests[rows]
        return lists.sums(digests[sort_lists(digests, offsets)], offsets)

    def judge(self, rel: float | None) -> Judge:
        """The judge of scores in the order of `by_query`."""
        if self.ratings and rel is None:
            raise InputError(
                f"{self.source} has ratings, of which even the lowest would count as relevant. "
                "Say which ratings count, as in --rel 4 (rel=4)."
            )
        rows, offsets = self.by_query
        return Judge.of(offsets, is_relevant(self.grades[rows], rel))

    def average_precision(self, scores: np.ndarray, rel: float | None) -> np.ndarray:
        """Each query's AP, given a score for each row."""
        return self.judge(rel).average_precision(scores[self.by_query[0]])

    def of_queries(self, chosen: np.ndarray) -> tuple[np.ndarray, "Features"]:
        """The rows of the queries where `chosen` is true, and those as features of their own."""
        rows = np.flatnonzero(chosen[self.query])
        query = (np.cumsum(chosen) - 1)[self.query[rows]]
        queries, docs = self.queries.take(np.flatnonzero(chosen)), self.documents.take(rows)
        X, y = self.X[rows], self.grades[rows]
        return rows, replace(self, X=X, y=y, query=query, queries=queries, docs=docs)

    def for_learning(self, rel: float | None, *, every_query: bool = False) -> Queries:
        """The queries that have something to teach, in an order that depends on content alone."""
        judge = self.judge(rel)
        if not len(judge.contested):
            level = "above 0" if rel is None else f"of {rel:g} and up"
            raise InputError(
                f"No query of {self.source} has both a relevant row and one that is not, so no "
                f"ranking is better than another. Check the query ids, and that grades {level} "
                "are the relevant ones (rel)."
            )
        rows, offsets = self.by_query
        rows = rows[sort_lists(self.digests[rows], offsets)]
        rows = rows[sort_lists(self.grades[rows], offsets)]
        queries = in_id_order(self.queries)
        queries = queries if every_query else queries[np.isin(queries, judge.contested)]
        picked, offsets = lists.pick(offsets, queries)
        X, y = self.X.take(rows[picked], axis=0), self.grades[rows[picked]]
        return Queries(X, y, Judge.of(offsets, is_relevant(y, rel)))

    # For the engine

    @cached_property
    def documents(self) -> Strings:
        """The id of each row's document."""
        return self.docs or Strings.of_integers(np.arange(1, len(self.X) + 1))

    def _rows(self, values: np.ndarray) -> Rows:
        rows, offsets = self.by_query
        return Rows(
            self.queries, offsets, self.documents.take(rows), values[rows].astype(np.float64)
        )

    def repeated_document(self) -> tuple[str, str] | None:
        """The first query that has a document twice, and that document."""
        rows = self._rows(np.zeros(len(self.X)))
        again, _ = repeats(rows)
        return rows.name_row(again[0]) if len(again) else None

    def qrels(self) -> Qrels:
        """The grades as judgments."""
        return Qrels(self._rows(self.grades), self.source)

    def run(self, scores: np.ndarray, name: str = "meanap") -> Run:
        """A score for each row as a run."""
        return Run(self._rows(np.asarray(scores)), name=name)

    # Against a model

    def matching(self, names: Sequence[str] | None, count: int, owner: str) -> "Features":
        """With the columns of an owner of `count` features, by name where both have names."""
        if names is None or self.names is None:
            if self.X.shape[1] == count:
                return self
            if not (self.sparse and self.X.shape[1] < count):
                raise InputError(
                    f"{self.source} has {plural(self.X.shape[1], 'feature')}, but {owner} has "
                    f"{count:,}. Give the same features, in the same order."
                )
            first = int(self.labels[0])
            names = [str(number) for number in range(first, first + count)]
        if self.labels == list(names):
            return self
        position, known = {name: at for at, name in enumerate(self.labels)}, set(names)
        lacking = [name for name in names if name not in position]
        if lacking and not (self.sparse and all(name.isdecimal() for name in lacking)):
            raise InputError(
                f"{self.source} lacks {plural(len(lacking), 'feature')} of {owner}: "
                f"{sample(lacking, 10)}. Give the same features."
            )
        if extra := [name for name in position if name not in known]:
            raise InputError(
                f"{self.source} has {plural(len(extra), 'feature')} that {owner} lacks: "
                f"{sample(extra, 10)}. Give the same features, or leave these out with ignore."
            )
        X = self.X[:, [position.get(name, 0) for name in names]]
        X[:, [name not in position for name in names]] = 0
        absent = f"No row of {self.source} mentions feature {sample(lacking, 10)}: taken as 0."
        return replace(self, X=X, names=list(names), notes=(*self.notes, *[absent] * bool(lacking)))

    def check_finite(self) -> None:
        """Refuse what a weighted sum cannot take."""
        if not np.isfinite(self.X).all():
            row, feature = np.argwhere(~np.isfinite(self.X))[0]
            raise InputError(
                f"{self.source}: feature {quote(self.labels[feature])} is missing or infinite in "
                f"data row {row + 1:,}. Fill it in, or use the model 'trees', which takes both."
            )
