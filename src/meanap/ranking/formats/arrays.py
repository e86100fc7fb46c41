"""Qrels and runs as arrays. A row's number is its query's id, and a column's its document's."""

from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from meanap.core import lists
from meanap.core.errors import InputError
from meanap.core.strings import Strings
from meanap.ranking.inputs import Qrels, Run, repeats
from meanap.ranking.pieces import Pieces
from meanap.ranking.rows import Rows

PADDING = -1


def read_qrels(array: Any, source: str = "the qrels") -> Qrels:
    """A matrix of grades, sparse or dense, or each query's relevant ids: one, or a padded row."""
    if hasattr(array, "tocsr"):
        return replace(Qrels.checked(_sparse(array, source), source), shape=array.shape)
    if array.ndim == 1 and array.dtype.kind in "iu":
        array = array[:, None]
    _check_matrix(array, source)
    is_ids = array.dtype.kind in "iu" and (
        array.shape[1] == 1 or array.min(initial=0) < 0 or array.max(initial=0) > 1
    )
    if not is_ids:
        queries, docs = np.nonzero(array)
        offsets = lists.offsets_of(np.bincount(queries, minlength=len(array)))
        rows = _rows(offsets, docs, array[queries, docs])
        return replace(Qrels.checked(rows, source), shape=array.shape)
    listed = _top_k(array, np.arange(len(array)), _numbers(len(array)), source)
    if len(repeats(listed)[0]):
        raise InputError(
            f"{source}: an array of integers holds ids, but a row has one twice. Give grades as "
            "floats or as a sparse matrix, and pad rows of ids with -1."
        )
    return Qrels(listed._replace(values=np.ones(len(listed.values))), source, shape=array.shape[:1])


def read_run(array: Any, source: str = "the run") -> Run:
    """Integers are each query's top ids, padded with -1. Floats are every document's score."""
    if hasattr(array, "tocsr"):
        return Run(_sparse(array, source), source, shape=array.shape)
    _check_matrix(array, source)
    queries, width = _numbers(len(array)), array.shape[1]
    if array.dtype.kind in "iu":
        pieces = Pieces(queries, width, lambda chosen: _top_k(array, chosen, queries, source))
        return Run(pieces.as_rows(), source, order="listed", shape=array.shape[:1])

    @lru_cache(2)
    def documents(n_queries: int) -> Strings:
        return Strings.of_integers(np.tile(np.arange(width), n_queries))

    def piece(chosen: np.ndarray) -> Rows:
        scores = np.ascontiguousarray(array[chosen], np.float64).ravel()
        rows = Rows(
            queries.take(chosen), width * np.arange(len(chosen) + 1), documents(len(chosen)), scores
        )
        return _without_nan(rows, source)

    return Run(Pieces(queries, width, piece).as_rows(), source, shape=array.shape)


def _check_matrix(array: np.ndarray, source: str) -> None:
    if array.ndim != 2 or array.dtype.kind not in "biuf":
        raise InputError(
            f"{source} cannot be {array.dtype} of the shape {array.shape}. Give a row of "
            "numbers for each query; for one list of labels and scores, use average_precision."
        )


def _numbers(count: int) -> Strings:
    return Strings.of_integers(np.arange(count))


def _rows(offsets: np.ndarray, docs: np.ndarray, values: np.ndarray) -> Rows:
    return Rows(
        _numbers(len(offsets) - 1),
        offsets.astype(np.int64),
        Strings.of_integers(docs),
        values.astype(np.float64),
    )


def _sparse(matrix: Any, source: str) -> Rows:
    if matrix.ndim != 2:
        raise InputError(
            f"{source} cannot have the shape {matrix.shape}. Give a row for each query."
        )
    matrix = matrix.tocsr()
    return _without_nan(_rows(matrix.indptr, matrix.indices, matrix.data), source)


def _top_k(array: np.ndarray, chosen: np.ndarray, queries: Strings, source: str) -> Rows:
    ids = array[chosen].ravel()
    offsets = array.shape[1] * np.arange(len(chosen) + 1)
    if (lowest := ids.min(initial=0)) < PADDING:
        raise InputError(
            f"{source}: row {chosen[ids.argmin() // array.shape[1]]} holds {lowest}. An array of "
            "integers holds ids from 0, padded with -1. Give scores as floats."
        )
    if lowest == PADDING:
        filled = ids != PADDING
        ids, offsets = ids[filled], lists.kept(filled, offsets)
    wide = ids.dtype == np.uint64 and ids.max(initial=0) >> 63
    docs = Strings.of(ids.tolist()) if wide else Strings.of_integers(ids)
    return Rows(queries.take(chosen), offsets, docs, lists.positions(offsets).astype(np.float64))


def _without_nan(rows: Rows, source: str) -> Rows:
    if np.isnan(rows.values.min(initial=0)):
        query, doc = rows.name_row(int(np.isnan(rows.values).argmax()))
        raise InputError(
            f"{source}: row {query}, column {doc} is NaN. Give a number; -inf ranks last."
        )
    return rows
