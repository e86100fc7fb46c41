"""One text file per image, and the VOC devkit's one file per class."""

import re
from collections.abc import Mapping
from functools import partial

import numpy as np

from meanap.detection.data import Shapes, Truth
from meanap.detection.formats import columns
from meanap.detection.formats.columns import Found, Ids, Where
from meanap.detection.formats.lines import Lines

_DEVKIT_PREFIX = re.compile(r"(.*_)?det_[a-z\d]+_")
_READ_AS_CORNERS = (
    "Text boxes are read as xyxy: left, top, right, bottom. --box-format changes that."
)


def named_truth(
    name: str,
    images: Ids,
    file_names: list[str],
    sizes: np.ndarray,
    labels: Ids,
    boxes: Shapes,
    difficult: np.ndarray,
    **details: object,
) -> Truth:
    """Boxes whose images go by file stem and whose classes go by name, with no list of classes."""
    listed = columns.sorted_images(images.names, file_names, sizes, ids_are_stems=True)
    names = list(dict.fromkeys(labels.names))
    classes = columns.sorted_classes(names, names, declared=False)
    image = images.lookup([listed.by_id[key] for key in images.names])
    label = labels.lookup([classes.by_id[key] for key in labels.names])
    crowd, shapes = np.zeros(len(label), bool), partial(_boxes_alone, boxes, name)
    return Truth(name, listed, classes, image, label, crowd, difficult, shapes, **details)  # type: ignore[arg-type]


def _boxes_alone(boxes: Shapes, name: str, kind: str) -> Shapes:
    columns.need_kind(kind, ["box"], name)
    return boxes


def _boxes(numbers: np.ndarray, box_format: str | None, where: Where) -> Shapes:
    box_format = box_format or "xyxy"
    return columns.box_shapes(columns.as_xywh(numbers, box_format), where, box_format)


def read_truth(
    lines: Lines, name: str, box_format: str | None, sizes: Mapping[str, tuple[float, float]]
) -> Truth:
    """Lines of a class and four coordinates in pixels."""
    boxes = _boxes(lines.table(4, "a class and four coordinates"), box_format, lines.where)
    images = lines.stems()
    known = np.array([sizes.get(key, (0, 0)) for key in images.names])
    notes = () if box_format else (_READ_AS_CORNERS,)
    unnamed = [""] * len(images.names)
    return named_truth(
        name, images, unnamed, known, lines.words, boxes, lines.difficult, notes=notes
    )


def is_per_class(lines: Lines, truth: Truth) -> bool:
    """Whether files are the devkit's: named for classes, with lines that start with an image."""
    stems, known = lines.stems().names, truth.images.by_stem.keys()
    if not stems or not known.isdisjoint(stems):
        return False
    return not known.isdisjoint(lines.words.names) or all(map(_DEVKIT_PREFIX.match, stems))


def read_detections(lines: Lines, truth: Truth, box_format: str | None) -> Found:
    """Lines of a class, a score and four coordinates; in a devkit's file, an image comes first."""
    images, classes = lines.stems(), lines.words
    if per_class := is_per_class(lines, truth):
        names = [_DEVKIT_PREFIX.sub("", key, count=1) for key in images.names]
        images, classes = classes, Ids(images.codes, names)
    table = lines.table(
        5, f"{'an image' if per_class else 'a class'}, a score and four coordinates"
    )
    shapes = _boxes(table[:, 1:], box_format, lines.where)
    return Found(
        images,
        classes,
        table[:, 0].copy(),
        lambda *_: shapes,
        lines.where,
        stems=images.names,
        notes=() if box_format or per_class or not len(table) else (_READ_AS_CORNERS,),
    )
