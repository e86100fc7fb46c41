"""CSV, TSV and tables with spaces between their fields."""

import re
from collections.abc import Mapping

import pyarrow as pa
from pyarrow import csv

from meanap.core.errors import InputError, plural, quote
from meanap.io.columns import Column, Place, Sheet, arrow_copy, trimmed
from meanap.io.files import Input, decode, not_text
from meanap.io.layout import Layout, find_layout

MAX_ROW_BYTES = 1 << 22


def open_delimited(file: Input, known: Mapping[str, str]) -> Sheet:
    """A text table, every cell of it as text."""
    if b"\0" in file.head:
        raise not_text(file.name)
    layout = find_layout(file.head, known)
    data = file.read()
    # Files that were joined end to end repeat their header.
    if layout.header.strip() and data.find(again := b"\n" + layout.header, layout.start) > 0:
        data = data[: layout.start] + data[layout.start :].replace(again, b"\n\n")
    return Sheet(
        file.name,
        layout.names,
        lambda positions: _parse(data, layout, positions, file.name),
        decimal_comma=layout.separator == ";",
    )


def _parse(
    data: bytes, layout: Layout, positions: list[int], name: str
) -> tuple[list[Column], Place]:
    body = _body(data, layout)
    quoted = b'"' in data and _has_quoted_fields(body, layout, name)
    buffer = arrow_copy(body or b"\n")
    labels = [str(position) for position in range(len(layout.names))]
    wanted = [labels[position] for position in positions]
    skipped: list[int] = []
    refused: list[csv.InvalidRow] = []

    def on_other_width(row: csv.InvalidRow) -> str:
        blank = not row.text.strip(f'{layout.separator} \t"\x1a') or row.text.startswith("# ")
        if blank and row.number:
            skipped.append(row.number)
            return "skip"
        refused.append(row)
        return "error"

    def parse(threads: bool) -> pa.Table:
        return csv.read_csv(
            pa.BufferReader(buffer),
            csv.ReadOptions(use_threads=threads, column_names=labels, block_size=MAX_ROW_BYTES),
            csv.ParseOptions(
                delimiter=layout.separator,
                quote_char='"' if quoted else False,
                newlines_in_values=quoted,
                ignore_empty_lines=False,
                invalid_row_handler=None if threads else on_other_width,
            ),
            csv.ConvertOptions(
                column_types=dict.fromkeys(wanted, pa.string()), include_columns=wanted
            ),
        )

    try:
        try:
            table = parse(threads=True)
        except pa.ArrowInvalid:
            decode(data, name)
            # Only a parser on one thread knows the number of a row.
            table = parse(threads=False)
    except pa.ArrowInvalid:
        raise _refusal(refused, layout, name) from None

    def place(row: int) -> str:
        number = row + 1
        for gap in skipped:
            number += gap <= number
        return f"row {layout.rows_above + number}"

    return [trimmed(column) for column in table.columns], place


def _body(data: bytes, layout: Layout) -> bytes | memoryview:
    """The rows, with one character between their fields."""
    if layout.separator == " ":
        body = b"\n" + data[layout.start :].replace(b"\t", b" ").rstrip(b" ")
        while b"  " in body:
            body = body.replace(b"  ", b" ")
        for padded in (b"\n ", b" \n", b"\r ", b" \r"):
            body = body.replace(padded, padded.strip(b" "))
        return memoryview(body)[1:]
    if b'"' in data and b' "' in data:
        # Arrow takes a quote for text if spaces come before it.
        edge = re.escape(layout.separator.encode())
        return re.sub(
            rb'(\A|[%b\r\n]) +(?="(?!"[^%b\r\n]))' % (edge, edge), rb"\1", data[layout.start :]
        )
    return memoryview(data)[layout.start :]


def _has_quoted_fields(body: bytes | memoryview, layout: Layout, name: str) -> bool:
    """Whether quotes enclose fields. One left open would swallow the rows below it."""
    edge = re.escape(layout.separator.encode()) + rb"\r\n"
    field = rb'(?<![^%b])"(?:[^"]*+"")*+[^"]*+" *(?![^%b])' % (edge, edge)
    sound = re.match(rb'(?:[^"]*+(?:%b|(?<=[^%b])"))*+[^"]*+' % (field, edge), body)
    if sound is None or sound.end() == len(body):
        return True
    if layout.separator in " \t":
        return False
    line = layout.rows_above + len((bytes(body[: sound.end()]) + b".").splitlines())
    raise InputError(
        f"{name}, line {line}: a field opens with a quotation mark and does not end in one. "
        "Put the whole field in quotes, and double those inside it."
    )


def _refusal(refused: list[csv.InvalidRow], layout: Layout, name: str) -> InputError:
    if refused:
        row = refused[0]
        separator = {"\t": "tabs", " ": "spaces"}.get(layout.separator, repr(layout.separator))
        return InputError(
            f"{name}, row {layout.rows_above + row.number}: {quote(row.text)} has "
            f"{plural(row.actual_columns, 'field')} where the header has {row.expected_columns}, "
            f"separated by {separator}. Correct or remove the row; "
            "a value that holds the separator needs quotes."
        )
    return InputError(
        f"{name} has a row of more than {MAX_ROW_BYTES >> 20} MB. Save it as Parquet or JSON Lines."
    )
