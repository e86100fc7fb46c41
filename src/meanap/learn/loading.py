"""Tells what form features are in, reads them, and joins several files."""

import os
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from meanap.core import lists
from meanap.core.errors import InputError, quote, sample
from meanap.core.strings import Strings
from meanap.io.files import FilePath, is_path, open_input
from meanap.io.names import Choices
from meanap.learn import letor
from meanap.learn.features import Features


def load_features(
    source: Any,
    *,
    groups: FilePath | None = None,
    columns: Choices | str | None = None,
    ignore: Sequence[str] | str = (),
) -> Features:
    """Read rows of features, for `Ranker` and `train`.

    Args:
        source: a path to a LETOR or SVMlight file or to a table, several paths, or a data frame.
        groups: for a file without `qid:`, one with the number of rows of each query; by default
            the file's own name with `.query` or `.group` added.
        columns: a table's columns by role, as in `{"query": "search", "relevance": "bought"}`.
        ignore: a table's columns, or a LETOR file's numbers, that are not to be features.
    """
    ignore = [ignore] if isinstance(ignore, str) else list(map(str, ignore))
    if isinstance(source, Features):
        return source
    several = isinstance(source, list | tuple) and len(source) > 0 and all(map(is_path, source))
    sources = source if several else [source]
    if groups is not None and len(sources) > 1:
        raise InputError("groups describes one file. Put a FILE.query beside each file instead.")
    parts = [_read(each, groups, columns, ignore) for each in sources]
    return _joined(parts) if len(parts) > 1 else parts[0]


def _read(
    source: Any, groups: FilePath | None, columns: Choices | str | None, ignore: list[str]
) -> Features:
    if not is_path(source) or os.path.isdir(source):
        return _table(source, groups, columns, ignore)
    with open_input(source) as file:
        if not letor.holds_letor(file):
            return _table(file, groups, columns, ignore)
        if columns is not None:
            raise InputError(f"{file.name} is a LETOR file, which has no columns to name.")
        return _without(letor.read_letor(file, groups), ignore)


def _table(
    source: Any, groups: FilePath | None, columns: Choices | str | None, ignore: list[str]
) -> Features:
    from meanap.learn.tables import read_features

    features = read_features(source, columns, ignore)
    if groups is not None:
        raise InputError(f"{features.source} has a column for the query. Leave out groups.")
    if features.docs is not None and (repeat := features.repeated_document()):
        raise InputError(
            f"{features.source}: document {quote(repeat[1])} has two rows for query "
            f"{quote(repeat[0])}. Keep one of them."
        )
    return features


def _without(features: Features, ignore: list[str]) -> Features:
    if not ignore:
        return features
    kept = [name not in ignore for name in features.labels]
    if not any(kept) or not all(name.isdecimal() for name in ignore):
        raise InputError(
            f"Cannot ignore {sample(ignore)} in {features.source}. "
            "Give the numbers of some of its features."
        )
    names = [name for name in features.labels if name not in ignore]
    return replace(features, X=features.X.compress(kept, axis=1), names=names)


def _joined(parts: list[Features]) -> Features:
    """Each file has queries of its own; those from group files are numbered on."""
    widest = max(parts, key=lambda part: part.X.shape[1])
    parts = [part.matching(widest.names, widest.X.shape[1], widest.source) for part in parts]
    firsts = lists.offsets_of(np.array([len(part.queries) for part in parts]))
    queries = Strings.concatenate(
        [
            part.queries if part.has_ids else Strings.of_integers(np.arange(first, stop) + 1)
            for part, first, stop in zip(parts, firsts, firsts[1:], strict=False)
        ]
    )
    codes, distinct = queries.factorize()
    if len(distinct) < len(queries):
        again = int((codes != np.arange(len(codes))).argmax())
        one, other = (parts[at - 1] for at in firsts.searchsorted([codes[again], again], "right"))
        raise InputError(
            f"Query {quote(queries[again])} is in both {one.source} and {other.source}. If it is "
            "one query, put its rows in one file; if not, give each its own id."
        )
    return Features(
        np.concatenate([part.X for part in parts]),
        np.concatenate([p.grades for p in parts]) if any(p.y is not None for p in parts) else None,
        np.concatenate([part.query + first for part, first in zip(parts, firsts, strict=False)]),
        queries,
        Strings.concatenate([part.documents for part in parts]),
        widest.names,
        " + ".join(part.source for part in parts),
        sparse=all(part.sparse for part in parts),
        ratings=any(part.ratings for part in parts),
        has_ids=all(part.has_ids for part in parts),
        notes=tuple(note for part in parts for note in part.notes),
    )
