"""Loops that put detections in order, for `order`."""

import cython


def by_group(
    groups: cython.const_int[::1], starts: cython.longlong[::1], out: cython.int[::1]
) -> None:
    """A stable counting sort. `starts` are zeros, one per group and one more."""
    row: cython.Py_ssize_t
    group: cython.Py_ssize_t
    with cython.nogil:
        for row in range(groups.shape[0]):
            starts[groups[row] + 1] += 1
        for group in range(1, starts.shape[0]):
            starts[group] += starts[group - 1]
        for row in range(groups.shape[0]):
            out[starts[groups[row]]] = row
            starts[groups[row]] += 1


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def falling(bits: cython.ulonglong) -> cython.ulonglong:
    """An integer that falls as the float with these bits rises. Both zeros give the same."""
    sign: cython.ulonglong = cython.cast(cython.ulonglong, 1) << 63
    return bits if bits & sign else sign - bits


def pack(
    rows: cython.const_int[::1],
    groups: cython.const_int[::1],
    score_bits: cython.const_ulonglong[::1],
    group_width: cython.int,
    index_width: cython.int,
    keys: cython.ulonglong[::1],
) -> None:
    """Keys of the group, as many leading bits of the score as fit, and the index among `rows`."""
    index: cython.Py_ssize_t
    low: cython.ulonglong = falling(score_bits[rows[0]])
    high: cython.ulonglong = low
    dropped: cython.int = 0
    with cython.nogil:
        for index in range(rows.shape[0]):
            keys[index] = falling(score_bits[rows[index]])
            low = min(low, keys[index])
            high = max(high, keys[index])
        while (high - low) >> dropped >> (64 - group_width - index_width):
            dropped += 1
        for index in range(rows.shape[0]):
            group: cython.ulonglong = groups[rows[index]]
            score: cython.ulonglong = (keys[index] - low) >> dropped
            keys[index] = group << (64 - group_width) | score << index_width | index


def unpack(
    keys: cython.const_ulonglong[::1],
    index_width: cython.int,
    rows: cython.const_int[::1],
    scores: cython.const_double[::1],
    out_rows: cython.int[::1],
    out_scores: cython.double[::1],
) -> None:
    at: cython.Py_ssize_t
    index_bits: cython.ulonglong = (cython.cast(cython.ulonglong, 1) << index_width) - 1
    with cython.nogil:
        for at in range(keys.shape[0]):
            out_rows[at] = rows[keys[at] & index_bits]
        for at in range(keys.shape[0]):
            out_scores[at] = scores[out_rows[at]]


def find_cells(
    offsets: cython.const_longlong[::1],
    images: cython.const_int[::1],
    object_offsets: cython.const_longlong[::1],
    object_images: cython.const_int[::1],
    cells: cython.int[:, ::1],
    places: cython.int[::1],
    out: cython.int[:, ::1],
) -> int:
    """Give each detection its place among those of its image and class, which are one cell.

    For each detection whose cell has objects, write its position and their first and stop.
    `cells` is scratch: per image, its objects' first and stop, and the detections seen so far.
    """
    label: cython.Py_ssize_t
    at: cython.Py_ssize_t
    n: cython.Py_ssize_t = 0
    with cython.nogil:
        for label in range(offsets.shape[0] - 1):
            for at in range(object_offsets[label + 1] - 1, object_offsets[label] - 1, -1):
                cells[object_images[at], 0] = at
                cells[object_images[at], 1] = max(cells[object_images[at], 1], at + 1)
            for at in range(offsets[label], offsets[label + 1]):
                image: cython.int = images[at]
                places[at] = cells[image, 2]
                cells[image, 2] += 1
                out[0, n] = at
                out[1, n] = cells[image, 0]
                out[2, n] = cells[image, 1]
                n += cells[image, 1] > object_offsets[label]
            for at in range(offsets[label], offsets[label + 1]):
                cells[images[at], 2] = 0
    return n


def size_bits(
    areas: cython.const_double[::1], ranges: cython.const_double[:, ::1], out: cython.ushort[::1]
) -> None:
    row: cython.Py_ssize_t
    size: cython.Py_ssize_t
    with cython.nogil:
        for row in range(areas.shape[0]):
            bits: cython.int = 0
            for size in range(ranges.shape[0]):
                bits |= ((ranges[size, 0] <= areas[row]) & (areas[row] <= ranges[size, 1])) << size
            out[row] = bits


def gather(
    values: cython.const_int[::1], rows: cython.const_int[::1], out: cython.int[::1]
) -> None:
    at: cython.Py_ssize_t
    with cython.nogil:
        for at in range(rows.shape[0]):
            out[at] = values[rows[at]]
