"""Reading files, pipes and standard input, with errors that name the file and the remedy."""

import os
import sys
from codecs import BOM_UTF8
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from io import BytesIO
from pathlib import Path
from typing import Any, BinaryIO

from meanap.core.errors import InputError, quote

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


def codec_of(path: FilePath) -> str | None:
    """The compression that a file's extension names."""
    return CODECS.get(os.path.splitext(path)[1].lower())


def _unpacked(path: FilePath) -> str:
    return os.path.splitext(path)[0] if codec_of(path) else os.fspath(path)


def extension(path: FilePath) -> str:
    """The extension in lower case, under that of any compression.

    >>> extension("runs/BM25.JSON.gz")
    '.json'
    """
    return os.path.splitext(_unpacked(path))[1].lower()


def system_name(path: FilePath) -> str:
    """What to call the system whose output a file holds.

    >>> system_name("runs/bm25.txt.gz"), system_name("input.aplrob03a.gz")
    ('bm25', 'input.aplrob03a')
    """
    if os.fspath(path) == "-":
        return "stdin"
    unpacked = Path(_unpacked(path))
    return unpacked.stem if extension(unpacked) in DATA_EXTENSIONS else unpacked.name or "run"


def system_names(paths: Sequence[FilePath]) -> list[str]:
    """As `system_name`, but with as much of the path as tells apart files of one name.

    >>> system_names(["old/run.txt", "new/run.txt", "bm25.txt"])
    ['old/run', 'new/run', 'bm25']
    """
    names = [system_name(path) for path in paths]
    with_folder = [
        Path(Path(p).parent.name, n).as_posix() for p, n in zip(paths, names, strict=True)
    ]
    return [
        next(
            (forms[index] for forms in (names, with_folder) if forms.count(forms[index]) == 1),
            os.fspath(path),
        )
        for index, path in enumerate(paths)
    ]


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
        self.on_disk = size is not None and not isinstance(stream, BytesIO)
        self._stream = stream
        self._allowance = max(FREE_UNPACKED_BYTES, MAX_EXPANSION * packed_size)
        self._packed = packed_size > 0
        self._taken = 0
        self.head = self._take(HEAD_BYTES).removeprefix(BOM_UTF8)

    @classmethod
    def of_text(cls, name: str, text: str | bytes) -> "Input":
        """Text that reads as the file of that name would."""
        data = text if isinstance(text, bytes) else text.encode(errors="surrogateescape")
        return cls(name, BytesIO(data), len(data), 0)

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            remedy = "It is cut short, damaged or not what its extension says: fetch it again."
            raise InputError(
                f"Cannot read {self.name}: {error}." + f" {remedy}" * self._packed
            ) from None
        if self._packed and self._taken > self._allowance:
            raise InputError(
                f"{self.name} unpacks to more than {MAX_EXPANSION} times its size. "
                "If that is right, unpack it first."
            )

    def _take(self, size: int) -> bytes:
        with self._reading():
            data = self._stream.read(size)
            self._taken += len(data)
        return data

    def read_into(self, buffer: Any) -> int:
        """Fill a buffer with the bytes that come next after the head, and give their number."""
        with self._reading():
            size = self._stream.readinto(buffer)  # type: ignore[attr-defined]
            self._taken += size
        return size

    def read(self) -> bytes:
        """Everything, the head included."""
        if self._taken < HEAD_BYTES:
            return self.head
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
        return decode_json(self.read(), self.name, shape)


def decode_json(data: bytes, name: str, shape: Any = Any) -> Any:
    """JSON as a msgspec type. An error names the line and shows the text there."""
    import msgspec

    try:
        return msgspec.json.decode(data, type=shape)
    except RecursionError:
        raise InputError(f"{name} is nested too deeply to be read.") from None
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        if "\0" in decode(data, name):
            raise not_text(name) from None
        problem, _, place = str(error).partition(" (byte ")
        if place:
            at = int(place.rstrip(")"))
            name += f", line {len(data[: at + 1].splitlines())}"
            problem += f" near {quote(data[max(at - 30, 0) : at + 20])}"
        raise InputError(f"{name}: {problem}. Correct the JSON there.") from None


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
        if codec := codec_of(name):
            import pyarrow as pa

            unpacked = stack.enter_context(pa.CompressedInputStream(stream, codec))
            yield Input(name, unpacked, None, sys.maxsize if size is None else size)
        else:
            yield Input(name, stream, size, 0)
