"""Average precision of a classifier's scores, as scikit-learn defines it."""

import warnings
from typing import Any

import numpy as np

from meanap.core.curves import Curves
from meanap.core.errors import InputError, check_choice, plural, quote, sample
from meanap.core.threads import parallel
from meanap.io.tensors import to_numpy
from meanap.ranking import _classifiers

AVERAGES = ("macro", "micro", "weighted", "samples", None)
BLOCK_SCORES = 1 << 18

_NO_WEIGHTS = np.empty(0)


def classifier_average_precision(
    labels: Any,
    scores: Any,
    *,
    sample_weight: Any = None,
    average: str | None = "macro",
    pos_label: Any = 1,
    classes: Any = None,
) -> float | np.ndarray:
    """The sum, over thresholds, of the precision times the rise in recall. A tie is one threshold.

    Binary data has one label and one score for each sample, and `pos_label` is the label sought.
    Multi-class data has one label and a row of scores, whose columns are `classes` or else the
    sorted labels. Multi-label data has a row of 0 and 1 and a row of scores.

    `average` is the plain mean over classes (`macro`), their mean by number of positives
    (`weighted`), the AP of all cells as one list (`micro`), the mean AP of each sample's classes
    (`samples`), or None for an array with each class's AP. A class without positives scores 0.

    >>> classifier_average_precision([0, 1, 0, 1], [0.1, 0.8, 0.4, 0.3])  # (1/1 + 2/3) / 2
    0.8333333333333333
    """
    check_choice("average", average, AVERAGES)
    scores = _numbers(scores, "scores")
    positive = _positives(_array(labels, "labels"), scores, pos_label, classes)
    weights = None if sample_weight is None else _weights(sample_weight, len(scores))
    if scores.ndim == 1 or average == "micro":
        if weights is not None and scores.ndim == 2:
            weights = np.repeat(weights, scores.shape[1])
        return float(_per_list(positive.reshape(1, -1), scores.reshape(1, -1), weights)[0][0])
    if average == "samples":
        return float(np.average(_per_list(positive, scores, None)[0], weights=weights))
    values, n_positives = _per_list(positive.T, scores.T, weights)
    if average is None:
        return values
    by_size = average == "weighted" and n_positives.any()
    return float(np.average(values, weights=n_positives if by_size else None))


