"""How much detections and objects overlap: the IoU of boxes or masks, or keypoint similarity."""

from dataclasses import dataclass

import numpy as np

from meanap.core import lists, threads
from meanap.detection.data import Shapes
from meanap.detection.overlap import _pairs
from meanap.detection.protocols import Protocol

MIN_CHUNK, MAX_CHUNK = 1 << 16, 1 << 20


@dataclass(frozen=True)
class Overlaps:
    """Pairs of a detection and an object, by rising detection. Objects are rows of the truth."""

    detections: np.ndarray
    objects: np.ndarray
    values: np.ndarray


@dataclass(frozen=True)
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
        ends = (np.searchsorted(object_groups[objects], groups, side) for side in ("left", "right"))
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
    objects = candidates.objects
    pixels = object_pixels = np.empty(0)
    boxes, object_boxes = found.boxes, true.boxes
    if found.masks is not None and true.masks is not None:
        boxes, object_boxes = found.masks.boxes, true.masks.boxes
        pixels, object_pixels = found.masks.areas, true.masks.areas[objects]
    targets = (
        np.ascontiguousarray(object_boxes[objects]),
        object_pixels,
        crowd[objects].view("u1"),
    )
    extra = float(protocol.inclusive_pixels and protocol.kind == "box")
    box_floor = 0.0 if protocol.kind == "keypoints" else floor
    work = lists.offsets_of(candidates.stops - candidates.firsts)

    def compare(span: tuple[int, int]) -> tuple[np.ndarray, ...]:
        part, room = slice(*span), work[span[1]] - work[span[0]]
        out = np.empty(room, np.int32), np.empty(room, np.int32), np.empty(room)
        tried = candidates.rows[part], candidates.firsts[part], candidates.stops[part]
        n = _pairs.box_overlaps(boxes, pixels, *tried, *targets, extra, box_floor, *out)
        detections, object_rows, values = out[0][:n] + span[0], objects[out[1][:n]], out[2][:n]
        if protocol.kind == "box":
            return detections, object_rows, values.copy()
        rows = candidates.rows[detections]
        if found.masks is not None and true.masks is not None:
            values = found.masks.iou(rows, true.masks, object_rows, crowd[object_rows])
        else:
            variances = (np.array(protocol.sigmas) * 2) ** 2
            theirs = true.keypoints, true.boxes, true.areas, object_rows
            _pairs.keypoint_similarity(found.keypoints, rows, *theirs, variances, values)
        close = values >= floor
        return detections[close], object_rows[close], values[close]

    smallest = MIN_CHUNK if protocol.kind == "box" else MIN_CHUNK // 8
    chunk = min(max(smallest, int(work[-1]) // 64), MAX_CHUNK)
    parts = threads.parallel(compare, threads.spans(work, chunk))
    return Overlaps(*map(np.concatenate, zip(*parts, strict=True)))
