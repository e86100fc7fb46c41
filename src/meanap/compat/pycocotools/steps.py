"""Evaluation one image and class at a time, for callers that drive or override those steps."""

from collections import defaultdict
from functools import lru_cache
from typing import Any

import numpy as np

from meanap.compat.pycocotools import mask
from meanap.compat.pycocotools.coco import annotations_in
from meanap.compat.pycocotools.entries import bits, entry, partners
from meanap.compat.pycocotools.inputs import named_records, shapes_of
from meanap.core.errors import InputError
from meanap.detection.matching import match
from meanap.detection.overlap import Overlaps
from meanap.detection.protocols import ALL_SIZES, Protocol

Groups = dict[tuple, list[dict]]


def grouped(coco: Any, params: Any, *, is_truth: bool) -> Groups:
    """Annotations by image and category. They get compressed masks, and objects get `ignore`."""
    groups: Groups = defaultdict(list)
    classes = set(params.catIds)
    for annotation in annotations_in(coco, list(params.imgIds)):
        if params.useCats and annotation["category_id"] not in classes:
            continue
        if params.iouType == "segm":
            annotation["segmentation"] = coco.annToRLE(annotation)
        if is_truth:
            unlabelled = params.iouType == "keypoints" and _is_unlabelled(annotation)
            annotation["ignore"] = unlabelled or annotation.get("iscrowd", False)
        groups[annotation["image_id"], annotation["category_id"]].append(annotation)
    return groups


def _is_unlabelled(person: dict) -> bool:
    return person.get("num_keypoints") == 0 or not (np.ravel(person["keypoints"])[2::3] > 0).any()


def in_cell(groups: Groups, params: Any, image: Any, category: Any) -> list[dict]:
    """The annotations of one category in an image, or of all if they are pooled."""
    if params.useCats:
        return groups.get((image, category), [])
    return [each for category in params.catIds for each in groups.get((image, category), ())]


def best(detections: list[dict], cap: int) -> list[dict]:
    """The highest scores first, and ties as they came."""
    return sorted(detections, key=lambda detection: -detection["score"])[:cap]


def overlaps(detections: list[dict], objects: list[dict], params: Any, iou_type: str) -> Any:
    """A table of detections x objects, or `[]` if either is empty."""
    if not (detections and objects):
        return []
    detections = best(detections, params.maxDets[-1])
    crowd = [each.get("iscrowd", 0) for each in objects]
    if iou_type != "keypoints":
        field = "segmentation" if iou_type == "segm" else "bbox"
        return mask.iou([d[field] for d in detections], [o[field] for o in objects], crowd)
    sides = named_records(detections, "result"), named_records(objects, "annotation")
    found, true = (shapes_of(side, iou_type, np.empty(0), np.empty(0)) for side in sides)
    protocol = Protocol(kind=iou_type, sigmas=tuple(params.kpt_oks_sigmas))
    if {side.keypoints.shape[1] for side in (found, true) if side.keypoints is not None} != {
        len(protocol.sigmas)
    }:
        raise InputError("params.kpt_oks_sigmas must have one number for each keypoint.")
    return mask.overlap_table(found, true, crowd, protocol)


@lru_cache(maxsize=8)
def _one_range(thresholds: tuple[float, ...]) -> Protocol:
    return Protocol(iou_thresholds=thresholds, size_ranges=(ALL_SIZES,))


def judged(
    detections: list[dict], objects: list[dict], table: Any, thresholds: Any, *labels: Any
) -> dict[str, Any]:
    """The entry of one cell, whose `labels` are its image, category, size range and cap."""
    (low, high), cap = labels[2:]
    detections = best(detections, cap)
    for each in objects:
        each["_ignore"] = int(bool(each["ignore"]) or not low <= each["area"] <= high)
    order = sorted(range(len(objects)), key=lambda at: objects[at]["_ignore"])
    objects = [objects[at] for at in order]
    uncounted = np.array([each["_ignore"] for each in objects], np.int64)
    ids = [each["id"] for each in detections], [each["id"] for each in objects]
    ignored = np.empty((len(thresholds), len(detections)), bool)
    ignored[:] = [not low <= each["area"] <= high for each in detections]
    if len(table) and detections and objects:
        table = np.asarray(table, np.float64)[: len(detections), order]
        protocol = _one_range(tuple(np.ravel(thresholds).tolist()))
        pairs = np.nonzero(table >= min(protocol.floors))
        crowd = np.array([each.get("iscrowd", 0) for each in objects], bool)
        near = Overlaps(pairs[0], pairs[1].astype(np.int32), table[pairs])
        won = bits(match(near, 1 - uncounted, crowd, protocol).won[0], len(thresholds))
        threshold, pair = np.nonzero(won)
        ignored[threshold, pairs[0][pair]] = uncounted[pairs[1][pair]]
        tables = partners(won, (pairs[0], pairs[1]), *map(np.array, ids))
    else:
        tables = [np.zeros((len(thresholds), len(each))) for each in ids]
    scores = [each["score"] for each in detections]
    return entry(*labels, *ids, *tables, scores, uncounted, ignored)
