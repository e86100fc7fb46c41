"""Where polygons cross the middles of pixel columns, to the pixel as COCO draws them.

COCO snaps the corners to a grid five times as fine as the pixels and walks each side along its
longer axis. Only the steps from fine column 5c + 2 to 5c + 3 matter, so those are found directly.
"""

import cython


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def along(start: cython.int, slope: cython.double, steps: cython.int) -> cython.int:
    return cython.cast(cython.int, start + slope * steps + 0.5)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def columns_before(fine: cython.int, width: cython.longlong) -> cython.longlong:
    """How many pixels have their middle before a fine coordinate."""
    return min(max(fine + 2, 0) // 5, width)


def count_crossings(
    corners: cython.const_int[:, ::1],
    offsets: cython.const_longlong[::1],
    sizes: cython.const_longlong[:, ::1],
    out: cython.longlong[::1],
) -> None:
    ring: cython.Py_ssize_t
    corner: cython.Py_ssize_t
    with cython.nogil:
        for ring in range(out.shape[0]):
            total: cython.longlong = 0
            previous: cython.Py_ssize_t = offsets[ring + 1] - 1
            for corner in range(offsets[ring], offsets[ring + 1]):
                one: cython.longlong = columns_before(corners[previous, 0], sizes[ring, 1])
                other: cython.longlong = columns_before(corners[corner, 0], sizes[ring, 1])
                total += max(one, other) - min(one, other)
                previous = corner
            out[ring] = total


def crossings(
    corners: cython.const_int[:, ::1],
    offsets: cython.const_longlong[::1],
    sizes: cython.const_longlong[:, ::1],
    out: cython.longlong[::1],
) -> None:
    """Write each crossing as `ring << 32 | position`."""
    ring: cython.Py_ssize_t
    corner: cython.Py_ssize_t
    column: cython.longlong
    at: cython.Py_ssize_t = 0
    with cython.nogil:
        for ring in range(sizes.shape[0]):
            height: cython.longlong = sizes[ring, 0]
            previous: cython.Py_ssize_t = offsets[ring + 1] - 1
            for corner in range(offsets[ring], offsets[ring + 1]):
                x0: cython.int = corners[previous, 0]
                y0: cython.int = corners[previous, 1]
                x1: cython.int = corners[corner, 0]
                y1: cython.int = corners[corner, 1]
                previous = corner
                first: cython.longlong = columns_before(min(x0, x1), sizes[ring, 1])
                stop: cython.longlong = columns_before(max(x0, x1), sizes[ring, 1])
                if first == stop:
                    continue
                steep: cython.bint = abs(x1 - x0) < abs(y1 - y0)
                if y0 > y1 if steep else x0 > x1:
                    x0, y0, x1, y1 = x1, y1, x0, y0
                rise: cython.double = cython.cast(cython.double, y1 - y0) / (x1 - x0)
                drift: cython.double = (
                    cython.cast(cython.double, x1 - x0) / (y1 - y0) if steep else 0
                )
                for column in range(first, stop):
                    fine: cython.int = 5 * column + 2
                    y: cython.int
                    if steep:
                        # The last step on the near side: estimate it, then correct for rounding.
                        step: cython.int = cython.cast(cython.int, (fine + 0.5 - x0) * rise) + 1
                        while (along(x0, drift, step) > fine) != (x0 > fine):
                            step -= 1
                        y = y0 + step
                    else:
                        y = along(y0, rise, fine - x0 + (rise < 0))
                    position: cython.longlong = column * height + columns_before(y, height)
                    out[at] = cython.cast(cython.longlong, ring) << 32 | position
                    at += 1
