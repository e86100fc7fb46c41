"""The order in which detections are judged: by class, falling score, image, and then as given."""

from dataclasses import dataclass

import numpy as np

from meanap.detection import _order


@dataclass(frozen=True, repr=False, eq=False)
class Ranked:
    """Rows (int32) by group and falling score, with their scores. `offsets` delimits the groups."""

    rows: np.ndarray
    scores: np.ndarray
    offsets: np.ndarray


def by_group(groups: np.ndarray, n_groups: int) -> tuple[np.ndarray, np.ndarray]:
    """The stable order (int32) of groups numbered from 0, and the offsets of each in that order."""
    offsets, order = np.zeros(n_groups + 2, np.int64), np.empty(len(groups), np.int32)
    _order.by_group(np.ascontiguousarray(groups, np.int32), offsets[1:], order)
    return order, offsets[:-1]


def best_first(rows: np.ndarray, groups: np.ndarray, n_groups: int, scores: np.ndarray) -> Ranked:
    """Sort `rows` of `groups` and `scores`. Rows with tied scores keep their order.

    >>> best_first(np.arange(4), np.array([1, 0, 0, 0]), 2, np.array([0.9, 0.2, 0.7, 0.2])).rows
    array([2, 1, 3, 0], dtype=int32)
    """
    rows, groups = np.ascontiguousarray(rows, np.int32), np.ascontiguousarray(groups, np.int32)
    scores = np.ascontiguousarray(scores, np.float64)
    group_width, index_width = max(n_groups.bit_length(), 1), len(rows).bit_length()
    # Sorting integers that hold all three keys is many times faster than a stable argsort.
    keys = np.empty(len(rows), np.uint64)
    if len(rows):
        _order.pack(rows, groups, scores.view(np.uint64), group_width, index_width, keys)
    keys.sort()
    starts = np.arange(n_groups + 1, dtype=np.uint64) << (64 - group_width)
    ranked = Ranked(np.empty_like(rows), np.empty(len(rows)), np.searchsorted(keys, starts))
    _order.unpack(keys, index_width, rows, scores, ranked.rows, ranked.scores)

    # Scores that differ only in the bits that did not fit are put right here.
    rising = np.flatnonzero(ranked.scores[1:] > ranked.scores[:-1])
    rising = rising[keys[rising] >> index_width == keys[rising + 1] >> index_width]
    if len(rising):
        coarse = keys >> index_width
        lots = np.unique(coarse[rising])
        near = np.flatnonzero(lots.take(np.searchsorted(lots, coarse), mode="clip") == coarse)
        exact = near[np.lexsort([-ranked.scores[near], coarse[near]])]
        ranked.rows[near], ranked.scores[near] = ranked.rows[exact], ranked.scores[exact]
    return ranked


def find_cells(
    offsets: np.ndarray,
    images: np.ndarray,
    object_offsets: np.ndarray,
    object_images: np.ndarray,
    n_images: int,
) -> tuple[np.ndarray, np.ndarray]:
    """Each ranked detection's place, from 0, among those of its image and class.

    Also three rows on the detections whose image has objects of their class: their positions, and
    the first and stop of those objects. The objects must be sorted by class and image.
    """
    places, met = np.empty(len(images), np.int32), np.empty((3, len(images)), np.int32)
    cells = np.zeros((n_images, 3), np.int32)
    n = _order.find_cells(offsets, images, object_offsets, object_images, cells, places, met)
    return places, met[:, :n]


def size_bits(areas: np.ndarray, ranges: np.ndarray) -> np.ndarray:
    """For each area, one bit per range of (low, high) that holds it."""
    bits = np.empty(len(areas), np.uint16)
    _order.size_bits(areas, ranges, bits)
    return bits


def gather(values: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """`values[rows]` for int32 and rows in range, without NumPy's wider copy of the rows."""
    out = np.empty(len(rows), np.int32)
    _order.gather(values, rows, out)
    return out
