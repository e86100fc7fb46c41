"""Tells which of the forms of qrels and runs a Python object is in."""

from collections.abc import Iterable, Mapping, Sized
from itertools import islice
from operator import itemgetter
from typing import Any, Literal

import numpy as np

from meanap.core.errors import InputError
from meanap.io.names import Choices, known_names, plain
from meanap.io.tables import is_frame
from meanap.io.tensors import to_numpy
from meanap.ranking.formats.roles import ROLES

Form = Literal["table", "array", "mapping", "lists"]
MAX_COLUMNS = 200
HEADERS = [
    *({"query", role} for role in ("doc", "retrieved", "relevant")),
    {"retrieved", "relevant"},
    {"score", "relevance"},
]


def form_of(source: Any, is_run: bool, columns: Choices | str | None) -> tuple[Form, Any]:
    """The form, and the source as that form's reader takes it."""
    if is_frame(source):
        return "table", source
    if hasattr(source, "tocsr"):
        return "array", source
    if hasattr(source, "iloc"):
        several = source.index.nlevels > 1
        return ("table", source.reset_index()) if several else ("mapping", _by_index(source))
    if isinstance(source, Mapping):
        if len(source) > MAX_COLUMNS or not _is_header(source, columns):
            return "mapping", source
        if any(isinstance(cell, str) or not isinstance(cell, Sized) for cell in source.values()):
            return "table", [source]
        if len({tuple(cells) for cells in source.values() if isinstance(cells, Mapping)}) > 1:
            return "mapping", source
        return "table", {name: _cells(column) for name, column in source.items()}
    if hasattr(source, "__array__"):
        array = to_numpy(source)
        if array.dtype.names:
            return "table", {name: array[name] for name in array.dtype.names}
        return ("lists", _unpadded(array)) if array.dtype.kind in "OUST" else ("array", array)
    if isinstance(source, bytes | set | frozenset) or not isinstance(source, Iterable):
        raise InputError(
            f"The {'run' if is_run else 'qrels'} cannot be a {type(source).__name__}. Give a path, "
            "a data frame, an array, or a dict with an entry for each query."
        )
    return _form_of_entries(list(source), is_run, columns)


def _is_header(keys: Iterable[Any], columns: Choices | str | None) -> bool:
    """Whether keys are a table's header rather than ids."""
    known = known_names(ROLES, columns)
    roles = {known.get(plain(key)) for key in islice(keys, MAX_COLUMNS) if isinstance(key, str)}
    return any(roles >= header for header in HEADERS)


def _form_of_entries(
    entries: list[Any], is_run: bool, columns: Choices | str | None
) -> tuple[Form, Any]:
    first = entries[0] if entries else ()
    if isinstance(first, Mapping):
        return "table" if _is_header(first, columns) else "lists", entries
    fields = getattr(first, "_fields", None)
    if fields is None and _is_triple(first):
        fields = ["query", "doc", "score" if is_run else "relevance"]
    if fields:
        if not all(isinstance(e, tuple | list) and len(e) == len(fields) for e in entries):
            raise InputError(f"Each record needs the fields of the first: {', '.join(fields)}.")
        return "table", dict(zip(fields, zip(*entries, strict=True), strict=True))
    if (matrix := _as_matrix(entries, is_run)) is not None:
        return "array", matrix
    return "lists", entries


def _is_triple(entry: Any) -> bool:
    """Whether an entry is (query, document, number), which no list of three ids looks like."""
    if not isinstance(entry, tuple | list) or len(entry) != 3:
        return False
    if isinstance(entry[0], str) and isinstance(entry[1], str):
        return isinstance(entry[2], int | float | np.number)
    return isinstance(entry, tuple) and isinstance(entry[2], float) and type(entry[0]) is int


def _as_matrix(entries: list[Any], is_run: bool) -> np.ndarray | None:
    """Lists as an array, if they hold padded ids or a score or a label for every document."""
    try:
        first = to_numpy(entries[0])
        if first.ndim != 1 or first.dtype.kind not in "biuf" or len(set(map(len, entries))) > 1:
            return None
        if first.dtype.kind == "i" and -1 in map(itemgetter(-1), entries):
            return to_numpy(entries)
        flags = not is_run and max(np.count_nonzero(first == grade) for grade in (0, 1)) > 1
        fractions = first.dtype.kind == "f" and (to_numpy(entries) % 1).any()
        if flags or fractions or first.dtype.kind == "b":
            return to_numpy(entries).astype(np.float64)
    except (LookupError, TypeError, ValueError):
        pass
    return None


def _cells(column: Any) -> Any:
    """pandas writes a column as a mapping from the row's label."""
    return list(column.values()) if isinstance(column, Mapping) else column


def _by_index(series: Any) -> dict[Any, Any]:
    if not series.index.is_unique:
        raise InputError("The Series has a query twice in its index. Give it as a data frame.")
    return series.to_dict()


def _unpadded(array: np.ndarray) -> list[Any]:
    entries = np.atleast_1d(array).tolist()
    if array.ndim != 2:
        return entries
    return [
        [doc for doc in row if doc not in (None, "", b"", -1) and doc == doc] for row in entries
    ]
