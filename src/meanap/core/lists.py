"""Many lists in one flat array: list `i` is `values[offsets[i]:offsets[i + 1]]`."""

from typing import Any

import numpy as np

from meanap.core import _lists


def offsets_of(lengths: np.ndarray) -> np.ndarray:
    """Offsets of lists with these lengths.

    >>> offsets_of(np.array([2, 0, 1]))
    array([0, 2, 2, 3])
    """
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.asarray(lengths).cumsum(out=offsets[1:])
    return offsets


def lengths_of(offsets: np.ndarray) -> np.ndarray:
    """The length of each list; on a few lists, many times quicker than `np.diff`."""
    return offsets[1:] - offsets[:-1]


def spread(per_list: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Each list's value, once for each of its items."""
    return np.asarray(per_list).repeat(lengths_of(offsets))


def owners(offsets: np.ndarray) -> np.ndarray:
    """The index of each item's list."""
    return spread(np.arange(len(offsets) - 1), offsets)


def positions(offsets: np.ndarray) -> np.ndarray:
    """Each item's position in its list, from 1.

    >>> positions(np.array([0, 2, 5]))
    array([1, 2, 1, 2, 3])
    """
    out = np.empty(offsets[-1], np.int64)
    _lists.positions(offsets, out)
    return out


def sums(values: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Each list's sum, added from the first item on."""
    out = np.empty(len(offsets) - 1)
    _lists.sums(_floats(values, offsets), offsets, out)
    return out


def running_sums(values: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """For each item, the sum of its list up to and including it."""
    out = np.empty(len(values))
    _lists.running_sums(_floats(values, offsets), offsets, out)
    return out


def products_before(values: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """For each item, the product of the items before it in its list."""
    out = np.empty(len(values))
    _lists.products_before(_floats(values, offsets), offsets, out)
    return out


def firsts(values: np.ndarray, offsets: np.ndarray, empty: float = 0.0) -> np.ndarray:
    """Each list's first value, or `empty` for a list that has none."""
    out = np.full(len(offsets) - 1, empty, np.float64)
    filled = offsets[1:] > offsets[:-1]
    out[filled] = values[offsets[:-1][filled]]
    return out


def kept(mask: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """The offsets once only the items where `mask` is true remain."""
    if len(mask) != offsets[-1]:
        raise ValueError(f"{len(mask)} flags for lists of {offsets[-1]} items")
    out = np.empty(len(offsets), np.int64)
    _lists.kept(np.ascontiguousarray(mask, bool).view(np.uint8), offsets, out)
    return out


def pick(offsets: np.ndarray, chosen: np.ndarray | slice) -> tuple[Any, np.ndarray]:
    """The items and the new offsets of the lists chosen by indices or `slice(first, stop)`."""
    if isinstance(chosen, slice):
        part = offsets[chosen.start : chosen.stop + 1]
        return slice(part[0], part[-1]), part - part[0]
    starts = offsets[chosen]
    new = offsets_of(offsets[chosen + 1] - starts)
    return np.arange(new[-1]) + spread(starts - new[:-1], new), new


def ratio(numerator: np.ndarray, denominator: np.ndarray | float) -> np.ndarray:
    """The quotient, and 0 where there is nothing to divide by."""
    out = np.zeros(np.shape(numerator))
    return np.divide(numerator, denominator, out=out, where=np.not_equal(denominator, 0))


def _floats(values: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    if np.shape(values) != (offsets[-1],):
        raise ValueError(f"values of shape {np.shape(values)} for lists of {offsets[-1]} items")
    return np.ascontiguousarray(values, np.float64)
