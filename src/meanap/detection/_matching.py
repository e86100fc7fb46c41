"""Greedy matching at all thresholds at once: bit t of a word stands for threshold t."""

import cython


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def reached(value: cython.double, floors: cython.p_const_double, n: cython.int) -> cython.ulonglong:
    bits: cython.ulonglong = 0
    threshold: cython.int
    for threshold in range(n):
        bits |= cython.cast(cython.ulonglong, value >= floors[threshold]) << threshold
    return bits


def thresholds_reached(
    values: cython.const_double[::1], floors: cython.const_double[::1], out: cython.ulonglong[::1]
) -> None:
    pair: cython.Py_ssize_t
    with cython.nogil:
        for pair in range(values.shape[0]):
            out[pair] = reached(values[pair], cython.address(floors[0]), floors.shape[0])


def keep_best(
    offsets: cython.const_longlong[::1],
    values: cython.const_double[::1],
    reach: cython.ulonglong[::1],
) -> None:
    """Leave each detection only its object of highest overlap, the first among equals."""
    detection: cython.Py_ssize_t
    pair: cython.Py_ssize_t
    with cython.nogil:
        for detection in range(offsets.shape[0] - 1):
            best: cython.Py_ssize_t = offsets[detection]
            for pair in range(best + 1, offsets[detection + 1]):
                if values[pair] > values[best]:
                    reach[best] = 0
                    best = pair
                else:
                    reach[pair] = 0


def match(
    offsets: cython.const_longlong[::1],
    objects: cython.const_int[::1],
    values: cython.const_double[::1],
    reach: cython.const_ulonglong[::1],
    counted: cython.const_uchar[::1],
    reusable: cython.const_uchar[::1],
    taken: cython.ulonglong[::1],
    won: cython.ulonglong[::1],
    hits: cython.ulonglong[::1],
    excused: cython.ulonglong[::1],
) -> None:
    """Each detection in turn takes the free object of highest overlap, the last among equals.

    Any counted object beats one that is not. `won` gets the thresholds at which each pair matches.
    """
    detection: cython.Py_ssize_t
    pair: cython.Py_ssize_t
    with cython.nogil:
        for detection in range(offsets.shape[0] - 1):
            matched: cython.ulonglong = 0
            for _ in range(offsets[detection], offsets[detection + 1]):
                best: cython.Py_ssize_t = -1
                for pair in range(offsets[detection], offsets[detection + 1]):
                    if reach[pair] & ~taken[objects[pair]] & ~matched and (
                        best < 0
                        or counted[objects[pair]] > counted[objects[best]]
                        or (
                            counted[objects[pair]] == counted[objects[best]]
                            and values[pair] >= values[best]
                        )
                    ):
                        best = pair
                if best < 0:
                    break
                target: cython.int = objects[best]
                won[best] = reach[best] & ~taken[target] & ~matched
                matched |= won[best]
                taken[target] |= 0 if reusable[target] else won[best]
                hits[detection] |= won[best] if counted[target] else 0
            excused[detection] = matched & ~hits[detection]


def count_tied_duplicates(
    offsets: cython.const_longlong[::1],
    objects: cython.const_int[::1],
    reach: cython.const_ulonglong[::1],
    won: cython.const_ulonglong[::1],
    counted: cython.const_uchar[::1],
    scores: cython.const_double[::1],
    alarms: cython.const_ulonglong[::1],
    latest_scores: cython.double[::1],
    takers: cython.int[:, ::1],
    out: cython.int[:, ::1],
) -> None:
    """Per hit and threshold, the false alarms of the same score that lost their object to it.

    `takers` is scratch: per object and threshold, the detection that hit it, or -1.
    """
    detection: cython.Py_ssize_t
    pair: cython.Py_ssize_t
    threshold: cython.int
    with cython.nogil:
        for detection in range(offsets.shape[0] - 1):
            unexplained: cython.ulonglong = alarms[detection]
            for pair in range(offsets[detection], offsets[detection + 1]):
                target: cython.int = objects[pair]
                if latest_scores[target] == scores[detection]:
                    for threshold in range(out.shape[1]):
                        taker: cython.int = takers[target, threshold]
                        lost: cython.bint = (reach[pair] & unexplained) >> threshold & 1
                        if lost and taker >= 0 and scores[taker] == scores[detection]:
                            out[taker, threshold] += 1
                            unexplained ^= cython.cast(cython.ulonglong, 1) << threshold
                if won[pair] and counted[target]:
                    latest_scores[target] = scores[detection]
                    for threshold in range(out.shape[1]):
                        if won[pair] >> threshold & 1:
                            takers[target, threshold] = detection
