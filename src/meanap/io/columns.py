"""A table's columns as ids, text or numbers, with errors that name the row."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import reduce
from typing import TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from meanap.core.errors import InputError, quote
from meanap.core.strings import Strings
from meanap.core.threads import parallel
from meanap.io.names import Choices, Roles, find_columns

Column: TypeAlias = pa.ChunkedArray
Place = Callable[[int], str]

PIECE_ROWS = 1 << 19

_OTHER_TEXT = re.compile(r"null|string_view|\w*binary")
_YES, _NO = "true|yes", "false|no"
_NOT_A_NUMBER = "is not a number. Write a plain one, such as -1234.5, or remove the row."


def is_text(column: Column) -> bool:
    """Whether a column holds strings, with offsets of either width."""
    return pa.types.is_string(column.type) or pa.types.is_large_string(column.type)


def is_list(column: Column) -> bool:
    """Whether each cell holds several values: a list, or a mapping."""
    return pa.types.is_nested(column.type)


def per_chunk(function: Callable[[pa.Array], pa.Array], column: Column) -> Column:
    """Apply an Arrow function to a column's chunks on threads."""
    return pa.chunked_array(parallel(function, _pieces(column)))


def _pieces(column: Column) -> list[pa.Array]:
    starts = ((chunk, range(0, len(chunk), PIECE_ROWS)) for chunk in column.chunks)
    pieces = [chunk.slice(start, PIECE_ROWS) for chunk, each in starts for start in each]
    return pieces or [column.combine_chunks()]


def trimmed(column: Column) -> Column:
    """Text as typed into a cell: without its padding, and missing if nothing else is there."""

    def trim(chunk: pa.Array) -> pa.Array:
        text = np.frombuffer(chunk.buffers()[2] or b"", np.int8)
        # As signed bytes, spaces, control characters and all that is not ASCII lie lowest.
        chunk = pc.utf8_trim_whitespace(chunk) if text.min(initial=127) <= ord(" ") else chunk
        filled = pc.binary_length(chunk).cast(pa.bool_())
        return pc.if_else(filled, chunk, None) if filled.false_count else chunk

    return per_chunk(trim, column) if is_text(column) else column


def as_numpy(column: Column | pa.Array) -> np.ndarray:
    """Numbers or flags as an array, with NaN where one is missing."""
    chunks = getattr(column, "chunks", [column]) or [column.combine_chunks()]
    if column.null_count or pa.types.is_boolean(column.type):
        arrays = [chunk.to_numpy(zero_copy_only=False) for chunk in chunks]
    else:
        # Unlike `to_numpy`, this does not import pandas, which takes longer than most evaluations.
        arrays = list(map(np.from_dlpack, chunks))
    return arrays[0] if len(arrays) == 1 else np.concatenate(arrays)


def arrow_copy(data: bytes | memoryview) -> pa.Buffer:
    """Bytes for Arrow's readers, whose threads crash if they free Python's memory at exit."""
    buffer = pa.allocate_buffer(len(data))
    memoryview(buffer).cast("B")[:] = data
    return buffer


def first_true(flags: Column | pa.Array) -> int:
    """The index of the first true flag."""
    return pc.index(flags, True).as_py()


def _thousands(mark: str) -> str:
    """A pattern for numbers in which the mark, if it occurs, could group thousands."""
    return rf"^[^{mark}]*$|^[-+]?[1-9]\d{{0,2}}({mark}\d{{3}})+$"


