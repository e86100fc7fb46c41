"""Reading any table: CSV, TSV, Parquet, JSON records, xlsx, or a data frame.

Importing this module loads no PyArrow.
"""

import os
import re
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from meanap.core.errors import InputError
from meanap.io.files import Input, is_path, open_input
from meanap.io.layout import has_header, is_plainly_table
from meanap.io.names import Choices, Roles, known_names

if TYPE_CHECKING:
    from meanap.io.columns import Columns, Sheet

JSON_LINES = (".jsonl", ".ndjson")

_PARQUET, _ZIP = b"PAR1", b"PK\x03\x04"
_JSON_LIST = re.compile(rb"\s*\[\s*[{\]]")
_JSON_OBJECT = re.compile(rb'\s*\{\s*["}]')
_TWO_OBJECTS = re.compile(rb"\s*\{[^\r\n]*\}[ \t]*[\r\n]\s*\{")


def is_frame(source: object) -> bool:
    """Whether a source is a pandas, Polars or Arrow table."""
    kind = type(source)
    return hasattr(kind, "collect_schema") or (
        hasattr(kind, "__arrow_c_stream__")
        and (hasattr(kind, "columns") or hasattr(kind, "schema"))
    )


def holds_table(file: Input, roles: Roles, columns: Choices | str | None = None) -> bool:
    """Whether a file is a table with named columns, unlike a TREC file or one JSON object."""
    if _JSON_OBJECT.match(file.head):
        return file.extension in JSON_LINES or bool(_TWO_OBJECTS.match(file.head))
    return (
        file.head.startswith((_PARQUET, _ZIP))
        or file.extension in (".parquet", ".xlsx", *JSON_LINES)
        or bool(_JSON_LIST.match(file.head))
        or has_header(file.head, roles, columns)
        or is_plainly_table(file.head, file.extension)
    )


def read_table(
    source: Any,
    roles: Roles,
    columns: Choices | str | None = None,
    *,
    required: Iterable[str] | None = None,
    name: str = "The table",
) -> "Columns":
    """The columns of a table that play the given roles; by default, all roles are required.

    `source` is a path, an open `Input`, a data frame, a list of dicts or a dict of columns.
    `roles` gives each role's usual names, and `columns` the names that the user chose.
    `name` is what errors call a table that is no file.

    >>> table = read_table([{"ID": 7.0, "w": "0,5"}], {"image": ["id"], "width": ["w"]})
    >>> table.text("image").to_pylist(), table.numbers("width")
    (['7'], array([0.5]))
    """
    sheet = open_table(source, roles, columns, name=name)
    return sheet.read(sheet.find(roles, columns, required=roles if required is None else required))


def open_table(
    source: Any, roles: Roles, columns: Choices | str | None = None, *, name: str = "The table"
) -> "Sheet":
    """As `read_table`, for a caller that chooses what to read once it has seen the header."""
    from meanap.io import frames, records

    if is_path(source):
        if os.path.isdir(source):
            return frames.open_parquet_folder(os.fspath(source))
        with open_input(source) as file:
            return open_table(file, roles, columns)
    if isinstance(source, Input):
        return _open_file(source, known_names(roles, columns))
    if isinstance(source, list | tuple):
        return records.open_records(source, name)
    if is_frame(source) or isinstance(source, Mapping):
        return frames.open_frame(source, name)
    raise InputError(
        f"{name} cannot be of type {type(source).__name__}. Give a path or a data frame."
    )


def _open_file(file: Input, known: Mapping[str, str]) -> "Sheet":
    from meanap.io import delimited, frames, records

    if not file.head.strip():
        raise InputError(f"{file.name} is empty. Check that it was saved whole.")
    if file.head.startswith(_PARQUET) or file.extension == ".parquet":
        return frames.open_parquet(file)
    if file.head.startswith(_ZIP) or file.extension == ".xlsx":
        from meanap.io.workbooks import open_workbook

        return open_workbook(file, known)
    if _JSON_LIST.match(file.head):
        return records.open_records(file.json(list), file.name)
    if _JSON_OBJECT.match(file.head) or file.extension in JSON_LINES:
        return records.open_json_lines(file)
    return delimited.open_delimited(file, known)
