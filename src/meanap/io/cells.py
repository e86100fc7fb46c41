"""Python values, of mixed types if need be, as an Arrow column."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import chain, islice
from typing import Any

import numpy as np
import pyarrow as pa

from meanap.core.lists import offsets_of

MAX_FIELDS = 100

_LISTS = (list, tuple, set, frozenset, np.ndarray, Mapping)
_MIXED = (pa.ArrowException, OverflowError, TypeError, UnicodeEncodeError)


def cell_text(value: Any) -> str | None:
    """A value as text. A whole float that holds all its digits reads as an integer.

    >>> cell_text(7.0), cell_text("007"), cell_text(float("nan"))
    ('7', '007', None)
    """
    if isinstance(value, float | np.floating) and value.is_integer() and abs(float(value)) < 2**53:
        return str(int(value))
    if not isinstance(value, str | int | float) and type(value).__name__ in ("NAType", "NaTType"):
        return None
    if value is None or (isinstance(value, float | np.floating) and np.isnan(value)):
        return None
    return str(value).encode(errors="backslashreplace").decode()


def to_arrow(values: Sequence[Any] | np.ndarray) -> pa.ChunkedArray:
    """A column of single values, or of lists where any cell holds several.

    A list's items are single values, records, or pairs with the fields `key` and `value`.
    A mapping is a list of such pairs.
    """
    if not isinstance(next((value for value in values if value is not None), None), _LISTS):
        with suppress(*_MIXED):
            return _chunked(pa.array(values, from_pandas=True))
    kinds = set(map(type, values))
    if not any(issubclass(kind, _LISTS) for kind in kinds):
        return _chunked(_scalars(values))
    cells = values if kinds <= {list, tuple} else list(map(_items, values))
    offsets = offsets_of(np.fromiter(map(len, cells), np.int64, len(cells)))
    items = _flat(list(chain.from_iterable(cells)))
    return _chunked(pa.LargeListArray.from_arrays(offsets, items))


def _chunked(array: pa.Array | pa.ChunkedArray) -> pa.ChunkedArray:
    return array if isinstance(array, pa.ChunkedArray) else pa.chunked_array([array])


def _items(cell: Any) -> Any:
    if isinstance(cell, np.ndarray):
        return np.atleast_1d(cell).tolist()
    if isinstance(cell, _LISTS):
        return cell.items() if isinstance(cell, Mapping) else cell
    return () if cell_text(cell) in (None, "") else (cell,)


def _flat(items: list[Any]) -> pa.Array:
    kinds = set(map(type, items))
    if kinds and all(issubclass(kind, Mapping) for kind in kinds):
        keys = list(islice(dict.fromkeys(chain.from_iterable(items)), MAX_FIELDS))
        fields = {str(key): [item.get(key) for item in items] for key in keys or [""]}
    elif kinds and kinds <= {list, tuple} and set(map(len, items)) == {2}:
        fields = {"key": [item[0] for item in items], "value": [item[1] for item in items]}
    else:
        return _scalars(items)
    return pa.StructArray.from_arrays(list(map(_scalars, fields.values())), list(fields))


def _scalars(values: Sequence[Any] | np.ndarray) -> pa.Array:
    """Single values. A list or record among them is missing."""
    if any(issubclass(kind, _LISTS) for kind in set(map(type, values))):
        values = [None if isinstance(value, _LISTS) else value for value in values]
    try:
        array = pa.array(values, from_pandas=True)
    except _MIXED:
        return pa.array(list(map(cell_text, values)), pa.large_string())
    return array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array
