"""An input as Spark sees it: rows, the query that each belongs to, and the reader for them."""

import os
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as sql
from pyspark.sql.pandas.types import to_arrow_type
from pyspark.sql.types import IntegralType, NumericType, StringType

from meanap.core.errors import InputError, quote
from meanap.io.files import HEAD_BYTES, Input, extension, is_path
from meanap.io.layout import Layout, find_layout
from meanap.io.names import chosen_names, known_names, no_column
from meanap.io.tables import holds_table
from meanap.ranking.formats import trec
from meanap.ranking.formats.roles import OF_RUNS, ROLES, find_roles
from meanap.spark.readers import DelimitedReader, Reader, TrecReader

HEAD_LINES = 1000
_BLANKS = " \t"


class Specimen(dict[int, pa.ChunkedArray]):
    """A frame's columns without rows. Reading it shows which columns a batch will need."""

    def __init__(self, frame: DataFrame) -> None:
        self.fields = frame.schema.fields

    def __missing__(self, position: int) -> pa.ChunkedArray:
        self[position] = pa.chunked_array([], to_arrow_type(self.fields[position].dataType))
        return self[position]


@dataclass(frozen=True)
class Source:
    """The columns of `frame` are named by their positions.

    `key` is equal for rows of one query, and None if each row is a query. If the key is just the
    column at `key_position`, that column need not travel with each row.
    """

    frame: DataFrame
    reader: Reader
    key: Column | None
    key_position: int | None = None

    @property
    def has_integer_key(self) -> bool:
        """Whether queries can be grouped without being turned into text."""
        at = self.key_position
        return at is not None and isinstance(self.frame.schema[at].dataType, IntegralType)


def open_source(source: Any, role: str, columns: Any, session: SparkSession) -> Source:
    """From a DataFrame, or a path that Spark can read."""
    if isinstance(source, DataFrame):
        return _of_frame(source, "by" if role == "by" else f"the {role}", role, columns)
    if is_path(source):
        return _of_path(os.fspath(source), role, columns, session)
    raise InputError(
        f"The {role} cannot be a {type(source).__name__} here. Give a Spark DataFrame or a path, "
        "or use meanap.evaluate for what fits one machine."
    )


def _of_frame(frame: DataFrame, name: str, role: str, columns: Any) -> Source:
    if role == "run":
        frame = _without_spare_rank(frame, name, columns)
    reader = Reader(name, frame.columns, columns)
    frame = frame.toDF(*map(str, range(len(reader.names))))
    position = _query_position(reader)
    if position is None:
        return Source(frame, reader, None)
    key, kind = frame[position], frame.schema[position].dataType
    if isinstance(kind, IntegralType | StringType):
        return Source(frame, reader, key, position)
    if isinstance(kind, NumericType):
        whole = key.try_cast("long")
        key = sql.when(whole == key, whole.cast("string")).otherwise(key.cast("string"))
    return Source(frame, reader, key)


def _without_spare_rank(frame: DataFrame, name: str, columns: Any) -> DataFrame:
    """Beside scores, ranks decide nothing and would be a third of the shuffle."""
    found = find_roles(frame.columns, OF_RUNS, columns, name)
    spare = {"score", "rank"} <= found.keys() and "rank" not in chosen_names(columns, ROLES)
    return frame.drop(found["rank"]) if spare else frame


def _query_position(reader: Reader) -> int | None:
    name = find_roles(reader.names, ["query"], reader.columns, reader.name).get("query")
    return None if name is None else reader.names.index(name)


def _of_path(path: str, role: str, columns: Any, session: SparkSession) -> Source:
    if path == "-":
        raise InputError("Spark cannot read standard input. Give a path.")
    if extension(path) == ".parquet":
        return _of_frame(session.read.parquet(path), path, role, columns)
    lines = session.read.text(path).select("value")
    first = lines.select(sql.substring(lines.value.cast("binary"), 1, HEAD_BYTES)).head(HEAD_LINES)
    head = b"".join(bytes(line) + b"\n" for (line,) in first)
    if not head.strip():
        raise InputError(
            f"{path} is empty. Check that it was saved whole; Spark passes over files whose names "
            "start with _ or a dot."
        )
    if head.startswith(b"PAR1"):
        return _of_frame(session.read.parquet(path), path, role, columns)
    is_table, start = holds_table(Input.of_text(path, head), ROLES, columns), head.lstrip()
    if is_table and start.startswith(b"{"):
        return _of_frame(session.read.json(path, mode="FAILFAST"), path, role, columns)
    if start.startswith((b"{", b"[", b"PK\x03\x04")):
        raise InputError(
            f"Spark cannot split {path}, which starts with {quote(start, 20)}. "
            "Save it as Parquet, CSV, JSON Lines or TREC lines."
        )
    if is_table or role == "by":
        return _of_delimited(lines, head, path, columns)
    return _of_trec(lines, head, path, role)


def _ended(lines: DataFrame) -> DataFrame:
    return lines.select(sql.concat("value", sql.lit("\n")).alias("0"))


def _field(line: Column, separator: str, position: int) -> Column:
    return sql.substring_index(sql.substring_index(line, separator, position + 1), separator, -1)


def _of_trec(lines: DataFrame, head: bytes, path: str, role: str) -> Source:
    # Reading the first lines in full also refuses swapped files.
    if role == "run":
        layouts, order = trec.RUNS, trec.read_run(Input.of_text(path, head)).order
    else:
        trec.read_qrels(Input.of_text(path, head))
        layouts, order = trec.QRELS, None
    layout = trec.layout_of(Input.of_text(path, head), layouts)
    key = _field(_field(sql.ltrim(sql.col("0"), sql.lit(_BLANKS)), " ", 0), "\t", 0)
    rows = _ended(lines).where((key != "\n") & ~key.startswith("#"))
    return Source(rows, TrecReader(path, [], None, 1, layout=layout, order=order), key)


def _of_delimited(lines: DataFrame, head: bytes, path: str, columns: Any) -> Source:
    layout = find_layout(head, known_names(ROLES, columns))
    header = head[: layout.start]
    reader = DelimitedReader(
        *(path, layout.names, columns, layout.rows_above + 1),
        header=header,
        separator=layout.separator,
    )
    if (position := _query_position(reader)) is None:
        raise no_column(layout.names, "query", ROLES, path)
    # Each file of a folder repeats the header.
    rows = _ended(lines.where(~lines.value.cast("binary").isin(header.splitlines())))
    return Source(rows, reader, _delimited_key(sql.col("0"), layout, position))


def _delimited_key(line: Column, layout: Layout, position: int) -> Column:
    if layout.separator == " ":
        line = sql.ltrim(sql.regexp_replace(line, f"[{_BLANKS}]+", " "))
    schema = ", ".join(f"field{index} string" for index in range(position + 1))
    options = {"sep": layout.separator, "escape": '"', "ignoreLeadingWhiteSpace": "true"}
    parsed = sql.from_csv(line, schema, options)[f"field{position}"]
    key = sql.when(line.contains('"'), parsed).otherwise(_field(line, layout.separator, position))
    return sql.btrim(key, sql.lit(_BLANKS + "\n"))
