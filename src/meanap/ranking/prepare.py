"""Applies the options that change which documents a run ranks, and in what order."""

from dataclasses import replace
from typing import Any

import numpy as np

from meanap.core.errors import InputError
from meanap.core.strings import Bounds, Strings, look_up
from meanap.ranking.inputs import Run, repeats
from meanap.ranking.loading import read_excluded
from meanap.ranking.options import Options
from meanap.ranking.pairing import check_shapes
from meanap.ranking.parents import load_parents
from meanap.ranking.pieces import Pieces
from meanap.ranking.rows import Rows


def prepared(run: Run, options: Options) -> Run:
    """The run as it is to be scored. A matrix is prepared piece by piece, as it is used."""
    run = _ordered(run, options.order)
    parents = None if options.parent is None else load_parents(options.parent)
    if options.exclude is not None:
        excluded = read_excluded(options.exclude, options.columns)
        check_shapes(excluded, run)
        their_query = run.rows.queries.index_in(excluded.rows.queries)
        if len(their_query) and len(excluded.rows.docs) and (their_query < 0).all():
            note = f"Nothing was excluded: no query of the run is in {excluded.source}."
            run = replace(run, notes=(*run.notes, note))

    def prepare(rows: Rows, queries: np.ndarray | slice) -> Rows:
        if options.score_bits == 32:
            with np.errstate(over="ignore"):
                rows = rows._replace(values=rows.values.astype(np.float32).astype(np.float64))
        if options.parent_sep is not None:
            rows = rows._replace(docs=rows.docs.before_last(options.parent_sep))
        if parents is not None:
            rows = rows._replace(docs=parents.of(rows, run.source))
        if options.exclude is not None:
            rows = _without(rows, excluded.rows.docs, excluded.rows.bounds(their_query[queries]))
        if options.drop_self_hits:
            own = np.arange(len(rows.queries))
            rows = _without(rows, rows.queries, (own, own + 1))
        if options.duplicates == "best" or options.parent_sep or parents is not None:
            rows = _best_of_repeats(rows, run.ascending)
        return rows

    if isinstance(run.rows, Pieces):
        return replace(run, rows=run.rows.then(prepare))
    return replace(run, rows=prepare(run.rows, slice(None)))


def _ordered(run: Run, order: Any) -> Run:
    if order is None and run.order == "unclear":
        raise InputError(
            f"{run.source}: the third column holds whole numbers that could be ranks or scores. "
            "Say --order ascending if they are ranks, or --order descending if they are scores."
        )
    return run if order is None or run.order == "listed" else replace(run, order=order)


def _without(rows: Rows, unwanted: Strings, bounds: Bounds) -> Rows:
    return rows.where(look_up(rows.docs, rows.bounds(), unwanted, bounds).key < 0)


def _best_of_repeats(rows: Rows, ascending: bool) -> Rows:
    """Each document in its best place; of equal places, the one that came first."""
    again, first = repeats(rows)
    if not len(again):
        return rows
    merit = -rows.values if ascending else rows.values
    best = merit.copy()
    np.maximum.at(best, first, merit[again])
    keep = merit == best
    keep[again] = False
    rivals = (merit[again] == best[first]) & ~keep[first]
    _, earliest = np.unique(first[rivals], return_index=True)
    keep[again[rivals][earliest]] = True
    return rows.where(keep)
