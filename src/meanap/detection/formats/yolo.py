"""YOLO's lines: a class number, then a box or a polygon in shares of the image's size."""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from meanap.core import lists
from meanap.core.errors import quote
from meanap.detection.data import Shapes, Truth, is_integer
from meanap.detection.formats import columns
from meanap.detection.formats.columns import LARGEST_SHARE, Found, Ids, fault
from meanap.detection.formats.lines import Lines
from meanap.detection.formats.yolo_datasets import Dataset
from meanap.detection.masks import Masks

HIGH_CUT = 0.1
SAMPLED_LINES = 10_000


def is_yolo(lines: Lines) -> bool:
    """Whether lines have class numbers, and start with four shares rather than pixels."""
    starts = lines.offsets[:-1][lines.widths >= 4]
    starts = starts[:: len(starts) // SAMPLED_LINES + 1]
    shares = lines.numbers[starts[:, None] + np.arange(4)] <= LARGEST_SHARE
    return all(map(is_integer, _class_numbers(lines).names)) and shares.all(
        axis=1
    ).sum() * 2 >= len(starts)


def _class_numbers(lines: Lines) -> Ids:
    names = [
        name.rstrip("0")[:-1] if name.rstrip("0").endswith(".") else name
        for name in lines.words.names
    ]
    return Ids(lines.words.codes, names)


@dataclass(frozen=True, repr=False, eq=False)
class _Outlines:
    """Lines of which the first `widths` numbers are a box, or the corners of a polygon."""

    lines: Lines
    widths: np.ndarray
    starts: np.ndarray

    def check(self, layout: str) -> None:
        if (other := (self.widths < 4) | (self.widths & 1 > 0)).any():
            problem = f"it has {self.lines.widths[other.argmax()] + 1} fields. Write {layout}."
            raise fault(self.lines.where, other.argmax(), problem)
        if (large := np.abs(self._first_four) > LARGEST_SHARE).any():
            problem = "it has a coordinate far above 1. Write shares of the image's size."
            raise fault(self.lines.where, large.argmax() // 4, problem)

    @cached_property
    def _first_four(self) -> np.ndarray:
        return self.lines.numbers[self.starts[:, None] + np.arange(4)]

    def _points(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        offsets = lists.offsets_of(self.widths[rows])
        numbers = lists.spread(self.starts[rows] - 1, offsets) + lists.positions(offsets)
        return self.lines.numbers[numbers].reshape(-1, 2), offsets // 2

    def boxes(self) -> np.ndarray:
        boxes = columns.as_xywh(self._first_four, "cxcywh")
        if len(polygons := np.flatnonzero(self.widths > 4)):
            points, offsets = self._points(polygons)
            ends = [extreme.reduceat(points, offsets[:-1]) for extreme in (np.minimum, np.maximum)]
            boxes[polygons] = columns.as_xywh(np.hstack(ends), "xyxy")
        return boxes

    def shapes(self, sizes: np.ndarray, kind: str) -> Shapes:
        """`sizes` has each line's image. A box among polygons is a rectangular mask."""
        where = self.lines.where
        columns.need_kind(kind, ["box", "mask"], "YOLO text")
        scale = columns.pixels_per_share(sizes, where)
        boxes = columns.box_shapes(self.boxes() * scale, where)
        if kind == "box":
            return boxes
        if len(self.widths) and self.widths.max() == 4:
            raise fault(where, 0, "it has a box, as all lines do, and no polygon. Use --kind box.")
        points, offsets = self._points(np.arange(len(self.widths)))
        polygons = np.split(
            points * np.repeat(scale[:, :2], lists.lengths_of(offsets), axis=0), offsets[1:-1]
        )
        for row in np.flatnonzero(self.widths == 4):
            x, y, width, height = boxes.boxes[row]
            polygons[row] = np.array([x, y, x + width, y, x + width, y + height, x, y + height])
        rings = [[polygon] for polygon in polygons[: len(sizes)]]
        return columns.mask_shapes(lambda: Masks.of_polygons(rings, np.abs(sizes)), sizes, where)


def read_truth(lines: Lines, dataset: Dataset, name: str) -> Truth:
    """The labels of a dataset. Without any image size, boxes stay shares."""
    widths = np.minimum(lines.widths, 4) if dataset.pose else lines.widths
    outlines = _Outlines(lines, widths, lines.offsets[:-1])
    outlines.check("a class number, then x, y, width and height, or the corners of a polygon")
    files, numbers = lines.stems(), _class_numbers(lines)
    stems = list(dict.fromkeys([*files.names, *dataset.sizes]))
    relative = not dataset.sizes
    images = columns.sorted_images(
        stems,
        [dataset.file_names.get(key, "") for key in stems],
        [dataset.sizes.get(key, (relative, relative)) for key in stems],
        ids_are_stems=True,
        declared=not relative,
    )
    names = dataset.names or {key: key for key in numbers.names}
    classes = columns.sorted_classes(
        list(names), list(names.values()), declared=bool(dataset.names)
    )
    for code, key in enumerate(numbers.names):
        if key not in names:
            problem = (
                f"its class {quote(key)} is not among the {len(names)} that {dataset.source} names."
            )
            raise fault(lines.where, numbers.first_row(code), f"{problem} Classes count from 0.")
    image = files.lookup([images.by_id[key] for key in files.names])
    note = (
        "No image sizes are known, so there are no size ranges. "
        "Put the images beside the labels, or give --image-sizes."
    )
    return Truth(
        name,
        images,
        classes,
        image,
        numbers.lookup([classes.by_id[key] for key in numbers.names]),
        np.zeros(len(image), bool),
        lines.difficult,
        partial(_object_shapes, outlines, images.sizes[image], relative),
        relative=relative,
        notes=(*dataset.notes, *[note] * relative),
    )


def _object_shapes(outlines: _Outlines, sizes: np.ndarray, relative: bool, kind: str) -> Shapes:
    return outlines.shapes(sizes * (kind == "box" or not relative), kind)


def read_detections(lines: Lines, kind: str) -> Found:
    """Predictions have their score last. Other tools put it first, which their boxes give away."""
    if (unscored := lines.widths & 1 == 0).any():
        problem = "it has no score, and mAP needs one. Predict again with save_conf=True."
        raise fault(lines.where, unscored.argmax(), problem)
    outlines = _Outlines(lines, lines.widths - 1, lines.offsets[:-1])
    outlines.check("a class number, then x, y, width and height or a polygon, then the score")
    scores, notes = lines.numbers[lines.offsets[1:] - 1], []
    if len(scores) and (lines.widths == 5).all():
        score_first = _Outlines(lines, outlines.widths, outlines.starts + 1)
        if _sticking_out(score_first) < _sticking_out(outlines) / 4:
            outlines, scores = score_first, lines.numbers[outlines.starts]
            notes.append("The score is read as the second field: only then do the boxes fit.")
    if len(scores) and scores.min() >= HIGH_CUT:
        notes.append(
            f"The lowest score is {scores.min():.3g}, so a confidence cut has lowered mAP. "
            "Predict with conf=0.001 to compare with published figures."
        )
    images = lines.stems()
    return Found(
        images,
        _class_numbers(lines),
        scores,
        lambda sizes, image: outlines.shapes(sizes[image], kind),
        lines.where,
        stems=images.names,
        numbering="yolo",
        relative=True,
        notes=tuple(notes),
    )


def _sticking_out(outlines: _Outlines) -> int:
    some = slice(None, None, len(outlines.starts) // SAMPLED_LINES + 1)
    sample = _Outlines(outlines.lines, outlines.widths[some], outlines.starts[some])
    left, top, width, height = sample.boxes().T
    beyond = np.maximum.reduce([-left, -top, left + width - 1, top + height - 1])
    return int((beyond > 0.02).sum())
