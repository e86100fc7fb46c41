"""Loops from matches to the points of precision-recall curves, for `accumulate`.

A detection is taken for a false alarm unless it is a contender that matched. So only the
contenders are visited once per threshold.
"""

import cython


def alarms_before(
    offsets: cython.const_longlong[::1],
    sizes: cython.const_ushort[::1],
    size: cython.int,
    images: cython.const_int[::1],
    weights: cython.const_double[::1],
    groups: cython.const_longlong[::1],
    positions: cython.const_longlong[::1],
    out: cython.double[::1],
) -> None:
    """For rising positions grouped by class, the weight of the counting detections before each."""
    label: cython.Py_ssize_t
    index: cython.Py_ssize_t
    with cython.nogil:
        for label in range(offsets.shape[0] - 1):
            total: cython.double = 0
            at: cython.Py_ssize_t = offsets[label]
            for index in range(groups[label], groups[label + 1]):
                while at < positions[index]:
                    total += weights[images[at]] * (sizes[at] >> size & 1)
                    at += 1
                out[index] = total


def trace(
    groups: cython.const_longlong[::1],
    hits: cython.const_ulonglong[::1],
    excused: cython.const_ulonglong[::1],
    weights: cython.const_double[::1],
    counting: cython.const_double[::1],
    before: cython.const_double[::1],
    n_thresholds: cython.int,
    offsets: cython.longlong[::1],
    found: cython.double[::1],
    seen: cython.double[::1],
) -> None:
    """One curve per class and threshold, with a point at each hit. The outputs need one more."""
    label: cython.Py_ssize_t
    threshold: cython.int
    contender: cython.Py_ssize_t
    point: cython.Py_ssize_t = 0
    with cython.nogil:
        for label in range(groups.shape[0] - 1):
            for threshold in range(n_thresholds):
                true: cython.double = 0
                cleared: cython.double = 0
                for contender in range(groups[label], groups[label + 1]):
                    hit: cython.int = hits[contender] >> threshold & 1
                    matched: cython.int = (hits[contender] | excused[contender]) >> threshold & 1
                    true += hit * weights[contender]
                    found[point] = true
                    seen[point] = true + (before[contender] - cleared)
                    point += hit
                    cleared += matched * counting[contender]
                offsets[label * n_thresholds + threshold + 1] = point


def tie_groups(
    offsets: cython.const_longlong[::1],
    scores: cython.const_double[::1],
    groups: cython.const_longlong[::1],
    positions: cython.const_longlong[::1],
    starts: cython.longlong[::1],
    stops: cython.longlong[::1],
) -> None:
    """For rising positions grouped by class, where the detections of their score start and stop."""
    label: cython.Py_ssize_t
    index: cython.Py_ssize_t
    with cython.nogil:
        for label in range(offsets.shape[0] - 1):
            start: cython.Py_ssize_t = 0
            stop: cython.Py_ssize_t = 0
            for index in range(groups[label], groups[label + 1]):
                if positions[index] >= stop:
                    start = stop = positions[index]
                    while start > offsets[label] and scores[start - 1] == scores[stop]:
                        start -= 1
                    while stop < offsets[label + 1] and scores[stop] == scores[start]:
                        stop += 1
                starts[index] = start
                stops[index] = stop


def trace_ties(
    groups: cython.const_longlong[::1],
    hits: cython.const_ulonglong[::1],
    excused: cython.const_ulonglong[::1],
    counting: cython.const_double[::1],
    starts: cython.const_longlong[::1],
    before: cython.const_double[::1],
    through: cython.const_double[::1],
    duplicates: cython.const_int[:, ::1],
    fewest: cython.double[::1],
    most: cython.double[::1],
    firsts: cython.longlong[::1],
    trailing: cython.int[::1],
) -> None:
    """For each point of `trace`: the false alarms before and through its tie, the tie's first
    point, and the duplicates that must stay behind its hit."""
    label: cython.Py_ssize_t
    threshold: cython.int
    contender: cython.Py_ssize_t
    tied: cython.Py_ssize_t
    point: cython.Py_ssize_t = 0
    with cython.nogil:
        for label in range(groups.shape[0] - 1):
            for threshold in range(duplicates.shape[1]):
                cleared: cython.double = 0
                cleared_before: cython.double = 0
                first: cython.Py_ssize_t = point
                for contender in range(groups[label], groups[label + 1]):
                    matched: cython.int = (hits[contender] | excused[contender]) >> threshold & 1
                    cleared += matched * counting[contender]
                    trailing[point] = duplicates[contender, threshold]
                    point += hits[contender] >> threshold & 1
                    last: cython.bint = contender + 1 == groups[label + 1]
                    if last or starts[contender + 1] != starts[contender]:
                        for tied in range(first, point):
                            fewest[tied] = before[contender] - cleared_before
                            most[tied] = through[contender] - cleared
                            firsts[tied] = first
                        first, cleared_before = point, cleared
