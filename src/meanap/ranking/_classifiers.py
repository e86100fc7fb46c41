"""The walk down a classifier's scores, for `classifiers`."""

import cython


def curve_points(
    positives: cython.floating[::1],
    positive_weights: cython.double[::1],
    samples: cython.floating[::1],
    sample_weights: cython.double[::1],
    found: cython.double[::1],
    seen: cython.double[::1],
) -> int:
    """Write a point for each threshold at which recall rises, and give their number.

    The scores of the positives and those of all samples both rise. No weights means weights of 1.
    """
    weighted: cython.bint = sample_weights.shape[0] > 0
    positive: cython.Py_ssize_t = positives.shape[0] - 1
    sample: cython.Py_ssize_t = samples.shape[0] - 1
    n_points: cython.Py_ssize_t = 0
    found_so_far: cython.double = 0
    seen_so_far: cython.double = 0
    with cython.nogil:
        while positive >= 0:
            threshold: cython.double = positives[positive]
            while True:
                found_so_far += positive_weights[positive] if weighted else 1
                positive -= 1
                if positive < 0 or positives[positive] != threshold:
                    break
            while sample >= 0 and samples[sample] >= threshold:
                seen_so_far += sample_weights[sample] if weighted else 1
                sample -= 1
            if found_so_far > 0:
                found[n_points] = found_so_far
                seen[n_points] = seen_so_far
                n_points += 1
    return n_points
