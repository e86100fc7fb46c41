"""Tables with one row for each query, whose documents are a list in one cell."""

from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from meanap.core import lists
from meanap.core.errors import InputError, quote, sample
from meanap.core.strings import Strings
from meanap.io.columns import Columns, is_list, is_text
from meanap.io.names import Choices, chosen_names, find_columns
from meanap.io.nested import explode
from meanap.ranking.formats.roles import ROLES, find_roles
from meanap.ranking.rows import Block, Rows, gather


class Listed(NamedTuple):
    """Rows from lists. `value_name` is what gave their values, and `fields` what a record has."""

    rows: Rows
    value_name: str
    fields: tuple[str, ...]


def read_lists(table: Columns, role: str, value: str, columns: Choices | str | None) -> Listed:
    """The documents under `role`, with the values of the role `value`.

    Values come from the documents' own records or from lists beside them. Failing that, each grade
    is 1 and each score the position.
    """
    offsets, items = explode(table, role)
    fields = () if list(items.arrays) == [role] else tuple(items.arrays)
    if fields:
        docs, values, name = _of_records(items, value, table.names[role], columns)
    else:
        docs = items.strings(role)
        values, name = _beside(table, value, offsets) if role != value else (None, "")
    is_run = value != "relevance"
    if values is None:
        values = lists.positions(offsets).astype(np.float64) if is_run else np.ones(len(docs))
    numbered = "query" not in table
    queries = Strings.of_integers(np.arange(len(table))) if numbered else table.strings("query")
    block = Block.of_stretches(queries, lists.lengths_of(offsets), docs, values)
    if is_run and len(block.queries) < len(queries):
        row = int((block.codes != np.arange(len(queries))).argmax())
        raise table.error(
            row,
            f"query {quote(queries[row])} has a second ranking. Give each row its own query id.",
        )
    return Listed(gather([block]), name, fields)


def _of_records(
    items: Columns, value: str, column: str, columns: Choices | str | None
) -> tuple[Strings, np.ndarray | None, str]:
    fields, source = list(items.arrays), f"{items.source}, in {quote(column)},"
    chosen = {r: names for r, names in chosen_names(columns, ROLES).items() if r == "doc"}
    found = find_roles(fields, ["doc", value], chosen, source)
    spare = {"doc": ["id", "key"], value: ["value"]}
    found |= find_columns(fields, {r: spare[r] for r in spare if r not in found}, source=source)
    if "doc" not in found:
        raise InputError(f"{source} has records of {sample(fields, 10)}. Call the id doc_id.")
    name = found.get(value, "")
    return items.strings(found["doc"]), items.numbers(name) if name else None, name


def _beside(table: Columns, role: str, offsets: np.ndarray) -> tuple[np.ndarray | None, str]:
    """The numbers that go with the documents. One number for a whole list is not among them."""
    if role not in table:
        return None, ""
    column = table.plain(role)
    written = is_text(column) and pc.any(pc.match_substring_regex(column, r"^\W*\d|^\[")).as_py()
    if not (written or is_list(column)):
        return None, ""
    own_offsets, items = explode(table, role)
    if lists.lengths_of(own_offsets).max(initial=0) <= 1 < lists.lengths_of(offsets).max(initial=0):
        return None, ""
    if (own_offsets != offsets).any():
        row = int((own_offsets != offsets).argmax()) - 1
        raise table.bad_cell(role, row, "does not have one number for each document of its row.")
    return items.numbers(role), table.names[role]
