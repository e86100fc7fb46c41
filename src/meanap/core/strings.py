"""Many ids as UTF-8 bytes in Arrow's layout, with no Python object per id."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from meanap.core import _lookup, _strings, lists
from meanap.core.errors import InputError, quote
from meanap.core.ids import id_text


@dataclass(frozen=True, eq=False)
class Strings:
    """String `i` is `data[offsets[i]:offsets[i + 1]]`; int64 offsets, uint8 data.

    >>> Strings.of(["b", 7, "b"]).tolist()
    ['b', '7', 'b']
    """

    offsets: np.ndarray
    data: np.ndarray

    @classmethod
    def of(cls, ids: Iterable[Any]) -> "Strings":
        """From Python objects, each read by `id_text`."""
        ids = ids if type(ids) is list else list(ids)
        return cls.of_collections([ids], len(ids))[0]

    @classmethod
    def of_collections(cls, collections: list[Any], n_ids: int) -> tuple["Strings", np.ndarray]:
        """The ids of many dicts and lists, end to end, and a number for each.

        The number is a dict's value, NaN if that is no number, or the position in a list from 1.
        """
        offsets, values = np.empty(n_ids + 1, np.int64), np.empty(n_ids)
        try:
            data = _strings.from_collections(collections, id_text, offsets, values)
        except UnicodeEncodeError as error:
            raise InputError(f"The id {quote(error.object)} is not UTF-8 text.") from None
        return cls(offsets, data), values

    @classmethod
    def of_integers(cls, integers: np.ndarray) -> "Strings":
        """Signed integers in decimal."""
        integers = np.ascontiguousarray(integers, np.int64)
        widest = max(len(str(integers.min(initial=0))), len(str(integers.max(initial=0))))
        offsets = np.empty(len(integers) + 1, np.int64)
        data = np.empty(len(integers) * widest + 3, np.uint8)
        _strings.from_integers(integers, offsets, data)
        return cls(offsets, data[: offsets[-1]])

    @classmethod
    def of_arrow(cls, array: Any) -> "Strings":
        """From one Arrow array of text without nulls, sharing its bytes."""
        import pyarrow as pa

        array = array.cast(pa.large_string())
        if not len(array):
            return cls.of([])
        _, offsets, data = array.buffers()
        return cls(
            np.frombuffer(offsets, np.int64, len(array) + 1, 8 * array.offset),
            np.frombuffer(data or b"", np.uint8),
        )

    @classmethod
    def concatenate(cls, parts: Sequence["Strings"]) -> "Strings":
        """The parts, one after another."""
        if len(parts) == 1:
            return parts[0]
        lengths = np.concatenate([lists.lengths_of(part.offsets) for part in parts])
        return cls(lists.offsets_of(lengths), np.concatenate([part.bytes for part in parts]))

    def to_arrow(self) -> Any:
        """An Arrow array that shares the bytes."""
        import pyarrow as pa

        buffers = pa.py_buffer(self.offsets), pa.py_buffer(self.data)
        return pa.LargeStringArray.from_buffers(len(self), *buffers)

    @property
    def bytes(self) -> np.ndarray:
        """The bytes of all the strings, and no others."""
        return self.data[self.offsets[0] : self.offsets[-1]]

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, index: int) -> str:
        return self.slice(index, index + 1).tolist()[0]

    def __iter__(self) -> Iterator[str]:
        for start in range(0, len(self), 1024):
            yield from self.slice(start, start + 1024).tolist()

    def tolist(self) -> list[str]:
        """As Python strings."""
        return _strings.to_list(self.offsets, self.data)

    def slice(self, start: int, stop: int) -> "Strings":
        """Consecutive strings, sharing the bytes."""
        return Strings(self.offsets[start : stop + 1], self.data)

    def take(self, indices: np.ndarray) -> "Strings":
        """The strings at these indices."""
        return self._gather(self.offsets[:-1][indices], self.offsets[1:][indices])

    def before_last(self, separator: str) -> "Strings":
        """Each string up to its last `separator`, or whole if it has none."""
        stops = np.empty(len(self), np.int64)
        _strings.find_last(self.offsets, self.data, separator.encode(), stops)
        return self._gather(self.offsets[:-1], stops)

    def _gather(self, starts: np.ndarray, stops: np.ndarray) -> "Strings":
        offsets = lists.offsets_of(stops - starts)
        data = np.empty(offsets[-1], np.uint8)
        _strings.gather(self.data, starts, offsets, data)
        return Strings(offsets, data)

    def factorize(self) -> tuple[np.ndarray, "Strings"]:
        """Each string's index among the distinct strings, and those in order of appearance."""
        found = look_up(self, whole(self))
        if not found.n_repeats:
            return found.first, self
        is_first = found.first == np.arange(len(self))
        return (np.cumsum(is_first) - 1)[found.first], self.take(np.flatnonzero(is_first))

    def index_in(self, keys: "Strings") -> np.ndarray:
        """Each string's index among distinct keys, or -1."""
        return look_up(self, whole(self), keys, whole(keys)).key


def survey(collections: list[Any], *, ordered: bool) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each collection's length, whether it is a dict, and whether it is too unusual to tell.

    Usual are plain dicts, and lists, tuples and, unless `ordered`, sets that start with an id.
    """
    lengths = np.empty(len(collections), np.int64)
    is_dict, unusual = np.empty((2, len(collections)), np.uint8)
    _strings.survey(collections, ordered, lengths, is_dict, unusual)
    return lengths, is_dict.view(bool), unusual.view(bool)


Bounds = tuple[np.ndarray, np.ndarray]


def whole(strings: Strings) -> Bounds:
    """The bounds of one list that holds all the strings."""
    return np.zeros(1, np.int64), np.full(1, len(strings), np.int64)


class Found(NamedTuple):
    """For the items of all the lists, end to end: see `look_up`."""

    key: np.ndarray
    first: np.ndarray
    n_repeats: int


def look_up(
    items: Strings, bounds: Bounds, keys: Strings | None = None, key_bounds: Bounds | None = None
) -> Found:
    """Find each list's items among the same list's distinct keys, and find its repeated items.

    Bounds are the (starts, stops) of the lists. `key` is an item's index in `keys`, or -1.
    `first` is the position, in the output, of the first equal item of its list.
    """
    starts, stops = bounds
    keys = items if keys is None else keys
    key_starts, key_stops = key_bounds or (starts, starts)
    lengths = stops - starts
    longest = int((lengths + key_stops - key_starts).max(initial=0))
    if longest > _lookup.MAX_LIST:
        raise InputError(f"A list of {longest:,} ids is past the limit of {_lookup.MAX_LIST:,}.")
    key, first = np.empty((2, lengths.sum()), np.int64)
    table = _lookup.Table(
        items.offsets,
        items.data,
        keys.offsets,
        keys.data,
        np.empty(_lookup.slots_for(longest), np.uint64),
    )
    return Found(key, first, table.look_up(starts, stops, key_starts, key_stops, key, first))
