"""What qrels, a run and the measures must agree on before they are joined."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from meanap.core import lists
from meanap.core.errors import InputError, plural, quote, sample
from meanap.core.strings import Strings, look_up
from meanap.io.names import no_column
from meanap.ranking.formats.roles import ROLES
from meanap.ranking.hits import is_relevant
from meanap.ranking.inputs import Qrels, Run
from meanap.ranking.measures.definition import Measure
from meanap.ranking.pieces import Pieces
from meanap.ranking.rows import Block, gather

MAX_UNLISTED = 50_000_000


def check_pairing(qrels: Qrels, run: Run) -> None:
    """Refuse inputs whose positions, standing in for ids, do not mean the same on both sides."""
    check_shapes(qrels, run)
    if run.has_ids and not qrels.has_ids:
        raise no_column(qrels.headers, "doc", ROLES, qrels.source)
    if len(run.shape) < 2 or len(qrels.shape) > 1:
        return
    width = run.shape[1]
    if qrels.shape and width > 1 and (lists.lengths_of(qrels.rows.offsets) == width).all():
        raise InputError(
            f"Each row of {qrels.source} has as many entries as {run.source} has columns, and was "
            "read as ids. If they are grades, give them as an array of floats."
        )
    column = qrels.rows.docs.index_in(Strings.of_integers(np.arange(width)))
    if (column < 0).any():
        query, doc = map(quote, qrels.rows.name_row(int(column.argmin())))
        raise InputError(
            f"{qrels.source}: document {doc} of query {query} is not among the columns 0 to "
            f"{width - 1} of {run.source}. Floats score every document; give top ids as integers."
        )


def check_shapes(qrels: Qrels, run: Run) -> None:
    """Where position alone pairs queries or documents, both sides need the same number."""
    sizes = zip(qrels.shape, run.shape, ("query", "document"), ("queries", ""), strict=False)
    for judged, ranked, one, many in sizes:
        if judged != ranked:
            hint = " Floats are scores; give the top ids as integers." * (one == "document")
            raise InputError(
                f"Found {plural(judged, one, many)} in {qrels.source} and {ranked:,} in "
                f"{run.source}. They are paired by position: give both the same number.{hint}"
            )


def on_accents(qrels: Qrels, run: Run) -> list[str]:
    """A note on ids that look the same, but whose accents are composed on only one side."""
    judged = qrels.rows
    if judged.docs.bytes.max(initial=0) < 128 or isinstance(run.rows, Pieces):
        return []
    from unicodedata import normalize

    docs = judged.docs.tolist()
    others = [normalize("NFD" if normalize("NFC", doc) == doc else "NFC", doc) for doc in docs]
    differs = np.array([other != doc for doc, other in zip(docs, others, strict=True)])
    respelt = judged._replace(docs=Strings.of(others)).where(differs)
    bounds = run.rows.bounds(
        np.where(lists.lengths_of(respelt.offsets), judged.queries.index_in(run.rows.queries), -1)
    )
    found = look_up(run.rows.docs, bounds, respelt.docs, respelt.bounds()).key
    if not len(found := found[found >= 0]):
        return []
    return [
        f"Not matched: {plural(len(found), 'id')} ({sample(respelt.docs.take(found[:4]))}) whose "
        "accents are separate characters on one side only. Normalise both sides to Unicode NFC."
    ]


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
    listed = lists.lengths_of(lists.kept(relevant, offsets))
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
        Block(queries, codes, lists.lengths_of(offsets), docs, grades),
        Block(queries, codes, added, unlisted, np.full(len(unlisted), grade, np.float64)),
    ]
    return replace(qrels, rows=gather(blocks), n_relevant=None)
