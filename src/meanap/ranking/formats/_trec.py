"""Splits blocks of TREC lines into columns."""

import cython
from cython.cimports.libc.string import memcpy
from cython.cimports.meanap.io._numbers import parse_number


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def in_field(text: cython.p_const_uchar) -> cython.bint:
    return text[0] > ord(" ")


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def at_line_end(text: cython.p_const_uchar) -> cython.bint:
    return text[0] == ord("\n") or text[0] == ord("\r")


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def past_blanks(text: cython.p_const_uchar) -> cython.p_const_uchar:
    while text[0] == ord(" ") or text[0] == ord("\t"):
        text += 1
    return text


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def past_field(text: cython.p_const_uchar) -> cython.p_const_uchar:
    while in_field(text):
        text += 1
    return text


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def past_long_field(text: cython.p_const_uchar) -> cython.p_const_uchar:
    """As `past_field`, eight bytes at a time while none of them is a space or below."""
    ones: cython.ulonglong = 0x0101010101010101
    word: cython.ulonglong = 0
    memcpy(cython.address(word), text, 8)
    while not (word - 33 * ones) & ~word & 128 * ones:
        text += 8
        memcpy(cython.address(word), text, 8)
    return past_field(text)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def copy_words(
    target: cython.p_uchar, source: cython.p_const_uchar, size: cython.Py_ssize_t
) -> cython.void:
    """Copy at least `size` bytes; both sides have padding."""
    done: cython.Py_ssize_t = 16
    memcpy(target, source, 16)
    while done < size:
        memcpy(target + done, source + done, 16)
        done += 16


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def starts_with_field(
    text: cython.p_const_uchar, field: cython.p_const_uchar, size: cython.Py_ssize_t
) -> cython.bint:
    at: cython.Py_ssize_t
    for at in range(size):
        if text[at] != field[at]:
            return False
    return not in_field(text + size)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def is_number(text: cython.p_const_uchar) -> cython.bint:
    value: cython.double = 0
    if not ord("+") <= text[0] <= ord("9"):
        return False
    parse_number(text, cython.address(value))
    return value == value


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def past_line(text: cython.p_const_uchar) -> cython.p_const_uchar:
    while not at_line_end(text):
        text += 1
    return text + 1 + (text[0] == ord("\r") and text[1] == ord("\n"))


@cython.final
@cython.cclass
class Tokeniser:
    """Reads one block. The query is the first field; a stretch is consecutive rows of one query.

    The value is the last field, unless `tagged`: then a run's tag follows, and more may.
    With `levels`, a value may be written as NTCIR writes grades, `L2`.
    """

    doc_field: cython.int
    value_field: cython.int
    tagged: cython.bint
    levels: cython.bint
    n_rows = cython.declare(cython.Py_ssize_t, visibility="readonly")
    n_stretches = cython.declare(cython.Py_ssize_t, visibility="readonly")
    n_lines = cython.declare(cython.Py_ssize_t, visibility="readonly")
    # Where reading stopped: the start of the faulty line, or else that of the last row.
    line_start = cython.declare(cython.Py_ssize_t, visibility="readonly")

    def __init__(self, doc_field: int, value_field: int, tagged: bool, levels: bool) -> None:
        self.doc_field, self.value_field = doc_field, value_field
        self.tagged, self.levels = tagged, levels

    def read(
        self,
        block: cython.const_uchar[::1],
        size: cython.Py_ssize_t,
        query_offsets: cython.longlong[::1],
        query_data: cython.uchar[::1],
        stretch_offsets: cython.longlong[::1],
        doc_offsets: cython.longlong[::1],
        doc_data: cython.uchar[::1],
        values: cython.double[::1],
    ) -> bool:
        """Fill the columns up to the first bad line, and say whether there was none."""
        start: cython.p_const_uchar = cython.address(block[0])
        at: cython.p_const_uchar = start
        line: cython.p_const_uchar = start
        query: cython.p_const_uchar = start
        query_size: cython.Py_ssize_t = 0
        doc_bytes: cython.Py_ssize_t = 0
        row: cython.Py_ssize_t = 0
        stretch: cython.Py_ssize_t = 0
        lines: cython.Py_ssize_t = 0
        doc_field: cython.int = self.doc_field
        value_field: cython.int = self.value_field
        finished: cython.bint = False
        _field: cython.int
        query_offsets[0] = doc_offsets[0] = 0
        with cython.nogil:
            while at < start + size:
                if query_size and starts_with_field(at, query, query_size):
                    line = at
                else:
                    # Files that were joined end to end keep their byte-order marks.
                    if at[0] == 0xEF and at[1] == 0xBB and at[2] == 0xBF:
                        at += 3
                    at = past_blanks(at)
                    if at[0] == ord("#") or at_line_end(at):
                        at = past_line(at)
                        lines += 1
                        continue
                    line = query = at
                    query_size = past_field(at) - at
                    copy_words(cython.address(query_data[query_offsets[stretch]]), at, query_size)
                    query_offsets[stretch + 1] = query_offsets[stretch] + query_size
                    stretch_offsets[stretch] = row
                    stretch += 1
                at = past_blanks(at + query_size)
                for _field in range(1, doc_field):
                    at = past_blanks(past_field(at))

                doc: cython.p_const_uchar = at
                at = past_long_field(at)
                copy_words(cython.address(doc_data[doc_bytes]), doc, at - doc)
                doc_bytes += at - doc
                at = past_blanks(at)
                rank: cython.p_const_uchar = at
                for _field in range(doc_field + 1, value_field):
                    at = past_blanks(past_field(at))

                if not in_field(at):
                    break
                if self.levels and at[0] | 32 == ord("l"):
                    at += 1
                at = past_blanks(parse_number(at, cython.address(values[row])))
                if values[row] != values[row]:
                    break
                tag: cython.p_const_uchar = at
                if self.tagged:
                    if at_line_end(at):
                        break
                    at = past_long_field(at)
                if at[0] == ord("\n"):
                    at += 1
                else:
                    at = past_blanks(at)
                    # A space inside an id shifts the fields, and a rank would pass for a score.
                    if in_field(at) and (not self.tagged or is_number(tag) or not is_number(rank)):
                        break
                    if not in_field(at) and not at_line_end(at):
                        break
                    at = past_line(at)
                row += 1
                lines += 1
                doc_offsets[row] = doc_bytes
            else:
                finished = True
            stretch_offsets[stretch] = row
        self.n_rows, self.n_stretches, self.n_lines = row, stretch, lines
        self.line_start = line - start
        return finished
