"""Features from what scikit-learn's estimators take: matrices, data frames and sequences."""

from typing import Any

import numpy as np

from meanap.core import lists
from meanap.core.errors import InputError, quote
from meanap.core.strings import Strings
from meanap.io.tables import is_frame
from meanap.io.tensors import to_numpy
from meanap.learn.features import Features


def as_features(
    X: Any, y: Any = None, qid: Any = None, *, name: str = "X", graded: bool = True
) -> Features:
    """Check and combine the arguments of `fit` or `score`; of `predict`, unless `graded`."""
    if isinstance(X, Features):
        if y is not None or qid is not None:
            raise InputError("Loaded features have their own grades and queries. Give them alone.")
        return X
    if graded and (y is None or qid is None):
        raise InputError(
            f"{name} needs a grade and a query for each row. Give them as in fit(X, y, qid=qid)."
        )
    matrix, names = _matrix(X, name)
    if not graded:
        query = np.zeros(len(matrix), np.int64)
        return Features(matrix, None, query, Strings.of(["all"]), names=names, source=name)
    grades = _column(_numbers(y, "y"), "y", name, len(matrix)).astype(np.float64)
    if not np.isfinite(grades).all():
        row = int(np.isfinite(grades).argmin())
        raise InputError(f"y[{row}] is {grades[row]}. Give each row of {name} a finite grade.")
    ids = np.array(qid, object) if _holds_text(qid) else to_numpy(qid)
    query, queries = _factorized(_column(ids, "qid", name, len(matrix)))
    return Features(matrix, grades, query, queries, names=names, source=name)


def _holds_text(values: Any) -> bool:
    """NumPy would make a list's 7.0 into "7.0" and its NaN into "nan" for the sake of the rest."""
    return isinstance(values, list | tuple) and any(isinstance(value, str) for value in values)


def _numbers(values: Any, name: str) -> np.ndarray:
    try:
        array = to_numpy(values.toarray() if hasattr(values, "toarray") else values)
        return array if array.dtype == np.float32 else array.astype(np.float64, copy=False)
    except (TypeError, ValueError) as error:
        raise InputError(
            f"{name} is not an array of numbers: {quote(error, 120)}. "
            "For a file, use meanap.learn.load_features."
        ) from None


def _matrix(X: Any, name: str) -> tuple[np.ndarray, list[str] | None]:
    names = None
    # As in scikit-learn, a frame's columns have names only if those are text.
    if is_frame(X) and not (hasattr(X, "iloc") and X.columns.inferred_type == "integer"):
        from meanap.learn.tables import frame_matrix

        X, names = frame_matrix(X.reset_index(drop=True) if hasattr(X, "iloc") else X, name)
    matrix = _numbers(X, name)
    if matrix.ndim != 2 or not matrix.size:
        raise InputError(
            f"{name} has shape {matrix.shape}. Give it a row for each document and a column for "
            "each feature."
        )
    return matrix, names


def _column(values: np.ndarray, name: str, owner: str, n_rows: int) -> np.ndarray:
    if values.shape not in ((n_rows,), (n_rows, 1)):
        raise InputError(
            f"{name} has shape {values.shape}, but {owner} has {n_rows:,} rows. "
            "Give one value for each row."
        )
    return values.reshape(n_rows)


def _factorized(ids: np.ndarray) -> tuple[np.ndarray, Strings]:
    if ids.dtype.kind not in "iuf":
        return Strings.of(ids.tolist()).factorize()
    offsets = np.flatnonzero(np.r_[True, ids[1:] != ids[:-1], True])
    heads = ids[offsets[:-1]]
    text = Strings.of_integers(heads) if ids.dtype.kind == "i" else Strings.of(heads.tolist())
    codes, queries = text.factorize()
    return lists.spread(codes, offsets), queries
