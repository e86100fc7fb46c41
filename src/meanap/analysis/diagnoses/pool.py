"""The unjudged documents that are most worth judging."""

import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from meanap.analysis.diagnoses.base import highest
from meanap.analysis.rankings import rankings_of
from meanap.core import lists
from meanap.core.checks import check_count
from meanap.core.errors import InputError
from meanap.core.table import Table, Tabular
from meanap.io.tables import read_table
from meanap.ranking.hits import Hits, is_relevant
from meanap.ranking.measures.definition import Measure
from meanap.ranking.result import RankingResult


class Candidate(NamedTuple):
    """An unjudged document, and the AP that its query would gain if it were relevant."""

    query: str
    doc: str
    rank: int
    ap_gain: float


@dataclass(frozen=True, repr=False)
class Pool(Tabular):
    """Documents to judge, the most valuable first."""

    candidates: list[Candidate]

    @classmethod
    def merged(cls, pools: Iterable["Pool"], size: int) -> "Pool":
        """The best of several systems' pools, each document once."""
        best: dict[tuple[str, str], Candidate] = {}
        for each in sorted((c for p in pools for c in p.candidates), key=lambda c: -c.ap_gain):
            best.setdefault((each.query, each.doc), each)
        return cls(list(best.values())[:size])

    def tables(self) -> list[Table]:
        title = "Most worth judging, with the AP that the query gains if it is relevant"
        return [Table(Candidate._fields, self.candidates, title)]

    def form(self) -> Table:
        """The pool with an empty `relevance` column. Filled in, it reads as qrels."""
        rows = [[each.query, each.doc, None, each.ap_gain] for each in self.candidates]
        return Table(["query", "doc", "relevance", "ap_gain"], rows)

    def to_dict(self) -> dict[str, Any]:
        return {"format": 1, "pool": [each._asdict() for each in self.candidates]}


def check_blank(path: str) -> None:
    """Refuse to write a pool over anything but an earlier one that no one has filled in."""
    if not (os.path.isfile(path) and os.path.getsize(path)):
        return
    with suppress(InputError):
        form = read_table(path, {"relevance": [], "ap_gain": []})
        if form.arrays["relevance"].null_count == len(form):
            return
    raise InputError(f"{path} exists and is not a blank pool. Give --pool another name.")


def worth_judging(result: RankingResult, hits: Hits, measure: Measure, size: int) -> Pool:
    """Gains fall down each list, so the best documents lie in the queries with the best first."""
    check_count("The size of a pool", size)
    arguments = measure.arguments(result.options.rel)
    k, rel = arguments["k"], arguments["rel"]
    offsets, gains = _gains(hits, k, rel, 1)
    queries = np.sort(highest(lists.sums(gains, offsets), size))
    offsets, gains = _gains(hits.of_queries(queries), k, rel, size)
    best = highest(gains, size)
    owner, rank = lists.owners(offsets)[best], lists.positions(offsets)[best]
    rankings = rankings_of(result, queries, measure)
    docs = rankings.docs.take(rankings.offsets[owner] + rank - 1)
    ids = result.queries.take(queries[owner])
    return Pool(list(map(Candidate, ids, docs, rank.tolist(), gains[best].tolist())))


def _gains(hits: Hits, k: int | None, rel: float | None, count: int) -> tuple[np.ndarray, ...]:
    """For each query's ranks down to its `count`-th unjudged document, the gain in AP if relevant.

    Such a document adds its own precision, lifts that of each hit below it, and adds 1 to R.
    """
    top = hits.top(k)
    judged, found = top.where(top.grade >= 0), top.relevant(rel)
    early = judged.where(judged.rank - judged.so_far() < count)
    depth = np.minimum(early.count() + count, np.minimum(hits.n_retrieved, k or hits.n_retrieved))
    offsets = lists.offsets_of(depth)
    rank, slots = lists.positions(offsets), early.spread(offsets[:-1]) + early.rank - 1
    is_hit = np.zeros(len(rank))
    is_hit[slots] = is_relevant(early.grade, rel)

    own = (lists.running_sums(is_hit, offsets) + 1) / rank
    lift = lists.spread(found.sum(1 / found.rank), offsets)
    lift -= lists.running_sums(is_hit / rank, offsets)
    n_relevant = hits.n_relevant(rel)
    ap = found.average_precision(n_relevant, None, "none")
    gains = (own + lift - lists.spread(ap, offsets)) / lists.spread(n_relevant + 1, offsets)
    gains[slots] = 0
    return offsets, gains
