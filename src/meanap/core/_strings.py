"""Loops that build and read `Strings`."""

import cython
import numpy as np
from cython.cimports.cpython.dict import PyDict_Next
from cython.cimports.cpython.exc import PyErr_CheckSignals
from cython.cimports.cpython.float import PyFloat_AS_DOUBLE
from cython.cimports.cpython.object import PyObject
from cython.cimports.cpython.unicode import PyUnicode_AsUTF8AndSize, PyUnicode_DecodeUTF8
from cython.cimports.libc.math import NAN
from cython.cimports.libc.string import memcmp, memcpy

LONGEST_INTEGER = cython.declare(cython.Py_ssize_t, 20)
FOUR_DIGITS = cython.declare(cython.uchar[40_004])


def _tabulate_digits() -> None:
    number: cython.int
    for number in range(10_000):
        FOUR_DIGITS[4 * number] = ord("0") + number // 1000
        FOUR_DIGITS[4 * number + 1] = ord("0") + number // 100 % 10
        FOUR_DIGITS[4 * number + 2] = ord("0") + number // 10 % 10
        FOUR_DIGITS[4 * number + 3] = ord("0") + number % 10


_tabulate_digits()


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def copy(
    target: cython.p_uchar, source: cython.p_const_uchar, size: cython.Py_ssize_t
) -> cython.void:
    """memcpy, without the call for the short strings that most ids are."""
    if 4 <= size <= 8:
        memcpy(target, source, 4)
        memcpy(target + size - 4, source + size - 4, 4)
    elif 8 < size <= 16:
        memcpy(target, source, 8)
        memcpy(target + size - 8, source + size - 8, 8)
    else:
        memcpy(target, source, size)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def write_integer(target: cython.p_uchar, value: cython.longlong) -> cython.Py_ssize_t:
    """Write the digits and any minus sign, and give their number. It may write 3 bytes more."""
    rest: cython.ulonglong = value
    if value < 0:
        target[0] = ord("-")
        rest = 0 - rest
    leading: cython.ulonglong = rest
    size: cython.Py_ssize_t = value < 0
    while leading >= 10_000:
        leading //= 10_000
        size += 4
    n_leading: cython.Py_ssize_t = 1 + (leading >= 10) + (leading >= 100) + (leading >= 1000)
    memcpy(target + (value < 0), cython.address(FOUR_DIGITS[4 * leading + 4 - n_leading]), 4)
    size += n_leading
    at: cython.Py_ssize_t = size
    while rest >= 10_000:
        at -= 4
        memcpy(target + at, cython.address(FOUR_DIGITS[4 * (rest % 10_000)]), 4)
        rest //= 10_000
    return size


def from_integers(
    integers: cython.const_longlong[::1], offsets: cython.longlong[::1], data: cython.uchar[::1]
) -> None:
    index: cython.Py_ssize_t
    used: cython.Py_ssize_t = 0
    with cython.nogil:
        offsets[0] = 0
        for index in range(integers.shape[0]):
            used += write_integer(cython.address(data[used]), integers[index])
            offsets[index + 1] = used


@cython.final
@cython.cclass
class Appender:
    """Appends ids and their numbers; the bytes grow as needed."""

    id_text: object
    offsets: cython.longlong[::1]
    values: cython.double[::1]
    data: cython.uchar[::1]
    count: cython.Py_ssize_t
    used: cython.Py_ssize_t

    def __init__(
        self, id_text: object, offsets: cython.longlong[::1], values: cython.double[::1]
    ) -> None:
        self.id_text, self.offsets, self.values = id_text, offsets, values
        self.data = np.empty(8 * values.shape[0] + 64, np.uint8)
        self.offsets[0] = 0

    @cython.cfunc
    def grow(self, needed: cython.Py_ssize_t) -> cython.void:
        larger = np.empty(4 * needed, np.uint8)
        larger[: self.used] = self.data[: self.used]
        self.data = larger

    @cython.cfunc
    @cython.inline
    def append(self, key: object, value: cython.double) -> cython.void:
        size: cython.Py_ssize_t = LONGEST_INTEGER
        text: cython.p_const_char = cython.NULL
        if self.count == self.values.shape[0]:
            raise RuntimeError("The input changed while it was being read.")
        if not (type(key) is int and -(1 << 29) < key < 1 << 29):
            if not isinstance(key, str):
                key = self.id_text(key)  # type: ignore[operator]
            text = PyUnicode_AsUTF8AndSize(key, cython.address(size))
        if self.used + size >= self.data.shape[0]:
            self.grow(self.used + size)
        target: cython.p_uchar = cython.address(self.data[self.used])
        if text == cython.NULL:
            size = write_integer(target, key)
        else:
            copy(target, cython.cast(cython.p_const_uchar, text), size)
        self.used += size
        self.values[self.count] = value
        self.count += 1
        self.offsets[self.count] = self.used


@cython.cfunc
@cython.inline
def number(value: object) -> cython.double:
    if type(value) is float:
        return PyFloat_AS_DOUBLE(value)
    try:
        return float(value)  # type: ignore[arg-type]
    except (TypeError, ValueError, OverflowError):
        return NAN


