"""Finds equal strings within lists, in a hash table small enough to stay in cache.

A hash only narrows the search: strings count as equal after their bytes have been compared.
"""

import os

import cython
from cython.cimports.libc.string import memcmp, memcpy, memset

MAX_LIST = (1 << 31) - 2

# A seed of its own for each process, so that no file can be made to collide.
SEED = cython.declare(cython.ulonglong, int.from_bytes(os.urandom(8)))
# A slot is 0 if free. Otherwise it holds half of the hash, the position in the list counted from 1,
# and a last bit that is set for a key.
HASH_BITS = cython.declare(cython.ulonglong, 0xFFFFFFFF00000000)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def word(at: cython.p_const_uchar) -> cython.ulonglong:
    value: cython.ulonglong = 0
    memcpy(cython.address(value), at, 8)
    return value


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def last_word(text: cython.p_const_uchar, size: cython.Py_ssize_t) -> cython.ulonglong:
    """The last eight bytes, or a word that holds every byte of a shorter string."""
    low: cython.uint = 0
    high: cython.uint = 0
    if size >= 8:
        return word(text + size - 8)
    if size >= 4:
        memcpy(cython.address(low), text, 4)
        memcpy(cython.address(high), text + size - 4, 4)
    elif size > 0:
        low = text[0] | text[size >> 1] << 8 | text[size - 1] << 16
    return cython.cast(cython.ulonglong, high) << 32 | low


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def mix(state: cython.ulonglong) -> cython.ulonglong:
    odd: cython.ulonglong = 0x9E3779B97F4A7C15
    state *= odd
    return state ^ state >> 32


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def hash_of(text: cython.p_const_uchar, size: cython.Py_ssize_t) -> cython.ulonglong:
    state: cython.ulonglong = SEED + size
    at: cython.Py_ssize_t = 0
    while at + 8 < size:
        state = mix(state ^ word(text + at))
        at += 8
    return mix(mix(state ^ last_word(text, size)))


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def equal(
    text: cython.p_const_uchar,
    size: cython.Py_ssize_t,
    data: cython.p_const_uchar,
    offsets: cython.p_const_longlong,
) -> cython.bint:
    """Whether the text is the string between `offsets[0]` and `offsets[1]`."""
    other: cython.p_const_uchar = data + offsets[0]
    if size != offsets[1] - offsets[0] or last_word(text, size) != last_word(other, size):
        return False
    return size <= 8 or memcmp(text, other, size - 8) == 0


@cython.cfunc
@cython.inline
def start_of(data: cython.const_uchar[::1]) -> cython.p_const_uchar:
    return cython.address(data[0]) if data.shape[0] else cython.NULL


@cython.ccall
@cython.nogil
@cython.exceptval(check=False)
def slots_for(entries: cython.Py_ssize_t) -> cython.Py_ssize_t:
    """A power of two. Collisions cost more than clearing does, until the table leaves the cache."""
    slots: cython.Py_ssize_t = 16
    while slots < max(entries + entries // 2, min(6 * entries, 1 << 16)):
        slots *= 2
    return slots


@cython.final
@cython.cclass
class Table:
    item_offsets: cython.const_longlong[::1]
    item_data: cython.p_const_uchar
    key_offsets: cython.const_longlong[::1]
    key_data: cython.p_const_uchar
    slots: cython.ulonglong[::1]
    held: object

    def __init__(
        self,
        item_offsets: cython.const_longlong[::1],
        item_data: cython.const_uchar[::1],
        key_offsets: cython.const_longlong[::1],
        key_data: cython.const_uchar[::1],
        slots: cython.ulonglong[::1],
    ) -> None:
        self.item_offsets, self.item_data = item_offsets, start_of(item_data)
        self.key_offsets, self.key_data = key_offsets, start_of(key_data)
        self.slots = slots
        self.held = item_data, key_data

    def look_up(
        self,
        starts: cython.const_longlong[::1],
        stops: cython.const_longlong[::1],
        key_starts: cython.const_longlong[::1],
        key_stops: cython.const_longlong[::1],
        key: cython.longlong[::1],
        first: cython.longlong[::1],
    ) -> int:
        index: cython.Py_ssize_t
        done: cython.Py_ssize_t = 0
        repeats: cython.Py_ssize_t = 0
        with cython.nogil:
            for index in range(starts.shape[0]):
                n_items: cython.Py_ssize_t = stops[index] - starts[index]
                n_keys: cython.Py_ssize_t = key_stops[index] - key_starts[index]
                if n_items == 0:
                    continue
                mask: cython.ulonglong = slots_for(n_items + n_keys) - 1
                memset(cython.address(self.slots[0]), 0, 8 * (mask + 1))
                self.add_keys(key_starts[index], n_keys, mask)
                repeats += self.add_items(
                    starts[index],
                    n_items,
                    key_starts[index],
                    mask,
                    done,
                    cython.address(key[done]),
                    cython.address(first[done]),
                )
                done += n_items
        return repeats

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def add_keys(
        self, start: cython.Py_ssize_t, count: cython.Py_ssize_t, mask: cython.ulonglong
    ) -> cython.void:
        offsets: cython.p_const_longlong = cython.address(self.key_offsets[start])
        position: cython.Py_ssize_t
        for position in range(count):
            hashed: cython.ulonglong = hash_of(
                self.key_data + offsets[position], offsets[position + 1] - offsets[position]
            )
            at: cython.ulonglong = hashed & mask
            while self.slots[at]:
                at = (at + 1) & mask
            self.slots[at] = hashed & HASH_BITS | (position + 1) << 1 | 1

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def add_items(
        self,
        start: cython.Py_ssize_t,
        count: cython.Py_ssize_t,
        key_start: cython.Py_ssize_t,
        mask: cython.ulonglong,
        done: cython.Py_ssize_t,
        key: cython.p_longlong,
        first: cython.p_longlong,
    ) -> cython.Py_ssize_t:
        """An item takes over the slot of its key, so that a repeat finds the item."""
        offsets: cython.p_const_longlong = cython.address(self.item_offsets[start])
        key_offsets: cython.p_const_longlong = cython.address(self.key_offsets[key_start])
        slots: cython.p_ulonglong = cython.address(self.slots[0])
        position: cython.Py_ssize_t
        repeats: cython.Py_ssize_t = 0
        for position in range(count):
            text: cython.p_const_uchar = self.item_data + offsets[position]
            size: cython.Py_ssize_t = offsets[position + 1] - offsets[position]
            hashed: cython.ulonglong = hash_of(text, size)
            at: cython.ulonglong = hashed & mask
            its_key: cython.Py_ssize_t = -1
            its_first: cython.Py_ssize_t = position
            while slots[at]:
                if (slots[at] ^ hashed) & HASH_BITS == 0:
                    other: cython.Py_ssize_t = ((slots[at] & ~HASH_BITS) >> 1) - 1
                    if slots[at] & 1:
                        if equal(text, size, self.key_data, key_offsets + other):
                            its_key = key_start + other
                            break
                    elif equal(text, size, self.item_data, offsets + other):
                        its_key, its_first = key[other], other
                        repeats += 1
                        break
                at = (at + 1) & mask
            slots[at] = hashed & HASH_BITS | (its_first + 1) << 1
            key[position] = its_key
            first[position] = done + its_first
        return repeats
