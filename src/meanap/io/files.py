"""Reading files, pipes and standard input, with errors that name the file and the remedy."""

import os
import sys
from codecs import BOM_UTF8
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from meanap.core.errors import InputError

FilePath = str | os.PathLike[str]

CODECS = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd", ".zstd": "zstd"}
DATA_EXTENSIONS = {".txt", ".trec", ".run", ".tsv", ".csv", ".json", ".jsonl", ".parquet", ".xlsx"}
HEAD_BYTES = 1 << 16
# An archive may unpack to the larger of this size and this multiple of its own.
FREE_UNPACKED_BYTES = 1 << 27
MAX_EXPANSION = 300


def is_path(source: object) -> bool:
    """Whether a source names a file, rather than holding the data."""
    return isinstance(source, str | os.PathLike)


def _unpacked(path: FilePath) -> Path:
    path = Path(path)
    return path.with_suffix("") if path.suffix.lower() in CODECS else path


def extension(path: FilePath) -> str:
    """The extension in lower case, under that of any compression.

    >>> extension("runs/BM25.JSON.gz")
    '.json'
    """
    return _unpacked(path).suffix.lower()


def system_name(path: FilePath) -> str:
    """What to call the system whose output a file holds.

    >>> system_name("runs/bm25.txt.gz"), system_name("input.aplrob03a.gz")
    ('bm25', 'input.aplrob03a')
    """
    if os.fspath(path) == "-":
        return "stdin"
    return (
        _unpacked(path).stem
        if extension(path) in DATA_EXTENSIONS
        else _unpacked(path).name or "run"
    )


def decode(data: bytes, name: str) -> str:
    """UTF-8 bytes, with or without a byte-order mark, as text."""
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise not_text(name) from None


def not_text(name: str) -> InputError:
    """The error for bytes that are not UTF-8."""
    return InputError(
        f"{name} is not UTF-8 text. Save it as UTF-8; if it is compressed, "
        "end its name in .gz, .bz2 or .zst."
    )


class Input:
    """An open file, unpacked and past any byte-order mark, that is read once from start to end.

    `head` holds its first bytes, to tell the format by. `size` is the number of bytes to come,
    where that is known.
    """

    def __init__(self, name: str, stream: BinaryIO, size: int | None, packed_size: int) -> None:
        self.name = name
        self.extension = extension(name)
        self.size = size
        self._stream = stream
        self._allowance = max(FREE_UNPACKED_BYTES, MAX_EXPANSION * packed_size)
        self._packed = packed_size > 0
        self.head = self._take(HEAD_BYTES).removeprefix(BOM_UTF8)

    def _take(self, size: int) -> bytes:
        try:
            data = self._stream.read(size)
        except OSError as error:
            remedy = "It is cut short, damaged or not what its extension says: fetch it again."
            raise InputError(
                f"Cannot read {self.name}: {error}." + f" {remedy}" * self._packed
            ) from None
        self._allowance -= len(data)
        if self._packed and self._allowance < 0:
            raise InputError(
                f"{self.name} unpacks to more than {MAX_EXPANSION} times its size. "
                "If that is right, unpack it first."
            )
        return data

    def read(self) -> bytes:
        """Everything, the head included."""
        if self.size is not None and self.size > HEAD_BYTES:
            self._stream.seek(self._stream.tell() - len(self.head))
            return self._take(self.size)
        return b"".join([self.head, *iter(lambda: self._take(1 << 20), b"")])

    def text(self) -> str:
        """Everything, as text."""
        return decode(self.read(), self.name)

    def chunks(self, size: int) -> Iterator[bytes]:
        """Everything, in pieces of at most about `size` bytes that may end anywhere."""
        yield self.head
        yield from iter(lambda: self._take(size), b"")

    def json(self, shape: Any = Any) -> Any:
        """Everything, decoded as JSON into a msgspec type."""
        import msgspec

        try:
            return msgspec.json.decode(self.read(), type=shape)
        except UnicodeDecodeError:
            raise not_text(self.name) from None
        except RecursionError:
            raise InputError(f"{self.name} is nested too deeply to be read.") from None
        except msgspec.DecodeError as error:
            if b"\0" in self.head:
                raise not_text(self.name) from None
            raise InputError(f"{self.name}: {error}. Correct the JSON there.") from None


@contextmanager
def open_input(path: FilePath) -> Iterator[Input]:
    """Open a file, a pipe, or standard input as `-`. The extension says how it is compressed."""
    name = os.fspath(path)
    if name == "-":
        yield Input("standard input", sys.stdin.buffer, None, 0)
        return
    with ExitStack() as stack:
        try:
            stream = stack.enter_context(open(name, "rb"))
        except FileNotFoundError:
            raise InputError(f"{name} does not exist. Check the path.") from None
        except OSError as error:
            raise InputError(
                f"Cannot read {name}: {error.strerror}. Give a readable file."
            ) from None
        size = os.fstat(stream.fileno()).st_size if stream.seekable() else None
        if codec := CODECS.get(Path(name).suffix.lower()):
            import pyarrow as pa

            unpacked = stack.enter_context(pa.CompressedInputStream(stream, codec))
            yield Input(name, unpacked, None, sys.maxsize if size is None else size)
        else:
            yield Input(name, stream, size, 0)
