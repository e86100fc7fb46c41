"""Random reassignments of each query's values among the systems, for `randomization`."""

import cython

BLOCK = cython.declare(cython.Py_ssize_t, 64)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def next_random(state: cython.p_ulonglong) -> cython.ulonglong:
    """SplitMix64."""
    state[0] += cython.cast(cython.ulonglong, 0x9E3779B97F4A7C15)
    bits: cython.ulonglong = state[0]
    bits = (bits ^ bits >> 30) * cython.cast(cython.ulonglong, 0xBF58476D1CE4E5B9)
    bits = (bits ^ bits >> 27) * cython.cast(cython.ulonglong, 0x94D049BB133111EB)
    return bits ^ bits >> 31


def flip_signs(
    differences: cython.const_double[::1],
    states: cython.ulonglong[::1],
    table: cython.double[:, ::1],
    sums: cython.double[::1],
) -> None:
    """Add the differences, with random signs, to each trial's sum.

    They come in blocks of 64. `table` gets the 256 signed sums of each eight, so that one random
    byte settles eight queries.
    """
    block: cython.Py_ssize_t
    byte: cython.int
    bit: cython.int
    signs: cython.int
    trial: cython.Py_ssize_t
    with cython.nogil:
        for block in range(differences.shape[0] // BLOCK):
            for byte in range(8):
                table[byte, 0] = 0
                for bit in range(8):
                    value: cython.double = differences[block * BLOCK + byte * 8 + bit]
                    for signs in range(1 << bit):
                        table[byte, signs + (1 << bit)] = table[byte, signs] - value
                        table[byte, signs] += value
            for trial in range(sums.shape[0]):
                bits: cython.ulonglong = next_random(cython.address(states[trial]))
                total: cython.double = 0
                for byte in range(8):
                    total += table[byte, bits >> 8 * byte & 255]
                sums[trial] += total


def shuffle_rows(
    values: cython.const_double[:, ::1],
    states: cython.ulonglong[::1],
    row: cython.double[::1],
    sums: cython.double[:, ::1],
) -> None:
    """Add each row of values, in a random order, to each trial's row of sums."""
    trial: cython.Py_ssize_t
    query: cython.Py_ssize_t
    system: cython.Py_ssize_t
    with cython.nogil:
        for trial in range(sums.shape[0]):
            state: cython.ulonglong = states[trial]
            for query in range(values.shape[0]):
                row[0] = values[query, 0]
                bits: cython.ulonglong = 0
                for system in range(1, values.shape[1]):
                    bits = next_random(cython.address(state)) if system & 1 else bits << 32
                    place: cython.Py_ssize_t = (bits >> 32) * (system + 1) >> 32
                    row[system] = row[place]
                    row[place] = values[query, system]
                for system in range(values.shape[1]):
                    sums[trial, system] += row[system]
