"""Splits blocks of LETOR lines into labels, ids and sparse features."""

import cython
from cython.cimports.libc.string import memcmp, memcpy
from cython.cimports.meanap.io._numbers import parse_number
from cython.cimports.meanap.ranking.formats._trec import (
    at_line_end,
    in_field,
    past_blanks,
    past_field,
    past_line,
)

MAX_INDEX_DIGITS = cython.declare(cython.int, 9)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def starts_with(
    text: cython.p_const_uchar, word: cython.p_const_char, size: cython.int
) -> cython.bint:
    """In any letter case; the word is in lower case."""
    at: cython.int = 0
    while at < size and text[at] | 32 == word[at]:
        at += 1
    return at == size


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def document_in(comment: cython.p_const_uchar) -> cython.p_const_uchar:
    """The word after `docid =`, or else the first."""
    word: cython.p_const_uchar = past_blanks(comment + 1)
    if starts_with(word, b"docid", 5):
        sign: cython.p_const_uchar = past_blanks(word + 5)
        if sign[0] == ord("=") or sign[0] == ord(":"):
            return past_blanks(sign + 1)
    return word


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def append_field(
    text: cython.p_const_uchar, offset: cython.p_longlong, data: cython.p_uchar
) -> cython.p_const_uchar:
    stop: cython.p_const_uchar = past_field(text)
    memcpy(data + offset[0], text, stop - text)
    offset[1] = offset[0] + (stop - text)
    return stop


def read(
    block: cython.const_uchar[::1],
    size: cython.Py_ssize_t,
    labels: cython.double[::1],
    offsets: cython.longlong[:, ::1],
    ids: cython.uchar[:, ::1],
    indices: cython.int[::1],
    values: cython.double[::1],
    seen_in: cython.int[::1],
) -> tuple[int, int, int]:
    """Give the numbers of rows and lines read, and where a bad field starts, or -1.

    The three rows of `offsets` divide the queries and the documents in `ids`, and the features.
    `seen_in` has a 0 for each feature that there may be, and serves to find one given twice.
    """
    start: cython.p_const_uchar = cython.address(block[0])
    at: cython.p_const_uchar = start
    field: cython.p_const_uchar = start
    row: cython.Py_ssize_t = 0
    lines: cython.Py_ssize_t = 0
    cell: cython.Py_ssize_t = 0
    fault: cython.Py_ssize_t = -1
    with cython.nogil:
        offsets[0, 0] = offsets[1, 0] = offsets[2, 0] = 0
        while at < start + size:
            # Files that were joined end to end keep their byte-order marks.
            at = field = past_blanks(at + 3 * (memcmp(at, b"\xef\xbb\xbf", 3) == 0))
            if at[0] == ord("#") or at_line_end(at):
                at = past_line(at)
                lines += 1
                continue
            at = past_blanks(parse_number(at + (at[0] == ord("+")), cython.address(labels[row])))
            if labels[row] - labels[row] != 0:
                fault = field - start
                break

            offsets[0, row + 1], offsets[1, row + 1] = offsets[0, row], offsets[1, row]
            if starts_with(at, b"qid:", 4) and in_field(at + 4):
                at = append_field(
                    at + 4, cython.address(offsets[0, row]), cython.address(ids[0, 0])
                )
                at = past_blanks(at)
            while at[0] != ord("#") and not at_line_end(at):
                field = at
                index: cython.int = 0
                while ord("0") <= at[0] <= ord("9") and at - field < MAX_INDEX_DIGITS:
                    index = 10 * index + at[0] - ord("0")
                    at += 1
                known: cython.bint = at > field and at[0] == ord(":") and index < seen_in.shape[0]
                if not known or seen_in[index] == row + 1:
                    fault = field - start
                    break
                missing: cython.bint = starts_with(at + 1, b"nan", 3) and not in_field(at + 4)
                at = parse_number(at + 1, cython.address(values[cell]))
                if values[cell] != values[cell] and not missing:
                    fault = field - start
                    break
                seen_in[index] = row + 1
                indices[cell] = index
                cell += 1
                at = past_blanks(at)
            if fault >= 0:
                break
            if at[0] == ord("#"):
                at = document_in(at)
                append_field(at, cython.address(offsets[1, row]), cython.address(ids[1, 0]))
            row += 1
            lines += 1
            offsets[2, row] = cell
            at = past_line(at)
    return row, lines, fault


def scatter(
    cells: cython.const_longlong[::1],
    indices: cython.const_int[::1],
    values: cython.const_double[::1],
    first_index: cython.int,
    matrix: cython.double[:, ::1],
) -> None:
    row: cython.Py_ssize_t
    cell: cython.Py_ssize_t
    with cython.nogil:
        for row in range(matrix.shape[0]):
            for cell in range(cells[row], cells[row + 1]):
                matrix[row, indices[cell] - first_index] = values[cell]
