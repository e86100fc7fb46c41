"""What every format is read into, and the checks that all share."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from meanap.core.errors import InputError, check_choice
from meanap.core.ids import as_texts
from meanap.detection.data import Classes, Images, Shapes, ascending
from meanap.detection.formats import _records
from meanap.detection.masks import MaskError, Masks
from meanap.detection.order import gather

BOX_FORMATS = ("xyxy", "xywh", "cxcywh")
# Shares of an image's size pass 1 where a box sticks out, but pixels go far beyond.
LARGEST_SHARE = 2.0

# Says where the user finds a record, given its index.
Where = Callable[[int], str]


def fault(where: Where, index: Any, problem: str) -> InputError:
    """An error about one record."""
    return InputError(f"{where(int(index))}: {problem}")


@dataclass(frozen=True, repr=False, eq=False)
class Ids:
    """A column of ids: row `i` has `names[codes[i]]`."""

    codes: np.ndarray
    names: list[str]

    @classmethod
    def of_numbers(cls, column: np.ndarray, where: Where, what: str) -> "Ids":
        coder, codes = _records.Coder(), np.empty(len(column), np.int32)
        done = coder.walk_column(np.asarray(column, np.float64), codes)
        if done < len(column):
            raise fault(where, done, f"its {what} is NaN. Correct or remove it.")
        return cls(codes, as_texts(coder.known))

    @classmethod
    def of_values(cls, values: Sequence[Any]) -> "Ids":
        known: dict[Any, int] = {}
        codes = np.array([known.setdefault(value, len(known)) for value in values], np.int32)
        return cls(codes, as_texts(known))

    def lookup(self, indices: Sequence[int]) -> np.ndarray:
        """Per row, the index that is given for its name."""
        return gather(np.array(indices, np.int32), self.codes)

    def first_row(self, code: int) -> int:
        return int((self.codes == code).argmax())


@dataclass(frozen=True, repr=False, eq=False)
class Found:
    """Detections that are not yet tied to a truth.

    `shapes(sizes, image)` builds their shapes, given image sizes and each one's index into them.
    A source may also know its images' file `stems` and its `class_names`, listed as the ids are.
    `numbering` is "yolo" for classes counted from 0, "own" for the truth's ids, and "json" for
    a file that could have either. `relative` coordinates are shares of the image's size.
    """

    images: Ids
    classes: Ids
    scores: np.ndarray
    shapes: Callable[[np.ndarray, np.ndarray], Shapes]
    where: Where
    stems: list[str] | None = None
    class_names: list[str] | None = None
    numbering: str = "own"
    relative: bool = False
    notes: tuple[str, ...] = ()


def sorted_images(
    ids: Sequence[str], file_names: Sequence[str], sizes: Any, **flags: bool
) -> Images:
    """The images by ascending id."""
    order = ascending(ids)
    sizes = np.asarray(sizes, np.float64).reshape(-1, 2)[order]
    return Images([ids[i] for i in order], [file_names[i] for i in order], sizes, **flags)


def sorted_classes(ids: Sequence[str], names: Sequence[str], *, declared: bool) -> Classes:
    """The classes by ascending id. Where several share a name, the id is added to it."""
    order, repeated = ascending(ids), set()
    if len(set(names)) < len(names):
        repeated = {a for a, b in zip(sorted(names), sorted(names)[1:], strict=False) if a == b}
    shown = [f"{names[i]} ({ids[i]})" if names[i] in repeated else names[i] for i in order]
    return Classes([ids[i] for i in order], shown, declared)


def as_xywh(boxes: np.ndarray, box_format: str) -> np.ndarray:
    """Boxes as left, top, width and height.

    >>> as_xywh(np.array([[5.0, 5, 2, 4]]), "cxcywh")
    array([[4., 3., 2., 4.]])
    """
    check_choice("box_format", box_format, BOX_FORMATS)
    boxes = np.array(boxes, np.float64)
    with np.errstate(invalid="ignore", over="ignore"):
        if box_format == "xyxy":
            boxes[:, 2:] -= boxes[:, :2]
        elif box_format == "cxcywh":
            boxes[:, :2] -= boxes[:, 2:] / 2
    return boxes


def box_shapes(boxes: np.ndarray, where: Where, read_as: str = "xywh") -> Shapes:
    """Boxes with their areas, unless one is not finite or has a negative size."""
    areas = np.empty(len(boxes))
    if (done := _records.box_areas(boxes, areas)) == len(boxes):
        return Shapes(boxes, areas)
    if np.isnan(boxes[done]).any() or not (boxes[done, 2:] < 0).any():
        raise fault(where, done, "its box has a NaN or infinite coordinate. Correct or remove it.")
    width, height = boxes[done, 2:]
    raise fault(
        where,
        done,
        f"its box has a negative size, {width:g} x {height:g}, when read as {read_as}. "
        + ("Correct it." if read_as == "xywh" else "Correct it, or give another --box-format."),
    )


def mask_shapes(build: Callable[[], Masks], wanted: np.ndarray, where: Where) -> Shapes:
    """The masks that `build` gives, unless one is corrupt or not of its `wanted` size, if known."""
    try:
        masks = build()
        differs = masks.sizes != wanted
        if differs.any() and (other := differs.any(axis=1) & (wanted.min(axis=1) > 0)).any():
            index = int(other.argmax())
            own, image = (
                f"{w:g} wide and {h:g} high" for h, w in (masks.sizes[index], wanted[index])
            )
            raise MaskError(index, f"its mask is {own}, but its image is {image}. Resize the mask.")
        return Shapes(masks.boxes, masks.areas, masks)
    except MaskError as error:
        raise fault(where, error.index, error.problem) from None


def keypoint_shapes(points: np.ndarray, boxes: np.ndarray | None, where: Where) -> Shapes:
    """Keypoints in their boxes, or else in the boxes that they span."""
    points, spanned = np.ascontiguousarray(points), np.empty((len(points), 4))
    if (done := _records.extents(points, spanned)) < len(points):
        raise fault(where, done, "it has a NaN or infinite keypoint. Correct or remove it.")
    return replace(box_shapes(spanned if boxes is None else boxes, where), keypoints=points)


def with_areas(shapes: Shapes, areas: np.ndarray, where: Where) -> Shapes:
    """The shapes with the areas that the truth gives them; NaN stands for none."""
    if (negative := areas < 0).any():
        raise fault(where, negative.argmax(), "its area is negative. Correct or remove the area.")
    return replace(shapes, areas=np.where(np.isnan(areas), shapes.areas, areas))


def checked_scores(scores: np.ndarray, where: Where) -> np.ndarray:
    """Scores as contiguous float64, unless one is NaN."""
    scores = np.ascontiguousarray(scores, np.float64)
    if np.isnan(scores.min(initial=0)):
        raise fault(where, np.isnan(scores).argmax(), "its score is NaN. Correct or remove it.")
    return scores


def need_kind(kind: str, available: Sequence[str], source: str) -> None:
    """Refuse a kind that a format cannot hold."""
    if kind not in available:
        raise InputError(f"{source} holds no {kind} data. Score it with --kind {available[0]}.")


def need_sizes(sizes: np.ndarray, where: Where) -> None:
    """Refuse a record whose image has the size 0, which stands for unknown."""
    if (unknown := (sizes == 0).any(axis=1)).any():
        raise fault(
            where,
            unknown.argmax(),
            "it needs the size of its image, which the truth does not give. "
            "Give --image-sizes FILE.csv with the columns stem, width and height.",
        )


def pixels_per_share(sizes: np.ndarray, where: Where) -> np.ndarray:
    """What turns each box from shares into pixels. A size of -1 is that of an image left out."""
    need_sizes(sizes, where)
    return np.abs(sizes[:, [1, 0, 1, 0]])
