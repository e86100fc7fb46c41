"""What measures work on: for many queries at once, where the judged documents were ranked."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, Self

import numpy as np

from meanap.core import lists
from meanap.core.curves import Curves
from meanap.ranking.order import sort_lists

Cutoff = int | np.ndarray | None
Weight = Callable[[np.ndarray], np.ndarray]

COLUMNS = ("rank", "tie_first", "tie_last", "judgment", "grade")


def is_relevant(grades: np.ndarray, rel: float | None) -> np.ndarray:
    """Relevant means a grade above 0, or with `rel` a grade of `rel` and up."""
    return grades > 0 if rel is None else grades >= rel


@dataclass(frozen=True, eq=False)
class Judgments:
    """The grades of each query's judged documents, retrieved or not."""

    offsets: np.ndarray
    grades: np.ndarray
    top_grade: float

    def count(self, mask: np.ndarray) -> np.ndarray:
        """Per query, how many of its grades the mask selects."""
        return lists.lengths_of(lists.kept(mask, self.offsets))

    def of_queries(self, queries: np.ndarray | slice) -> "Judgments":
        """Those of the chosen queries."""
        picked, offsets = lists.pick(self.offsets, queries)
        return Judgments(offsets, self.grades[picked], self.top_grade)


class Hits:
    """The judged documents that each query retrieved, in rank order, as flat arrays.

    Query `i` owns `offsets[i]:offsets[i + 1]` of `rank` (from 1), `grade`, `tie_first` and
    `tie_last` (the ranks that share the hit's score), and `judgment` (its row in the qrels).
    `n_retrieved` and `judgments` say what each query returned and what there was to find.
    Methods that select hits give new Hits, whose columns are gathered only if they are used.
    """

    def __init__(
        self,
        offsets: np.ndarray,
        column: Callable[[str], np.ndarray],
        n_retrieved: np.ndarray,
        judgments: Judgments,
    ) -> None:
        self.offsets = offsets
        self.n_retrieved = n_retrieved
        self.judgments = judgments
        self.column = cache(column)
        self._relevant: dict[float | None, Self] = {}
        self._n_relevant: dict[float | None, np.ndarray] = {}

    @classmethod
    def of_ranks(cls, rankings: Sequence[np.ndarray], n_relevant: Sequence[int]) -> Self:
        """From the rising ranks of each query's relevant documents, and how many it has in all."""
        offsets = lists.offsets_of(np.array([len(ranks) for ranks in rankings]))
        rank = np.concatenate([np.asarray(ranks, np.int64) for ranks in rankings])
        judged = lists.offsets_of(np.asarray(n_relevant))
        columns = dict.fromkeys(COLUMNS, rank) | {
            "grade": np.ones(len(rank)),
            "judgment": lists.spread(judged[:-1], offsets) + lists.positions(offsets) - 1,
        }
        n_retrieved = np.array([ranks[-1] if len(ranks) else 0 for ranks in rankings])
        judgments = Judgments(judged, np.broadcast_to(1.0, judged[-1]), 1.0)
        return cls(offsets, columns.__getitem__, n_retrieved, judgments)

    def __reduce__(self) -> tuple[Any, ...]:
        columns = {name: self.column(name) for name in COLUMNS}
        return type(self), (self.offsets, columns.__getitem__, self.n_retrieved, self.judgments)

    @property
    def rank(self) -> np.ndarray:
        return self.column("rank")

    @property
    def grade(self) -> np.ndarray:
        return self.column("grade")

    @property
    def tie_first(self) -> np.ndarray:
        return self.column("tie_first")

    @property
    def tie_last(self) -> np.ndarray:
        return self.column("tie_last")

    @property
    def judgment(self) -> np.ndarray:
        return self.column("judgment")

    @property
    def n_queries(self) -> int:
        return len(self.n_retrieved)

    # Selecting

    def where(self, mask: np.ndarray) -> Self:
        """Only the hits where the mask is true. Ranks stay as they are."""
        if mask.all():
            return self
        return self.taken(np.flatnonzero(mask), lists.kept(mask, self.offsets))

    def taken(self, picked: np.ndarray | slice, offsets: np.ndarray) -> Self:
        """The hits at these indices, divided among the same queries by new offsets."""
        column = self.column
        return type(self)(
            offsets, lambda name: column(name)[picked], self.n_retrieved, self.judgments
        )

    def replaced(self, **columns: np.ndarray) -> Self:
        """The same hits with some columns changed."""
        column = self.column
        return type(self)(
            self.offsets,
            lambda name: columns[name] if name in columns else column(name),
            self.n_retrieved,
            self.judgments,
        )

    def top(self, k: Cutoff) -> Self:
        """The hits down to rank `k`: one number, one per query, or None for all."""
        if k is None:
            return self
        return self.where(self.rank <= (self.spread(k) if isinstance(k, np.ndarray) else k))

    def relevant(self, rel: float | None = None) -> Self:
        """The relevant hits."""
        if rel not in self._relevant:
            hits = self.where(is_relevant(self.grade, rel))
            self._relevant[rel] = self.replaced() if hits is self else hits
        return self._relevant[rel]

    def of_queries(self, queries: np.ndarray | slice) -> Self:
        """The hits of the chosen queries, in the order given."""
        hits = self.taken(*lists.pick(self.offsets, queries))
        hits.n_retrieved = self.n_retrieved[queries]
        hits.judgments = self.judgments.of_queries(queries)
        return hits

    def judged_only(self) -> Self:
        """As if unjudged documents, those of negative grade included, had not been retrieved."""
        hits = self.where(self.grade >= 0)
        rank = lists.positions(hits.offsets)
        ties = hits.tie_offsets()
        first, last = (lists.spread(rank[ends], ties) for ends in (ties[:-1], ties[1:] - 1))
        closed = hits.replaced(rank=rank, tie_first=first, tie_last=last)
        closed.n_retrieved = lists.lengths_of(hits.offsets)
        return closed

    def tie_offsets(self) -> np.ndarray:
        """Offsets that divide the hits into groups of one query and one score."""
        opens = np.ones(self.offsets[-1] + 1, bool)
        opens[1:-1] = self.tie_first[1:] != self.tie_first[:-1]
        opens[self.offsets] = True
        return np.flatnonzero(opens)

    # What there was to find

    def n_relevant(self, rel: float | None = None) -> np.ndarray:
        """Per query, R: the number of relevant documents, retrieved or not."""
        if rel not in self._n_relevant:
            self._n_relevant[rel] = self.judgments.count(is_relevant(self.judgments.grades, rel))
        return self._n_relevant[rel]

    @cached_property
    def ideal(self) -> "Hits":
        """The hits of the best possible ranking: every positive grade, the highest first."""
        positive = self.judgments.grades > 0
        offsets = lists.kept(positive, self.judgments.offsets)
        grades = self.judgments.grades[positive]
        columns = dict.fromkeys(COLUMNS[:3], lists.positions(offsets))
        columns["grade"] = grades[sort_lists(grades, offsets)]
        return Hits(offsets, columns.__getitem__, lists.lengths_of(offsets), self.judgments)

    # Per hit

    def spread(self, per_query: np.ndarray) -> np.ndarray:
        """Each query's value, once for each of its hits."""
        return lists.spread(per_query, self.offsets)

    def so_far(self, per_hit: np.ndarray | None = None) -> np.ndarray:
        """At each hit, the number of the query's hits up to it, or the sum of their values."""
        if per_hit is None:
            return lists.positions(self.offsets)
        return lists.running_sums(per_hit, self.offsets)

    # Per query

    def sum(self, per_hit: np.ndarray) -> np.ndarray:
        """The sum of a value over each query's hits."""
        return lists.sums(per_hit, self.offsets)

    def curves(self, n_relevant: np.ndarray) -> Curves:
        """The precision-recall curves, taking every hit as relevant."""
        return Curves.of_ranks(self.rank, self.offsets, n_relevant)

    # A measure built on these four alone has an exact expectation over tie orders: see `ties`.

    def count(self, k: Cutoff = None) -> np.ndarray:
        """The number of hits down to rank `k`."""
        return lists.lengths_of(self.offsets if k is None else self.top(k).offsets)

    def weighted_sum(self, gain: Weight, discount: Weight, k: Cutoff = None) -> np.ndarray:
        """The sum of `gain(grade) * discount(rank)` over the hits down to rank `k`."""
        top = self.top(k)
        return top.sum(gain(top.grade) * discount(top.rank))

    def at_first(self, value: Weight, k: Cutoff = None) -> np.ndarray:
        """`value(rank)` of the first hit, or 0 if there is none down to rank `k`."""
        first = lists.firsts(self.rank, self.offsets, empty=np.inf)
        return np.where(np.isfinite(first) & (first <= (k or np.inf)), value(first), 0.0)

    def average_precision(self, n_relevant: np.ndarray, k: Cutoff, interp: str) -> np.ndarray:
        """The AP of the hits down to rank `k`, out of `n_relevant`."""
        return self.top(k).curves(n_relevant).average_precision(interp)
