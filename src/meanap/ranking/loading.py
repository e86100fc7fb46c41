"""Tells what form qrels or a run is in, and hands it to that form's reader."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from io import IOBase
from typing import Any

from meanap.core.errors import InputError
from meanap.io.files import Input, is_path, open_input, system_name
from meanap.io.names import Choices
from meanap.io.tables import holds_table, open_table
from meanap.ranking.formats import nested, trec
from meanap.ranking.formats.roles import OF_QRELS, OF_RUNS, ROLES, check_chosen, role_of
from meanap.ranking.inputs import Qrels, Run

_FIRST_KEY = re.compile(rb'\s*\{\s*"([^"]{0,40})"')
_SAVED = re.compile(rb'\s*\{\s*"meanap_result"\s*:\s*\d')
_COCO = re.compile(
    rb'(?s)\s*(\{.*"images"\s*:\s*\[\s*\{[^{}]*"(file_name|height)"|\[\s*\{[^{}]*"bbox"\s*:\s*\[)'
)
_LIST_OF_LISTS = re.compile(rb"\s*\[\s*\[")


def load_qrels(source: Any, *, columns: Choices | str | None = None) -> Qrels:
    """Read relevance judgments once, to score many runs against them.

    `source` is one of these:

    - TREC, NTCIR or BEIR qrels, JSON or a table: a path (`-` for standard input) or an open file;
    - a dict of `{query: {document: grade}}`, or a dict or list of each query's relevant documents;
    - a pandas, Polars or Arrow table, or records such as those of ir_datasets;
    - a queries x documents matrix of grades, sparse or dense.

    `columns` names a table's columns by role, as in `{"query": "shopper", "relevance": "bought"}`.
    """
    qrels = read_qrels(source, columns)
    check_chosen(columns, OF_QRELS, qrels.headers)
    return qrels


def load_run(source: Any, *, columns: Choices | str | None = None) -> Run:
    """Read a run once, to score it many times.

    `source` is one of these:

    - a TREC or MS MARCO run, JSON or a table: a path (`-` for standard input) or an open file;
    - a dict of `{query: {document: score}}`, or a dict or list of each query's ranked documents;
    - a pandas, Polars or Arrow table, or records such as those of ir_measures;
    - a queries x k array of integer ids, padded with -1, or a queries x documents array of floats.

    `columns` names a table's columns by role, as in `{"doc": "sku", "score": "model_b"}`.
    """
    run = read_run(source, columns)
    check_chosen(columns, OF_RUNS, run.headers)
    return run


def read_qrels(source: Any, columns: Choices | str | None) -> Qrels:
    """As `load_qrels`, where `columns` may also hold names that are meant for a run."""
    qrels = _qrels(source, columns, graded=True)
    if not len(qrels.rows.queries):
        raise no_judgments(qrels.source)
    return qrels


def no_judgments(source: str) -> InputError:
    """The error for empty qrels."""
    return InputError(f"There are no judgments in {source}. Give at least one.")


def read_excluded(source: Any, columns: Choices | str | None = None) -> Qrels:
    """Each query's documents from any form of qrels, which may be empty. Grades play no part."""
    return _qrels(source, columns, graded=False)


def _qrels(source: Any, columns: Choices | str | None, *, graded: bool) -> Qrels:
    if isinstance(source, Qrels):
        return source
    with _opened(source, "qrels" if graded else "exclusions", columns) as (form, data, name):
        if form == "table":
            from meanap.ranking.formats import tables

            return (tables.read_qrels if graded else tables.read_pairs)(data, columns)
        if form == "array":
            from meanap.ranking.formats import arrays

            return arrays.read_qrels(data, name)
        if form == "lists":
            qrels = nested.read_qrels(dict(enumerate(data)))
            return replace(qrels, source=name, shape=(len(data),))
        return trec.read_qrels(data) if form == "trec" else nested.read_qrels(data)


def read_run(source: Any, columns: Choices | str | None) -> Run:
    """As `load_run`, where `columns` may also hold names that are meant for the qrels."""
    if isinstance(source, Run):
        return source
    with _opened(source, "run", columns) as (form, data, name):
        if form == "table":
            from meanap.ranking.formats import tables

            run = tables.read_run(data, columns)
        elif form == "array":
            from meanap.ranking.formats import arrays

            run = arrays.read_run(data, name)
        elif form == "lists":
            shape = (len(data),) if data else ()
            run = replace(nested.read_run(dict(enumerate(data))), source=name, shape=shape)
        else:
            run = trec.read_run(data) if form == "trec" else nested.read_run(data)
    return replace(run, name=system_name(source)) if is_path(source) else run


def is_table(path: str) -> bool:
    """Whether a file or folder holds a table. A pipe, which can be read only once, never does."""
    if not os.path.isfile(path):
        return os.path.isdir(path)
    with open_input(path) as file:
        return holds_table(file, ROLES)


def read_single_table(
    qrels: Qrels, columns: Choices | str | None, *, again: bool = False
) -> tuple[Qrels, Run]:
    """Both halves of a table of labels and scores. `again` rereads its qrels by these columns."""
    if qrels.sheet is None:
        raise InputError(
            f"There is no run to score against {qrels.source}. Give one as well, "
            "or a single table that has both labels and scores."
        )
    from meanap.ranking.formats import tables

    run = tables.read_run(qrels.sheet, columns, own_labels=True)
    run = replace(run, name=system_name(run.source) if os.path.exists(run.source) else "run")
    return tables.read_qrels(qrels.sheet, columns) if again else qrels, run


@contextmanager
def _opened(
    source: Any, role: str, columns: Choices | str | None
) -> Iterator[tuple[str, Any, str]]:
    """The source's form, what that form's reader takes, and what messages call it."""
    if isinstance(source, IOBase):
        name = getattr(source, "name", None)
        file = Input.of_text(name if isinstance(name, str) else f"the {role}", source.read())
        yield _file(file, role, columns)
    elif not is_path(source):
        yield _object(source, role, columns, f"the {role}")
    elif os.path.isdir(source):
        yield "table", open_table(source, ROLES, columns), os.fspath(source)
    else:
        with open_input(source) as file:
            yield _file(file, role, columns)


def _file(file: Input, role: str, columns: Choices | str | None) -> tuple[str, Any, str]:
    if _SAVED.match(file.head):
        raise InputError(
            f"{file.name} is a saved result, which only compare, gate and track take. "
            f"Give the {role} itself."
        )
    if _COCO.match(file.head):
        raise InputError(f"{file.name} holds boxes or masks. Score it with meanap detection.")
    if holds_table(file, ROLES, columns):
        return "table", open_table(file, ROLES, columns), file.name
    first_key = _FIRST_KEY.match(file.head)
    by_column = first_key and role_of(first_key[1].decode(errors="replace"))
    if by_column or _LIST_OF_LISTS.match(file.head):
        return _object(file.json(), role, columns, file.name)
    is_json = file.extension == ".json" or file.head.lstrip().startswith(b"{")
    return "mapping" if is_json else "trec", file, file.name


def _object(
    source: Any, role: str, columns: Choices | str | None, name: str
) -> tuple[str, Any, str]:
    from meanap.ranking.formats.objects import form_of

    form, data = form_of(source, role == "run", columns)
    if form == "table":
        data = open_table(data, ROLES, columns, name=name + " table" * (name == f"the {role}"))
    return form, data, name
