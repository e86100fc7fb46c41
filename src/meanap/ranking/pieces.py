"""Rows that are made a few queries at a time, so that a matrix is never held as ids all at once."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any, cast

import numpy as np

from meanap.core.strings import Bounds, Strings
from meanap.ranking.rows import Rows


class Pieces:
    """Stands in for `Rows`. Whatever asks for more than a piece gets all the rows made, once.

    `piece(indices)` gives the rows of those queries, and no query has more than `width`.
    """

    def __init__(self, queries: Strings, width: int, piece: Callable[[np.ndarray], Rows]) -> None:
        self.queries, self.width, self.piece = queries, width, piece

    def as_rows(self) -> Rows:
        return cast(Rows, self)

    def then(self, change: Callable[[Rows, np.ndarray], Rows]) -> Rows:
        """The same queries, with a change made to each piece."""
        changed = Pieces(self.queries, self.width, lambda some: change(self.piece(some), some))
        return changed.as_rows()

    @cached_property
    def whole(self) -> Rows:
        return self.piece(np.arange(len(self.queries)))

    def __getattr__(self, name: str) -> Any:
        if not hasattr(Rows, name) or name.startswith("__"):
            raise AttributeError(name)
        return getattr(self.whole, name)

    def __reduce__(self) -> tuple[Any, ...]:
        return Rows, tuple(self.whole)

    def __iter__(self) -> Iterator[Any]:
        return iter(self.whole)


def part(rows: Rows, queries: np.ndarray) -> tuple[Rows, Bounds]:
    """Rows that hold those of some queries, and where each one's are. Index -1 has none."""
    if not isinstance(rows, Pieces):
        return rows, rows.bounds(queries)
    present = queries >= 0
    piece = rows.piece(queries[present])
    return piece, piece.bounds(np.where(present, np.cumsum(present) - 1, -1))


def most_rows(rows: Rows, queries: np.ndarray) -> np.ndarray:
    """For each of these queries, a limit on its number of rows."""
    if isinstance(rows, Pieces):
        return np.where(queries < 0, 0, rows.width)
    starts, stops = rows.bounds(queries)
    return stops - starts


def specimen(rows: Rows) -> Rows:
    """Rows to take examples from: all of them, unless they would have to be made."""
    return rows.piece(np.arange(min(len(rows.queries), 4))) if isinstance(rows, Pieces) else rows
