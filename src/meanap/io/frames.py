"""Tables that know their columns' types: Parquet, pandas, Polars and Arrow."""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from itertools import islice, product
from typing import Any

import pyarrow as pa

from meanap.core.errors import InputError, quote
from meanap.core.threads import parallel
from meanap.io.cells import to_arrow
from meanap.io.columns import Column, Sheet, arrow_copy
from meanap.io.files import FREE_UNPACKED_BYTES, MAX_EXPANSION, Input


def _typed(source: str, names: list[Any], read: Callable[[list[int]], list[Column]]) -> Sheet:
    def place(row: int) -> str:
        return f"row {row} (counting from 0)"

    return Sheet(source, list(map(str, names)), lambda positions: (read(positions), place))


def open_frame(frame: Any, source: str) -> Sheet:
    """A pandas, Polars or Arrow table, or a dict of columns. Only what is read is converted."""
    if isinstance(frame, Mapping):
        if len({len(column) for column in frame.values()}) > 1:
            lengths = ", ".join(
                f"{quote(name)} has {len(cells):,}" for name, cells in frame.items()
            )
            raise InputError(f"{source} has columns of different lengths: {lengths}.")
        names, columns = list(frame), list(frame.values())
    elif hasattr(frame, "iloc"):
        index = [name for name in frame.index.names if name is not None and name not in frame]
        names = [*index, *frame.columns]
        columns = [*map(frame.index.get_level_values, index), *(c for _, c in frame.items())]
    elif hasattr(frame, "collect_schema"):
        frame = frame.lazy().collect()
        names, columns = frame.columns, frame.get_columns()
    else:
        table = pa.table(frame)
        names, columns = table.column_names, table.columns
    return _typed(source, names, lambda positions: [_column(columns[at]) for at in positions])


def _column(values: Any) -> Column:
    kind = str(getattr(values, "dtype", "")).lower()
    if kind == "category":
        values = values if values.dtype.categories.dtype != object else values.astype(object)
        kind = str(values.dtype)
    if kind == "object" or isinstance(values, list | tuple) or getattr(values, "ndim", 1) > 1:
        return to_arrow(values.to_numpy() if hasattr(values, "to_numpy") else values)
    if kind == "string" and hasattr(values, "to_arrow"):
        # Polars hands over its own layout for free, and `Columns` converts that on threads.
        return pa.chunked_array(values)
    if hasattr(values, "to_arrow"):
        values = values.to_arrow()
    try:
        array = values if isinstance(values, pa.ChunkedArray) else pa.array(values)
    except pa.ArrowException:
        return to_arrow(list(values))
    return array if isinstance(array, pa.ChunkedArray) else pa.chunked_array([array])


@contextmanager
def _reading_parquet(name: str) -> Iterator[None]:
    try:
        yield
    except MemoryError:
        raise
    except (pa.ArrowException, OSError) as error:
        raise InputError(
            f"Cannot read {name} as Parquet: {quote(error, 200)}. "
            "Check that it is whole and holds nothing but Parquet."
        ) from None


def open_parquet(file: Input) -> Sheet:
    """A Parquet file, whose row groups are read on threads."""
    from pyarrow.parquet import ParquetFile

    data = None if file.on_disk else arrow_copy(file.read())

    def opened(**options: Any) -> ParquetFile:
        stream = pa.OSFile(file.name) if data is None else pa.BufferReader(data)
        return ParquetFile(stream, pre_buffer=False, **options)

    def table_of(columns: list[str]) -> pa.Table:
        if about.num_row_groups < 2:
            return parquet.read(columns)
        first = map(about.row_group(0).column, range(about.num_columns))
        # Long stretches of one text, as a query column has, are not worth spelling out.
        coded = [
            column.path_in_schema
            for column in first
            if column.path_in_schema in columns
            and column.total_uncompressed_size < column.num_values
        ]

        def read(part: tuple[str, int]) -> pa.Table:
            reader = opened(metadata=about, read_dictionary=coded)
            return reader.read_row_group(part[1], [part[0]], use_threads=False)

        n_groups = about.num_row_groups
        parts = iter(parallel(read, product(columns, range(n_groups))))
        return pa.table({c: pa.concat_tables(list(islice(parts, n_groups)))[c] for c in columns})

    with _reading_parquet(file.name):
        parquet = opened()
        about = parquet.metadata
        size = len(data) if data else file.size or 0
        if about.num_rows > max(FREE_UNPACKED_BYTES // 8, MAX_EXPANSION * size):
            raise InputError(
                f"{file.name} holds more than {MAX_EXPANSION} rows for each of its bytes. "
                "If that is right, read it as a data frame first."
            )
        return _stored(file.name, parquet.schema_arrow.names, table_of)


def open_parquet_folder(folder: str) -> Sheet:
    """The Parquet files under a folder. A `key=value` folder adds a column of text."""
    from pyarrow import dataset

    with _reading_parquet(folder):
        files = dataset.dataset(os.path.abspath(folder), partitioning="hive")
        if not files.files:
            raise InputError(f"{folder} is a folder without Parquet files. Give a file.")
        schemas = [part.physical_schema for part in files.get_fragments()]
        stored = pa.unify_schemas(schemas, promote_options="permissive")
        keys = pa.schema((n, pa.string()) for n in files.schema.names if n not in stored.names)
        files = dataset.dataset(
            os.path.abspath(folder),
            schema=pa.schema([*stored, *keys]),
            partitioning=dataset.partitioning(keys, flavor="hive"),
        )
        return _stored(folder, files.schema.names, files.to_table)


def _stored(source: str, names: list[str], table_of: Callable[..., pa.Table]) -> Sheet:
    def read(positions: list[int]) -> list[Column]:
        with _reading_parquet(source):
            table = table_of(columns=[names[at] for at in positions])
        return [table[names[at]] for at in positions]

    return _typed(source, names, read)
