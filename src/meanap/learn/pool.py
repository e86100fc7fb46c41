"""Several runs side by side: every document that any of them ranks, with scores on one scale."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from meanap.core import lists
from meanap.core.checks import check_count
from meanap.core.errors import InputError, quote
from meanap.core.result import distinct_names
from meanap.core.strings import look_up
from meanap.io.files import is_path, system_names
from meanap.ranking.formats.writing import scored_rows
from meanap.ranking.inputs import Run, only_moves
from meanap.ranking.loading import load_qrels, load_run
from meanap.ranking.options import Options
from meanap.ranking.order import sort_lists
from meanap.ranking.prepare import prepared
from meanap.ranking.rows import Block, Rows, gather

NORMS = ["minmax", "zscore", "rank", "none"]


def holds_qrels(path: str) -> bool:
    """Whether a file that may be qrels or a run is qrels: it is no run, or it only has grades."""
    # A pipe can be read only once.
    if not os.path.isfile(path):
        return False
    try:
        rows = load_qrels(path).rows
    except InputError:
        return False
    try:
        if load_run(path).order in ("ascending", "listed"):
            return False
    except InputError:
        return True
    values = set(np.unique(rows.values).tolist())
    repeat = len(values) < lists.lengths_of(rows.offsets).max()
    return values <= {0, 1} or (repeat and values <= set(range(-2, 6)))


def load_runs(runs: Any, order: Any = None, duplicates: str = "error") -> list[Run]:
    """Two or more runs under distinct names. `order` is one for all, or one for each."""
    sources = list(runs.values()) if isinstance(runs, Mapping) else runs
    if not isinstance(sources, list | tuple) or len(sources) < 2:
        raise InputError("Fusion needs two runs or more. Give a list, or a dict of them by name.")
    orders = list(order) if isinstance(order, list | tuple) else [order]
    if len(orders) not in (1, len(sources)):
        raise InputError(
            f"There are {len(orders)} orders for {len(sources)} runs. Give one, or one for each."
        )
    loaded = [
        prepared(load_run(source), Options.of({"order": each, "duplicates": duplicates}))
        for source, each in zip(sources, orders * len(sources), strict=False)
    ]
    if isinstance(runs, Mapping):
        loaded = [replace(run, name=str(name)) for run, name in zip(loaded, runs, strict=True)]
    elif all(map(is_path, sources)):
        loaded = [replace(r, name=n) for r, n in zip(loaded, system_names(sources), strict=True)]
    names = distinct_names(loaded)  # type: ignore[arg-type]
    return [replace(r, name=n) for r, n in zip(loaded, names, strict=True)]


def ranks(rows: Rows) -> np.ndarray:
    """Each row's rank from 1, with ties in the order that `meanap eval` gives them."""
    rank = np.empty(len(rows.values), np.int64)
    rank[sort_lists(rows.values, rows.offsets, rows.docs)] = lists.positions(rows.offsets)
    return rank


def normalised(run: Run, norm: str, k: float) -> np.ndarray:
    """A run's scores on a scale where a document that it lacks has 0, and none that it has less."""
    rows = scored_rows(run)
    if norm == "rank":
        return 1 / (k + ranks(rows))
    if not np.isfinite(rows.values).all():
        query, doc = map(quote, rows.name_row(int(np.isfinite(rows.values).argmin())))
        raise InputError(
            f"{run.source}: document {doc} has an infinite score for query {query}. "
            "Give it a finite one, or fuse by ranks with --norm rank."
        )
    offsets = np.unique(rows.offsets)
    lowest = np.minimum.reduceat(rows.values, offsets[:-1])
    if norm == "none":
        return rows.values - lists.spread(np.minimum(lowest, 0), offsets)
    # Halves, so that the difference of two finite scores is finite.
    lead = rows.values / 2 - lists.spread(lowest / 2, offsets)
    span = lists.spread(np.maximum.reduceat(lead, offsets[:-1]), offsets)
    scaled = np.where(span > 0, lists.ratio(lead, span), 1.0)
    if norm == "minmax":
        return scaled

    def means(values: np.ndarray) -> np.ndarray:
        return lists.spread(lists.sums(values, offsets) / lists.lengths_of(offsets), offsets)

    deviation = np.sqrt(means((scaled - means(scaled)) ** 2))
    return scaled / np.where(deviation > 0, deviation, 1)


class Pool:
    """`rows` has each query's documents once; row `j` of run `i` is `slots[i][j]` there."""

    def __init__(self, runs: Sequence[Run], norm: str, k: float) -> None:
        self.runs = runs
        starts = lists.offsets_of(np.array([len(run.rows.values) for run in runs]))
        # In place of a score, each row carries its position among the rows of all the runs.
        every = gather(
            Block.of_stretches(
                run.rows.queries,
                lists.lengths_of(run.rows.offsets),
                run.rows.docs,
                np.arange(start, stop, dtype=np.float64),
            )
            for run, start, stop in zip(runs, starts, starts[1:], strict=False)
        )
        first = look_up(every.docs, every.bounds()).first
        is_first = first == np.arange(len(first))
        self.rows = every.where(is_first)
        slots = np.empty(len(first), np.int64)
        slots[every.values.astype(np.int64)] = (np.cumsum(is_first) - 1)[first]
        self.slots = np.split(slots, starts[1:-1])
        for run, own in zip(runs, self.slots, strict=True):
            if (twice := np.bincount(own)[own] > 1).any():
                query, doc = map(quote, run.rows.name_row(int(twice.argmax())))
                raise InputError(
                    f"{run.source} has document {doc} twice for query {query}. Remove the repeat, "
                    "or keep its best place with --duplicates best (duplicates='best')."
                )
        self.scores = [normalised(run, norm, k) for run in runs]

    def __len__(self) -> int:
        return len(self.rows.values)

    def columns(self) -> np.ndarray:
        """The normalised scores as runs x rows."""
        columns = np.zeros((len(self.runs), len(self)))
        for column, slots, scores in zip(columns, self.slots, self.scores, strict=True):
            column[slots] = scores
        return columns

    def total(self, weights: Sequence[float] | np.ndarray) -> np.ndarray:
        """Each row's weighted sum."""
        total = np.zeros(len(self))
        for weight, slots, scores in zip(weights, self.slots, self.scores, strict=True):
            total[slots] += weight * scores
        return total

    def votes(self) -> np.ndarray:
        """How many runs have each row."""
        return np.bincount(np.concatenate(self.slots), minlength=len(self))

    def run(self, scores: np.ndarray, name: str, depth: int | None = None) -> Run:
        """These scores for the rows, down to rank `depth`."""
        run = Run(self.rows._replace(values=scores), "the fused run", name)
        if depth is None:
            return run
        check_count("depth", depth)
        return replace(run, rows=run.rows.where(ranks(run.rows) <= depth))

    def notes(self) -> list[str]:
        """Runs that seem to be upside down, or to use other ids than the rest."""
        notes, votes = [], self.votes()
        for run, slots in zip(self.runs, self.slots, strict=True):
            if not run.ascending and only_moves(run.rows, "up"):
                notes.append(
                    f"Scores rise down every list of {run.name}, and the highest was ranked first. "
                    "If they are distances or ranks, give each run its --order."
                )
            if len(slots) and votes[slots].max() == 1:
                notes.append(
                    f"No document of {run.name} is in another run for the same query. "
                    "Check that the runs use the same ids."
                )
        return notes
