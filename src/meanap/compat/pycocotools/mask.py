"""Stands in for `pycocotools.mask`. A mask is `{"size": [height, width], "counts": bytes}`.

>>> rle = encode(np.array([[0, 1, 1], [0, 1, 0]]))
>>> int(area(rle)), toBbox(rle).tolist()
(3, [1.0, 0.0, 2.0, 2.0])
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from meanap.core.errors import InputError, quote
from meanap.detection.data import Shapes
from meanap.detection.masks import Masks
from meanap.detection.overlap import Candidates, find_overlaps
from meanap.detection.protocols import PROTOCOLS, Protocol

Rle = dict[str, Any]


def encode(bimask: np.ndarray) -> Any:
    """The mask of an array of height x width, or a list of them from height x width x n."""
    bitmaps = np.asarray(bimask).astype(bool, copy=False)
    if bitmaps.ndim not in (2, 3):
        raise InputError(f"A mask has the shape {bitmaps.shape}. Give height x width (x n).")
    if bitmaps.ndim == 2:
        return rles_of(Masks.of_bitmaps([bitmaps]))[0]
    return rles_of(Masks.of_bitmaps(np.moveaxis(bitmaps, 2, 0)))


def decode(rleObjs: Any) -> np.ndarray:
    """One mask as height x width, or a list of them as height x width x n; of 0 and 1."""
    masks = _masks(rleObjs)
    if isinstance(rleObjs, Mapping):
        return masks.bitmap(0)
    bitmaps = np.empty((*_common_size(masks), len(masks)), np.uint8, order="F")
    for index in range(len(masks)):
        bitmaps[:, :, index] = masks.bitmap(index)
    return bitmaps


def area(rleObjs: Any) -> Any:
    """The number of pixels in a mask, or in each of a list."""
    areas = _masks(rleObjs).areas.astype(np.uint32)
    return areas[0] if isinstance(rleObjs, Mapping) else areas


def toBbox(rleObjs: Any) -> np.ndarray:
    """The tight box of a mask, or of each of a list, as x, y, width and height."""
    boxes = _masks(rleObjs).boxes
    return boxes[0] if isinstance(rleObjs, Mapping) else boxes


def merge(rleObjs: Sequence[Rle], intersect: Any = False) -> Rle:
    """The union of masks of one size, or their intersection."""
    if not len(rleObjs):
        return {"size": [0, 0], "counts": b""}
    return rles_of(_masks(rleObjs).merged(intersect=bool(intersect)))[0]


def iou(dt: Any, gt: Any, pyiscrowd: Sequence[Any]) -> Any:
    """The IoU of each detection with each object, or `[]` if a side is empty.

    Both are lists of masks, or both rows of x, y, width and height. With an object that is marked
    as a crowd, the intersection is divided by the detection's area alone.
    """
    if not len(dt) or not len(gt):
        return []
    if len(pyiscrowd) != len(gt):
        raise InputError(f"There are {len(gt)} objects but {len(pyiscrowd)} crowd flags.")
    found, true = _shapes(dt), _shapes(gt)
    if (found.masks is None) != (true.masks is None):
        raise InputError("One side has masks and the other boxes. Give both the same.")
    if found.masks is None:
        return overlap_table(found, true, pyiscrowd, PROTOCOLS["coco"])
    _common_size(found.masks, true.masks)
    return overlap_table(found, true, pyiscrowd, _OF_MASKS)


def frPyObjects(pyobj: Any, h: int, w: int) -> Any:
    """A mask from a polygon, a box or uncompressed counts; or a list of masks from a list."""
    if isinstance(pyobj, Mapping):
        return rles_of(_masks(pyobj))[0]
    if len(pyobj) and not hasattr(pyobj[0], "__len__"):
        return frPyObjects([pyobj], h, w)[0]
    if len(pyobj) and isinstance(pyobj[0], Mapping):
        return rles_of(_masks(pyobj))
    if all(len(item) == 4 for item in pyobj):
        pyobj = map(outline_of, pyobj)
    return drawn([[ring] for ring in pyobj], h, w)


# What follows is not part of pycocotools.

_OF_MASKS = Protocol(kind="mask")


def outline_of(box: Sequence[float]) -> list[float]:
    """The polygon around a box."""
    left, top, width, height = box
    right, bottom = left + width, top + height
    return [left, top, left, bottom, right, bottom, right, top]


def drawn(polygons: Sequence[Sequence], height: int, width: int) -> list[Rle]:
    """A mask for each list of rings."""
    sizes = np.full((len(polygons), 2), (height, width))
    try:
        return rles_of(Masks.of_polygons(polygons, sizes))
    except InputError:
        raise
    except ValueError:
        raise InputError("A polygon must be a list of x and y in turn.") from None


def rles_of(masks: Masks) -> list[Rle]:
    """The engine's masks as dicts."""
    return [
        {"size": size, "counts": masks.string(i)} for i, size in enumerate(masks.sizes.tolist())
    ]


def overlap_table(found: Shapes, true: Shapes, crowd: Any, protocol: Protocol) -> np.ndarray:
    """The overlap of every detection with every object."""
    n, m = len(found.areas), len(true.areas)
    rows, objects = np.arange(n, dtype=np.int32), np.arange(m, dtype=np.int32)
    every = Candidates(rows, np.zeros(n, np.int32), np.full(n, m, np.int32), objects)
    pairs = find_overlaps(found, true, every, np.array(crowd, bool), protocol, 0.0)
    table = np.zeros((n, m))
    table[pairs.detections, pairs.objects] = pairs.values
    return table


def _masks(rles: Any) -> Masks:
    rles = [rles] if isinstance(rles, Mapping) else rles
    return Masks.of_strings(list(map(_string, rles)), np.array([rle["size"] for rle in rles]))


def _string(rle: Any) -> bytes:
    if not isinstance(rle, Mapping) or "counts" not in rle or "size" not in rle:
        raise InputError(
            f"{quote(rle)} is not a mask with a size and counts. Make one with frPyObjects."
        )
    counts = rle["counts"]
    if isinstance(counts, str | bytes):
        return counts if isinstance(counts, bytes) else counts.encode()
    return Masks.of_counts(counts, rle["size"]).string(0)


def _shapes(items: Any) -> Shapes:
    if isinstance(items[0], Mapping):
        masks = _masks(items)
        return Shapes(masks.boxes, masks.areas, masks)
    boxes = np.asarray(items, np.float64).reshape(-1, 4)
    return Shapes(boxes, boxes[:, 2] * boxes[:, 3])


def _common_size(*collections: Any) -> tuple[int, ...]:
    sizes = {tuple(size) for masks in collections for size in masks.sizes.tolist()}
    if len(sizes) > 1:
        raise InputError(f"The masks differ in size: {sorted(sizes)[:2]}. Resize them to one.")
    return next(iter(sizes), (0, 0))
