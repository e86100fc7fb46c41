"""Applies a protocol: ranks the detections, finds their overlaps, and matches them."""

from dataclasses import dataclass

import numpy as np

from meanap.core import lists
from meanap.core.errors import InputError
from meanap.detection.accumulate import Matches, Objects
from meanap.detection.data import Detections, Shapes, Truth
from meanap.detection.matching import Matching, match
from meanap.detection.order import best_first, by_group, find_cells, gather, size_bits
from meanap.detection.overlap import Candidates, Overlaps, find_overlaps
from meanap.detection.protocols import Protocol


@dataclass(frozen=True, repr=False, eq=False)
class Judgment:
    """The matches before the cap, and how they came about.

    `rows` gives the row in `detections` of each position in `matches`. `matching` speaks of
    detections by those positions, and of objects by their rows in `truth`. So do `object_labels`
    (the class as scored, -1 for an object left out), `object_sizes` and `crowd`.
    """

    truth: Truth
    detections: Detections
    protocol: Protocol
    matches: Matches
    rows: np.ndarray
    matching: Matching
    object_labels: np.ndarray
    object_sizes: np.ndarray
    crowd: np.ndarray

    def objects(self, threshold: int = 0, size: int = 0) -> np.ndarray:
        """For each position, the row of the object taken at one threshold, or -1."""
        return self.matching.objects(len(self.rows), threshold, size)

    def image_overlaps(self, floor: float) -> Overlaps:
        """The overlaps of `floor` or more with objects of any scored class in the same image."""
        images = np.where(self.object_labels >= 0, self.truth.image, -1)
        every = Candidates.in_groups(self.matches.images, images)
        candidates = Candidates(self.rows, every.firsts, every.stops, every.objects)
        shapes = self.detections.shapes, self.truth.shapes(self.protocol.kind)
        return find_overlaps(*shapes, candidates, self.crowd, self.protocol, floor)


def judge(
    truth: Truth, detections: Detections, protocol: Protocol, chosen: np.ndarray | None = None
) -> Judgment:
    """Match all detections, or those of the `chosen` classes, which are numbered in that order."""
    shapes, n_images = truth.shapes(protocol.kind), len(truth.images.ids)
    _check_keypoints(shapes, detections.shapes, protocol)
    chosen = np.arange(len(truth.classes.ids)) if chosen is None else chosen
    n_classes = 1 if protocol.pool_classes else len(chosen)
    scored_as = np.full(len(truth.classes.ids) + 1, -1, np.int32)  # The last entry serves -1.
    scored_as[chosen] = 0 if protocol.pool_classes else np.arange(len(chosen))
    ranges = np.array([bounds for _, *bounds in protocol.size_ranges], np.float64)

    object_labels = scored_as[truth.label]
    if protocol.crowds == "drop":
        object_labels[truth.crowd] = -1
    if protocol.federated:
        object_labels[shapes.areas <= 0] = -1
    object_sizes = size_bits(shapes.areas, ranges) * ~_ignored(truth, shapes, protocol)
    objects = _in_tie_order(truth.image, truth.label, object_labels >= 0, n_images, protocol)
    by_class, object_offsets = by_group(object_labels[objects], n_classes)
    objects = objects[by_class]
    to_find = Objects(truth.image[objects], object_labels[objects], object_sizes[objects])

    unchanged = np.array_equal(scored_as[:-1], np.arange(len(scored_as) - 1))
    labels = detections.label if unchanged else scored_as.take(detections.label)
    kept = (labels >= 0) & (detections.image >= 0)
    sizes = size_bits(detections.shapes.areas, ranges)
    if protocol.federated:
        checked, exhaustive = _federated(truth, objects, detections)
        kept &= checked & (detections.shapes.areas > 0)
        sizes *= exhaustive
    rows = _in_tie_order(detections.image, detections.label, kept, n_images, protocol)
    ranked = best_first(rows, labels, n_classes, detections.scores)
    images, sizes = gather(detections.image, ranked.rows), sizes.take(ranked.rows)
    places, met = find_cells(ranked.offsets, images, object_offsets, to_find.images, n_images)
    if protocol.cap_per_image:
        places = _places_in_image(detections, n_images).take(ranked.rows)

    crowd = truth.crowd & (protocol.crowds == "absorb")
    candidates = Candidates(gather(ranked.rows, met[0]), met[1], met[2], objects)
    floor = protocol.floors.min()
    pairs = find_overlaps(detections.shapes, shapes, candidates, crowd, protocol, floor)
    overlaps = Overlaps(met[0].take(pairs.detections), pairs.objects, pairs.values)
    matching = match(overlaps, object_sizes, crowd, protocol)

    contenders = matching.contenders
    within_cap = places[contenders] < (protocol.max_detections or np.inf)
    counting = within_cap & (sizes[contenders] & 1 > 0)
    n_thresholds = len(protocol.iou_thresholds)
    tied = matching.tied_duplicates(ranked.scores[contenders], counting, object_sizes, n_thresholds)
    matches = Matches(
        *(n_images, to_find, ranked.offsets, ranked.scores, images, places, sizes),
        *(contenders, matching.hits, matching.excused, tied),
    )
    on_objects = object_labels, object_sizes, crowd
    return Judgment(truth, detections, protocol, matches, ranked.rows, matching, *on_objects)


