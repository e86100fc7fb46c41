"""LETOR and SVMlight files: `grade qid:QUERY 1:VALUE 2:VALUE ... # DOCUMENT`."""

import os
import re
from collections import deque
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from meanap.core import lists, threads
from meanap.core.errors import InputError, plural, quote
from meanap.core.strings import Strings
from meanap.io.files import FilePath, Input, codec_of, not_text, open_input
from meanap.io.lines import PADDING, check_text, line_blocks
from meanap.learn import _letor
from meanap.learn.features import Features

FORM = "Each line should be like '2 qid:7 1:0.5 2:0.25'"
MAX_FEATURES = 100_000
# The matrix may have the larger of this many cells and this many for each value in the file.
FREE_CELLS = 1 << 25
MAX_CELLS_PER_VALUE = 100

_LINE = re.compile(
    rb"(?:^|\r)[ \t]*[-+.\d][-+.\de]*[ \t]+(?:qid|\d+):", re.IGNORECASE | re.MULTILINE
)
_FIELD = re.compile(rb"[^ \t\r\n]*")


def holds_letor(file: Input) -> bool:
    """Whether one of a file's first lines is a grade followed by a query or a feature."""
    return bool(_LINE.search(file.head))


class _Block(NamedTuple):
    """Row `i` has the features `indices[cells[i]:cells[i + 1]]`. A `problem` ends the block."""

    grades: np.ndarray
    queries: Strings
    docs: Strings
    cells: np.ndarray
    indices: np.ndarray
    values: np.ndarray
    n_lines: int
    problem: str


def read_letor(file: Input, groups: FilePath | None) -> Features:
    """Queries come from `qid:`, or else from a file of their sizes, by default FILE.query."""
    if b"\0" in file.head:
        raise not_text(file.name)
    blocks: deque[_Block] = deque()
    for block in threads.stream(lambda text: _parse(text, file.name), line_blocks(file)):
        blocks.append(block)
        if block.problem:
            line = sum(block.n_lines for block in blocks) + 1
            raise InputError(f"{file.name}, line {line}: {block.problem}")
    grades = np.concatenate([block.grades for block in blocks])
    ids = Strings.concatenate([block.queries for block in blocks])
    docs = Strings.concatenate([block.docs for block in blocks])
    n_values = sum(len(block.values) for block in blocks)
    if not n_values:
        raise InputError(f"{file.name} has no features. {FORM}.")
    query, queries = _queries(ids, file.name, groups)
    first = min(int(block.indices.min(initial=1)) for block in blocks)
    last = max(int(block.indices.max(initial=0)) for block in blocks)
    shape = len(grades), last + 1 - first
    if shape[0] * shape[1] > max(FREE_CELLS, MAX_CELLS_PER_VALUE * n_values):
        raise InputError(
            f"{file.name} numbers its features up to {last:,}, but gives under 1 in "
            f"{MAX_CELLS_PER_VALUE} of their values. Number the features without gaps."
        )
    X = _dense(blocks, shape, first)
    names = [str(index) for index in range(first, last + 1)]
    features = Features(X, grades, query, queries, None, names, file.name, n_values < X.size)
    return _with_docs(replace(features, has_ids=len(ids.bytes) > 0), docs)


def _parse(text: np.ndarray, name: str) -> _Block:
    check_text(text, name)
    size = len(text) - PADDING
    grades, offsets = np.empty(size // 2 + 1), np.empty((3, size // 2 + 2), np.int64)
    ids = np.empty((2, len(text)), np.uint8)
    indices, values = np.empty(size // 4 + 1, np.int32), np.empty(size // 4 + 1)
    seen_in = np.zeros(MAX_FEATURES + 1, np.int32)
    n_rows, n_lines, fault = _letor.read(text, size, grades, offsets, ids, indices, values, seen_in)
    of_queries, of_docs, cells = offsets[:, : n_rows + 1].copy()
    problem = "" if fault < 0 else _problem(_FIELD.match(text.data, fault)[0])  # type: ignore[index]
    return _Block(
        grades[:n_rows].copy(),
        Strings(of_queries, ids[0, : of_queries[-1]].copy()),
        Strings(of_docs, ids[1, : of_docs[-1]].copy()),
        cells,
        indices[: cells[-1]].copy(),
        values[: cells[-1]].copy(),
        n_lines,
        problem,
    )


def _problem(field: bytes) -> str:
    if sound := re.fullmatch(rb"(\d{1,99}):[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", field):
        if int(sound[1]) > MAX_FEATURES:
            return f"{quote(field)} is past feature {MAX_FEATURES:,}. Number them without gaps."
        return f"{quote(field)} repeats a feature, or stands where the grade should. {FORM}."
    remedy = "Write decimals with a point" if re.search(rb"\d,\d", field) else FORM
    return f"{quote(field)} is neither a grade at the start nor a NUMBER:VALUE after it. {remedy}."


def _dense(blocks: deque[_Block], shape: tuple[int, int], first: int) -> np.ndarray:
    """Each block is freed once it is in the matrix."""
    X, start = np.zeros(shape), 0
    while blocks:
        block = blocks.popleft()
        part = X[start : start + len(block.grades)]
        _letor.scatter(block.cells, block.indices, block.values, first, part)
        start += len(part)
    return X


def _with_docs(features: Features, docs: Strings) -> Features:
    """Comments are ids only if they tell every row of a query from the others."""
    if not len(docs.bytes):
        return features
    named = replace(features, docs=docs)
    if lists.lengths_of(docs.offsets).all() and not named.repeated_document():
        return named
    note = f"Documents go by their row's number: comments in {features.source} do not name each."
    return replace(features, notes=(note,))


def _queries(ids: Strings, name: str, groups: FilePath | None) -> tuple[np.ndarray, Strings]:
    has_id = lists.lengths_of(ids.offsets) > 0
    if has_id.any():
        if not has_id.all():
            raise InputError(f"{name}: data row {has_id.argmin() + 1:,} has no qid. {FORM}.")
        if groups is not None:
            raise InputError(f"{name} has its own qid on each line. Leave out groups.")
        return ids.factorize()
    groups = groups or _beside(name)
    sizes = _sizes(groups)
    if sum(sizes) != len(ids):
        raise InputError(
            f"The queries in {os.fspath(groups)} have {plural(sum(sizes), 'row')} in all, but "
            f"{name} has {len(ids):,}. Give the group file that belongs to it."
        )
    numbers = Strings.of_integers(np.arange(1, len(sizes) + 1))
    return lists.owners(lists.offsets_of(np.array(sizes))), numbers


def _beside(name: str) -> str:
    """The group file of `train.txt.gz` is such as `train.txt.query` or `train.txt.group.gz`."""
    packing = Path(name).suffix if codec_of(name) else ""
    for stem in (name, name.removesuffix(packing)):
        for ending in (".query", ".group", f".query{packing}", f".group{packing}"):
            if os.path.isfile(stem + ending):
                return stem + ending
    raise InputError(
        f"{name} does not say which rows form a query. Put qid:ID after each grade, or the number "
        f"of rows of each query in {name.removesuffix(packing)}.query or a file given as groups."
    )


def _sizes(path: FilePath) -> list[int]:
    with open_input(path) as file:
        words = file.text().split()
    for word in words:
        if not re.fullmatch(r"0*[1-9][0-9]{0,11}", word):
            raise InputError(
                f"{file.name}: {quote(word)} is no number of rows. Give each query's on a line."
            )
    return list(map(int, words))
