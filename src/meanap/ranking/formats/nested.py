"""Qrels and runs with an entry per query: dicts of dicts, ranked lists and sets, also as JSON."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

import numpy as np

from meanap.core import lists, threads
from meanap.core.errors import InputError, quote
from meanap.core.ids import id_text
from meanap.core.strings import Strings, survey
from meanap.io.files import Input, decode_json
from meanap.ranking.inputs import Qrels, Run
from meanap.ranking.rows import Block, Rows, gather

JSON_BATCH_BYTES = 1 << 18


class _Key:
    """An id that is equal only to itself, so that a dict can hold one id twice."""

    def __init__(self, text: str) -> None:
        self.text = text

    def __str__(self) -> str:
        return self.text


def _keeping_repeats(pairs: Collection[Any]) -> dict[Any, Any]:
    merged = dict(pairs)
    return merged if len(merged) == len(pairs) else {_Key(id_text(k)): v for k, v in pairs}


def _is_pair(item: Any) -> bool:
    return isinstance(item, tuple | list) and len(item) == 2 and isinstance(item[0], Hashable)


@dataclass
class _Reader:
    """Turns entries into rows, and remembers whether it met values, plain lists or both."""

    source: str
    is_run: bool
    has_values: set[bool] = field(default_factory=set)

    def read(self, by_query: Mapping[Any, Any]) -> Rows:
        return gather([self._block(list(by_query), list(by_query.values()))])

    def read_json(self, file: Input) -> Rows:
        """Decode a few queries at a time, so that their dicts never pile up."""
        import msgspec

        data = file.read()
        undecoded = decode_json(data, file.name, dict[str, msgspec.Raw])
        sizes = lists.offsets_of(np.fromiter(map(len, undecoded.values()), np.int64))
        queries, texts = list(undecoded), list(undecoded.values())
        spans = threads.spans(sizes, JSON_BATCH_BYTES)
        n_keys = len(queries)

        def blocks() -> Iterator[Block]:
            nonlocal n_keys
            for first, stop in spans:
                entries = decode_json(b"[%b]" % b",".join(texts[first:stop]), file.name)
                n_keys += sum(len(entry) for entry in entries if type(entry) is dict)
                yield self._block(queries[first:stop], entries)

        rows = gather(blocks(), len(spans))
        # A decoder keeps only the last of a repeated key, which leaves a colon unaccounted for.
        in_ids = sum(np.count_nonzero(ids.bytes == ord(":")) for ids in (rows.queries, rows.docs))
        if data.count(b":") == n_keys + in_ids and b"\\u003" not in data:
            return rows
        import json

        return self.read(json.loads(data, object_pairs_hook=_keeping_repeats))

    def _block(self, queries: list[Any], entries: list[Any]) -> Block:
        lengths, has_values, unusual = survey(entries, ordered=self.is_run)
        for index in np.flatnonzero(unusual).tolist():
            entries[index] = entry = self._plain(queries[index], entries[index])
            lengths[index], has_values[index] = len(entry), isinstance(entry, dict)
        try:
            names = Strings.of(queries)
            docs, values = Strings.of_collections(entries, lengths.sum())
        except InputError as error:
            raise InputError(f"{self.source}{_bad_query(queries, entries)}: {error}") from None
        self.has_values.update(kind for kind in (True, False) if kind in has_values[lengths > 0])
        if not self.is_run and not has_values.all():
            values[np.repeat(~has_values, lengths)] = 1
        if np.isnan(values.min(initial=0)):
            raise self._not_a_number(queries, entries, lengths, int(np.isnan(values).argmax()))
        return Block.of_stretches(names, lengths, docs, values)

    def _plain(self, query: Any, entry: Any) -> Collection[Any]:
        """A dict of documents and their values, or else a collection of documents."""
        if type(entry) is defaultdict:
            return entry
        if hasattr(entry, "items"):
            return _keeping_repeats(list(entry.items()))
        if hasattr(entry, "tolist"):
            entry = entry.tolist()
        if isinstance(entry, str | int) and not self.is_run:
            return [entry]
        if isinstance(entry, str | bytes) or not hasattr(entry, "__len__"):
            raise InputError(
                f"{self.source}: query {quote(query)} has {quote(entry)} for its documents. "
                "Give each query a dict of documents and numbers, or a list of documents."
            )
        if len(entry) and all(map(_is_pair, entry)):
            return _keeping_repeats(entry)
        if self.is_run and isinstance(entry, set | frozenset) and len(entry) > 1:
            raise InputError(
                f"{self.source}: query {quote(query)} has a set, which has no order. Give a list "
                "or a dict of scores; if these are the judgments, pass them first."
            )
        return entry

    def _not_a_number(
        self, queries: list[Any], entries: list[Any], lengths: np.ndarray, row: int
    ) -> InputError:
        offsets = lists.offsets_of(lengths)
        index = int(np.searchsorted(offsets, row, "right")) - 1
        doc, value = next(islice(entries[index].items(), row - offsets[index], None))
        return InputError(
            f"{self.source}: the {'score' if self.is_run else 'grade'} of document {quote(doc)} "
            f"for query {quote(queries[index])} is {quote(value)}. Give it a number other than NaN."
        )


def _bad_query(queries: list[Any], entries: list[Any]) -> str:
    for query, entry in zip(queries, entries, strict=True):
        try:
            Strings.of(entry)
        except InputError:
            return f", query {quote(query)}"
    return ""


def _read(source: Mapping[Any, Any] | Input, role: str) -> tuple[_Reader, Rows]:
    if isinstance(source, Input):
        reader = _Reader(source.name, role == "run")
        return reader, reader.read_json(source)
    reader = _Reader(f"the {role}", role == "run")
    return reader, reader.read(source)


def read_qrels(source: Mapping[Any, Any] | Input) -> Qrels:
    """From a mapping by query, or a JSON file of one."""
    reader, rows = _read(source, "qrels")
    return Qrels.checked(rows, reader.source)


def read_run(source: Mapping[Any, Any] | Input) -> Run:
    """From a mapping by query, or a JSON file of one."""
    reader, rows = _read(source, "run")
    if len(reader.has_values) > 1:
        raise InputError(
            f"{reader.source} has scores for some queries and plain lists for others. Use one form."
        )
    return Run(rows, reader.source, order="listed" if False in reader.has_values else "descending")
