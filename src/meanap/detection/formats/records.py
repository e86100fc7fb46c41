"""Columns from COCO's records, one dict or struct per object or detection."""

from collections.abc import Iterable, Sized
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from meanap.core import lists
from meanap.core.errors import InputError, quote
from meanap.core.ids import as_texts
from meanap.core.memory import Growing
from meanap.detection.data import Shapes
from meanap.detection.formats import _records, columns
from meanap.detection.formats.columns import Ids, Where, fault
from meanap.detection.masks import Masks
from meanap.io.tensors import to_numpy

_WANTED = {
    "bbox": "four numbers: left, top, width and height",
    "keypoints": "x, y and a third number per point, as many in each record",
    "segmentation": "polygons of x and y in turn, or run-length counts that add up to a size",
    "image_id": "a number or text",
    "category_id": "a number or text",
    "id": "a number or text",
}


@dataclass(frozen=True, repr=False, eq=False)
class Records:
    """Some consecutive records of a source, from its record `first` on."""

    items: list
    where: Where
    first: int = 0

    def values(self, name: str) -> list:
        """A field of each record, or None. JSON that was left raw is decoded now."""
        values = _records.values(self.items, name)
        if self.items and hasattr(self.items[0], "decode_field"):
            return self.items[0].decode_field(values)
        return values

    def has(self, name: str) -> bool:
        """Whether the first record has something in a field."""
        value = Records(self.items[:1], self.where).values(name)[0] if self.items else None
        return value is not None and not (isinstance(value, list | tuple) and not value)

    def flat(self, name: str) -> list[dict]:
        """Records of one field, whose rows, if it has any, are joined into one list."""
        values = self.values(name)
        plain = isinstance(values[0], list) and values[0] and isinstance(values[0][0], float | int)
        return [{name: value} for value in (values if plain else map(_flat, values))]

    def numbers(self, name: str) -> np.ndarray:
        """A field that may be missing, which gives NaN."""
        out = np.empty(len(self.items))
        self.check(_records.numbers(self.items, name, False, out), name)
        return out

    def flags(self, name: str) -> np.ndarray:
        return self.numbers(name) > 0

    def ids(self, name: str) -> Ids:
        coder, codes = _records.Coder(), np.empty(len(self.items), np.int32)
        self.fill_codes(name, coder, codes)
        return Ids(codes, as_texts(coder.known))

    def fill_numbers(self, name: str, out: np.ndarray) -> None:
        self.check(_records.numbers(self.items, name, True, out), name)

    def fill_rows(self, name: str, out: np.ndarray) -> None:
        self.check(_records.rows(self.items, name, out), name)

    def fill_codes(self, name: str, coder: _records.Coder, out: np.ndarray) -> None:
        self.check(coder.walk(self.items, name, out), name)

    def check(self, done: int, name: str) -> None:
        """Refuse the record at which a walk over a field stopped, if it did."""
        if done < len(self.items):
            raise self.unreadable(done, name)

    def unreadable(self, index: int, name: str) -> InputError:
        value = Records([self.items[index]], self.where).values(name)[0]
        shown = "NaN" if isinstance(value, float) and value != value else quote(value)
        problem = f"it has no {name}" if value is None else f"its {name} is {shown}"
        return fault(
            self.where, self.first + index, f"{problem}. Give {_WANTED.get(name, 'a number')}."
        )


