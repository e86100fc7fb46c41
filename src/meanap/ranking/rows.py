"""Rows of (query, document, value), gathered by query into flat columns."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from meanap.core import _strings, lists
from meanap.core.memory import Growing
from meanap.core.strings import Bounds, Strings


class Rows(NamedTuple):
    """The rows of query `i` are `offsets[i]:offsets[i + 1]`, in the order in which they came.

    Queries are distinct. A value is a grade or a score, as contiguous float64.
    """

    queries: Strings
    offsets: np.ndarray
    docs: Strings
    values: np.ndarray

    def bounds(self, queries: np.ndarray | slice = slice(None)) -> Bounds:
        """Where the rows of these queries start and stop. Index -1 stands for a query with none."""
        if isinstance(queries, slice):
            return self.offsets[:-1][queries], self.offsets[1:][queries]
        return self.offsets[np.maximum(queries, 0)], self.offsets[queries + 1]

    def where(self, mask: np.ndarray) -> "Rows":
        """Only the rows where the mask is true; every query stays."""
        if mask.all():
            return self
        rows = np.flatnonzero(mask)
        offsets = lists.kept(mask, self.offsets)
        return Rows(self.queries, offsets, self.docs.take(rows), self.values[rows])

    def name_row(self, row: int) -> tuple[str, str]:
        """The query and the document of a row."""
        return self.queries[int(np.searchsorted(self.offsets, row, "right")) - 1], self.docs[row]


class Block(NamedTuple):
    """Consecutive rows of an input, as stretches of `lengths` rows that have the query `codes`."""

    queries: Strings
    codes: np.ndarray
    lengths: np.ndarray
    docs: Strings
    values: np.ndarray

    @classmethod
    def of_stretches(
        cls, queries: Strings, lengths: np.ndarray, docs: Strings, values: np.ndarray
    ) -> "Block":
        """From the query and the number of rows of each stretch."""
        codes, distinct = queries.factorize()
        return cls(distinct, codes, lengths, docs, values)


def gather(blocks: Iterable[Block], expected_blocks: int = 1) -> Rows:
    """Join one or more blocks, holding few at a time, and bring each query's rows together."""
    blocks = iter(blocks)
    first = next(blocks)
    queries, codes, lengths = [first.queries], [first.codes], [first.lengths]
    n_queries = len(first.queries)
    offsets = Growing(first.docs.offsets)
    data = Growing(first.docs.data[: first.docs.offsets[-1]])
    values = Growing(first.values)
    for count, block in enumerate(blocks, 2):
        growth = max(2.0, 1.25 * expected_blocks / count)
        shift = data.size - block.docs.offsets[0]
        np.add(block.docs.offsets[1:], shift, out=offsets.extend(len(block.docs), growth))
        data.extend(len(block.docs.bytes), growth)[:] = block.docs.bytes
        values.extend(len(block.values), growth)[:] = block.values
        queries.append(block.queries)
        codes.append(block.codes + n_queries)
        lengths.append(block.lengths)
        n_queries += len(block.queries)

    merged, distinct = Strings.concatenate(queries).factorize()
    docs = Strings(offsets.rows, data.rows)
    return _group(
        distinct, merged[np.concatenate(codes)], np.concatenate(lengths), docs, values.rows
    )


def _group(
    queries: Strings, codes: np.ndarray, lengths: np.ndarray, docs: Strings, values: np.ndarray
) -> Rows:
    if (codes[1:] >= codes[:-1]).all():
        per_query = np.bincount(codes, lengths, len(queries)).astype(np.int64)
        return Rows(queries, lists.offsets_of(per_query), docs, values)
    stops = np.zeros((len(queries), 2), np.int64)
    moved = Strings(np.empty_like(docs.offsets), np.empty_like(docs.bytes))
    moved_values = np.empty_like(values)
    _strings.regroup(
        codes,
        lengths,
        docs.offsets,
        docs.data,
        values,
        stops,
        moved.offsets,
        moved.data,
        moved_values,
    )
    return Rows(queries, np.append(0, stops[:, 0]), moved, moved_values)