def _per_list(
    positive: np.ndarray, scores: np.ndarray, weights: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray]:
    """The AP of each row, and the weight of its positives."""
    step = max(1, BLOCK_SCORES // scores.shape[1])
    on_threads = len(scores) == 1 and scores.size > BLOCK_SCORES

    def block(first: int) -> list[tuple[float, float]]:
        flags, values = (np.ascontiguousarray(a[first : first + step]) for a in (positive, scores))
        curves = (_curve(flags[row], values[row], weights, on_threads) for row in range(len(flags)))
        return [(curve.average_precision()[0], curve.n_relevant[0]) for curve in curves]

    values, n_positives = np.concatenate(parallel(block, range(0, len(scores), step))).T
    if empty := np.count_nonzero(n_positives == 0):
        warnings.warn(
            f"No label is positive in {empty:,} of {plural(len(scores), 'list')}: AP is 0 there.",
            stacklevel=4,
        )
    return values.copy(), n_positives


def _curve(
    positive: np.ndarray, scores: np.ndarray, weights: np.ndarray | None, on_threads: bool
) -> Curves:
    def rising(rows: np.ndarray | slice) -> tuple[np.ndarray, np.ndarray]:
        if weights is None:
            return np.sort(scores[rows]), _NO_WEIGHTS
        order = np.argsort(chosen := scores[rows])
        return chosen[order], weights[rows][order]

    both: list[np.ndarray | slice] = [np.flatnonzero(positive), slice(None)]
    positives, samples = parallel(rising, both) if on_threads else map(rising, both)
    found, seen = np.empty((2, len(positives[0])))
    n = _classifiers.curve_points(*positives, *samples, found, seen)
    return Curves(np.array([0, n]), found[:n], seen[:n], found[n - 1 : n] if n else np.zeros(1))


def _array(values: Any, name: str) -> np.ndarray:
    """One or two dimensions; a single column counts as one."""
    try:
        array = values.toarray() if hasattr(values, "toarray") else to_numpy(values)
    except ValueError:
        raise InputError(f"{name} has rows of different lengths. Give a full array.") from None
    if array.ndim not in (1, 2) or not array.size:
        raise InputError(f"{name} has the shape {array.shape}. Give a value or a row per sample.")
    return array[:, 0] if array.shape[1:] == (1,) else array


def _numbers(values: Any, name: str) -> np.ndarray:
    array = _array(values, name)
    try:
        array = array if array.dtype == np.float32 else array.astype(np.float64, copy=False)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must hold numbers only: {error}.") from None
    if np.isnan(array.min()):
        raise InputError(f"{name}{_first(np.isnan(array))} is NaN. Give a number for each sample.")
    return array


def _weights(sample_weight: Any, n_samples: int) -> np.ndarray:
    weights = _numbers(sample_weight, "sample_weight").astype(np.float64, copy=False)
    if weights.shape != (n_samples,):
        raise InputError(
            f"sample_weight has the shape {weights.shape}, for {plural(n_samples, 'sample')}. "
            "Give one weight for each."
        )
    if weights.min() < 0 or not 0 < weights.sum() < np.inf:
        raise InputError("sample_weight must be finite, nowhere below 0 and somewhere above it.")
    return weights


def _positives(labels: np.ndarray, scores: np.ndarray, pos_label: Any, classes: Any) -> np.ndarray:
    """For each score, whether its sample belongs to its class."""
    if labels.shape != scores.shape[: labels.ndim]:
        raise InputError(
            f"labels has the shape {labels.shape} and scores {scores.shape}. "
            "Give both for the same samples and classes."
        )
    if classes is not None and labels.ndim == scores.ndim:
        raise InputError("classes needs one label and a row of scores for each sample. Remove it.")
    if scores.ndim == 2 and pos_label != 1:
        raise InputError("pos_label needs one score for each sample. Remove it.")
    try:
        if scores.ndim == 1:
            return _binary(labels, pos_label)
        return _multi_label(labels) if labels.ndim == 2 else _multi_class(labels, scores, classes)
    except TypeError:
        raise InputError("labels has missing values or mixes types. Give one kind.") from None


def _binary(labels: np.ndarray, pos_label: Any) -> np.ndarray:
    positive = labels == pos_label
    other = labels[positive.argmin()]
    n_positive = np.count_nonzero(positive)
    if n_positive == len(labels):
        return positive
    if isinstance(other, float | np.floating) and not other.is_integer():
        raise InputError(
            f"labels{_first(~positive)} is {other}. Give whole labels first and the scores second."
        )
    if n_positive + np.count_nonzero(labels == other) == len(labels) and (
        n_positive or isinstance(other, str) == isinstance(pos_label, str)
    ):
        return positive
    present = np.unique(labels).tolist()
    if len(present) > 2:
        raise InputError(
            f"labels holds {sample(present)}, more than two values. Give a column of scores for "
            "each class, or labels of 0 and 1 such as labels > 0."
        )
    raise InputError(
        f"The positive label {pos_label!r} is not among the labels {sample(present)}. "
        "Name it with pos_label."
    )


def _multi_label(labels: np.ndarray) -> np.ndarray:
    positive = labels == 1
    for negative in (0, -1):
        if np.count_nonzero(positive) + np.count_nonzero(labels == negative) == labels.size:
            return positive
    other = ~positive & (labels != 0)
    raise InputError(
        f"labels{_first(other)} is {quote(labels[other][0])}. "
        "Give labels of 0 and 1 first and the scores second."
    )


def _multi_class(labels: np.ndarray, scores: np.ndarray, classes: Any) -> np.ndarray:
    columns = np.unique(labels) if classes is None else _array(classes, "classes")
    if classes is None and scores.shape[1] == 2:
        raise InputError(
            "scores has two columns. For the positive class of two give scores[:, 1]; "
            "for both, name them with classes."
        )
    if columns.shape != scores.shape[1:]:
        raise InputError(
            f"scores has {scores.shape[1]} columns, for {plural(len(columns), 'class', 'classes')}."
            " Name the class of each column with classes."
        )
    positive = columns[:, None] == labels
    if not (placed := positive.any(axis=0)).all():
        raise InputError(
            f"labels{_first(~placed)} is {quote(labels[~placed][0])}, which is not one of the "
            f"classes {sample(columns.tolist())}."
        )
    return positive.T


def _first(flags: np.ndarray) -> list[int]:
    return [int(index) for index in np.unravel_index(flags.argmax(), flags.shape)]
