"""Sorts rows, and finds the ranks of a few rows without sorting the rest."""

import cython
from cython.cimports.libc.string import memcpy


@cython.final
@cython.cclass
class Order:
    values: cython.const_double[::1]
    ascending: cython.bint
    by_id: cython.bint
    id_offsets: cython.const_longlong[::1]
    id_data: cython.const_uchar[::1]
    scratch: cython.longlong[::1]
    rows: cython.longlong[::1]
    rank: cython.longlong[::1]
    tie_first: cython.int[::1]
    tie_last: cython.int[::1]

    def __init__(
        self,
        values: cython.const_double[::1],
        ascending: bool,
        by_id: bool,
        id_offsets: cython.const_longlong[::1],
        id_data: cython.const_uchar[::1],
        scratch: cython.longlong[::1],
    ) -> None:
        self.values, self.ascending, self.by_id = values, ascending, by_id
        self.id_offsets, self.id_data, self.scratch = id_offsets, id_data, scratch

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def precedes(self, row: cython.Py_ssize_t, other: cython.Py_ssize_t) -> cython.bint:
        if self.values[row] != self.values[other]:
            return (self.values[row] > self.values[other]) != self.ascending
        return self.has_higher_id(row, other) if self.by_id else row < other

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def has_higher_id(self, row: cython.Py_ssize_t, other: cython.Py_ssize_t) -> cython.bint:
        start: cython.Py_ssize_t = self.id_offsets[row]
        other_start: cython.Py_ssize_t = self.id_offsets[other]
        size: cython.Py_ssize_t = self.id_offsets[row + 1] - start
        other_size: cython.Py_ssize_t = self.id_offsets[other + 1] - other_start
        at: cython.Py_ssize_t
        for at in range(min(size, other_size)):
            if self.id_data[start + at] != self.id_data[other_start + at]:
                return self.id_data[start + at] > self.id_data[other_start + at]
        return size > other_size if size != other_size else row < other

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def sort(self, rows: cython.p_longlong, count: cython.Py_ssize_t) -> cython.void:
        """Merge sort, by insertion for the few."""
        if count <= 12:
            self.insert_each(rows, count)
            return
        half: cython.Py_ssize_t = count // 2
        self.sort(rows, half)
        self.sort(rows + half, count - half)
        if self.precedes(rows[half - 1], rows[half]):
            return
        moved: cython.p_longlong = cython.address(self.scratch[0])
        memcpy(moved, rows, 8 * half)
        left: cython.Py_ssize_t = 0
        right: cython.Py_ssize_t = half
        while left < half and right < count:
            take_right: cython.bint = self.precedes(rows[right], moved[left])
            rows[left + right - half] = rows[right] if take_right else moved[left]
            right += take_right
            left += 1 - take_right
        memcpy(rows + left + right - half, moved + left, 8 * (half - left))

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def insert_each(self, rows: cython.p_longlong, count: cython.Py_ssize_t) -> cython.void:
        index: cython.Py_ssize_t
        for index in range(1, count):
            row: cython.longlong = rows[index]
            at: cython.Py_ssize_t = index
            while at and self.precedes(row, rows[at - 1]):
                rows[at] = rows[at - 1]
                at -= 1
            rows[at] = row

    def sort_lists(self, offsets: cython.const_longlong[::1], rows: cython.longlong[::1]) -> None:
        index: cython.Py_ssize_t
        with cython.nogil:
            for index in range(offsets.shape[0] - 1):
                count: cython.Py_ssize_t = offsets[index + 1] - offsets[index]
                if count > 1:
                    self.sort(cython.address(rows[offsets[index]]), count)

    def place(
        self,
        starts: cython.const_longlong[::1],
        stops: cython.const_longlong[::1],
        key: cython.const_longlong[::1],
        lengths: cython.longlong[::1],
        placed_key: cython.longlong[::1],
        rank: cython.longlong[::1],
        tie_first: cython.int[::1],
        tie_last: cython.int[::1],
    ) -> None:
        # A hit's row is kept in `placed_key` until its place is known.
        self.rows, self.rank, self.tie_first, self.tie_last = placed_key, rank, tie_first, tie_last
        index: cython.Py_ssize_t
        row: cython.Py_ssize_t
        hit: cython.Py_ssize_t
        done: cython.Py_ssize_t = 0
        n_hits: cython.Py_ssize_t = 0
        with cython.nogil:
            for index in range(starts.shape[0]):
                start: cython.Py_ssize_t = starts[index]
                stop: cython.Py_ssize_t = stops[index]
                first_hit: cython.Py_ssize_t = n_hits
                for row in range(start, stop):
                    if n_hits == placed_key.shape[0]:
                        break
                    placed_key[n_hits] = row
                    n_hits += key[done + row - start] >= 0
                lengths[index] = n_hits - first_hit
                if n_hits > first_hit:
                    if self.is_sorted(start, stop):
                        self.read_places(start, stop, first_hit, n_hits)
                    else:
                        self.count_places(start, stop, 0, first_hit, n_hits)
                for hit in range(first_hit, n_hits):
                    placed_key[hit] = key[done + placed_key[hit] - start]
                done += stop - start

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def is_sorted(self, start: cython.Py_ssize_t, stop: cython.Py_ssize_t) -> cython.bint:
        sign: cython.double = -1 if self.ascending else 1
        row: cython.Py_ssize_t
        for row in range(start + 1, stop):
            if sign * self.values[row] > sign * self.values[row - 1]:
                return False
        return True

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def read_places(
        self,
        start: cython.Py_ssize_t,
        stop: cython.Py_ssize_t,
        hit: cython.Py_ssize_t,
        stop_hit: cython.Py_ssize_t,
    ) -> cython.void:
        """In a sorted list a row's position is its rank, unless it is tied."""
        while hit < stop_hit:
            row: cython.Py_ssize_t = self.rows[hit]
            low: cython.Py_ssize_t = row
            high: cython.Py_ssize_t = row + 1
            while low > start and self.values[low - 1] == self.values[row]:
                low -= 1
            while high < stop and self.values[high] == self.values[row]:
                high += 1
            after: cython.Py_ssize_t = hit + 1
            if high - low == 1:
                self.rank[hit] = self.tie_first[hit] = self.tie_last[hit] = high - start
            else:
                while after < stop_hit and self.rows[after] < high:
                    after += 1
                self.count_places(low, high, low - start, hit, after)
            hit = after

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def count_places(
        self,
        start: cython.Py_ssize_t,
        stop: cython.Py_ssize_t,
        ranks_before: cython.Py_ssize_t,
        first_hit: cython.Py_ssize_t,
        stop_hit: cython.Py_ssize_t,
    ) -> cython.void:
        """Sort the hits, then count the rows that fall above each and those that tie with it."""
        row: cython.Py_ssize_t
        hit: cython.Py_ssize_t
        self.sort(cython.address(self.rows[first_hit]), stop_hit - first_hit)
        for hit in range(first_hit, stop_hit):
            self.rank[hit] = self.tie_first[hit] = self.tie_last[hit] = 0
        for row in range(start, stop):
            hit = self.first_hit_from(row, first_hit, stop_hit)
            if hit < stop_hit:
                self.rank[hit] += 1
                self.tie_first[hit] += self.values[row] == self.values[self.rows[hit]]
            if hit > first_hit:
                self.tie_last[hit - 1] += self.values[row] == self.values[self.rows[hit - 1]]

        for hit in range(first_hit, stop_hit):
            ranks_before += self.rank[hit]
            self.rank[hit] = ranks_before
            if hit > first_hit and self.are_tied(hit - 1, hit):
                self.tie_first[hit] = self.tie_first[hit - 1]
            else:
                self.tie_first[hit] = self.rank[hit] - self.tie_first[hit] + 1
        for hit in range(stop_hit - 1, first_hit - 1, -1):
            if hit + 1 < stop_hit and self.are_tied(hit, hit + 1):
                self.tie_last[hit] = self.tie_last[hit + 1]
            else:
                self.tie_last[hit] += self.rank[hit]

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def first_hit_from(
        self, row: cython.Py_ssize_t, low: cython.Py_ssize_t, high: cython.Py_ssize_t
    ) -> cython.Py_ssize_t:
        """The first of the sorted hits that does not precede the row."""
        count: cython.Py_ssize_t = high - low
        while count > 1:
            half: cython.Py_ssize_t = count >> 1
            low += half * self.precedes(self.rows[low + half - 1], row)
            count -= half
        return low + self.precedes(self.rows[low], row)

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def are_tied(self, hit: cython.Py_ssize_t, other: cython.Py_ssize_t) -> cython.bint:
        return self.values[self.rows[hit]] == self.values[self.rows[other]]