class ShapeReader:
    """Collects the shapes of records that come in batches.

    Where boxes are asked for and the first record has none, they span its mask or keypoints.
    A mask is sized by its pixels, or if `sized_by_box` by the record's box where there is one.
    """

    def __init__(self, kind: str, where: Where, *, sized_by_box: bool = False) -> None:
        self.kind = self.source = kind
        self.where = where
        self._boxed = kind != "mask" or sized_by_box
        self._started = False
        self._boxes, self._keypoints = Growing.empty(4), Growing.empty(3)
        # Per mask: height, width, the characters of its string, and its rings or -1.
        self._outlines = Growing.empty(4)
        self._text = Growing.empty(dtype=np.uint8)
        self._ring_lengths, self._coordinates = Growing.empty(dtype=np.int64), Growing.empty()

    def add(self, records: Records) -> None:
        if not records.items:
            return
        if not self._started:
            self._start(records)
        if self._boxed:
            records.fill_rows("bbox", self._boxes.extend(len(records.items)))
        if self.source == "mask":
            self._add_outlines(records)
        elif self.source == "keypoints":
            points = Records(records.flat("keypoints"), records.where, records.first)
            points.fill_rows("keypoints", self._keypoints.extend(len(records.items)))

    def _start(self, records: Records) -> None:
        if self.kind == "box" and not records.has("bbox"):
            others = {"mask": "segmentation", "keypoints": "keypoints"}.items()
            self.source = next((kind for kind, name in others if records.has(name)), "box")
        if self.source == "keypoints":
            first = Records(records.items[:1], records.where).flat("keypoints")[0]["keypoints"]
            self._keypoints = Growing.empty(
                3 * max(len(first) // 3 if isinstance(first, Sized) else 0, 1)
            )
        self._boxed = self.source == "box" or (self._boxed and records.has("bbox"))
        self._started = True

    def _add_outlines(self, records: Records) -> None:
        strings: list[bytes] = []
        rings: list[Any] = []
        table, given = self._outlines.extend(len(records.items)), records.values("segmentation")
        records.check(_records.outlines(given, _compress, strings, rings, table), "segmentation")
        text = b"".join(strings)
        self._text.extend(len(text)).data[:] = text
        if rings:
            lengths = self._ring_lengths.extend(len(rings))
            lengths[:] = list(map(len, rings))
            offsets = lists.offsets_of(lengths)
            done = _records.flatten(rings, offsets, self._coordinates.extend(offsets[-1]))
            if done < len(rings):
                owner = np.searchsorted(np.cumsum(table[:, 3].clip(0)), done, "right")
                raise records.unreadable(int(owner), "segmentation")

    def shapes(self, image_sizes: np.ndarray, image: np.ndarray) -> Shapes:
        """All shapes: record `i` lies in an image of the size `image_sizes[image[i]]`."""
        boxes = self._boxes.rows if self._boxed and self._started else None
        if self.source == "box":
            return columns.box_shapes(self._boxes.rows, self.where)
        if self.source == "mask":
            wanted = image_sizes.take(image, axis=0)
            shapes = columns.mask_shapes(lambda: self._masks(wanted), wanted, self.where)
            if boxes is not None:
                shapes = replace(columns.box_shapes(boxes, self.where), masks=shapes.masks)
        else:
            points = self._keypoints.rows
            points = points.reshape(len(points), points.shape[1] // 3, 3)
            shapes = columns.keypoint_shapes(points, boxes, self.where)
        return Shapes(shapes.boxes, shapes.areas) if self.kind == "box" else shapes

    def _masks(self, wanted: np.ndarray) -> Masks:
        """Every record is drawn as a polygon, which is empty for one that has a string instead."""
        table = self._outlines.rows
        sizes, characters, n_rings = table[:, :2], *table[:, 2:].T.astype(np.int64)
        if not (drawn := n_rings >= 0).any():
            return Masks.of_text(self._text.rows, characters, sizes)
        columns.need_sizes(np.where(drawn[:, None], wanted, 1), self.where)
        sizes[drawn] = wanted[drawn].clip(0)
        rings, polygons = map(lists.offsets_of, (self._ring_lengths.rows // 2, n_rings.clip(0)))
        masks = Masks.of_rings(self._coordinates.rows.reshape(-1, 2), rings, polygons, sizes)
        if drawn.all():
            return masks
        given = Masks.of_text(self._text.rows, characters, sizes)
        return masks.replaced(np.flatnonzero(~drawn), given)


def read_shapes(
    batches: Iterable[Records], kind: str, where: Where, sizes: np.ndarray, image: np.ndarray
) -> Shapes:
    """The shapes of all records."""
    reader = ShapeReader(kind, where)
    for batch in batches:
        reader.add(batch)
    return reader.shapes(sizes, image)


def _compress(counts: Any, size: Any) -> bytes:
    return Masks.of_counts(counts, size).string(0)


def _flat(value: Any) -> Any:
    try:
        return value if value is None else to_numpy(value).ravel().tolist()
    except ValueError:
        return value
