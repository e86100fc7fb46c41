"""Applies the options that change which documents a run ranks, and in what order."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from meanap.core.errors import InputError, quote
from meanap.core.strings import Strings, look_up
from meanap.ranking.inputs import Run, repeats
from meanap.ranking.loading import load_qrels
from meanap.ranking.options import Options
from meanap.ranking.rows import Rows


def prepared(run: Run, options: Options) -> Run:
    """The run as it is to be scored."""
    run = _ordered(run, options.order)
    if options.score_bits == 32:
        with np.errstate(over="ignore"):
            narrowed = run.rows.values.astype(np.float32).astype(np.float64)
        run = replace(run, rows=run.rows._replace(values=narrowed))
    if options.parent_sep is not None:
        run = run.with_docs(run.rows.docs.before_last(options.parent_sep))
    if options.parent is not None:
        run = run.with_docs(_parents(run, options.parent))
    if options.exclude is not None:
        run = _without(run, load_qrels(options.exclude).rows)
    if options.drop_self_hits:
        queries = run.rows.queries
        offsets = np.arange(len(queries) + 1)
        run = _without(run, Rows(queries, offsets, queries, np.ones(len(queries))))
    if options.duplicates == "best" or options.parent_sep or options.parent is not None:
        run = _best_of_repeats(run)
    return run


def _ordered(run: Run, order: Any) -> Run:
    if order is None and run.order == "unclear":
        raise InputError(
            f"{run.source}: the third column holds whole numbers that could be ranks or scores. "
            "Say --order ascending if they are ranks, or --order descending if they are scores."
        )
    return run if order is None or run.order == "listed" else replace(run, order=order)


def _parents(run: Run, parent: Any) -> Strings:
    if not hasattr(parent, "items"):
        raise InputError("parent must map each chunk's id to its document's id.")
    parent = parent if isinstance(parent, Mapping) else dict(parent.items())
    chunks = Strings.of(parent)
    if len(chunks.factorize()[1]) < len(chunks):
        raise InputError("parent names a chunk twice, as a number and as text. Keep one.")
    index = run.rows.docs.index_in(chunks)
    if (index < 0).any():
        query, chunk = map(quote, run.rows.name_row(int(index.argmin())))
        raise InputError(
            f"{run.source}: chunk {chunk} of query {query} is not in parent. Add its document."
        )
    return Strings.of(parent.values()).take(index)


def _without(run: Run, unwanted: Rows) -> Run:
    their_query = run.rows.queries.index_in(unwanted.queries)
    found = look_up(run.rows.docs, run.rows.bounds(), unwanted.docs, unwanted.bounds(their_query))
    return run.where(found.key < 0)


def _best_of_repeats(run: Run) -> Run:
    """Each document in its best place; of equal places, the one that came first."""
    again, first = repeats(run.rows)
    if not len(again):
        return run
    merit = -run.rows.values if run.ascending else run.rows.values
    best = merit.copy()
    np.maximum.at(best, first, merit[again])
    keep = merit == best
    keep[again] = False
    rivals = (merit[again] == best[first]) & ~keep[first]
    _, earliest = np.unique(first[rivals], return_index=True)
    keep[again[rivals][earliest]] = True
    return run.where(keep)
