"""Results in files: everything that a later comparison needs, and no documents or boxes."""

import os
import re
from typing import Any

import msgspec

import meanap
from meanap.analysis import terms
from meanap.analysis.saved import SavedRanking, SavedResult
from meanap.analysis.stored import VERSION, Header, StoredMeasure, StoredResult
from meanap.core.errors import InputError, quote
from meanap.core.result import Result
from meanap.io.atomic import write_file
from meanap.io.files import FilePath, is_path, open_input

_START = re.compile(rb'\s*\{\s*"meanap_result"\s*:\s*[0-9]')


def n_judged(result: Any) -> int:
    """How many of a system's retrieved documents, or of its detections, were judged."""
    if isinstance(result, SavedResult):
        return result.stored.n_judged
    return int(result.findings.hits) if result.task == "ranking" else result.counts["detections"]


def stored_form(result: Any) -> StoredResult:
    """A result as the document that holds it."""
    if isinstance(result, SavedResult):
        return msgspec.structs.replace(result.stored, name=result.name)
    measures = {
        name: StoredMeasure(
            result.label(name),
            result[name],
            result.values[name].tolist(),
            terms.averaging(result, name),
            result.ties.get(name),
        )
        for name in result
    }
    matches = None
    if result.task == "detection":
        from meanap.analysis.saved_detection import stored_matches

        matches = stored_matches(result)
    return StoredResult(
        *(VERSION, f"meanap {meanap.__version__}", result.task, result.name, result.fingerprint),
        *(result.settings, result.counts, n_judged(result), result.notes, list(result.ids)),
        measures,
        matches,
    )


def encode(stored: StoredResult) -> bytes:
    """The document as JSON."""
    try:
        return msgspec.json.encode(stored)
    except UnicodeEncodeError as error:
        raise InputError(f"{quote(error.object)} is not UTF-8 text. Rename it.") from None


def decode(data: bytes, source: str) -> SavedResult:
    """The result in a JSON document, which `source` names in errors."""
    try:
        version = msgspec.json.decode(data, type=Header).meanap_result
        stored = msgspec.json.decode(data, type=StoredResult) if version <= VERSION else None
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise InputError(
            f"{source} is not a saved result, or is damaged ({error}). "
            "Write one with eval --save or meanap.save_result."
        ) from None
    if stored is None:
        raise InputError(
            f"{source} was saved by a newer meanap, in format {version}. Upgrade meanap to read it."
        )
    if stored.task == "ranking":
        return SavedRanking(stored, source)
    from meanap.analysis.saved_detection import SavedDetection

    return SavedDetection(stored, source)


def save_result(result: Result, path: FilePath) -> None:
    """Write a result of either task to a versioned JSON file, which may end in `.gz` or `.zst`."""
    write_file(path, encode(stored_form(as_result(result))))


def load_result(path: FilePath) -> SavedResult:
    """Read what `save_result` wrote. It has the scores, and can be compared, gated and tracked."""
    with open_input(path) as file:
        return decode(file.read(), file.name)


def is_saved_result(path: FilePath) -> bool:
    """Whether a file holds a saved result. A pipe, which can be read only once, never does."""
    if not os.path.isfile(path):
        return False
    with open_input(path) as file:
        return bool(_START.match(file.head))


def as_result(given: Any) -> Result:
    """A result, or the one saved at a path."""
    if is_path(given):
        return load_result(given)
    if not isinstance(given, Result):
        raise InputError(
            f"A {type(given).__name__} is not a result. "
            "Give what meanap.evaluate returns, or the path of a saved result."
        )
    return given
