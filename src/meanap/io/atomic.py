"""Writing a file whole or not at all."""

import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import BinaryIO

from meanap.core.errors import InputError
from meanap.io.files import FilePath, codec_of


@contextmanager
def open_output(path: FilePath) -> Iterator[BinaryIO]:
    """A binary stream whose content replaces the file only once all of it is on disk.

    The extension says how to compress it. A device or a pipe is written to directly.
    """
    direct = Path(path).exists() and not Path(path).is_file()
    target = Path(path) if direct else Path(path).resolve()
    draft = target if direct else target.with_name(f".meanap-{os.urandom(6).hex()}.part")
    try:
        with ExitStack() as stack:
            stream: BinaryIO = stack.enter_context(open(draft, "wb"))
            if codec := codec_of(path):
                import pyarrow as pa

                stream = stack.enter_context(pa.CompressedOutputStream(stream, codec))
            yield stream
        if not direct:
            with open(draft, "rb+") as written:
                os.fsync(written.fileno())
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(
            f"Cannot write {os.fspath(path)}: {error.strerror or error}. "
            "Choose a file in a folder that exists, is writable and has room."
        ) from None
    finally:
        if not direct and draft.exists():
            draft.unlink()


def write_file(path: FilePath, content: bytes | str) -> None:
    """Replace a file by these bytes, or this text as UTF-8."""
    with open_output(path) as stream:
        stream.write(content.encode() if isinstance(content, str) else content)
