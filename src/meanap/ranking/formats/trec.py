"""Qrels and runs as lines of fields with spaces or tabs between: TREC, NTCIR and MS MARCO."""

import math
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Literal, NamedTuple

import numpy as np

from meanap.core import lists, threads
from meanap.core.errors import InputError, quote
from meanap.core.strings import Strings
from meanap.io.files import HEAD_BYTES, Input, not_text
from meanap.io.lines import BLOCK_BYTES, PADDING, check_text, line_blocks
from meanap.ranking.formats import _trec
from meanap.ranking.inputs import Qrels, Run, only_moves
from meanap.ranking.rows import Block, Rows, gather

SAMPLE_LINES = 20
_LINE = re.compile(rb"[^\r\n]*")
_CONTROL = re.compile(rb"[\x00-\x08\x0b\x0c\x0e-\x1f]")


@dataclass(frozen=True)
class Layout:
    """The fields of a line, of which the first is the query and `value` is the one to read."""

    fields: tuple[str, ...]
    value: str

    def __str__(self) -> str:
        return f"{len(self.fields)} fields ({' '.join(self.fields)})"


QRELS = {
    4: Layout(("query", "0", "document", "grade"), "grade"),
    3: Layout(("query", "document", "grade"), "grade"),
}
RUNS = {
    6: Layout(("query", "Q0", "document", "rank", "score", "tag"), "score"),
    5: Layout(("query", "Q0", "document", "rank", "score"), "score"),
    3: Layout(("query", "document", "rank"), "rank"),
}
ORDER_OF_ARGUMENTS = "Give the qrels first and the run second."


def read_qrels(file: Input) -> Qrels:
    """Read `query 0 document grade`, or `query document grade`."""
    lines, n_fields = _sample(file)
    thirds = [line[2] for line in lines if len(line) == 3]
    counts_up = thirds[:10] == [b"%d" % rank for rank in range(1, 11)]
    if counts_up or (n_fields >= 5 and all(_is_number(line[4]) for line in lines if line[4:])):
        raise InputError(f"{file.name} looks like a run, not like qrels. {ORDER_OF_ARGUMENTS}")
    rows, _ = read_rows(file, layout_of(file, QRELS))
    return Qrels.checked(rows, file.name)


def read_run(file: Input) -> Run:
    """Read `query Q0 document rank score [tag ...]`, or `query document rank-or-score`."""
    lines, n_fields = _sample(file)
    fours = n_fields == 4 and all(len(line) == 4 for line in lines)
    if fours or (n_fields == 3 and all(re.fullmatch(rb"L\d", line[-1]) for line in lines)):
        raise InputError(
            f"{file.name} looks like qrels, not like a run: line {_first_line(file)} has "
            f"{n_fields} fields, and a run has {RUNS[6]}. {ORDER_OF_ARGUMENTS}"
        )
    layout = layout_of(file, RUNS)
    rows, last_line = read_rows(file, layout)
    if layout is RUNS[3]:
        return Run(rows, file.name, order=_order_of_third_column(rows))
    return Run(rows, file.name, tag=b"".join(last_line.split()[5:6]).decode())


def layout_of(file: Input, layouts: dict[int, Layout]) -> Layout:
    """The layout that most of the first lines have, or else the widest."""
    return layouts.get(_sample(file)[1], layouts[max(layouts)])


def _order_of_third_column(rows: Rows) -> Literal["descending", "ascending", "unclear"]:
    """Ranks are whole, start at 0 or 1, and are not what a file is sorted by from high to low."""
    if (rows.values != np.floor(rows.values)).any():
        return "descending"
    starts_low = np.isin(np.minimum.reduceat(rows.values, rows.offsets[:-1]), (0, 1)).mean() > 0.5
    repeat = rows.values[1:] == rows.values[:-1]
    repeat[rows.offsets[1:-1] - 1] = False
    is_rank = starts_low and not repeat.any() and not only_moves(rows, "down")
    return "ascending" if is_rank else "unclear"


def _content(file: Input) -> Iterator[tuple[int, list[bytes]]]:
    lines = file.head.splitlines()
    whole = lines[:-1] if len(lines) > 1 and len(file.head) >= HEAD_BYTES - 3 else lines
    numbered = ((number, line.split()) for number, line in enumerate(whole, 1))
    return (line for line in numbered if line[1] and not line[1][0].startswith(b"#"))


