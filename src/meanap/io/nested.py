"""Columns that hold a list in each cell, as Arrow lists or written out as text."""

import ast
import re
from itertools import chain

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from meanap.core import lists
from meanap.io.cells import to_arrow
from meanap.io.columns import Column, Columns, as_numpy, first_true, is_list, is_text, trimmed

_BRACKETED = r"(?s)^(?:\[(.*)\]|\{(.*)\}|\((.*)\)|set\(\))$"
_NUMPY_SCALAR = r"np\.\w+\(([^()]*)\)"
_QUOTED = r"""'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*\""""
_SEPARATORS = "|;,"
_REMEDY = 'Write each list as JSON, as in ["a", "b"].'


def explode(table: Columns, role: str) -> tuple[np.ndarray, Columns]:
    """The offsets of each row's items, and the items: under `role`, or by field if records.

    An empty cell is an empty list, and a single value a list of one.
    """
    column = table.plain(role)
    if is_text(column):
        column = _from_text(table, role, trimmed(column))
    if pa.types.is_struct(column.type):
        present = [
            {key: value for key, value in (cell or {}).items() if value is not None}
            for cell in column.to_pylist()
        ]
        column = to_arrow(present)
    if pa.types.is_map(column.type):
        column = column.cast(pa.list_(column.type.field(0).type))
    if is_list(column):
        lengths = np.nan_to_num(as_numpy(pc.list_value_length(column)))
        items = pc.list_flatten(column)
    else:
        lengths, items = as_numpy(column.is_valid()), column.drop_null()
    offsets = lists.offsets_of(lengths.astype(np.int64))

    def place(item: int) -> str:
        row = int(np.searchsorted(offsets, item, "right")) - 1
        return f"{table.place(row)}, item {item - offsets[row] + 1}"

    if pa.types.is_struct(items.type):
        arrays = dict(zip(items.type.names, items.flatten(), strict=True))
        return offsets, Columns(table.source, {name: name for name in arrays}, arrays, place)
    return offsets, Columns(table.source, {role: table.names[role]}, {role: items}, place)


def _from_text(table: Columns, role: str, cells: Column) -> Column:
    def refuse(pattern: str, problem: str) -> None:
        if pc.any(found := pc.match_substring_regex(cells, pattern)).as_py():
            raise table.bad_cell(role, first_true(found), f"{problem} {_REMEDY}")

    if pc.any(pc.match_substring_regex(cells, _BRACKETED)).as_py():
        # What Python prints is JSON in other quotes, unless it needs escapes.
        exact = pc.any(pc.match_substring_regex(cells, r'["\\]')).as_py()
        texts = cells if exact else pc.replace_substring(cells, "'", '"')
        try:
            return to_arrow(list(map(msgspec.json.decode, texts.fill_null("[]").to_pylist())))
        except (msgspec.DecodeError, RecursionError):
            cells = pc.replace_substring_regex(cells, _BRACKETED, r"\1\2\3")
            cells = trimmed(pc.replace_substring_regex(cells, _NUMPY_SCALAR, r"\1"))
    refuse(r"^[\[{(]|(^|[\s,])\.\.\.([\s,]|$)", "is cut short or is no plain list.")
    if pc.any(pc.match_substring_regex(cells, "^['\"]")).as_py():
        return _from_literals(table, role, cells)
    marks = [mark for mark in _SEPARATORS if pc.any(pc.match_substring(cells, mark)).as_py()]
    if len(marks) > 1:
        refuse(re.escape(marks[0]), f"may be separated by {marks[0]!r} or {marks[1]!r}.")
    if not marks and not pc.any(pc.match_substring(cells, "\n")).as_py():
        refuse(r"^[^\d\s]+\s|\s[^\d\s]+(\s|$)", "may be one id or several.")
        return pc.utf8_split_whitespace(cells)
    mark = re.escape(marks[0]) if marks else r"\n"
    cells = trimmed(pc.replace_substring_regex(cells, rf"{mark}$", ""))
    return pc.split_pattern_regex(cells, rf"\s*{mark}\s*")


def _from_literals(table: Columns, role: str, cells: Column) -> Column:
    """Lists of strings as Python and NumPy print them, less their brackets."""
    token = rf"{_QUOTED}|-?\d+"
    sound = pc.match_substring_regex(cells, rf"^(({token})(,\s*|\s+|$))*$")
    if not pc.all(sound).as_py():
        raise table.bad_cell(role, first_true(pc.invert(sound)), f"is no plain list. {_REMEDY}")
    tokens = list(map(re.compile(token).findall, cells.fill_null("").to_pylist()))
    offsets = lists.offsets_of(np.fromiter(map(len, tokens), np.int64, len(tokens)))
    items = pa.array(map(_unquoted, chain.from_iterable(tokens)), pa.large_string())
    return pa.chunked_array([pa.LargeListArray.from_arrays(offsets, items)])


def _unquoted(token: str) -> str:
    if "\\" in token:
        try:
            return ast.literal_eval(token).encode(errors="backslashreplace").decode()
        except (SyntaxError, ValueError):
            pass
    return token[1:-1] if token[0] in "'\"" else token