def survey(
    collections: list,
    ordered: cython.bint,
    lengths: cython.longlong[::1],
    is_dict: cython.uchar[::1],
    unusual: cython.uchar[::1],
) -> None:
    """One pass for all three, since each collection is a cache miss."""
    index: cython.Py_ssize_t
    for index, each in enumerate(collections):
        is_dict[index] = type(each) is dict
        unusual[index] = not is_dict[index]
        if type(each) is list or type(each) is tuple or (type(each) is set and not ordered):
            first = next(iter(each), "")
            unusual[index] = type(first) is not str and type(first) is not int
        lengths[index] = 0 if unusual[index] else len(each)


def from_collections(
    collections: list, id_text: object, offsets: cython.longlong[::1], values: cython.double[::1]
) -> np.ndarray:
    out: Appender = Appender(id_text, offsets, values)
    key = cython.declare(cython.pointer(PyObject), cython.NULL)
    value = cython.declare(cython.pointer(PyObject), cython.NULL)
    position: cython.Py_ssize_t
    for collection in collections:
        position = 0
        if isinstance(collection, dict):
            while PyDict_Next(
                collection, cython.address(position), cython.address(key), cython.address(value)
            ):
                held = cython.cast(object, key)
                out.append(held, number(cython.cast(object, value)))
        else:
            for held in collection:
                position += 1
                out.append(held, position)
        PyErr_CheckSignals()
    if out.count != values.shape[0]:
        raise RuntimeError("The input changed while it was being read.")
    return np.asarray(out.data)[: out.used]


def to_list(offsets: cython.const_longlong[::1], data: cython.const_uchar[::1]) -> list:
    index: cython.Py_ssize_t
    texts = []
    for index in range(offsets.shape[0] - 1):
        size: cython.Py_ssize_t = offsets[index + 1] - offsets[index]
        if size == 0:
            texts.append("")
            continue
        start = cython.cast(cython.p_const_char, cython.address(data[offsets[index]]))
        texts.append(PyUnicode_DecodeUTF8(start, size, "replace"))
    return texts


def gather(
    source: cython.const_uchar[::1],
    starts: cython.const_longlong[::1],
    offsets: cython.const_longlong[::1],
    out: cython.uchar[::1],
) -> None:
    index: cython.Py_ssize_t
    with cython.nogil:
        for index in range(starts.shape[0]):
            size: cython.Py_ssize_t = offsets[index + 1] - offsets[index]
            if size:
                copy(
                    cython.address(out[offsets[index]]), cython.address(source[starts[index]]), size
                )


def find_last(
    offsets: cython.const_longlong[::1],
    data: cython.const_uchar[::1],
    separator: cython.const_uchar[::1],
    stops: cython.longlong[::1],
) -> None:
    index: cython.Py_ssize_t
    at: cython.Py_ssize_t
    size: cython.Py_ssize_t = separator.shape[0]
    with cython.nogil:
        for index in range(stops.shape[0]):
            stops[index] = offsets[index + 1]
            for at in range(offsets[index + 1] - size, offsets[index] - 1, -1):
                if data[at] == separator[0] and not memcmp(
                    cython.address(data[at]), cython.address(separator[0]), size
                ):
                    stops[index] = at
                    break


def regroup(
    groups: cython.const_longlong[::1],
    lengths: cython.const_longlong[::1],
    offsets: cython.const_longlong[::1],
    data: cython.const_uchar[::1],
    values: cython.const_double[::1],
    cursors: cython.longlong[:, ::1],
    new_offsets: cython.longlong[::1],
    new_data: cython.uchar[::1],
    new_values: cython.double[::1],
) -> None:
    """Move stretches of strings and values so that each group's lie together, in their order.

    `cursors` has a pair of zeros per group, and ends as where the group's rows and bytes stop.
    """
    stretch: cython.Py_ssize_t
    group: cython.Py_ssize_t
    row: cython.Py_ssize_t
    start: cython.Py_ssize_t = 0
    rows_before: cython.Py_ssize_t = 0
    bytes_before: cython.Py_ssize_t = 0
    with cython.nogil:
        for stretch in range(groups.shape[0]):
            cursors[groups[stretch], 0] += lengths[stretch]
            cursors[groups[stretch], 1] += offsets[start + lengths[stretch]] - offsets[start]
            start += lengths[stretch]
        for group in range(cursors.shape[0]):
            cursors[group, 0], rows_before = rows_before, rows_before + cursors[group, 0]
            cursors[group, 1], bytes_before = bytes_before, bytes_before + cursors[group, 1]
        start = 0
        for stretch in range(groups.shape[0]):
            group = groups[stretch]
            for row in range(start, start + lengths[stretch]):
                size: cython.Py_ssize_t = offsets[row + 1] - offsets[row]
                new_offsets[cursors[group, 0]] = cursors[group, 1]
                new_values[cursors[group, 0]] = values[row]
                if size:
                    target: cython.p_uchar = cython.address(new_data[cursors[group, 1]])
                    copy(target, cython.address(data[offsets[row]]), size)
                cursors[group, 0] += 1
                cursors[group, 1] += size
            start += lengths[stretch]
        new_offsets[rows_before] = bytes_before
