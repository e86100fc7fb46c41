"""Columns from COCO's records, one dict or struct per object or detection."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from meanap.core import lists
from meanap.core.errors import InputError, quote
from meanap.detection.data import Shapes
from meanap.detection.formats import _records, columns
from meanap.detection.formats.columns import Ids, Where, fault, id_text
from meanap.detection.masks import Masks

_WANTED = {
    "bbox": "four numbers: left, top, width and height",
    "keypoints": "x, y and a third number per point, as many in each record",
    "segmentation": "polygons of x and y in turn, or run-length counts that add up to a size",
    "image_id": "a number or text",
    "category_id": "a number or text",
    "id": "a number or text",
}


@dataclass(frozen=True)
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

    def numbers(self, name: str, *, required: bool = False) -> np.ndarray:
        out = np.empty(len(self.items))
        self.check(_records.numbers(self.items, name, required, out), name)
        return out

    def flags(self, name: str) -> np.ndarray:
        return self.numbers(name) > 0

    def rows(self, name: str, width: int) -> np.ndarray:
        out = np.empty((len(self.items), width))
        self.check(_records.rows(self.items, name, out), name)
        return out

    def codes(self, name: str, known: dict) -> np.ndarray:
        out = np.empty(len(self.items), np.int32)
        self.check(_records.codes(self.items, name, known, out), name)
        return out

    def ids(self, name: str) -> Ids:
        known: dict = {}
        return Ids(self.codes(name, known), list(map(id_text, known)))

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
        self._reads_boxes = kind != "mask" or sized_by_box
        self._boxed = kind == "box"
        self._parts: dict[str, list] = {}
        self._n_points = 1

    def add(self, records: Records) -> None:
        if not self._parts and records.items:
            self._boxed = self._reads_boxes and records.has("bbox")
            if self.kind == "box" and not self._boxed:
                others = {"mask": "segmentation", "keypoints": "keypoints"}.items()
                self.source = next((kind for kind, name in others if records.has(name)), "box")
        if not records.items:
            return
        if self._boxed or self.source == "box":
            self._keep(boxes=records.rows("bbox", 4))
        if self.source == "mask":
            self._add_outlines(records)
        elif self.source == "keypoints":
            self._add_keypoints(records)

    def _keep(self, **parts: Any) -> None:
        for name, part in parts.items():
            self._parts.setdefault(name, []).append(part)

    def _joined(self, name: str, *shape: int, dtype: type = np.float64) -> np.ndarray:
        return np.concatenate([np.empty((0, *shape), dtype), *self._parts.pop(name, [])])

    def _add_keypoints(self, records: Records) -> None:
        rows = [{"keypoints": _flat(each)} for each in records.values("keypoints")]
        if "points" not in self._parts:
            self._n_points = max(np.size(rows[0]["keypoints"]) // 3, 1)
        points = Records(rows, records.where, records.first).rows("keypoints", 3 * self._n_points)
        self._keep(points=points.reshape(len(rows), -1, 3))

    def _add_outlines(self, records: Records) -> None:
        n, strings, rings = len(records.items), list[bytes](), list[Any]()
        sizes, n_rings = np.zeros((n, 2)), np.empty(n, np.int64)
        outlines = records.values("segmentation")
        done = _records.outlines(outlines, _compress, strings, sizes, rings, n_rings)
        records.check(done, "segmentation")
        lengths = np.array([len(r) if hasattr(r, "__len__") else 1 for r in rings], np.int64)
        points = np.empty(lengths.sum())
        done = _records.flatten(rings, lists.offsets_of(lengths), points)
        if (ring := min([done, *np.flatnonzero(lengths & 1)])) < len(rings):
            owner = np.searchsorted(np.cumsum(n_rings.clip(0)), ring, "right")
            raise records.unreadable(int(owner), "segmentation")
        text = np.frombuffer(b"".join(strings), np.uint8)
        characters = np.fromiter(map(len, strings), np.int64, len(strings))
        self._keep(text=text, characters=characters, sizes=sizes)
        self._keep(n_rings=n_rings, corners=lengths // 2, points=points)

    def shapes(self, image_sizes: np.ndarray, image: np.ndarray) -> Shapes:
        """All shapes, once: record `i` lies in an image of the size `image_sizes[image[i]]`."""
        boxes = self._joined("boxes", 4)
        if self.source == "box":
            return columns.box_shapes(boxes, self.where)
        if self.source == "mask":
            wanted = image_sizes[image]
            shapes = columns.mask_shapes(lambda: self._masks(wanted), wanted, self.where)
            if self._boxed:
                shapes = replace(columns.box_shapes(boxes, self.where), masks=shapes.masks)
        else:
            points = self._joined("points", self._n_points, 3)
            shapes = columns.keypoint_shapes(points, boxes if self._boxed else None, self.where)
        return Shapes(shapes.boxes, shapes.areas) if self.kind == "box" else shapes

    def _masks(self, wanted: np.ndarray) -> Masks:
        """Every record is drawn as a polygon, which is empty for one that has a string instead."""
        n_rings, sizes = self._joined("n_rings", dtype=np.int64), self._joined("sizes", 2)
        drawn = n_rings >= 0
        columns.need_sizes(np.where(drawn[:, None], wanted, 1), self.where)
        sizes[drawn] = wanted[drawn].clip(0)
        characters = np.zeros(len(drawn), np.int64)
        characters[~drawn] = self._joined("characters", dtype=np.int64)
        given = Masks.of_text(self._joined("text", dtype=np.uint8), characters, sizes)
        if not drawn.any():
            return given
        rings = lists.offsets_of(self._joined("corners", dtype=np.int64))
        points = self._joined("points").reshape(-1, 2)
        polygons = Masks.of_rings(points, rings, lists.offsets_of(n_rings.clip(0)), sizes)
        return polygons.replaced(np.flatnonzero(~drawn), given)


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


def _flat(points: Any) -> Any:
    """Keypoints as one list, also from rows of x, y and a third number."""
    nested = hasattr(points, "__len__") and len(points) and hasattr(points[0], "__len__")
    return [number for row in points for number in row] if nested else points