def _first_line(file: Input) -> int:
    return next(_content(file))[0]


def _sample(file: Input) -> tuple[list[list[bytes]], int]:
    """The fields of the first lines, and how many most of them have."""
    if b"\0" in file.head:
        raise not_text(file.name)
    lines = [fields for _, fields in islice(_content(file), SAMPLE_LINES)]
    counts = Counter(min(len(line), 6) for line in lines)
    return lines, max(counts, key=lambda count: (counts[count], count), default=0)


def _is_number(field: bytes) -> bool:
    try:
        return not math.isnan(float(field))
    except ValueError:
        return False


class _Parsed(NamedTuple):
    """A block, or None if it has a bad line; `line` is that one, or else its last row."""

    block: Block | None
    n_lines: int
    line: bytes


def read_rows(file: Input, layout: Layout) -> tuple[Rows, bytes]:
    """The rows, and the line of the last."""
    last_line = b""

    def blocks() -> Iterator[Block]:
        nonlocal last_line
        n_lines = 0
        for parsed in threads.stream(lambda text: _parse(text, layout, file), line_blocks(file)):
            n_lines += parsed.n_lines
            if parsed.block is None:
                problem = _problem(parsed.line, layout)
                raise InputError(f"{file.name}, line {n_lines + 1}: {problem}")
            last_line = parsed.line if len(parsed.block.values) else last_line
            yield parsed.block

    rows = gather(blocks(), (file.size or 0) // BLOCK_BYTES + 1)
    if not len(rows.values):
        raise InputError(f"{file.name} is empty. Each line should have {layout}.")
    return rows, last_line


def _parse(text: np.ndarray, layout: Layout, file: Input) -> _Parsed:
    check_text(text, file.name)
    size = len(text) - PADDING
    most_rows = size // (2 * len(layout.fields)) + 2
    query_offsets, stretches, doc_offsets = (np.empty(most_rows, np.int64) for _ in range(3))
    query_data, doc_data = (np.empty(len(text), np.uint8) for _ in range(2))
    values = np.empty(most_rows)
    tokeniser = _trec.Tokeniser(
        doc_field=layout.fields.index("document"),
        value_field=layout.fields.index(layout.value),
        tagged="tag" in layout.fields,
        levels=layout.value == "grade",
    )
    finished = tokeniser.read(
        text, size, query_offsets, query_data, stretches, doc_offsets, doc_data, values
    )
    start, n_rows, n_stretches = tokeniser.line_start, tokeniser.n_rows, tokeniser.n_stretches
    line = _LINE.match(text.data, start)[0]  # type: ignore[index]
    if not finished:
        return _Parsed(None, tokeniser.n_lines, line)
    queries = Strings(
        query_offsets[: n_stretches + 1].copy(), query_data[: query_offsets[n_stretches]].copy()
    )
    docs = Strings(doc_offsets[: n_rows + 1], doc_data[: doc_offsets[n_rows]])
    block = Block.of_stretches(
        queries, lists.lengths_of(stretches[: n_stretches + 1]), docs, values[:n_rows]
    )
    return _Parsed(block, tokeniser.n_lines, line)


def _problem(line: bytes, layout: Layout) -> str:
    """Why the tokeniser stopped at a line, and what to do."""
    fields = line.split()
    if control := _CONTROL.search(line):
        return f"{quote(line)} holds the control character {quote(control[0])}. Remove it."
    if len(fields) < len(layout.fields):
        remedy = "Complete the line, or start it with # to make it a comment."
        if b"," in line or b";" in line:
            remedy = "Put spaces or tabs between fields, or give the file a header row."
        return f"{quote(line)} has {len(fields)} of {layout}. {remedy}"
    position = layout.fields.index(layout.value)
    value = fields[position]
    if len(fields) > len(layout.fields) and any(map(_is_number, fields[position:])):
        return (
            f"{quote(line)} has {len(fields)} fields instead of {layout}. "
            "If ids hold spaces, save the file as TSV or CSV with a header row."
        )
    comma = _is_number(value.replace(b",", b"."))
    remedy = "Write decimals with a point." if comma else f"A line should have {layout}."
    return f"the {layout.value} {quote(value)} is not a number. {remedy}"
