"""A detector's matches in a saved result, so that its images can be resampled later."""

import math
import zlib
from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np

from meanap.analysis.saved import SavedResult
from meanap.analysis.stored import StoredMatches
from meanap.core.errors import InputError
from meanap.detection import measures
from meanap.detection.accumulate import Matches, Objects
from meanap.detection.protocols import Protocol
from meanap.detection.result import Result, Scope

MAX_ITEMS = 1 << 28
OBJECT_ARRAYS = {"images": "<i4", "labels": "<i4", "sizes": "<u2"}
DETECTION_ARRAYS = {"images": "<i4", "places": "<i4", "sizes": "<u2"}
MATCH_ARRAYS = {"offsets": "<i8", "contenders": "<i8", "hits": "<u8", "excused": "<u8"}
RULES = ("kind", "max_detections", "cap_per_image", "interpolation", "federated", "pool_classes")


def stored_matches(result: Result) -> StoredMatches:
    """The outcome of each detection in rank order. Scores and shapes are not needed."""
    matches = result.matches

    def deflated(owner: object, name: str, kind: str) -> bytes:
        return zlib.compress(np.ascontiguousarray(getattr(owner, name), kind).data, 1)

    arrays = {f"object_{n}": deflated(matches.objects, n, k) for n, k in OBJECT_ARRAYS.items()}
    arrays |= {n: deflated(matches, n, k) for n, k in (DETECTION_ARRAYS | MATCH_ARRAYS).items()}
    sizes = len(matches.objects.images), len(matches.images), len(matches.contenders)
    return StoredMatches([*result.scope.image_ids], [*result.scope.frequencies], *sizes, arrays)


class SavedDetection(SavedResult):
    """The saved scores of one detector."""

    task = "detection"
    unit = "class"

    @property
    def per_class(self) -> Mapping[str, dict[str, float]]:
        """For each measure, the value of each class by its name."""
        return self.per_list

    @cached_property
    def draws(self) -> dict[str, np.ndarray]:
        """The bootstrap means that were saved with it, by measure."""
        return {name: np.array(each.draws, float) for name, each in self.stored.measures.items()}

    def canonical(self, measure: Any) -> str:
        return measures.canonical_name(self.protocol, measure)

    @cached_property
    def protocol(self) -> Protocol:
        """The rules that say what each measure is."""
        try:
            ranges = self.settings["size_ranges"].items()
            return Protocol(
                iou_thresholds=tuple(self.settings["iou_thresholds"]),
                size_ranges=tuple((name, low, high) for name, (low, high) in ranges),
                **{rule: self.settings[rule] for rule in RULES},
            )
        except (AttributeError, KeyError, TypeError, ValueError):
            raise self._damaged() from None

    @cached_property
    def scope(self) -> Scope:
        """The images and classes."""
        return Scope(self._matches.image_ids, self.ids, self.ids, dict, self._matches.frequencies)

    @property
    def _matches(self) -> StoredMatches:
        assert self.stored.matches is not None
        return self.stored.matches

    @cached_property
    def rebuilt(self) -> Result:
        """A result of the saved matches, which has no scores but can be resampled."""
        try:
            matches = _inflated(self._matches, len(self.ids), self.protocol)
        except (KeyError, ValueError, zlib.error):
            raise self._damaged() from None
        return Result(self.name, self.protocol, matches, self.scope)

    def _damaged(self) -> InputError:
        return InputError(f"{self.source} is damaged. Score the detections and save them again.")


def _inflated(stored: StoredMatches, n_classes: int, protocol: Protocol) -> Matches:
    """The matches, once it is certain that no index in them is out of range."""
    n_images, n_thresholds = len(stored.image_ids), len(protocol.iou_thresholds)
    words = len(protocol.size_ranges), stored.n_contenders

    def array(name: str, kind: str, *shape: int) -> np.ndarray:
        if not 0 <= math.prod(shape) <= MAX_ITEMS:
            raise ValueError(name)
        size = math.prod(shape) * np.dtype(kind).itemsize
        stream = zlib.decompressobj()
        data = stream.decompress(stored.arrays[name], size + 1)
        if len(data) != size or not stream.eof:
            raise ValueError(name)
        return np.frombuffer(data, kind).astype(kind[1:]).reshape(shape)

    objects = Objects(
        *(array(f"object_{n}", k, stored.n_objects) for n, k in OBJECT_ARRAYS.items())
    )
    images, places, sizes = (array(n, k, stored.n_detections) for n, k in DETECTION_ARRAYS.items())
    shapes = [(n_classes + 1,), (stored.n_contenders,), words, words]
    offsets, contenders, hits, excused = (
        array(*item, *shape) for item, shape in zip(MATCH_ARRAYS.items(), shapes, strict=True)
    )
    indices = [
        (objects.images, n_images),
        (objects.labels, n_classes),
        (images, n_images),
        (contenders, len(images)),
        (offsets, len(images) + 1),
        (hits, 1 << n_thresholds),
    ]
    if (
        any(len(each.flat) and not 0 <= each.min() <= int(each.max()) < n for each, n in indices)
        or any((np.diff(rising) < 0).any() for rising in (offsets, contenders))
        or (offsets[0], offsets[-1]) != (0, len(images))
    ):
        raise ValueError("indices")
    scores, duplicates = np.zeros(len(images)), np.zeros((len(contenders), n_thresholds), np.int32)
    return Matches(
        *(n_images, objects, offsets, scores, images, places, sizes),
        *(contenders, hits, excused, duplicates),
    )
