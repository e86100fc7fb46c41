"""Brings each query's rows together as list columns in the JVM, and unpacks a batch of them.

A packed frame has one row per query: its key, and a list for each column of the largest input.
Lists of plain values are quicker to collect than lists of records, but they drop nulls, and each
costs time for every row. So rows that hold a null, and those of the other inputs, share one list
of records, the rest.
"""

from collections.abc import Iterable, Mapping
from functools import reduce
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as sql

from meanap.io.columns import as_numpy
from meanap.spark.readers import Cells
from meanap.spark.sources import Source

KEY, REST = "key", "rest"
# The position under which rows carry their place in the input, where that matters.
ROW_ORDER = -1


def pack(sources: Mapping[str, Source], wanted: Mapping[str, Iterable[int]]) -> DataFrame:
    """One row for each query of any source. A union needs one shuffle, where a join needs two."""
    key_type = "long" if all(source.has_integer_key for source in sources.values()) else "string"
    largest = "run" if "run" in sources else "qrels"
    parts = [
        _rows(source, role, wanted[role], key_type, in_lists=role == largest)
        for role, source in sources.items()
    ]
    rows = reduce(lambda some, more: some.unionByName(more, allowMissingColumns=True), parts)
    names = rows.columns[1:]
    if any(source.key is None for source in sources.values()):
        return rows.selectExpr(KEY, *(f"array_compact(array({name})) AS {name}" for name in names))
    return rows.groupBy(KEY).agg(*(sql.expr(f"collect_list({name}) AS {name}") for name in names))


def _rows(
    source: Source, role: str, positions: Iterable[int], key_type: str, *, in_lists: bool
) -> DataFrame:
    """The key, then either `ROLE_POSITION` for each column or a record with the field `ROLE`."""
    row_number = sql.monotonically_increasing_id()
    key = row_number if source.key is None else source.key.cast(key_type)
    rows = source.frame.withColumn(KEY, key)
    columns = {at: f"`{at}`" for at in sorted(positions) if at != source.key_position}
    if ROW_ORDER in columns:
        rows = rows.withColumn(str(ROW_ORDER), row_number)
    record = f"struct(struct({', '.join(columns.values())}) AS {role})"
    if not in_lists:
        return rows.selectExpr(KEY, f"{record} AS {REST}")
    complete = " AND ".join(f"{column} IS NOT NULL" for column in columns.values())
    plain = (f"if({complete}, {c}, NULL) AS {role}_{n}" for n, c in enumerate(columns.values()))
    return rows.selectExpr(KEY, f"if({complete}, NULL, {record}) AS {REST}", *plain)


class Unpacked(NamedTuple):
    """One input's rows in a batch, and the key of each."""

    cells: Cells
    keys: pa.Array


def _owners(lists: pa.Array) -> np.ndarray:
    return np.repeat(np.arange(len(lists), dtype=np.int32), as_numpy(lists.value_lengths()))


def unpack(batch: pa.RecordBatch, role: str, key_position: int | None) -> Unpacked:
    """The rows of one input, in their first order if they carry it."""
    records = batch[REST].flatten().field(role)
    parts = [(_owners(batch[REST])[as_numpy(records.is_valid())], records.drop_null().flatten())]
    if lists := [batch[name] for name in batch.schema.names if name.startswith(f"{role}_")]:
        plain = _owners(lists[0]), [each.flatten() for each in lists]
        parts = [plain, *parts] if len(parts[0][0]) else [plain]
    owners = np.concatenate([part[0] for part in parts])
    columns = map(pa.chunked_array, zip(*(part[1] for part in parts), strict=True))
    cells = dict(zip(map(int, records.type.names), columns, strict=True))
    if ROW_ORDER in cells:
        order = np.argsort(as_numpy(cells.pop(ROW_ORDER)), kind="stable")
        cells, owners = {at: column.take(order) for at, column in cells.items()}, owners[order]
    keys = batch[KEY]
    keys = keys.take(owners) if keys.null_count else pa.DictionaryArray.from_arrays(owners, keys)
    if key_position is not None:
        cells[key_position] = pa.chunked_array([keys])
    return Unpacked(cells, keys)
