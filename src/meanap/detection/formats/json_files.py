"""Decodes COCO's JSON into structs with only the fields that are scored.

What does not fit the structs, such as the NaN that Python writes, is decoded into plain dicts, so
that the readers can name the faulty record.
"""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

import msgspec

from meanap.core.errors import InputError
from meanap.core.memory import keep_heap
from meanap.io.files import Input, decode, not_text

SLICE_BYTES = 1 << 16
LARGE_FILE = 1 << 22

_UP_TO_LAST_RECORD = re.compile(rb"(?s).*\}()\s*,(?=\s*\{)")
_NULL = msgspec.Raw(b"null")


class _Runs(msgspec.Struct, gc=False):
    size: tuple[int, int]
    counts: str | list[int]


class _BoxDetection(msgspec.Struct, gc=False):
    image_id: int | str
    category_id: int | str
    score: float
    bbox: tuple[float, float, float, float]
    file_name: str | None = None


class _Detection(msgspec.Struct, gc=False):
    image_id: int | str
    category_id: int | str
    score: float
    bbox: list[float] | None = None
    segmentation: _Runs | list[list[float]] | None = None
    keypoints: list[float] | None = None
    file_name: str | None = None


class _Annotation(msgspec.Struct, gc=False):
    id: Any = None
    image_id: Any = None
    category_id: Any = None
    bbox: tuple[float, float, float, float] | None = None
    area: Any = None
    iscrowd: Any = None
    ignore: Any = None
    score: Any = None
    num_keypoints: Any = None
    segmentation: msgspec.Raw = _NULL
    keypoints: msgspec.Raw = _NULL

    @staticmethod
    def decode_field(values: list) -> list:
        if not isinstance(values[0], msgspec.Raw):
            return values
        return _decode(b"[%b]" % b",".join(values), "The truth", [Any])


class _Dataset(msgspec.Struct, gc=False):
    info: Any = None
    images: list[dict] | None = None
    categories: list[dict] | None = None
    annotations: list[_Annotation] | None = None


def holds_list(file: Input) -> bool:
    """Whether a file's JSON is a list, as detections are."""
    return file.head.lstrip().startswith(b"[")


def read_dataset(file: Input) -> Any:
    """A whole file, whose masks and keypoints stay raw until they are asked for."""
    if (file.size or 0) > LARGE_FILE:
        keep_heap()
    content = _decode(file.read(), file.name, [_Dataset])
    return msgspec.structs.asdict(content) if isinstance(content, _Dataset) else content


def read_slices(file: Input, kind: str) -> Iterator[list]:
    """A list of detections, a slice at a time, so that few Python objects are alive at once."""
    shapes = [list[_BoxDetection], list[_Detection]][kind != "box" :]
    pending: list[bytes] = []
    waiting, enough = 0, 0
    for chunk in file.chunks(SLICE_BYTES):
        waiting += len(chunk)
        if waiting >= enough and (cut := _UP_TO_LAST_RECORD.match(chunk)):
            try:
                records = _decode(
                    b"".join([*pending, memoryview(chunk)[: cut.end(1)], b"]"]), file.name, shapes
                )
            except InputError:
                enough = 2 * waiting  # The cut was inside a record, or the fault will show later.
            else:
                yield records
                pending, chunk, waiting, enough = [b"["], chunk[cut.end() :], 0, 0
        pending.append(chunk)
    yield _decode(b"".join(pending), file.name, shapes, whole=pending[0] != b"[")


def _decode(data: bytes, name: str, shapes: Sequence[Any], *, whole: bool = True) -> Any:
    try:
        for shape in shapes:
            try:
                return msgspec.json.decode(data, type=shape)
            except (msgspec.DecodeError, UnicodeDecodeError):
                continue
        if b"\0" in data[:100]:
            raise not_text(name)
        return json.loads(decode(data, name))
    except RecursionError:
        raise InputError(f"{name} is nested too deeply to be read.") from None
    except json.JSONDecodeError as error:
        if not data.strip():
            raise InputError(
                f"{name} is empty. Check that it was saved whole; no detections are []."
            ) from None
        near = error.doc[max(error.pos - 30, 0) : error.pos + 10]
        line = f"line {error.lineno}, " if whole else ""
        raise InputError(
            f"{name} is not valid JSON ({line}near {near!r}): {error.msg}. "
            "Correct it there, or write the file again if it is cut short."
        ) from None
    except InputError:
        raise
    except ValueError:
        raise InputError(f"{name} has a number with thousands of digits. Correct it.") from None
