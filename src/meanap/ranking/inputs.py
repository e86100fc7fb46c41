"""Qrels and runs, once they are loaded."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Literal

import numpy as np

from meanap.core import lists, threads
from meanap.core.errors import InputError, plural, quote
from meanap.core.strings import look_up
from meanap.ranking.order import sort_lists
from meanap.ranking.pieces import Pieces
from meanap.ranking.rows import Rows

if TYPE_CHECKING:
    from meanap.io.columns import Sheet

CHUNK_ROWS = 1 << 17


def repeats(rows: Rows) -> tuple[np.ndarray, np.ndarray]:
    """The rows whose document came earlier in their query, and the rows where it first did."""

    def find(span: tuple[int, int]) -> np.ndarray:
        found = look_up(rows.docs, rows.bounds(slice(*span)))
        first = found.first if found.n_repeats else found.first[:0]
        again = np.flatnonzero(first != np.arange(len(first)))
        return np.stack([again, first[again]]) + rows.offsets[span[0]]

    again, first = np.hstack(threads.parallel(find, threads.spans(rows.offsets, CHUNK_ROWS)))
    return again, first


def _as_dict(rows: Rows) -> dict[str, dict[str, float]]:
    docs, values = rows.docs.tolist(), rows.values.tolist()
    starts, stops = (bound.tolist() for bound in rows.bounds())
    return {
        query: dict(zip(docs[start:stop], values[start:stop], strict=True))
        for query, start, stop in zip(rows.queries, starts, stops, strict=True)
    }


@dataclass(frozen=True, eq=False, repr=False)
class Qrels:
    """Relevance judgments, each document once per query. `source` names them in messages.

    `shape` counts the queries, and the documents, where their ids are only positions. From a table
    come its `sheet`, whether the grades are `ratings`, and each query's `n_relevant` if it says.
    Without `has_ids`, the documents are that table's row numbers.
    A batch of larger qrels has the `extreme_grades` of them all.
    """

    rows: Rows
    source: str = "the qrels"
    notes: tuple[str, ...] = ()
    shape: tuple[int, ...] = ()
    sheet: "Sheet | None" = None
    has_ids: bool = True
    ratings: bool = False
    n_relevant: np.ndarray | None = None
    extreme_grades: np.ndarray | None = None

    @classmethod
    def checked(cls, rows: Rows, source: str) -> "Qrels":
        """Merge repeated judgments; refuse those that disagree, and grades that are not finite."""
        if not np.isfinite(rows.values).all():
            row = int(np.flatnonzero(~np.isfinite(rows.values))[0])
            query, doc = map(quote, rows.name_row(row))
            raise InputError(
                f"{source}: the grade of document {doc} for query {query} is {rows.values[row]}. "
                "Give it a finite number."
            )
        again, first = repeats(rows)
        if not len(again):
            return cls(rows, source)
        clashes = np.flatnonzero(rows.values[again] != rows.values[first])
        if len(clashes):
            row, earlier = again[clashes[0]], first[clashes[0]]
            query, doc = map(quote, rows.name_row(row))
            raise InputError(
                f"{source}: document {doc} is judged twice for query {query}, as "
                f"{rows.values[earlier]:g} and {rows.values[row]:g}. Keep one of the judgments."
            )
        keep = np.ones(len(rows.values), bool)
        keep[again] = False
        return cls(rows.where(keep), source)

    @property
    def headers(self) -> tuple[str, ...]:
        """The names of the columns, if these came from a table."""
        return tuple(self.sheet.names) if self.sheet else ()

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"sheet": None}

    @property
    def scale(self) -> np.ndarray:
        """Grades that include the highest, the lowest, and the lowest that is relevant."""
        return self.rows.values if self.extreme_grades is None else self.extreme_grades

    @cached_property
    def top_grade(self) -> float:
        """The highest grade of all."""
        return float(self.scale.max(initial=0))

    @cached_property
    def fingerprint(self) -> str:
        """A digest that depends on the judgments alone, not on their order or format."""
        import hashlib

        queries, offsets, docs, grades = self.rows
        by_id = sort_lists(np.zeros(len(queries)), np.array([0, len(queries)]), queries)
        picked, sorted_offsets = lists.pick(offsets, by_id)
        rows = sort_lists(grades, offsets, docs)[picked]
        digest = hashlib.sha256()
        for ids in (queries.take(by_id), docs.take(rows)):
            digest.update(ids.offsets.astype("<i8").data)
            digest.update(ids.data.data)
        digest.update(sorted_offsets.astype("<i8").data)
        digest.update((grades[rows] + 0.0).astype("<f8").data)
        return digest.hexdigest()[:32]

    def to_dict(self) -> dict[str, dict[str, float]]:
        """As `{query: {document: grade}}`."""
        return _as_dict(self.rows)

    def __repr__(self) -> str:
        queries = plural(len(self.rows.queries), "query", "queries")
        return f"<Qrels: {plural(len(self.rows.docs), 'judgment')} for {queries}>"


def joint_fingerprint(qrels: Qrels, excluded: Qrels | None) -> str:
    """A digest of what a run is scored on."""
    return qrels.fingerprint + ("" if excluded is None else f"-{excluded.fingerprint}")


@dataclass(frozen=True, eq=False, repr=False)
class Run:
    """One system's rankings. `source` names them in messages, and `tag` is a TREC run's own name.

    `order` says how the values rank: scores are `descending`, distances and ranks `ascending`.
    Rankings given as lists are `listed`, which no option reverses. An `unclear` run needs `order=`.
    `shape`, `headers` and `has_ids` are as in `Qrels`.
    """

    rows: Rows
    source: str = "the run"
    name: str = "run"
    order: Literal["descending", "ascending", "listed", "unclear"] = "descending"
    tag: str = ""
    notes: tuple[str, ...] = ()
    shape: tuple[int, ...] = ()
    headers: tuple[str, ...] = ()
    has_ids: bool = True

    @property
    def ascending(self) -> bool:
        """Whether the lowest value comes first."""
        return self.order != "descending"

    def to_dict(self) -> dict[str, dict[str, float]]:
        """As `{query: {document: value}}`."""
        return _as_dict(self.rows)

    def __repr__(self) -> str:
        queries = plural(len(self.rows.queries), "query", "queries")
        if isinstance(self.rows, Pieces):
            return f"<Run {quote(self.name)}: a matrix for {queries}>"
        return f"<Run {quote(self.name)}: {plural(len(self.rows.docs), 'row')} for {queries}>"


def only_moves(rows: Rows, direction: Literal["up", "down"]) -> bool:
    """Whether the values move that way somewhere down a list, and the other way nowhere."""
    moved = False
    for first, stop in threads.spans(rows.offsets, CHUNK_ROWS):
        offsets = rows.offsets[first : stop + 1]
        values = rows.values[offsets[0] : offsets[-1]]
        inside = np.ones(len(values) + 1, bool)
        inside[offsets - offsets[0]] = False
        up, down = (values[1:] > values[:-1]), (values[1:] < values[:-1])
        along, against = (up, down) if direction == "up" else (down, up)
        if (against & inside[1:-1]).any():
            return False
        moved |= bool((along & inside[1:-1]).any())
    return moved
