"""One dict of arrays or tensors per image, as torchvision's models and torchmetrics have them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from meanap.core import lists
from meanap.core.errors import InputError, quote, sample
from meanap.core.ids import as_texts
from meanap.detection.data import Shapes, Truth
from meanap.detection.formats import columns
from meanap.detection.formats.columns import Found, Ids
from meanap.detection.masks import Masks
from meanap.io.tensors import to_numpy

MASK_CUT = 0.5


def is_batch(source: Any) -> bool:
    """Whether a source is a list with one dict per image, rather than one per detection."""
    first = source[0] if isinstance(source, list | tuple) and source else None
    return isinstance(first, Mapping) and not first.keys().isdisjoint(["labels", "boxes", "masks"])


def given_ids(*sides: Sequence[Mapping]) -> list[str] | None:
    """The `image_id` of each image, from any of several lists of the same images."""
    ids: list[str] = []
    for position, items in enumerate(zip(*sides, strict=True)):
        own = {key for item in items for key in _texts(item.get("image_id"))}
        if len(own) > 1:
            raise InputError(
                f"Image {position + 1} of the batch has the ids {sample(sorted(own))}. "
                "Give detections and truth in the same order, with one image_id per image."
            )
        ids += own
    if ids and len(ids) < len(sides[0]):
        raise InputError("Only some images have an image_id. Give it for all or for none.")
    return ids or None


def _texts(value: Any) -> list[str]:
    if value is None or isinstance(value, int | str):
        return [] if value is None else [str(value)]
    return as_texts(to_numpy(value).ravel().tolist())


@dataclass(frozen=True, repr=False, eq=False)
class Batch:
    """The dicts of some images. `noun` says what their rows are."""

    items: Sequence[Mapping]
    ids: list[str]
    noun: str
    box_format: str

    def where(self, row: int) -> str:
        image = int(np.searchsorted(self.offsets, row, "right")) - 1
        return f"Image {quote(self.ids[image])}, {self.noun} {row - self.offsets[image] + 1}"

    def _field(self, image: int, name: str) -> np.ndarray:
        if (value := self.items[image].get(name)) is None:
            raise self._unreadable(image, name, "are missing")
        try:
            return to_numpy(value)
        except ValueError:
            raise self._unreadable(image, name, "have rows of unequal length") from None

    def _unreadable(self, image: int, name: str, problem: str) -> InputError:
        return InputError(
            f"Image {quote(self.ids[image])}: the {name} of its {self.noun}s {problem}. "
            f"Give one row of {name} per label."
        )

    @cached_property
    def _labels(self) -> list[np.ndarray]:
        return [self._field(i, "labels").ravel() for i in range(len(self.items))]

    @cached_property
    def offsets(self) -> np.ndarray:
        return lists.offsets_of(np.array([len(each) for each in self._labels], np.int64))

    def classes(self) -> Ids:
        filled = [each for each in self._labels if len(each)]
        if all(each.dtype.kind in "biuf" for each in filled):
            return Ids.of_numbers(np.concatenate([[], *filled]), self.where, "label")
        return Ids.of_values([label for each in filled for label in each.tolist()])

    def column(self, name: str, *shape: int, missing: float | None = None) -> np.ndarray:
        """A field of all images as float64, with rows of this shape."""
        if missing is not None and all(item.get(name) is None for item in self.items):
            return np.full(self.offsets[-1], missing)
        parts = [np.empty((0, *shape))]
        for image, labels in enumerate(self._labels):
            part, wanted = self.items[image].get(name), (len(labels), *shape)
            if part is None and (missing is not None or not len(labels)):
                part = np.full(wanted, missing or 0)
            elif type(part) is not np.ndarray:
                part = self._field(image, name)
            if part.dtype.kind not in "biuf" or not (part.shape == wanted or _fits(part, wanted)):
                problem = f"are {part.dtype} of the shape {part.shape}, not numbers of {wanted}"
                raise self._unreadable(image, name, problem)
            parts.append(part if part.shape == wanted else part.reshape(wanted))
        return np.concatenate(parts)

    @cached_property
    def _filled(self) -> list[int]:
        return [image for image, labels in enumerate(self._labels) if len(labels)]

    def shapes(self, kind: str, wanted_sizes: np.ndarray | None = None) -> Shapes:
        if kind == "mask":
            wanted = np.zeros((self.offsets[-1], 2)) if wanted_sizes is None else wanted_sizes
            return columns.mask_shapes(self._masks, wanted, self.where)
        boxes = None
        if kind == "box" or all(self.items[i].get("boxes") is not None for i in self._filled):
            boxes = columns.as_xywh(self.column("boxes", 4), self.box_format)
            if kind == "box":
                return columns.box_shapes(boxes, self.where, self.box_format)
        given = (self._field(i, "keypoints") for i in self._filled)
        n_points = next((each.shape[-2] for each in given if each.size and each.ndim > 1), 1)
        return columns.keypoint_shapes(self.column("keypoints", n_points, 3), boxes, self.where)

    def _masks(self) -> Masks:
        parts = [Masks.of_bitmaps([])]
        for image in self._filled:
            masks, n = self._field(image, "masks"), len(self._labels[image])
            masks = masks[:, 0] if masks.ndim == 4 and masks.shape[1] == 1 else masks
            if masks.ndim != 3 or len(masks) != n or masks.dtype.kind not in "biuf":
                problem = f"have the shape {masks.shape}, not {n} x height x width"
                raise self._unreadable(image, "masks", problem)
            parts.append(Masks.of_bitmaps([_hard(mask) for mask in masks]))
        return Masks.joined(parts)


def _fits(array: np.ndarray, shape: tuple[int, ...]) -> bool:
    """Whether an array has a shape but for axes of length 1, or both are empty."""
    if 0 in shape:
        return array.size == 0
    return array.squeeze().shape == tuple(length for length in shape if length != 1)


def _hard(mask: np.ndarray) -> np.ndarray:
    return mask if mask.dtype == bool else mask > (MASK_CUT if mask.dtype.kind == "f" else 0)


def read_truth(items: Sequence[Mapping], ids: list[str], box_format: str) -> Truth:
    """Images with `labels` and `boxes`, `masks` or `keypoints`; `iscrowd` and `area` if given."""
    batch = Batch(items, ids, "object", box_format)
    images = columns.sorted_images(ids, [""] * len(ids), np.zeros((len(ids), 2)))
    if len(images.by_id) < len(ids):
        twice = next(key for row, key in enumerate(images.ids) if images.by_id[key] != row)
        raise InputError(f"The truth has the image {quote(twice)} twice. Give each image once.")
    labels = batch.classes()
    classes = columns.sorted_classes(labels.names, labels.names, declared=False)
    areas = batch.column("area", missing=np.nan)
    return Truth(
        "the truth",
        images,
        classes,
        lists.spread(np.array([images.by_id[key] for key in ids], np.int32), batch.offsets),
        labels.lookup([classes.by_id[key] for key in labels.names]),
        batch.column("iscrowd", missing=0) > 0,
        (batch.column("ignore", missing=0) > 0) | (batch.column("difficult", missing=0) > 0),
        lambda kind: columns.with_areas(batch.shapes(kind), areas, batch.where),
    )


def read_detections(items: Sequence[Mapping], ids: list[str], box_format: str, kind: str) -> Found:
    """Images with `labels`, `scores`, and `boxes`, `masks` or `keypoints`."""
    batch = Batch(items, ids, "detection", box_format)
    return Found(
        Ids(lists.spread(np.arange(len(ids), dtype=np.int32), batch.offsets), ids),
        batch.classes(),
        columns.checked_scores(batch.column("scores"), batch.where),
        lambda sizes, image: batch.shapes(kind, sizes[image] if kind == "mask" else None),
        batch.where,
    )


def with_shared_ids(truth: Sequence[Mapping], detections: Sequence[Mapping]) -> list[Sequence]:
    """Two lists of the same images, each with the ids that either has."""
    if given_ids(truth) and given_ids(detections):
        return [truth, detections]
    ids = paired_ids(detections, truth) or range(len(truth))
    sides = (zip(side, ids, strict=True) for side in (truth, detections))
    return [[{**item, "image_id": key} for item, key in side] for side in sides]


def paired_ids(detections: Any, truth: Any) -> list[str] | None:
    """The ids of images whose detections and truth are given in the same order."""
    for side in (detections, truth):
        if not isinstance(side, list | tuple) or not all(
            isinstance(i, dict | Mapping) for i in side
        ):
            raise InputError("Give the detections and the truth as lists with one dict per image.")
    if len(detections) != len(truth):
        raise InputError(
            f"There are detections for {len(detections)} images and truth for {len(truth)}. "
            "Give one dict per image on both sides, with empty arrays where there is nothing."
        )
    return given_ids(detections, truth)
