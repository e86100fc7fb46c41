"""Loops along precision-recall curves, for `curves`."""

import cython


def sum_over_hits(
    offsets: cython.const_longlong[::1],
    found: cython.const_double[::1],
    precision: cython.const_double[::1],
    out: cython.double[::1],
) -> None:
    curve: cython.Py_ssize_t
    point: cython.Py_ssize_t
    with cython.nogil:
        for curve in range(out.shape[0]):
            total: cython.double = 0
            found_before: cython.double = 0
            for point in range(offsets[curve], offsets[curve + 1]):
                total += (found[point] - found_before) * precision[point]
                found_before = found[point]
            out[curve] = total


def raise_to_best_later(offsets: cython.const_longlong[::1], precision: cython.double[::1]) -> None:
    curve: cython.Py_ssize_t
    point: cython.Py_ssize_t
    with cython.nogil:
        for curve in range(offsets.shape[0] - 1):
            best: cython.double = 0
            for point in range(offsets[curve + 1] - 1, offsets[curve] - 1, -1):
                best = max(best, precision[point])
                precision[point] = best


def precision_at(
    offsets: cython.const_longlong[::1],
    found: cython.const_double[::1],
    seen: cython.const_double[::1],
    n_relevant: cython.const_double[::1],
    levels: cython.const_double[::1],
    out: cython.double[:, ::1],
) -> None:
    curve: cython.Py_ssize_t
    level: cython.Py_ssize_t
    with cython.nogil:
        for curve in range(out.shape[0]):
            best: cython.double = 0
            point: cython.Py_ssize_t = offsets[curve + 1] - 1
            for level in range(levels.shape[0] - 1, -1, -1):
                while point >= offsets[curve] and found[point] / n_relevant[curve] >= levels[level]:
                    best = max(best, found[point] / seen[point])
                    point -= 1
                out[curve, level] = best
