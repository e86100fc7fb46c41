"""Walks records, which are dicts or decoded JSON structs, into columns.

A walk stops at the first record that it cannot read, and gives the number that it has read.
"""

from typing import Any

import cython
from cython.cimports.libc.math import INFINITY, NAN

UNREADABLE = (TypeError, LookupError, ValueError, OverflowError, RuntimeError)


@cython.cfunc
@cython.inline
def field(record: Any, name: Any) -> Any:
    if isinstance(record, dict):
        return cython.cast(dict, record).get(name)
    return getattr(record, name, None)


def values(records: list, name: str) -> list:
    return [field(record, name) for record in records]


def numbers(records: list, name: str, required: cython.bint, out: cython.double[::1]) -> int:
    """A missing number is NaN."""
    index: cython.Py_ssize_t = 0
    try:
        for index in range(out.shape[0]):
            value = field(records[index], name)
            out[index] = NAN if value is None and not required else value
            if value is not None and out[index] != out[index]:
                return index
    except UNREADABLE:
        return index
    return out.shape[0]


@cython.cfunc
@cython.inline
def copy(row: Any, width: cython.Py_ssize_t, out: cython.p_double) -> cython.bint:
    at: cython.Py_ssize_t
    if len(row) != width:
        return False
    for at in range(width):
        out[at] = row[at]
    return True


def rows(records: list, name: str, out: cython.double[:, ::1]) -> int:
    index: cython.Py_ssize_t = 0
    try:
        for index in range(out.shape[0]):
            if not copy(field(records[index], name), out.shape[1], cython.address(out[index, 0])):
                return index
    except UNREADABLE:
        return index
    return out.shape[0]


def flatten(rings: list, offsets: cython.const_longlong[::1], out: cython.double[::1]) -> int:
    index: cython.Py_ssize_t = 0
    try:
        for index in range(offsets.shape[0] - 1):
            if (width := offsets[index + 1] - offsets[index]) > 0:
                copy(rings[index], width, cython.address(out[offsets[index]]))
    except UNREADABLE:
        return index
    return len(rings)


def codes(records: list, name: str, known: dict, out: cython.int[::1]) -> int:
    """Number the values of a field in the order in which they first occur."""
    index: cython.Py_ssize_t = 0
    try:
        for index in range(out.shape[0]):
            value = field(records[index], name)
            code = known.get(value)
            if code is None:
                if value is None:
                    return index
                code = known[value] = len(known)
            out[index] = code
    except UNREADABLE:
        return index
    return out.shape[0]


def number_codes(
    column: cython.const_double[:], known: dict, small: cython.int[::1], out: cython.int[::1]
) -> int:
    """As `codes`, for a column of floats. `small` remembers the codes of small whole numbers."""
    index: cython.Py_ssize_t
    for index in range(out.shape[0]):
        value: cython.double = column[index]
        slot: cython.Py_ssize_t = cython.cast(cython.int, value) if 0 <= value < len(small) else 0
        if slot == value and small[slot] >= 0:
            out[index] = small[slot]
        elif index and value == column[index - 1]:
            out[index] = out[index - 1]
        elif value != value:
            return index
        else:
            out[index] = known.setdefault(value, len(known))
            if slot == value:
                small[slot] = out[index]
    return out.shape[0]


def outlines(
    segmentations: list,
    compress: Any,
    strings: list,
    sizes: cython.double[:, ::1],
    rings: list,
    n_rings: cython.longlong[::1],
) -> int:
    """Append each mask's compressed string, or else its rings. `n_rings` is -1 for a string."""
    index: cython.Py_ssize_t = 0
    try:
        for index in range(sizes.shape[0]):
            outline = segmentations[index]
            counts = None if isinstance(outline, list) else field(outline, "counts")
            if counts is None:
                flat = len(outline) > 0 and not hasattr(outline[0], "__len__")
                rings.extend([outline] if flat else outline)
                n_rings[index] = 1 if flat else len(outline)
                continue
            if not copy(field(outline, "size"), 2, cython.address(sizes[index, 0])):
                return index
            if isinstance(counts, str):
                counts = cython.cast(str, counts).encode()
            elif not isinstance(counts, bytes):
                counts = compress(counts, field(outline, "size"))
            strings.append(counts)
            n_rings[index] = -1
    except UNREADABLE:
        return index
    return sizes.shape[0]


def box_areas(boxes: cython.const_double[:, :], out: cython.double[::1]) -> int:
    """Stops at a box that is not finite or has a negative side."""
    index: cython.Py_ssize_t
    for index in range(out.shape[0]):
        width: cython.double = boxes[index, 2]
        height: cython.double = boxes[index, 3]
        out[index] = width * height
        corner: cython.double = abs(boxes[index, 0]) + abs(boxes[index, 1])
        if not (width >= 0 and height >= 0 and corner + out[index] < INFINITY):
            return index
    return out.shape[0]
