"""From two datasets to the engine's truth and detections, for the images and classes chosen.

Images and classes are numbered by their positions in `params`.
"""

import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from itertools import compress
from typing import Any

import numpy as np

from meanap.compat.pycocotools.coco import annotations_in, in_images, listed, source_of
from meanap.compat.pycocotools.sources import Results, TruthFile, image_sizes
from meanap.core.errors import InputError, quote
from meanap.core.ids import as_text, as_texts
from meanap.detection.data import Classes, Detections, Images, Shapes, Truth
from meanap.detection.formats.coco import BATCH, in_batches
from meanap.detection.formats.columns import Ids, with_areas
from meanap.detection.formats.records import Records, read_shapes


@dataclass(frozen=True)
class Inputs:
    """`object_ids` and `detection_ids` are the annotations' own ids, row by row."""

    truth: Truth
    detections: Detections
    object_ids: list
    detection_ids: list | range


def named_records(items: list, noun: str) -> Records:
    """Records that an error names by their id and image."""

    def where(row: int) -> str:
        one = Records([items[row]], str)
        key, image = (quote(one.values(field)[0]) for field in ("id", "image_id"))
        return f"The {noun} {key} of image {image}"

    return Records(items, where)


def shapes_of(records: Records, kind: str, sizes: np.ndarray, image: np.ndarray) -> Shapes:
    """The shapes, with the areas that the records give."""
    parts = enumerate(in_batches(records.items))
    batches = (Records(part, records.where, index * BATCH) for index, part in parts)
    shapes = read_shapes(batches, kind, records.where, sizes, image)
    return with_areas(shapes, records.numbers("area"), records.where)


class Chooser:
    """Picks from datasets what `params` ask for."""

    def __init__(self, truth: Any, params: Any, kind: str) -> None:
        self.dataset, self.kind = truth, kind
        self.image_ids = np.asarray(params.imgIds).tolist()
        self.sizes = image_sizes(truth.imgs, self.image_ids)
        self.images = _positions(self.image_ids)
        self.classes = _class_positions(tuple(params.catIds))

    def inputs(self, results: Any) -> Inputs:
        """The truth, and these results for it."""
        truth, object_ids = self._truth()
        detections, detection_ids = self._detections(results)
        _check_mask_sizes(truth, detections, self.kind)
        return Inputs(truth, detections, object_ids, detection_ids)

    def _truth(self) -> tuple[Truth, list]:
        source = source_of(self.dataset)
        if isinstance(source, TruthFile):
            # For most of the images, it is quicker to take all than to index them first.
            few = 2 * len(self.image_ids) < len(self.dataset.imgs)
            items = in_images(source.by_image, self.image_ids) if few else source.annotations
        else:
            items = annotations_in(self.dataset, self.image_ids)
        records, image, label = self._chosen(named_records(items, "annotation"), "annotation")
        shapes, crowd = shapes_of(records, self.kind, self.sizes, image), records.flags("iscrowd")
        images = Images(list(self.images), [], self.sizes)
        classes = Classes(list(self.classes), [])
        unlabelled = records.numbers("num_keypoints") == 0 if self.kind == "keypoints" else None
        truth = Truth(
            "the truth",
            images,
            classes,
            image,
            label,
            crowd,
            crowd,
            {self.kind: shapes}.__getitem__,
            unlabelled=unlabelled,
        )
        return truth, records.values("id")

    def _detections(self, results: Any) -> tuple[Detections, list | range]:
        source = source_of(results)
        if isinstance(source, Results) and (self.kind == "box" or source.has(self.kind)):
            reading = source.read(self.kind)
            found, shapes = reading.found, reading.shapes(self.dataset.imgs)
            self._warn_of_unknown(found.classes)
            image, label = (
                _looked_up(found.images, self.images),
                _looked_up(found.classes, self.classes),
            )
            return Detections("", image, label, found.scores, shapes), range(1, len(image) + 1)
        every = named_records(annotations_in(results, self.image_ids), "result")
        self._warn_of_unknown(every.ids("category_id"))
        records, image, label = self._chosen(every, "result")
        shapes = shapes_of(records, self.kind, self.sizes, image)
        scores = np.empty(len(image))
        records.fill_numbers("score", scores)
        return Detections("", image, label, scores, shapes), records.values("id")

    def _chosen(self, records: Records, noun: str) -> tuple[Records, np.ndarray, np.ndarray]:
        """The records of the chosen images and classes, and the positions of those."""
        image = _looked_up(records.ids("image_id"), self.images)
        label = _looked_up(records.ids("category_id"), self.classes)
        kept = (image >= 0) & (label >= 0)
        if kept.all():
            return records, image, label
        return named_records(list(compress(records.items, kept)), noun), image[kept], label[kept]

    def _warn_of_unknown(self, classes: Ids) -> None:
        if others := set(classes.names) - self.classes.keys():
            others -= {as_text(category["id"]) for category in listed(self.dataset, "categories")}
        if others:
            warnings.warn(
                f"Results of the category {quote(min(others))}, which the truth does not have, "
                "are left out. If that is a surprise, check whether the ids are shifted.",
                stacklevel=5,
            )


def _positions(ids: Iterable[Any]) -> dict[str, int]:
    distinct = dict.fromkeys(as_texts(ids))
    return dict(zip(distinct, range(len(distinct)), strict=True))


# A training loop evaluates the same classes once for each batch.
_class_positions = lru_cache(1)(_positions)


def _looked_up(ids: Ids, positions: dict[str, int]) -> np.ndarray:
    return ids.lookup([positions.get(name, -1) for name in ids.names])


def _check_mask_sizes(truth: Truth, detections: Detections, kind: str) -> None:
    """For images that do not give their size, which the readers would have checked."""
    true, found = truth.shapes(kind).masks, detections.shapes.masks
    if true is None or found is None:
        return
    sizes = np.zeros((len(truth.images.ids) + 1, 2), np.int64)
    sizes[truth.image] = true.sizes
    for image, masks in ((truth.image, true), (detections.image, found)):
        differs = sizes[image] != masks.sizes
        if differs.any() and (other := differs.any(axis=1) & sizes[image].all(axis=1)).any():
            key = quote(truth.images.ids[image[other.argmax()]])
            raise InputError(f"The masks of the image {key} differ in size. Resize them to one.")
