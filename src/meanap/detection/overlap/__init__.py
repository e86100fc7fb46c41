"""How much detections and objects overlap: the IoU of boxes or masks, or keypoint similarity."""

from dataclasses import dataclass

import numpy as np

from meanap.core import lists, threads
from meanap.detection.data import Shapes
from meanap.detection.overlap import _pairs
from meanap.detection.protocols import Protocol

MIN_CHUNK, MAX_CHUNK = 1 << 16, 1 << 20
_NONE = np.empty(0)


@dataclass(frozen=True, repr=False, eq=False)
class Overlaps:
    """Pairs of a detection and an object, by rising detection. Objects are rows of the truth."""

    detections: np.ndarray
    objects: np.ndarray
    values: np.ndarray


@dataclass(frozen=True, repr=False, eq=False)
class Candidates:
    """Pairs to try: detection `rows[i]` with each of `objects[firsts[i]:stops[i]]` (int32)."""

    rows: np.ndarray
    firsts: np.ndarray
    stops: np.ndarray
    objects: np.ndarray

    @classmethod
    def in_groups(cls, groups: np.ndarray, object_groups: np.ndarray) -> "Candidates":
        """Every detection with every object of its group, such as its image."""
        objects = np.argsort(object_groups, kind="stable")
        offsets = np.searchsorted(object_groups[objects], np.arange(groups.max(initial=0) + 2))
        ends = offsets.take(groups), offsets.take(groups + 1)
        return cls(*(each.astype(np.int32) for each in (np.arange(len(groups)), *ends, objects)))


def find_overlaps(
    found: Shapes,
    true: Shapes,
    candidates: Candidates,
    crowd: np.ndarray,
    protocol: Protocol,
    floor: float,
) -> Overlaps:
    """The candidates that overlap by `floor` or more, with detections as indices of their rows.

    Against an object marked in `crowd`, IoU is the intersection over the detection's own area.
    """
    objects, of_masks = candidates.objects, protocol.kind == "mask"
    # Boxes come first for every kind: they rule out most pairs of masks without unpacking them.
    outer, object_outer = (
        each.masks if of_masks and each.masks else each for each in (found, true)
    )
    object_pixels = object_outer.areas[objects] if of_masks else _NONE
    targets = _boxes(object_outer.boxes, objects), object_pixels, crowd[objects].view(np.uint8)
    extra = float(protocol.inclusive_pixels and protocol.kind == "box")
    box_floor = 0.0 if protocol.kind == "keypoints" else floor
    work = lists.offsets_of(candidates.stops - candidates.firsts)

    def compare(span: tuple[int, int]) -> tuple[np.ndarray, ...]:
        part, room = slice(*span), work[span[1]] - work[span[0]]
        rows, firsts, stops = candidates.rows[part], candidates.firsts[part], candidates.stops[part]
        own = _boxes(outer.boxes, rows), outer.areas[rows] if of_masks else _NONE, firsts, stops
        out = np.empty(room, np.int32), np.empty(room, np.int32), np.empty(room)
        n = _pairs.box_overlaps(*own, *targets, extra, box_floor, *out)
        detections, object_rows, values = out[0][:n], objects.take(out[1][:n]), out[2][:n]
        if found.masks is not None and true.masks is not None:
            values = found.masks.iou(rows[detections], true.masks, object_rows, crowd[object_rows])
        elif protocol.kind == "keypoints":
            variances = (np.array(protocol.sigmas) * 2) ** 2
            theirs = true.keypoints, true.boxes, true.areas, object_rows
            _pairs.keypoint_similarity(
                found.keypoints, rows[detections], *theirs, variances, floor, values
            )
        close = values >= floor
        return detections[close] + span[0], object_rows[close], values[close]

    smallest = MIN_CHUNK if protocol.kind == "box" else MIN_CHUNK // 8
    chunk = min(max(smallest, int(work[-1]) // 64), MAX_CHUNK)
    parts = threads.parallel(compare, threads.spans(work, chunk))
    return Overlaps(*map(np.concatenate, zip(*parts, strict=True)))


def _boxes(boxes: np.ndarray, rows: np.ndarray) -> np.ndarray:
    out = np.empty((len(rows), 4))
    _pairs.gather_boxes(boxes, rows, out)
    return out
