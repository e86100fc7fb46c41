"""Loops over pairs of a detection and an object."""

import cython
from cython.cimports.libc.math import exp

EPSILON = cython.declare(cython.double, 2.0**-52)


def gather_boxes(
    boxes: cython.const_double[:, :], rows: cython.const_int[::1], out: cython.double[:, ::1]
) -> None:
    """In a loop of its own, many boxes are on their way from memory at once."""
    at: cython.Py_ssize_t
    side: cython.Py_ssize_t
    with cython.nogil:
        for at in range(rows.shape[0]):
            for side in range(4):
                out[at, side] = boxes[rows[at], side]


def box_overlaps(
    boxes: cython.const_double[:, ::1],
    pixels: cython.const_double[::1],
    firsts: cython.const_int[::1],
    stops: cython.const_int[::1],
    object_boxes: cython.const_double[:, ::1],
    object_pixels: cython.const_double[::1],
    crowd: cython.const_uchar[::1],
    extra: cython.double,
    floor: cython.double,
    out_detections: cython.int[::1],
    out_objects: cython.int[::1],
    out_values: cython.double[::1],
) -> int:
    """Write the pairs whose IoU reaches `floor`, and give their number.

    `extra` is added to every width and height. Given the `pixels` of masks inside the boxes, the
    value is the highest IoU that the masks could have.
    """
    detection: cython.Py_ssize_t
    target: cython.Py_ssize_t
    n: cython.Py_ssize_t = 0
    of_masks: cython.bint = pixels.shape[0] > 0
    with cython.nogil:
        for detection in range(boxes.shape[0]):
            left: cython.double = boxes[detection, 0]
            top: cython.double = boxes[detection, 1]
            width: cython.double = boxes[detection, 2] + extra
            height: cython.double = boxes[detection, 3] + extra
            area: cython.double = pixels[detection] if of_masks else width * height
            for target in range(firsts[detection], stops[detection]):
                x: cython.double = object_boxes[target, 0]
                y: cython.double = object_boxes[target, 1]
                w: cython.double = object_boxes[target, 2] + extra
                h: cython.double = object_boxes[target, 3] + extra
                across: cython.double = min(left + width, x + w) - max(left, x)
                down: cython.double = min(top + height, y + h) - max(top, y)
                value: cython.double = 0
                if min(across, down) > 0:
                    shared: cython.double = across * down
                    object_area: cython.double = w * h
                    if of_masks:
                        object_area = object_pixels[target]
                        shared = min(shared, area, object_area)
                    value = shared / (area if crowd[target] else area + object_area - shared)
                if value >= floor:
                    out_detections[n] = detection
                    out_objects[n] = target
                    out_values[n] = value
                    n += 1
    return n


def keypoint_similarity(
    points: cython.const_double[:, :, ::1],
    rows: cython.const_int[::1],
    object_points: cython.const_double[:, :, ::1],
    object_boxes: cython.const_double[:, :],
    object_areas: cython.const_double[::1],
    object_rows: cython.const_int[::1],
    variances: cython.const_double[::1],
    floor: cython.double,
    out: cython.double[::1],
) -> None:
    """A pair that cannot reach `floor` may get 0 instead."""
    pair: cython.Py_ssize_t
    point: cython.Py_ssize_t
    with cython.nogil:
        for pair in range(out.shape[0]):
            row: cython.Py_ssize_t = rows[pair]
            target: cython.Py_ssize_t = object_rows[pair]
            labelled: cython.Py_ssize_t = 0
            near: cython.Py_ssize_t = 0
            dx: cython.double
            dy: cython.double
            for point in range(variances.shape[0]):
                dx = points[row, point, 0] - object_points[target, point, 0]
                dy = points[row, point, 1] - object_points[target, point, 1]
                reach: cython.double = 6 * variances[point] * (object_areas[target] + EPSILON)
                labelled += object_points[target, point, 2] > 0
                near += (object_points[target, point, 2] > 0) & (dx * dx + dy * dy < reach)
            # A point that is not near adds at most exp(-3).
            if near + 0.05 * (labelled - near) < floor * labelled:
                out[pair] = 0
                continue
            total: cython.double = 0
            for point in range(variances.shape[0]):
                dx = points[row, point, 0]
                dy = points[row, point, 1]
                if labelled == 0:
                    dx = beyond(dx, object_boxes[target, 0], object_boxes[target, 2])
                    dy = beyond(dy, object_boxes[target, 1], object_boxes[target, 3])
                elif object_points[target, point, 2] > 0:
                    dx -= object_points[target, point, 0]
                    dy -= object_points[target, point, 1]
                else:
                    continue
                error: cython.double = (dx * dx + dy * dy) / variances[point]
                total += exp(-error / (object_areas[target] + EPSILON) / 2)
            out[pair] = total / (labelled if labelled else variances.shape[0])


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def beyond(x: cython.double, start: cython.double, length: cython.double) -> cython.double:
    """The distance from an interval that has grown by its own length on each side."""
    return max(0.0, start - length - x) + max(0.0, x - (start + length * 2))
