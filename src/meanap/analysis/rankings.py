"""The documents behind a ranking result, and which of its measures to analyse."""

from typing import Any, NamedTuple

import numpy as np

from meanap.core import lists
from meanap.core.errors import InputError
from meanap.core.strings import Strings, look_up
from meanap.ranking.measures.definition import Measure
from meanap.ranking.measures.names import parse_measure
from meanap.ranking.order import sort_lists
from meanap.ranking.pieces import part
from meanap.ranking.result import RankingResult

# Under these rules a tie has no one order to show.
ORDERLESS = ("expected", "threshold")


def chosen_ap(result: RankingResult | None, measure: Any = None) -> Measure:
    """The AP that was asked for, or else the result's first, or else plain AP."""
    if measure is None:
        own = result.measures.values() if result is not None else ()
        return next((m for m in own if m.definition.name == "AP"), parse_measure("AP"))
    chosen = parse_measure(measure if result is None else result.canonical(measure))
    if chosen.definition.name != "AP":
        raise InputError(f"This works on AP, not on {chosen}. Give a form of AP, such as AP@10.")
    return chosen


def is_judged_only(measure: Measure) -> bool:
    """Whether the measure itself removes unjudged documents."""
    return ("judged_only", True) in measure.parameters


class Rankings(NamedTuple):
    """Lists in the order in which they were scored. A `judgment` is a row of the qrels, or -1."""

    offsets: np.ndarray
    docs: Strings
    judgment: np.ndarray
    grades: np.ndarray


def rankings_of(result: RankingResult, queries: np.ndarray, measure: Measure) -> Rankings:
    """What some of the scored queries retrieved. An unjudged document has the grade -inf."""
    run, qrels, options = result.ranked, result.qrels.rows, result.options
    held, (starts, stops) = part(run.rows, result.run_query[queries])
    offsets = lists.offsets_of(stops - starts)
    rows = lists.spread(starts - 1, offsets) + lists.positions(offsets)
    docs, scores = held.docs.take(rows), held.values[rows]
    judged = qrels.bounds(result.qrels_query[queries])
    judgment = look_up(docs, (offsets[:-1], offsets[1:]), qrels.docs, judged).key
    grades = np.full(len(rows), -np.inf)
    grades[judgment >= 0] = qrels.values[judgment[judgment >= 0]]

    tie_breaker = None if options.ties == "input" else docs
    order = sort_lists(scores, offsets, tie_breaker, ascending=run.ascending)
    kept = lists.positions(offsets) <= (options.depth or np.inf)
    if options.judged_only or is_judged_only(measure):
        kept &= grades[order] >= 0
    order, offsets = order[kept], lists.kept(kept, offsets)
    if options.ties in ("best", "worst"):
        ties = np.union1d(offsets, np.flatnonzero(scores[order][1:] != scores[order][:-1]) + 1)
        order = order[sort_lists(grades[order], ties, ascending=options.ties == "worst")]
    return Rankings(offsets, docs.take(order), judgment[order], grades[order])
