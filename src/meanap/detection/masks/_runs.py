"""Loops over run-length masks in COCO's compressed text.

A mask is read column by column as runs of 0s and 1s in turn. From the fourth on, a run is stored
as its difference from the run two before it, in signed groups of five bits, one character each.
An edge is the position at which a run ends.
"""

import cython

ZERO = cython.declare(cython.int, 48)
LONGEST_NUMBER = cython.declare(cython.int, 35)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def read(
    text: cython.p_const_uchar, length: cython.Py_ssize_t, edges: cython.p_longlong
) -> cython.Py_ssize_t:
    """Write a mask's edges and give their number, or -1 if the text is corrupt."""
    at: cython.Py_ssize_t = 0
    n: cython.Py_ssize_t = 0
    edge: cython.longlong = 0
    previous: cython.longlong = 0
    before_previous: cython.longlong = 0
    while at < length:
        group: cython.uint = text[at] - ZERO
        at += 1
        run: cython.longlong = group & 31
        bits: cython.int = 5
        while group >= 32:
            if group >= 64 or at == length or bits == LONGEST_NUMBER:
                return -1
            group = text[at] - ZERO
            at += 1
            run |= cython.cast(cython.longlong, group & 31) << bits
            bits += 5
        run -= cython.cast(cython.longlong, group & 16) << (bits - 4)
        if n > 2:
            run += before_previous
        edge += run
        if run < 0 or edge >> 32:
            return -1
        before_previous, previous = previous, run
        edges[n] = edge
        n += 1
    return n


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def put(number: cython.longlong, text: cython.p_uchar, at: cython.Py_ssize_t) -> cython.Py_ssize_t:
    while not -16 <= number < 16:
        text[at] = ZERO + 32 + (number & 31)
        at += 1
        number >>= 5
    text[at] = ZERO + (number & 31)
    return at + 1


def edges_of(text: cython.const_uchar[::1], edges: cython.longlong[::1]) -> int:
    return read(cython.address(text[0]), text.shape[0], cython.address(edges[0]))


def measure(
    text: cython.const_uchar[::1],
    offsets: cython.const_longlong[::1],
    sizes: cython.const_longlong[:, ::1],
    edges: cython.longlong[::1],
    areas: cython.double[::1],
    boxes: cython.double[:, ::1],
) -> None:
    """Each mask's area and tight box. The area is -1 if the runs do not fill the mask's size."""
    mask: cython.Py_ssize_t
    run: cython.Py_ssize_t
    with cython.nogil:
        for mask in range(areas.shape[0]):
            height: cython.longlong = sizes[mask, 0]
            n: cython.Py_ssize_t = read(
                cython.address(text[0]) + offsets[mask],
                offsets[mask + 1] - offsets[mask],
                cython.address(edges[0]),
            )
            if n <= 0 or edges[n - 1] != height * sizes[mask, 1]:
                areas[mask] = -1
                continue
            area: cython.longlong = 0
            first: cython.longlong = 0
            last: cython.longlong = 0
            column_start: cython.longlong = 0
            top: cython.longlong = height
            bottom: cython.longlong = 0
            for run in range(1, n, 2):
                start: cython.longlong = edges[run - 1]
                stop: cython.longlong = edges[run]
                if start == stop:
                    continue
                if area == 0:
                    first = start
                area += stop - start
                last = stop - 1
                column_start += height
                if not 0 <= start - column_start < height:
                    column_start = start - start % height
                top = min(top, start - column_start)
                bottom = max(bottom, stop - column_start)
            areas[mask] = area
            if area:
                if bottom > height:  # A run goes on in the next column.
                    top, bottom = 0, height
                boxes[mask, 0] = first // height
                boxes[mask, 1] = top
                boxes[mask, 2] = last // height - first // height + 1
                boxes[mask, 3] = bottom - top


def shared_pixels(
    text: cython.const_uchar[::1],
    offsets: cython.const_longlong[::1],
    rows: cython.const_int[::1],
    edges: cython.longlong[::1],
    other_text: cython.const_uchar[::1],
    other_offsets: cython.const_longlong[::1],
    other_rows: cython.const_int[::1],
    other_edges: cython.longlong[::1],
    out: cython.double[::1],
) -> None:
    pair: cython.Py_ssize_t
    n: cython.Py_ssize_t = 0
    with cython.nogil:
        for pair in range(out.shape[0]):
            row: cython.Py_ssize_t = rows[pair]
            if pair == 0 or row != rows[pair - 1]:
                n = read(
                    cython.address(text[0]) + offsets[row],
                    offsets[row + 1] - offsets[row],
                    cython.address(edges[0]),
                )
            row = other_rows[pair]
            other_n: cython.Py_ssize_t = read(
                cython.address(other_text[0]) + other_offsets[row],
                other_offsets[row + 1] - other_offsets[row],
                cython.address(other_edges[0]),
            )
            run: cython.Py_ssize_t = 1
            other_run: cython.Py_ssize_t = 1
            shared: cython.longlong = 0
            while run < n and other_run < other_n:
                stop: cython.longlong = edges[run]
                other_stop: cython.longlong = other_edges[other_run]
                start: cython.longlong = max(edges[run - 1], other_edges[other_run - 1])
                shared += max(min(stop, other_stop), start) - start
                run += 2 * (stop <= other_stop)
                other_run += 2 * (other_stop <= stop)
            out[pair] = shared


def write(
    events: cython.const_longlong[::1],
    needed: cython.int,
    sizes: cython.const_longlong[:, ::1],
    text: cython.uchar[::1],
    offsets: cython.longlong[::1],
) -> None:
    """Write the pixels that lie in at least `needed` intervals.

    The events are sorted, and each is `mask << 33 | position << 1 | closes an interval`.
    """
    mask: cython.Py_ssize_t
    event: cython.Py_ssize_t = 0
    at: cython.Py_ssize_t = 0
    with cython.nogil:
        for mask in range(sizes.shape[0]):
            pixels: cython.longlong = sizes[mask, 0] * sizes[mask, 1]
            depth: cython.int = 0
            n: cython.Py_ssize_t = 0
            edge: cython.longlong = 0
            previous: cython.longlong = 0
            before_previous: cython.longlong = 0
            while n == 0 or edge < pixels:
                # The run ends where the depth first crosses `needed`, or else at the last pixel.
                stop: cython.longlong = pixels
                while event < events.shape[0] and events[event] >> 33 == mask:
                    place: cython.longlong = events[event] >> 1
                    depth += 1 - 2 * (events[event] & 1)
                    event += 1
                    settled: cython.bint = event == events.shape[0] or events[event] >> 1 != place
                    if settled and (depth >= needed) != (n & 1):
                        stop = cython.cast(cython.uint, place)
                        break
                run: cython.longlong = stop - edge
                at = put(run - before_previous if n > 2 else run, cython.address(text[0]), at)
                before_previous, previous, edge = previous, run, stop
                n += 1
            offsets[mask + 1] = at
