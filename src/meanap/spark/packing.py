"""Brings each query's rows together as lists in the JVM, and unpacks a batch of them.

A packed frame has one row per query: its key, and a column for each input. That holds a list for
each of the input's columns, which is quickest to collect. Before Spark 4.2 such lists drop nulls,
so there it holds one list of records.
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

KEY = "key"
# The position under which rows carry their place in the input, where that matters.
ROW_ORDER = -1
LISTS_KEEP_NULLS = (4, 2)


def pack(sources: Mapping[str, Source], wanted: Mapping[str, Iterable[int]]) -> DataFrame:
    """One row for each query of any source. The run is joined last, and so shuffled only once."""
    key_type = "long" if all(source.has_integer_key for source in sources.values()) else "string"
    roles = sorted(sources, key=lambda role: role == "run")
    parts = [_packed(sources[role], role, wanted[role], key_type) for role in roles]
    if roles == ["qrels", "run"]:
        # A hash table of the judgments spares sorting the packed run.
        parts[0] = parts[0].hint("shuffle_hash")
    return reduce(lambda some, more: some.join(more, KEY, "full"), parts)


def _packed(source: Source, role: str, positions: Iterable[int], key_type: str) -> DataFrame:
    row_number = sql.monotonically_increasing_id()
    key = row_number if source.key is None else source.key.cast(key_type)
    rows = source.frame.withColumn(KEY, key)
    columns = [f"`{at}`" for at in sorted(positions) if at != source.key_position]
    if f"`{ROW_ORDER}`" in columns:
        rows = rows.withColumn(str(ROW_ORDER), row_number)
    record = f"struct({', '.join(columns)})"
    if source.key is None:
        return rows.selectExpr(KEY, f"array({record}) AS `{role}`")
    if tuple(map(int, rows.sparkSession.version.split(".")[:2])) < LISTS_KEEP_NULLS:
        collected = f"collect_list({record})"
    else:
        lists = (f"collect_list({column}) RESPECT NULLS AS {column}" for column in columns)
        collected = f"struct({', '.join(lists)})"
        # Sorted rows are collected faster than by the sort that Spark would fall back on.
        rows = rows.sortWithinPartitions(KEY)
    return rows.groupBy(KEY).agg(sql.expr(collected).alias(role))


class Unpacked(NamedTuple):
    """One input's rows in a batch, and the key of each."""

    cells: Cells
    keys: pa.Array


def unpack(batch: pa.RecordBatch, role: str, key_position: int | None) -> Unpacked:
    """The rows of one input, in their first order if they carry it."""
    lists = batch[role]
    if pa.types.is_struct(lists.type):
        by_column = lists.flatten()
        names, lists, columns = lists.type.names, by_column[0], [c.flatten() for c in by_column]
    else:
        names, columns = lists.type.value_type.names, lists.flatten().flatten()
    lengths = as_numpy(lists.value_lengths().fill_null(0))
    owners = np.repeat(np.arange(len(lists), dtype=np.int32), lengths)
    cells = {int(n): pa.chunked_array([column]) for n, column in zip(names, columns, strict=True)}
    if ROW_ORDER in cells:
        order = np.argsort(as_numpy(cells.pop(ROW_ORDER)), kind="stable")
        cells, owners = {at: column.take(order) for at, column in cells.items()}, owners[order]
    keys = batch[KEY]
    keys = keys.take(owners) if keys.null_count else pa.DictionaryArray.from_arrays(owners, keys)
    if key_position is not None:
        cells[key_position] = pa.chunked_array([keys])
    return Unpacked(cells, keys)
