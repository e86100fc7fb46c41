"""The one order of a ranking: by value, then by id descending or else as the rows came."""

from typing import NamedTuple

import numpy as np

from meanap.core import lists, threads
from meanap.core.strings import Bounds, Strings
from meanap.ranking import _order

_NO_IDS = Strings(np.zeros(1, np.int64), np.zeros(1, np.uint8))
CHUNK_ROWS = 1 << 18


def _sorter(values: np.ndarray, ids: Strings | None, ascending: bool, longest: int) -> _order.Order:
    by_id = ids is not None and len(ids.data) > 0
    ids = ids if ids is not None and by_id else _NO_IDS
    scratch = np.empty(longest + 1, np.int64)
    return _order.Order(values, ascending, by_id, ids.offsets, ids.data, scratch)


def sort_lists(
    values: np.ndarray, offsets: np.ndarray, ids: Strings | None = None, *, ascending: bool = False
) -> np.ndarray:
    """The rows in ranked order, list by list. Without `ids`, tied rows stay as they came.

    >>> sort_lists(np.array([1.0, 3, 2, 5, 5]), np.array([0, 3, 5]))
    array([1, 2, 0, 3, 4])
    """
    rows = np.arange(len(values))

    def sort(span: tuple[int, int]) -> None:
        part = offsets[span[0] : span[1] + 1]
        _sorter(values, ids, ascending, lists.lengths_of(part).max(initial=0)).sort_lists(
            part, rows
        )

    threads.parallel(sort, threads.spans(offsets, CHUNK_ROWS))
    return rows


class Placed(NamedTuple):
    """The keyed rows of each list in ranked order, and the first and last rank of their ties."""

    lengths: np.ndarray
    key: np.ndarray
    rank: np.ndarray
    tie_first: np.ndarray
    tie_last: np.ndarray


def place(
    values: np.ndarray, ids: Strings | None, bounds: Bounds, key: np.ndarray, *, ascending: bool
) -> Placed:
    """Rank only the rows whose `key`, as `look_up` gives it, is not -1."""
    starts, stops = bounds
    count = int(np.count_nonzero(key >= 0))
    placed = Placed(
        np.empty(len(starts), np.int64),
        *np.empty((2, count), np.int64),
        *np.empty((2, count), np.int32),
    )
    _sorter(values, ids, ascending, count).place(starts, stops, key, *placed)
    return placed
