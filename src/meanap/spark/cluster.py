"""Runs a function over a frame's batches, and turns what goes wrong there into short messages."""

import os
import pickle
import re
import sys
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import reduce
from typing import TypeVar
from zipimport import zipimporter

import pyarrow as pa
from pyspark.sql import DataFrame

import meanap
from meanap.core.errors import InputError

T = TypeVar("T")
Batches = Iterator[pa.RecordBatch]

SHIP = (
    "Install the same meanap wheel on every executor, or ship an environment that has it with "
    "--archives; PYSPARK_PYTHON names the Python that executors run."
)
_NO_MODULE = re.compile(r"No module named '(meanap|numpy|pyarrow|pandas)\b")
_NO_PATH = re.compile(r"\[PATH_NOT_FOUND\] Path does not exist: (\S+?)\.?\s")
_UNREADABLE = re.compile(
    r"\[(?:FAILED_READ_FILE|CANNOT_READ_FILE_FOOTER|UNABLE_TO_INFER_SCHEMA|MALFORMED_RECORD_IN_PARSING)"
    r"[.\w]*\] ([^\n]*?)(?: SQLSTATE|\n|$)"
)


@contextmanager
def short_errors() -> Iterator[None]:
    """Raise `InputError` for the failures of Spark that a user can mend; leave the others."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        text = str(error)
        if found := _NO_MODULE.search(text):
            raise InputError(f"Spark's executors cannot import {found[1]}. {SHIP}") from None
        if found := _NO_PATH.search(text):
            raise InputError(f"{found[1]} does not exist. Check the path.") from None
        if found := _UNREADABLE.search(text):
            raise InputError(
                f"Spark cannot read an input: {found[1]} Check that its files are whole and of "
                "one format."
            ) from None
        raise


def map_batches(frame: DataFrame, function: Callable[[Batches], Batches], schema: str) -> DataFrame:
    """`mapInArrow`, with kernels on no more threads than Spark gives a task."""

    def on_executor(batches: Batches) -> Batches:
        os.environ.setdefault("MEANAP_THREADS", os.environ.get("OMP_NUM_THREADS") or "1")
        yield from function(batches)
        _forget_archives()

    return frame.mapInArrow(on_executor, schema)


def _forget_archives() -> None:
    """Before each task, Spark has Python read anew every archive in this cache: 0.1 s in all."""
    for path, importer in list(sys.path_importer_cache.items()):
        if isinstance(importer, zipimporter):
            del sys.path_importer_cache[path]


def add_up(
    frame: DataFrame, of_batch: Callable[[pa.RecordBatch], T], add: Callable[[T, T], T]
) -> T | None:
    """Add up a small value over all batches, in one job. None if there are no rows.

    Bad input comes back as a value too, so that Spark neither retries it nor logs a trace.
    """
    version = meanap.__version__

    def of_partition(batches: Batches) -> Batches:
        try:
            if meanap.__version__ != version:
                raise InputError(
                    f"An executor has meanap {meanap.__version__}, not {version}. {SHIP}"
                )
            values = map(of_batch, batches)
            first = next(values, None)
            outcome: object = first if first is None else reduce(add, values, first)
        except InputError as error:
            outcome = error
            deque(batches, maxlen=0)
        if outcome is not None:
            yield pa.record_batch({"outcome": [pickle.dumps(outcome)]})

    with short_errors():
        rows = map_batches(frame, of_partition, "outcome binary").collect()
    outcomes = [pickle.loads(row.outcome) for row in rows]
    if errors := [outcome for outcome in outcomes if isinstance(outcome, InputError)]:
        raise min(errors, key=str)
    return reduce(add, outcomes) if outcomes else None
