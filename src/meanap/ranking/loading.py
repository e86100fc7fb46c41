"""Tells what form qrels or a run is in, and hands it to that form's reader."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from meanap.core.errors import InputError
from meanap.io.files import Input, is_path, open_input, system_name
from meanap.ranking.formats import nested, trec
from meanap.ranking.inputs import Qrels, Run


def load_qrels(source: Any) -> Qrels:
    """Read relevance judgments once, to score many runs against them.

    `source` is a path (`-` for standard input) to TREC, NTCIR or BEIR qrels or to JSON, a dict of
    `{query: {document: grade}}`, or a dict or list of each query's relevant documents.
    """
    if isinstance(source, Qrels):
        return source
    if is_path(source):
        with open_input(source) as file:
            qrels = nested.read_qrels(file) if _is_json(file) else trec.read_qrels(file)
    else:
        qrels = nested.read_qrels(_by_query(source, "qrels"))
    if not len(qrels.rows.queries):
        raise InputError(f"There are no judgments in {qrels.source}. Give at least one.")
    return qrels


def load_run(source: Any) -> Run:
    """Read a run once, to score it many times.

    `source` is a path (`-` for standard input) to a TREC or MS MARCO run or to JSON, a dict of
    `{query: {document: score}}`, or a dict or list of each query's documents, the best first.
    """
    if isinstance(source, Run):
        return source
    if is_path(source):
        with open_input(source) as file:
            run = nested.read_run(file) if _is_json(file) else trec.read_run(file)
        return replace(run, name=system_name(source))
    return nested.read_run(_by_query(source, "run"))


def _is_json(file: Input) -> bool:
    return file.extension == ".json" or file.head.lstrip().startswith(b"{")


def _by_query(source: Any, role: str) -> Mapping[Any, Any]:
    if isinstance(source, Mapping):
        return source
    if isinstance(source, Sequence) and not isinstance(source, bytes):
        return dict(enumerate(source))
    raise InputError(
        f"The {role} cannot be a {type(source).__name__}. Give a path, or a dict with an entry "
        "for each query."
    )
