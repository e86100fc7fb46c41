"""What qrels, a run and the measures must agree on before they are joined."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from meanap.core import lists
from meanap.core.errors import InputError, plural, quote
from meanap.core.strings import Strings
from meanap.ranking.hits import is_relevant
from meanap.ranking.inputs import Qrels, Run
from meanap.ranking.measures.definition import Measure
from meanap.ranking.rows import Block, gather

MAX_UNLISTED = 50_000_000


def check_shapes(qrels: Qrels, run: Run) -> None:
    """Where position alone pairs queries or documents, both sides need the same number."""
    sizes = zip(qrels.shape, run.shape, ("query", "document"), ("queries", ""), strict=False)
    for judged, ranked, one, many in sizes:
        if judged != ranked:
            hint = " Floats are scores; give the top ids as integers." * (one == "document")
            raise InputError(
                f"There are {plural(judged, one, many)} in {qrels.source} and {ranked:,} in "
                f"{run.source}. They are paired by position: give both the same number.{hint}"
            )


def judgments_for(qrels: Qrels, measures: Sequence[Measure], rel: float | None) -> Qrels:
    """The qrels as these measures are to see them."""
    if not qrels.ratings and qrels.n_relevant is None:
        return qrels
    plain = [m for m in measures if not m.definition.graded]
    levels = {each["rel"] for each in (m.arguments(rel) for m in plain) if "rel" in each} or {rel}
    if qrels.ratings and None in levels:
        low, high = qrels.scale.min(initial=np.inf), qrels.top_grade
        raise InputError(
            f"The grades of {qrels.source} are ratings, from {low:g} to {high:g}. Say which count "
            f"as relevant: --rel {high:g} (rel={high:g}) takes those from {high:g} up."
        )
    if qrels.n_relevant is None:
        return qrels
    if len(levels) > 1:
        raise InputError(
            f"n_relevant in {qrels.source} counts at one level of relevance, and the measures "
            "have several. Give them the same rel."
        )
    return _with_unlisted(qrels, qrels.n_relevant, levels.pop())


def _with_unlisted(qrels: Qrels, totals: np.ndarray, rel: float | None) -> Qrels:
    """Add the relevant documents that `n_relevant` counts, at the lowest relevant grade."""
    queries, offsets, docs, grades = qrels.rows
    relevant = is_relevant(grades, rel)
    listed = np.diff(lists.kept(relevant, offsets))
    if (totals < listed).any():
        query = int((totals < listed).argmax())
        raise InputError(
            f"{qrels.source}: n_relevant of query {quote(queries[query])} is {totals[query]:g}, "
            f"but it has {plural(listed[query], 'relevant row')}. Count those as well."
        )
    if (totals - listed).sum() > MAX_UNLISTED:
        raise InputError(
            f"{qrels.source}: n_relevant adds more than {MAX_UNLISTED:,} documents to the table's. "
            "Check the column, or score the queries in parts."
        )
    added = (totals - listed).astype(np.int64)
    names = Strings.of(f"(unlisted {n + 1})" for n in range(added.max(initial=0)))
    unlisted = names.take(lists.positions(lists.offsets_of(added)) - 1)
    scale = qrels.scale[is_relevant(qrels.scale, rel)]
    grade = scale.min() if len(scale) else max(rel or 1, 1)
    codes = np.arange(len(queries))
    blocks = [
        Block(queries, codes, np.diff(offsets), docs, grades),
        Block(queries, codes, added, unlisted, np.full(len(unlisted), grade, np.float64)),
    ]
    return replace(qrels, rows=gather(blocks), n_relevant=None)
