"""Writes runs and qrels as TREC lines, or as JSON where the file's name ends in .json."""

import os
import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from meanap.core import lists, threads
from meanap.core.errors import InputError, quote
from meanap.core.strings import Strings
from meanap.io.atomic import open_output
from meanap.io.files import FilePath, extension
from meanap.ranking.inputs import Qrels, Run
from meanap.ranking.order import sort_lists
from meanap.ranking.rows import Rows

CHUNK_ROWS = 1 << 16
TABLE_EXTENSIONS = (".parquet", ".xlsx", ".jsonl", ".ndjson")


def write_run(run: Run, path: FilePath) -> None:
    """Save a run, the best document first, with scores that read back to the last bit."""
    _write(run, run_lines, path)


def write_qrels(qrels: Qrels, path: FilePath) -> None:
    """Save judgments."""
    _write(qrels, _qrels_lines, path)


def _write(data: Run | Qrels, lines: Any, path: FilePath) -> None:
    if extension(path) in TABLE_EXTENSIONS:
        raise InputError(
            f"{os.fspath(path)} would hold TREC lines, not what its name says. "
            "End the name in .txt, or in .json for JSON."
        )
    with open_output(path) as stream:
        if extension(path) == ".json":
            import msgspec

            rows = scored_rows(data) if isinstance(data, Run) else data.rows
            stream.write(msgspec.json.encode(Run(rows).to_dict()))
        else:
            stream.writelines(lines(data))


def scored_rows(run: Run) -> Rows:
    """A run's rows, with ranks and distances negated so that the highest value is the best."""
    return run.rows._replace(values=-run.rows.values) if run.ascending else run.rows


def run_lines(run: Run) -> Iterator[bytes]:
    """`query Q0 document rank score tag`, in blocks of whole lines."""
    rows = scored_rows(run)
    tag = re.sub(r"[\x00- ]+", "_", run.tag or run.name).encode(errors="replace").decode()
    order, ranks = sort_lists(rows.values, rows.offsets, rows.docs), lists.positions(rows.offsets)
    return _lines(rows, order, "Q0", [ranks, rows.values[order]], f" {tag}\n")


def _qrels_lines(qrels: Qrels) -> Iterator[bytes]:
    return _lines(qrels.rows, np.arange(len(qrels.rows.values)), "0", [qrels.rows.values], "\n")


def _lines(
    rows: Rows, order: np.ndarray, filler: str, numbers: list[np.ndarray], end: str
) -> Iterator[bytes]:
    import pyarrow as pa
    import pyarrow.compute as pc

    _check_ids(rows.queries, "query", never_first=b"#")
    _check_ids(rows.docs, "document")
    owners = lists.owners(rows.offsets)
    # Arrow imports pandas to convert Python's strings or NumPy's arrays, but not for buffers.
    second, space, ending, nothing = Strings.of([filler, " ", end, ""]).to_arrow()

    def text(values: np.ndarray) -> Any:
        kind, buffers = pa.from_numpy_dtype(values.dtype), [None, pa.py_buffer(values)]
        return pa.Array.from_buffers(kind, len(values), buffers).cast(pa.large_string())

    def block(start: int) -> bytes:
        part = slice(start, start + CHUNK_ROWS)
        queries, docs = rows.queries.take(owners[part]), rows.docs.take(order[part])
        fields = queries.to_arrow(), second, docs.to_arrow(), *(text(n[part]) for n in numbers)
        line = pc.binary_join_element_wise(*fields, space)
        return Strings.of_arrow(pc.binary_join_element_wise(line, ending, nothing)).bytes.tobytes()

    return threads.stream(block, range(0, len(order), CHUNK_ROWS))


def _check_ids(ids: Strings, kind: str, never_first: bytes = b"") -> None:
    """Refuse ids that would read back as other fields, or as a comment."""
    unfit = lists.lengths_of(ids.offsets) == 0
    if not unfit.any():
        unfit = np.isin(ids.data[ids.offsets[:-1]], list(never_first))
        blanks = np.flatnonzero(ids.bytes <= ord(" ")) + ids.offsets[0]
        unfit[np.searchsorted(ids.offsets, blanks, "right") - 1] = True
    if unfit.any():
        raise InputError(
            f"The {kind} id {quote(ids[int(unfit.argmax())])} cannot be one field of a TREC line. "
            "Write to a file whose name ends in .json instead."
        )
