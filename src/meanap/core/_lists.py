"""Loops over flat lists, for `lists`."""

import cython


def positions(offsets: cython.const_longlong[::1], out: cython.longlong[::1]) -> None:
    index: cython.Py_ssize_t
    item: cython.Py_ssize_t
    with cython.nogil:
        for index in range(offsets.shape[0] - 1):
            start: cython.Py_ssize_t = offsets[index]
            for item in range(start, offsets[index + 1]):
                out[item] = item - start + 1


def sums(
    values: cython.const_double[::1],
    offsets: cython.const_longlong[::1],
    out: cython.double[::1],
) -> None:
    index: cython.Py_ssize_t
    item: cython.Py_ssize_t
    with cython.nogil:
        for index in range(out.shape[0]):
            total: cython.double = 0
            for item in range(offsets[index], offsets[index + 1]):
                total += values[item]
            out[index] = total


def running_sums(
    values: cython.const_double[::1],
    offsets: cython.const_longlong[::1],
    out: cython.double[::1],
) -> None:
    index: cython.Py_ssize_t
    item: cython.Py_ssize_t
    with cython.nogil:
        for index in range(offsets.shape[0] - 1):
            total: cython.double = 0
            for item in range(offsets[index], offsets[index + 1]):
                total += values[item]
                out[item] = total


def products_before(
    values: cython.const_double[::1],
    offsets: cython.const_longlong[::1],
    out: cython.double[::1],
) -> None:
    index: cython.Py_ssize_t
    item: cython.Py_ssize_t
    with cython.nogil:
        for index in range(offsets.shape[0] - 1):
            product: cython.double = 1
            for item in range(offsets[index], offsets[index + 1]):
                out[item] = product
                product *= values[item]


def kept(
    mask: cython.const_uchar[::1],
    offsets: cython.const_longlong[::1],
    out: cython.longlong[::1],
) -> None:
    index: cython.Py_ssize_t
    item: cython.Py_ssize_t
    total: cython.longlong = 0
    with cython.nogil:
        out[0] = 0
        for index in range(offsets.shape[0] - 1):
            for item in range(offsets[index], offsets[index + 1]):
                total += mask[item]
            out[index + 1] = total
