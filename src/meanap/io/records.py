"""Tables of records: JSON Lines, a JSON list, or a Python list of dicts."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, islice
from operator import attrgetter
from typing import Any

import msgspec
import pyarrow as pa

from meanap.core.errors import InputError, quote
from meanap.io.cells import to_arrow
from meanap.io.columns import Column, Place, Sheet
from meanap.io.files import Input, decode

BLOCK_BYTES = 1 << 22

_FAULTS = (msgspec.DecodeError, UnicodeDecodeError, RecursionError)


def open_records(records: Sequence[Any], source: str) -> Sheet:
    """A table with one mapping for each row."""
    if not all(issubclass(kind, Mapping) for kind in set(map(type, records))):
        index = next(i for i, record in enumerate(records) if not isinstance(record, Mapping))
        raise InputError(
            f"{source}, record {index + 1}: {quote(records[index])} has no named fields. "
            "Give one object for each row."
        )
    keys = list(dict.fromkeys(chain.from_iterable(records)))

    def load(positions: list[int]) -> tuple[list[Column], Place]:
        columns = [to_arrow([record.get(keys[at]) for record in records]) for at in positions]
        return columns, lambda row: f"record {row + 1}"

    return Sheet(source, list(map(str, keys)), load)


def open_json_lines(file: Input) -> Sheet:
    """A table with one JSON object on each line. Those of the first block give the columns."""
    data = file.read()

    def records(shape: Any) -> Iterator[list[Any]]:
        decoder, start = msgspec.json.Decoder(shape), 0
        while start < len(data):
            stop = data.find(b"\n", start + BLOCK_BYTES) + 1 or len(data)
            try:
                yield decoder.decode_lines(memoryview(data)[start:stop])
            except _FAULTS:
                raise _bad_line(data, start, stop, decoder, file.name) from None
            start = stop

    names = list(dict.fromkeys(chain.from_iterable(next(records(dict), []))))

    def load(positions: list[int]) -> tuple[list[Column], Place]:
        fields = {f"field{at}": names[at] for at in positions}
        try:
            shape = msgspec.defstruct(
                "Row", [(f, Any, None) for f in fields], rename=fields, gc=False
            )
        except ValueError:
            raise InputError(
                f"{file.name} has a key with a quote, backslash or control character. Rename it."
            ) from None
        getters = list(map(attrgetter, fields))
        blocks = [[to_arrow(list(map(get, rows))) for get in getters] for rows in records(shape)]
        return [_joined(pieces) for pieces in zip(*blocks, strict=True)], place

    def place(row: int) -> str:
        numbers = (number for number, line in enumerate(data.splitlines(), 1) if line.strip())
        return f"line {next(islice(numbers, row, None), row + 1)}"

    return Sheet(file.name, names, load)


def _joined(pieces: Sequence[Column]) -> Column:
    if len({piece.type for piece in pieces}) > 1:
        return to_arrow([value for piece in pieces for value in piece.to_pylist()])
    return pa.chunked_array([chunk for piece in pieces for chunk in piece.chunks], pieces[0].type)


def _bad_line(
    data: bytes, start: int, stop: int, decoder: msgspec.json.Decoder, name: str
) -> InputError:
    first = data.count(b"\n", 0, start) + 1
    for number, line in enumerate(data[start:stop].splitlines(), first):
        try:
            decoder.decode_lines(decode(line, name))
        except _FAULTS as error:
            return InputError(
                f"{name}, line {number}: {error}. Write one JSON object on each line."
            )
    return InputError(f"{name} is not JSON Lines. Write one JSON object on each line.")
