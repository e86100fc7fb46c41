"""One text file per image, and the VOC devkit's one file per class."""

import re
from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from meanap.detection.data import Shapes, Truth
from meanap.detection.formats import columns
from meanap.detection.formats.columns import LARGEST_SHARE, Found, Ids, Where, fault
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
    **details: Any,
) -> Truth:
    """Boxes whose images go by file stem and whose classes go by name, with no list of classes."""
    listed = columns.sorted_images(images.names, file_names, sizes, ids_are_stems=True)
    names = list(dict.fromkeys(labels.names))
    classes = columns.sorted_classes(names, names, declared=False)
    image = images.lookup([listed.by_id[key] for key in images.names])
    label = labels.lookup([classes.by_id[key] for key in labels.names])
    crowd, shapes = np.zeros(len(label), bool), partial(_boxes_alone, boxes, name)
    return Truth(name, listed, classes, image, label, crowd, difficult, shapes, **details)


def _boxes_alone(boxes: Shapes, name: str, kind: str) -> Shapes:
    columns.need_kind(kind, ["box"], name)
    return boxes


def _are_shares(numbers: np.ndarray, box_format: str | None, where: Where) -> bool:
    """Whether coordinates are shares of the image's size, which come in no usual format."""
    shares = bool(len(numbers) and numbers.max() < LARGEST_SHARE and (numbers % 1).any())
    if shares and box_format is None:
        problem = "its coordinates are shares of the image's size. Name them with --box-format."
        raise fault(where, 0, problem)
    return shares


def _boxes(
    numbers: np.ndarray, box_format: str | None, where: Where, sizes: np.ndarray | None
) -> Shapes:
    """Boxes in pixels, or given the size of each one's image, in shares of it."""
    boxes = columns.as_xywh(numbers, box_format or "xyxy")
    if sizes is not None:
        boxes *= columns.pixels_per_share(sizes, where)
    return columns.box_shapes(boxes, where, box_format or "xyxy")


def read_truth(
    lines: Lines, name: str, box_format: str | None, sizes: Mapping[str, tuple[float, float]]
) -> Truth:
    """Lines of a class and four coordinates."""
    table, images = lines.table(4, "a class and four coordinates"), lines.stems()
    shares = _are_shares(table, box_format, lines.where)
    relative = shares and not sizes
    known = np.array([sizes.get(key, (relative, relative)) for key in images.names], np.float64)
    return named_truth(
        name,
        images,
        [""] * len(images.names),
        known,
        lines.words,
        _boxes(table, box_format, lines.where, known[images.codes] if shares else None),
        lines.difficult,
        relative=relative,
        notes=() if box_format else (_READ_AS_CORNERS,),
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
    box_format = box_format or ("xyxy" if per_class else None)
    shares = _are_shares(table[:, 1:], box_format, lines.where)
    return Found(
        images,
        classes,
        table[:, 0].copy(),
        lambda sizes, image: _boxes(
            table[:, 1:], box_format, lines.where, sizes[image] if shares else None
        ),
        lines.where,
        stems=images.names,
        relative=shares,
        notes=() if box_format or not len(table) else (_READ_AS_CORNERS,),
    )