def _ignored(truth: Truth, shapes: Shapes, protocol: Protocol) -> np.ndarray:
    ignored = truth.crowd & (protocol.crowds != "count")
    if protocol.difficult == "ignore":
        ignored |= truth.ignore
    if shapes.keypoints is not None:
        ignored |= ~(shapes.keypoints[:, :, 2] > 0).any(axis=1)
        if truth.unlabelled is not None:
            ignored |= truth.unlabelled
    return ignored


def _in_tie_order(
    images: np.ndarray, labels: np.ndarray, kept: np.ndarray, n_images: int, protocol: Protocol
) -> np.ndarray:
    """The kept rows by image and then as given. COCO pools classes one after the other."""
    if kept.all() and not protocol.pool_classes:
        return by_group(images, n_images)[0]
    rows = np.flatnonzero(kept).astype(np.int32)
    if protocol.pool_classes:
        rows = rows[by_group(labels[rows], labels.max(initial=0) + 1)[0]]
    return rows[by_group(images[rows], n_images)[0]]


def _places_in_image(detections: Detections, n_images: int) -> np.ndarray:
    known = np.flatnonzero(detections.image >= 0)
    ranked = best_first(known, detections.image, n_images, detections.scores)
    places = np.zeros(len(detections.scores), np.int32)
    places[ranked.rows] = lists.positions(ranked.offsets) - 1
    return places


def _federated(
    truth: Truth, objects: np.ndarray, detections: Detections
) -> tuple[np.ndarray, np.ndarray]:
    """Whether each detection's image was checked for its class, and has all of them labelled."""
    if truth.federation is None:
        raise InputError(
            f"The lvis protocol needs each image's neg_category_ids, which {truth.name} lacks. "
            "Use the coco protocol."
        )

    def cells(images: np.ndarray, labels: np.ndarray) -> np.ndarray:
        return images.astype(np.int64) * len(truth.classes.ids) + labels

    own = cells(detections.image, detections.label)
    present = cells(truth.image[objects], truth.label[objects])
    checked = np.concatenate([present, cells(*truth.federation.absent.T)])
    return np.isin(own, checked), ~np.isin(own, cells(*truth.federation.partly_labelled.T))


def _check_keypoints(true: Shapes, found: Shapes, protocol: Protocol) -> None:
    for side, points in (("objects", true.keypoints), ("detections", found.keypoints)):
        if points is not None and len(points) and points.shape[1] != len(protocol.sigmas):
            raise InputError(
                f"The {side} have {points.shape[1]} keypoints, but there are "
                f"{len(protocol.sigmas)} sigmas. Give one per keypoint with --sigmas (sigmas=)."
            )
