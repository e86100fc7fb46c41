"""Gradients of a pairwise logistic loss in which each pair counts by what it is worth in AP."""

import cython
from cython.cimports.libc.math import exp


@cython.final
@cython.cclass
class Ranking:
    """One query at a time, in ranked order.

    Lifting a hit from one rank to a higher one adds the difference of their `worth` to the sum of
    precisions. Lowering it takes off the same difference, less that of 1 / rank: the hit itself
    was counted in the worth of the lower rank.
    """

    miss: cython.double[::1]
    odds: cython.double[::1]
    worth: cython.double[::1]
    worth_falling: cython.double[::1]
    slope: cython.double[::1]
    curvature: cython.double[::1]

    def __init__(self, scratch: cython.double[:, ::1]) -> None:
        self.miss, self.odds, self.worth = scratch[0], scratch[1], scratch[2]
        self.worth_falling, self.slope, self.curvature = scratch[3], scratch[4], scratch[5]

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def weigh_ranks(self, size: cython.Py_ssize_t) -> cython.double:
        """Fill in the worth of each rank, and give the number of hits."""
        hits_above: cython.double = 0
        reciprocals_above: cython.double = 0
        at: cython.Py_ssize_t
        for at in range(size):
            reciprocal: cython.double = 1.0 / (at + 1)
            self.worth[at] = (hits_above + 1) * reciprocal - reciprocals_above
            self.worth_falling[at] = self.worth[at] - reciprocal
            hits_above += 1 - self.miss[at]
            reciprocals_above += (1 - self.miss[at]) * reciprocal
        return hits_above

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def pull_apart(
        self,
        hit: cython.Py_ssize_t,
        start: cython.Py_ssize_t,
        stop: cython.Py_ssize_t,
        worth: cython.p_double,
    ) -> cython.void:
        """Add the pairs of one hit with the misses in a stretch of ranks."""
        slope: cython.double = 0
        curvature: cython.double = 0
        odds: cython.double = self.odds[hit]
        own_worth: cython.double = worth[hit]
        at: cython.Py_ssize_t
        for at in range(start, stop):
            wrong: cython.double = self.odds[at] / (self.odds[at] + odds)
            pull: cython.double = self.miss[at] * abs(worth[at] - own_worth) * wrong
            bend: cython.double = pull * (1 - wrong)
            self.slope[at] += pull
            self.curvature[at] += bend
            slope += pull
            curvature += bend
        self.slope[hit] -= slope
        self.curvature[hit] += curvature

    def add_gradients(
        self,
        offsets: cython.const_longlong[::1],
        order: cython.const_longlong[::1],
        scores: cython.const_double[::1],
        relevant: cython.const_uchar[::1],
        window: cython.Py_ssize_t,
        gradient: cython.float[::1],
        hessian: cython.float[::1],
    ) -> None:
        query: cython.Py_ssize_t
        at: cython.Py_ssize_t
        with cython.nogil:
            for query in range(offsets.shape[0] - 1):
                start: cython.Py_ssize_t = offsets[query]
                size: cython.Py_ssize_t = offsets[query + 1] - start
                for at in range(size):
                    self.miss[at] = 1 - relevant[order[start + at]]
                n_relevant: cython.double = self.weigh_ranks(size)
                if n_relevant == 0:
                    continue
                for at in range(size):
                    gap: cython.double = scores[order[start + at]] - scores[order[start]]
                    self.odds[at] = exp(min(max(gap, -700), 700))
                    self.slope[at] = self.curvature[at] = 0
                # Where under a quarter of the rows are hits, each reaches further at no more cost.
                widening: cython.double = max(size / (4 * n_relevant), 1)
                reach: cython.Py_ssize_t = cython.cast(cython.Py_ssize_t, window * widening)
                for at in range(size):
                    if not self.miss[at]:
                        self.pull_apart(at, max(at - reach, 0), at, cython.address(self.worth[0]))
                        stop: cython.Py_ssize_t = min(at + 1 + reach, size)
                        self.pull_apart(at, at + 1, stop, cython.address(self.worth_falling[0]))
                for at in range(size):
                    gradient[order[start + at]] += self.slope[at] / n_relevant
                    hessian[order[start + at]] += self.curvature[at] / n_relevant
