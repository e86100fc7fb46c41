"""A text file as blocks of whole lines, for kernels that tokenise them on threads."""

from collections.abc import Iterator

import numpy as np

from meanap.core import progress
from meanap.core.errors import InputError
from meanap.io.files import Input, decode

BLOCK_BYTES = 1 << 21
MAX_LINE_BYTES = 1 << 20
# A kernel may read this far past the end of a block, so as to take a word at a time.
PADDING = 32


def line_blocks(source: Input) -> Iterator[np.ndarray]:
    """Arrays of bytes: lines, the last of which has its line end too, and then `PADDING`."""
    carried = np.frombuffer(source.head, np.uint8)
    done = len(carried)
    with progress.track(f"Reading {source.name}", source.size) as report:
        while True:
            buffer = np.empty(len(carried) + BLOCK_BYTES + 1 + PADDING, np.uint8)
            buffer[: len(carried)] = carried
            fresh = source.read_into(buffer[len(carried) : -1 - PADDING].data)
            size = len(carried) + fresh
            done += fresh
            report(done)
            if fresh < BLOCK_BYTES:
                buffer[size:] = ord("\n")
                yield buffer[: size + 1 + PADDING]
                return
            stop = _after_last_line(buffer[:size], source.name)
            carried = buffer[stop:size]
            yield buffer[: stop + PADDING]


def _after_last_line(text: np.ndarray, name: str) -> int:
    for reach in (1 << 10, MAX_LINE_BYTES):
        tail = text[-reach:].tobytes()
        # A carriage return at the very end may be the first half of a line end.
        end = max(tail.rfind(b"\n"), tail.rfind(b"\r", 0, -1))
        if end >= 0:
            return len(text) - len(tail) + end + 1
    raise InputError(
        f"{name} has a line of more than {MAX_LINE_BYTES:,} bytes. Give one record on each line."
    )


def check_text(block: np.ndarray, name: str) -> None:
    """Refuse a block that is not UTF-8."""
    if block[:-PADDING].max() > 127:
        decode(block[:-PADDING].tobytes(), name)
