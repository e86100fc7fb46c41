"""Folders of text files whose lines are a word followed by numbers."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path

import numpy as np

from meanap.core import lists, threads
from meanap.core.errors import InputError
from meanap.detection.formats.columns import Ids, fault
from meanap.io.files import not_text, open_input

BATCH_CHARACTERS = 1 << 20
CLASS_LISTS = ("classes.txt", "obj.names", "_darknet.labels")

_NAME_OF_WORDS = re.compile(
    r"^[ \t]*[^\s#]\S*([ \t]+(?!nan\b|inf\b)[^\s\d.+-]\S*)+(?=[ \t]+[-+.\d])", re.MULTILINE
)
_COMMAS_ALONE = re.compile(r"^[^#,\n]*,[^\s,]*,", re.MULTILINE)
_JOINER = "\N{NO-BREAK SPACE}"


def files_in(folder: Path, *extensions: str) -> list[Path]:
    """A folder's files of some extensions, by name, without hidden ones and lists of classes."""
    try:
        names = sorted(os.listdir(folder))
    except OSError as error:
        raise InputError(f"Cannot read {folder}: {error.strerror}. Check the path.") from None
    shown = (name for name in names if name[0] != "." and name.lower() not in CLASS_LISTS)
    return [folder / name for name in shown if name.lower().endswith(extensions)]


def read_text(path: Path) -> str:
    """A text file, with Unix line ends."""
    with open_input(path) as file:
        text = file.text()
    if "\0" in text:
        raise not_text(file.name)
    return text.replace("\r\n", "\n").replace("\r", "\n")


@dataclass(frozen=True, repr=False, eq=False)
class Lines:
    """The filled lines of some files: line `i` is in `paths[files[i]]`.

    It has one of the `words`, then `numbers[offsets[i]:offsets[i + 1]]`, and perhaps "difficult".
    """

    paths: Sequence[Path]
    files: np.ndarray
    line_numbers: np.ndarray
    words: Ids
    numbers: np.ndarray
    offsets: np.ndarray
    difficult: np.ndarray

    def where(self, line: int) -> str:
        return f"{self.paths[self.files[line]]}, line {self.line_numbers[line]}"

    @property
    def widths(self) -> np.ndarray:
        """How many numbers each line has."""
        return lists.lengths_of(self.offsets)

    def stems(self) -> Ids:
        """The stem of each line's file."""
        return Ids(self.files, [path.stem for path in self.paths])

    def table(self, width: int, layout: str) -> np.ndarray:
        """The numbers, of which each line must have `width`."""
        if (other := self.widths != width).any():
            problem = f"it has {self.widths[other.argmax()] + 1} fields. Write {layout}."
            raise fault(self.where, other.argmax(), problem)
        return self.numbers.reshape(-1, width)


def read_lines(paths: Sequence[Path]) -> Lines:
    """Fields are parted by spaces, tabs, semicolons or commas. A name may have several words."""
    texts = [_spaced(read_text(path)) for path in paths]

    def read(span: tuple[int, int]) -> Lines:
        files, own = paths[slice(*span)], texts[slice(*span)]
        try:
            return _split(files, own)
        except InputError:
            joined = (_NAME_OF_WORDS.sub(lambda n: _JOINER.join(n[0].split()), t) for t in own)
            return _split(files, list(joined))

    sizes = lists.offsets_of(np.array(list(map(len, texts)), np.int64))
    return _joined(threads.parallel(read, threads.spans(sizes, BATCH_CHARACTERS)))


def _joined(parts: Sequence[Lines]) -> Lines:
    words = Ids.of_values([name for part in parts for name in part.words.names])
    firsts = accumulate((len(part.paths) for part in parts), initial=0)
    codes = np.split(words.codes, np.cumsum([len(part.words.names) for part in parts]))
    return Lines(
        [path for part in parts for path in part.paths],
        np.concatenate([part.files + first for part, first in zip(parts, firsts, strict=False)]),
        np.concatenate([part.line_numbers for part in parts]),
        Ids(
            np.concatenate([own[p.words.codes] for p, own in zip(parts, codes, strict=False)]),
            words.names,
        ),
        np.concatenate([part.numbers for part in parts]),
        lists.offsets_of(np.concatenate([part.widths for part in parts])),
        np.concatenate([part.difficult for part in parts]),
    )


def _spaced(text: str) -> str:
    text = text.replace(";", " ").replace(", ", " ").replace(_JOINER, " ")
    return text.replace(",", " ") if "," in text and _COMMAS_ALONE.search(text) else text


def _split(paths: Sequence[Path], texts: list[str]) -> Lines:
    import pyarrow as pa
    import pyarrow.compute as pc

    from meanap.io.columns import Columns

    by_file = pc.split_pattern(pa.array(texts, pa.large_string()), "\n")
    starts = np.asarray(by_file.offsets, np.int64)
    lines = pc.ascii_trim_whitespace(by_file.flatten())
    filled = np.flatnonzero(
        (np.asarray(pc.binary_length(lines)) > 0) & ~np.asarray(pc.starts_with(lines, "#"))
    )
    lines, files = lines.take(filled), lists.owners(starts)[filled].astype(np.int32)
    difficult = np.asarray(pc.ends_with(lines, " difficult"))
    fields = pc.ascii_split_whitespace(lines)
    ends, flat = np.asarray(fields.offsets, np.int64), fields.flatten()
    numeric = np.ones(len(flat), bool)
    numeric[ends[:-1]] = numeric[ends[1:][difficult] - 1] = False
    words = flat.take(ends[:-1]).dictionary_encode()
    names = [name.replace(_JOINER, " ").strip('"') for name in words.dictionary.to_pylist()]
    offsets, line_numbers = lists.kept(numeric, ends), filled - starts[files] + 1

    def place(field: int) -> str:
        line = np.searchsorted(offsets, field, "right") - 1
        return f"{paths[files[line]]}, line {line_numbers[line]}"

    column = {"number": pa.chunked_array([flat.filter(numeric)])}
    commas = any("," in text for text in texts)
    numbers = Columns("", {"number": ""}, column, place, commas).numbers("number")
    return Lines(
        paths,
        files,
        line_numbers,
        Ids(np.asarray(words.indices), names),
        numbers,
        offsets,
        difficult,
    )
