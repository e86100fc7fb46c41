"""Walks records, which are dicts or decoded JSON structs, into columns.

A walk stops at the first record that it cannot read, and gives the number that it has read.
"""

from types import MemberDescriptorType
from typing import Any

import cython
from cython.cimports.cpython.long import PyLong_AsLongLongAndOverflow
from cython.cimports.cpython.object import Py_TYPE
from cython.cimports.cpython.sequence import PySequence_Fast_GET_ITEM, PySequence_Fast_GET_SIZE
from cython.cimports.libc.math import INFINITY, NAN

UNREADABLE = (AttributeError, TypeError, LookupError, ValueError, OverflowError, RuntimeError)


@cython.cfunc
@cython.inline
def field(record: Any, name: Any) -> Any:
    if isinstance(record, dict):
        return cython.cast(dict, record).get(name)
    return getattr(record, name, None)


@cython.cfunc
@cython.inline
def slot_of(records: list, name: str) -> Any:
    """The descriptor of a field of decoded structs, which reads it without a search by name."""
    slot = getattr(type(records[0]), name, None) if records else None
    return slot if type(slot) is MemberDescriptorType else None


@cython.cfunc
@cython.inline
def quick_field(record: Any, name: Any, slot: Any) -> Any:
    if slot is None:
        return field(record, name)
    return Py_TYPE(slot).tp_descr_get(slot, record, None)


@cython.cfunc
@cython.inline
@cython.exceptval(-1, check=True)
def number(value: Any) -> cython.double:
    if type(value) is float or type(value) is int:
        return value
    return float(value)


def values(records: list, name: str) -> list:
    return [field(record, name) for record in records]


def numbers(records: list, name: str, required: cython.bint, out: cython.double[::1]) -> int:
    """A missing number is NaN."""
    index: cython.Py_ssize_t = 0
    slot = slot_of(records, name)
    try:
        for index in range(out.shape[0]):
            value = quick_field(records[index], name, slot)
            out[index] = NAN if value is None and not required else number(value)
            if value is not None and out[index] != out[index]:
                return index
    except UNREADABLE:
        return index
    return out.shape[0]


@cython.cfunc
@cython.inline
def copy(row: Any, width: cython.Py_ssize_t, out: cython.p_double) -> cython.bint:
    at: cython.Py_ssize_t
    if type(row) is not tuple and type(row) is not list:
        row = () if isinstance(row, str) else tuple(row)
    if PySequence_Fast_GET_SIZE(row) != width:
        return False
    for at in range(width):
        out[at] = number(cython.cast(object, PySequence_Fast_GET_ITEM(row, at)))
    return True


def rows(records: list, name: str, out: cython.double[:, ::1]) -> int:
    index: cython.Py_ssize_t = 0
    slot = slot_of(records, name)
    try:
        for index in range(out.shape[0]):
            row = quick_field(records[index], name, slot)
            if not copy(row, out.shape[1], cython.address(out[index, 0])):
                return index
    except UNREADABLE:
        return index
    return out.shape[0]


def flatten(rings: list, offsets: cython.const_longlong[::1], out: cython.double[::1]) -> int:
    index: cython.Py_ssize_t = 0
    try:
        for index in range(offsets.shape[0] - 1):
            width: cython.Py_ssize_t = offsets[index + 1] - offsets[index]
            if width and not copy(rings[index], width, cython.address(out[offsets[index]])):
                return index
    except UNREADABLE:
        return index
    return len(rings)


@cython.final
@cython.cclass
class Coder:
    """Numbers ids in the order in which they first occur. `known` has each one's code."""

    known = cython.declare(dict, visibility="readonly")
    # Recent integers and their codes, which spare most look-ups.
    numbers: cython.longlong[4096]  # type: ignore[valid-type]
    codes: cython.int[4096]  # type: ignore[valid-type]

    def __init__(self) -> None:
        self.known = {}
        self.numbers[0] = 1

    @cython.cfunc
    @cython.inline
    def code_of(self, key: cython.longlong) -> cython.int:
        slot: cython.Py_ssize_t = key & 4095
        if self.numbers[slot] != key:
            self.numbers[slot] = key
            self.codes[slot] = self.known.setdefault(key, len(self.known))
        return self.codes[slot]

    def walk(self, records: list, name: str, out: cython.int[::1]) -> int:
        index: cython.Py_ssize_t = 0
        overflow: cython.int = 0
        slot = slot_of(records, name)
        try:
            for index in range(out.shape[0]):
                value = quick_field(records[index], name, slot)
                if type(value) is int:
                    whole: cython.longlong = PyLong_AsLongLongAndOverflow(
                        value, cython.address(overflow)
                    )
                    if not overflow:
                        out[index] = self.code_of(whole)
                        continue
                if value is None or value != value:
                    return index
                out[index] = self.known.setdefault(value, len(self.known))
        except UNREADABLE:
            return index
        return out.shape[0]

    def walk_column(self, column: cython.const_double[:], out: cython.int[::1]) -> int:
        index: cython.Py_ssize_t
        for index in range(out.shape[0]):
            value: cython.double = column[index]
            if abs(value) < 1e18 and cython.cast(cython.longlong, value) == value:
                out[index] = self.code_of(cython.cast(cython.longlong, value))
            elif value != value:
                return index
            else:
                out[index] = self.known.setdefault(value, len(self.known))
        return out.shape[0]


def outlines(
    segmentations: list, compress: Any, strings: list, rings: list, out: cython.double[:, ::1]
) -> int:
    """Append each mask's compressed string, or else its rings.

    `out` gets its height, width, number of characters, and number of rings or -1 for a string.
    """
    index: cython.Py_ssize_t = 0
    try:
        for index in range(out.shape[0]):
            outline = segmentations[index]
            counts = None if isinstance(outline, list) else field(outline, "counts")
            if counts is None:
                flat = len(outline) > 0 and not hasattr(outline[0], "__len__")
                for ring in [outline] if flat else outline:
                    if len(ring) % 2:
                        return index
                    rings.append(ring)
                out[index, 0] = out[index, 1] = out[index, 2] = 0
                out[index, 3] = 1 if flat else len(outline)
                continue
            if not copy(field(outline, "size"), 2, cython.address(out[index, 0])):
                return index
            if isinstance(counts, str):
                counts = cython.cast(str, counts).encode()
            elif not isinstance(counts, bytes):
                counts = compress(counts, field(outline, "size"))
            strings.append(counts)
            out[index, 2] = len(counts)
            out[index, 3] = -1
    except UNREADABLE:
        return index
    return out.shape[0]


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


def extents(points: cython.const_double[:, :, ::1], out: cython.double[:, ::1]) -> int:
    """The box that each set of keypoints spans. Stops at a set that is not finite."""
    index: cython.Py_ssize_t
    point: cython.Py_ssize_t
    axis: cython.Py_ssize_t
    for index in range(out.shape[0]):
        for axis in range(2):
            low: cython.double = INFINITY
            high: cython.double = -INFINITY
            for point in range(points.shape[1]):
                if not abs(points[index, point, axis]) < INFINITY:
                    return index
                low = min(low, points[index, point, axis])
                high = max(high, points[index, point, axis])
            out[index, axis] = low
            out[index, axis + 2] = high - low
    return out.shape[0]