@dataclass(frozen=True)
class Columns:
    """Columns of equal length, by role.

    `names` gives each one's header, and `place(row)` says where the user finds a row, as in
    "row 7". `decimal_comma` says that "1,234" is a fraction here.
    """

    source: str
    names: Mapping[str, str]
    arrays: Mapping[str, Column]
    place: Place
    decimal_comma: bool = False

    def __contains__(self, role: str) -> bool:
        return role in self.arrays

    def __len__(self) -> int:
        return len(next(iter(self.arrays.values()), ()))

    def error(self, row: int, problem: str) -> InputError:
        """An error about one row."""
        return InputError(f"{self.source}, {self.place(int(row))}: {problem}".removeprefix(", "))

    def take(self, rows: np.ndarray) -> "Columns":
        """Only the rows with these indices."""
        arrays = {role: column.take(rows) for role, column in self.arrays.items()}
        return replace(self, arrays=arrays, place=lambda row: self.place(int(rows[row])))

    def without_empty_rows(self) -> "Columns":
        """Only the rows with a value in some column."""
        if not self.arrays or not all(column.null_count for column in self.arrays.values()):
            return self
        filled = reduce(pc.or_, (column.is_valid() for column in self.arrays.values()))
        return self.take(np.flatnonzero(as_numpy(filled)))

    def ids(self, role: str) -> Column:
        """A column as strings or integers, none missing. Whole floats count as integers."""
        return self._filled(role, self._labels(role))

    def text(self, role: str, *, missing: str | None = None) -> Column:
        """A column as strings. An empty cell is an error, unless `missing` stands in for it."""
        column = self.ids(role) if missing is None else self._labels(role)
        if not is_text(column):
            column = per_chunk(lambda chunk: chunk.cast(pa.string()), column)
        return column.fill_null(missing) if column.null_count else column

    def strings(self, role: str) -> Strings:
        """A column as ids in the kernels' layout."""
        column = self.ids(role)
        if is_text(column) or pa.types.is_uint64(column.type):
            return Strings.of_arrow(column.cast(pa.large_string()).combine_chunks())
        return Strings.of_integers(as_numpy(column))

    def stretches(self, role: str) -> tuple[Strings, np.ndarray, np.ndarray]:
        """A column's distinct ids, and for each stretch of equal rows its id's index and length."""

        def squeeze(chunk: pa.Array) -> tuple[pa.Array, np.ndarray]:
            coded = pa.types.is_dictionary(chunk.type)
            runs = pc.run_end_encode(chunk.indices if coded else chunk, run_end_type=pa.int64())
            heads = type(chunk).from_arrays(runs.values, chunk.dictionary) if coded else runs.values
            return heads, np.diff(as_numpy(runs.run_ends), prepend=0)

        column = self.arrays[role]
        column = column if pa.types.is_dictionary(column.type) else self.ids(role)
        heads, parts = zip(*parallel(squeeze, _pieces(column)), strict=True)
        lengths = np.concatenate(parts)
        firsts = replace(
            self,
            arrays={role: pa.chunked_array(heads)},
            place=lambda stretch: self.place(int(lengths[:stretch].sum())),
        )
        coded = firsts.ids(role).combine_chunks().dictionary_encode()
        return Strings.of_arrow(coded.dictionary), as_numpy(coded.indices).astype(np.int64), lengths

    def numbers(self, role: str, *, missing: float | None = None) -> np.ndarray:
        """A column as float64. An empty cell or NaN is an error, unless `missing` stands in."""
        column, types = self._scalars(role), pa.types
        if types.is_decimal(column.type) or types.is_temporal(column.type):
            column = column.cast(pa.string())
        if is_text(column):
            column = self._parsed(role, column)
        if missing is None:
            self._filled(role, column)
        values = as_numpy(column.cast(pa.float64(), safe=False))
        if len(values) and np.isnan(values.min()):
            if missing is None:
                raise self.bad_cell(role, int(np.isnan(values).argmax()), _NOT_A_NUMBER)
            values = np.where(np.isnan(values), missing, values)
        return values

    def plain(self, role: str) -> Column:
        """A column without the encodings that Arrow, pandas and Polars may have given it."""
        column = self.arrays[role]
        if pa.types.is_dictionary(column.type):
            values = column.type.value_type
            wide = pa.large_string() if pa.types.is_string_view(values) else values
            column = column.cast(pa.dictionary(column.type.index_type, wide)).cast(wide)
        if _OTHER_TEXT.match(str(column.type)):
            return self._cast(role, column, pa.large_string(), "is not UTF-8 text. Decode it.")
        return column

    def _scalars(self, role: str) -> Column:
        if is_list(self.arrays[role]):
            raise InputError(
                f"{self.source}: the column {quote(self.names[role])} holds lists or records. "
                "Give one value in each row."
            )
        return self.plain(role)

    def _labels(self, role: str) -> Column:
        column = self._scalars(role)
        if is_text(column) or pa.types.is_integer(column.type):
            return column
        if isinstance(column.type, pa.BaseExtensionType):
            return pa.chunked_array([[v and str(v) for v in column.to_pylist()]], pa.string())
        if not pa.types.is_floating(column.type):
            return column.cast(pa.string())
        values = as_numpy(column)
        if (rounded := np.abs(values) >= 2.0 ** (np.finfo(values.dtype).nmant + 1)).any():
            raise self.bad_cell(
                role,
                int(rounded.argmax()),
                "is a float too large to hold every digit of an id. Store ids as text or integers.",
            )
        whole = values == np.trunc(values)
        integers = pa.array(np.where(whole, values, 0).astype(np.int64), mask=~whole)
        if whole.all():
            return pa.chunked_array([integers])
        fractions = pa.array(values, from_pandas=True).cast(pa.string())
        return pa.chunked_array([pc.coalesce(integers.cast(pa.string()), fractions)])

    def _filled(self, role: str, column: Column) -> Column:
        if column.null_count:
            raise self.error(
                first_true(column.is_null()),
                f"{quote(self.names[role])} is empty. Fill it in or remove the row.",
            )
        return column

    def _parsed(self, role: str, column: Column) -> Column:
        if self.decimal_comma and pc.any(pc.match_substring(column, ".")).as_py():
            parts = (pc.match_substring_regex(p, _thousands(r"\.")) for p in (column[:99], column))
            grouped = not any(pc.all(part).as_py() is False for part in parts)
            if grouped and pc.any(pc.match_substring_regex(column, r"^\d{3}$")).as_py():
                raise self._unclear(role, pc.match_substring(column, "."), "point")
        try:
            return per_chunk(lambda chunk: chunk.cast(pa.float64()), column)
        except pa.ArrowInvalid:
            column = pc.replace_substring(trimmed(column), "\N{MINUS SIGN}", "-")

        def matches(pattern: str) -> Column:
            return pc.match_substring_regex(column, pattern, ignore_case=True)

        if pc.all(matches(f"^({_YES}|{_NO})$")).as_py():
            return matches(_YES)
        commas = pc.match_substring(column, ",")
        if pc.any(commas).as_py():
            if pc.any(pc.match_substring(column, ".")).as_py() or (
                not self.decimal_comma and pc.all(matches(_thousands(","))).as_py()
            ):
                raise self._unclear(role, commas, "comma")
            column = pc.replace_substring(column, ",", ".")
        return self._cast(role, column, pa.float64(), _NOT_A_NUMBER)

    def _unclear(self, role: str, marked: Column, mark: str) -> InputError:
        return self.bad_cell(
            role,
            first_true(marked),
            f"has a {mark} that could mark decimals or thousands. "
            "Write the column with one decimal mark and no thousands separators.",
        )

    def _cast(self, role: str, column: Column, kind: pa.DataType, problem: str) -> Column:
        try:
            return per_chunk(lambda chunk: chunk.cast(kind), column)
        except pa.ArrowInvalid:
            first, stop = 0, len(column)
        # Arrow does not say which row it refused: halve the rows until one is left.
        while stop - first > 1:
            middle = (first + stop) // 2
            try:
                column[first:middle].cast(kind)
                first = middle
            except pa.ArrowInvalid:
                stop = middle
        raise self.bad_cell(role, first, problem)

    def bad_cell(self, role: str, row: int, problem: str) -> InputError:
        """An error about one cell, which it quotes."""
        value = quote(self.arrays[role][row].as_py())
        under = f" under {quote(self.names[role])}" * bool(self.names[role])
        return self.error(row, f"{value}{under} {problem}")


@dataclass(frozen=True)
class Sheet:
    """A table whose header is known. `load` gives the columns at some positions, once."""

    source: str
    names: list[str]
    load: Callable[[list[int]], tuple[list[Column], Place]]
    decimal_comma: bool = False

    def find(
        self, roles: Roles, columns: Choices | str | None = None, *, required: Iterable[str] = ()
    ) -> dict[str, str]:
        """The name of the column for each role that has one."""
        return find_columns(self.names, roles, columns, required=required, source=self.source)

    def read(self, names: Mapping[str, str]) -> Columns:
        """The columns that `names` gives for each role, without the rows where all are empty."""
        positions = {name: position for position, name in enumerate(self.names)}
        wanted = list(dict.fromkeys(names.values()))
        loaded, place = self.load([positions[name] for name in wanted]) if wanted else ([], str)
        by_name = dict(zip(wanted, loaded, strict=True))
        arrays = {role: by_name[name] for role, name in names.items()}
        return Columns(self.source, names, arrays, place, self.decimal_comma).without_empty_rows()
