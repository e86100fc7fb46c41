"""Joins a run to the qrels: the one step that turns documents into hits."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from meanap.core import lists, threads
from meanap.core.errors import InputError, quote, sample
from meanap.core.strings import look_up
from meanap.ranking.hits import Hits, Judgments
from meanap.ranking.inputs import CHUNK_ROWS, Qrels, Run, repeats
from meanap.ranking.options import Options
from meanap.ranking.order import Placed, place
from meanap.ranking.pieces import most_rows, part, specimen
from meanap.ranking.rows import Rows


@dataclass(frozen=True, eq=False)
class Joined:
    """The hits of every judged query, in the order of the qrels.

    `run_query` is each query's index in the run, or -1 where the run lacks it.
    """

    hits: Hits
    run_query: np.ndarray


def join(qrels: Qrels, run: Run, options: Options) -> Joined:
    """Find the rank of every judged document of a prepared run."""
    run_query = qrels.rows.queries.index_in(run.rows.queries)
    n_retrieved = most_rows(run.rows, run_query)
    work = lists.offsets_of(n_retrieved) + qrels.rows.offsets

    def place_span(span: tuple[int, int]) -> Placed:
        queries = slice(*span)
        rows, bounds = part(run.rows, run_query[queries])
        n_retrieved[queries] = bounds[1] - bounds[0]
        found = look_up(rows.docs, bounds, qrels.rows.docs, qrels.rows.bounds(queries))
        if found.n_repeats:
            raise _repeated(rows, run)
        tie_breaker = None if options.ties == "input" else rows.docs
        return place(rows.values, tie_breaker, bounds, found.key, ascending=run.ascending)

    parts = threads.parallel(place_span, threads.spans(work, CHUNK_ROWS))

    def column(name: str) -> np.ndarray:
        if name == "grade":
            return np.concatenate([grades[each.key] for each in parts])
        return np.concatenate([getattr(each, name.replace("judgment", "key")) for each in parts])

    grades = qrels.rows.values
    judgments = Judgments(qrels.rows.offsets, grades, qrels.top_grade)
    hits = Hits(lists.offsets_of(column("lengths")), column, n_retrieved, judgments)
    return Joined(_narrowed(hits, options), run_query)


def _narrowed(hits: Hits, options: Options) -> Hits:
    if options.depth:
        top = hits.top(options.depth)
        hits = top.replaced(tie_last=np.minimum(top.tie_last, np.int64(options.depth)))
        hits.n_retrieved = np.minimum(hits.n_retrieved, options.depth)
    if options.recall_base == "retrieved":
        hits.judgments = Judgments(hits.offsets, hits.grade, hits.judgments.top_grade)
    return hits.judged_only() if options.judged_only else hits


def _repeated(rows: Rows, run: Run) -> InputError:
    query, doc = map(quote, rows.name_row(repeats(rows)[0][0]))
    matrix = " Integers are ids, padded with -1; give scores as floats." * (rows is not run.rows)
    return InputError(
        f"{run.source}: document {doc} is ranked twice for query {query}. "
        "Remove the repeat, or keep its best place with --duplicates best (duplicates='best')."
        + matrix
    )


def check_overlap(qrels: Qrels, run: Run, joined: Joined) -> None:
    """Refuse a run that has rows, but none for a judged query."""
    if (joined.run_query < 0).all() and len(specimen(run.rows).docs):
        raise no_overlap(qrels.source, run.source, qrels.rows.queries, run.rows.queries)


def no_overlap(qrels: str, run: str, judged: Iterable[str], ranked: Iterable[str]) -> InputError:
    """The error for inputs that share none of their queries."""
    return InputError(
        f"No query of {run} is judged in {qrels}. The run has {sample(ranked)}; "
        f"the qrels have {sample(judged)}. Use the same query ids in both."
    )
