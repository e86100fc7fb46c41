"""Which detection takes which object, at each IoU threshold and in each size range."""

from dataclasses import dataclass

import numpy as np

from meanap.detection import _matching
from meanap.detection.overlap import Overlaps
from meanap.detection.protocols import Protocol


@dataclass(frozen=True, repr=False, eq=False)
class Matching:
    """The outcome of matching. In each word (uint64), bit t stands for threshold t.

    `contenders` are the detections that occur in `overlaps`, whose pairs `offsets` delimits.
    `reach` says at which thresholds a pair could match, and `won`, per size range, at which it
    does. Per size range and contender, `hits` says where it took a counted object and `excused`
    where it took one that is ignored.
    """

    overlaps: Overlaps
    contenders: np.ndarray
    offsets: np.ndarray
    reach: np.ndarray
    won: np.ndarray
    hits: np.ndarray
    excused: np.ndarray

    def objects(self, n_detections: int, threshold: int, size: int = 0) -> np.ndarray:
        """For each detection the object that it took, counted or not, or -1."""
        pairs = np.flatnonzero(self.won[size] >> threshold & 1)
        objects = np.full(n_detections, -1, np.int32)
        objects[self.overlaps.detections[pairs]] = self.overlaps.objects[pairs]
        return objects

    def tied_duplicates(
        self, scores: np.ndarray, counting: np.ndarray, object_sizes: np.ndarray, n_thresholds: int
    ) -> np.ndarray:
        """Per contender and threshold, the false alarms of its score that its hit made duplicates.

        `scores` are the contenders', and `counting` says which of them can be false alarms.
        """
        out = np.zeros((len(self.contenders), n_thresholds), np.int32)
        alarms = ~(self.hits[0] | self.excused[0]) * counting
        latest = np.full(len(object_sizes), np.nan)
        takers = np.full((len(object_sizes), n_thresholds), -1, np.int32)
        pairs = self.offsets, self.overlaps.objects, self.reach, self.won[0]
        counted = (object_sizes & 1).astype(np.uint8)
        _matching.count_tied_duplicates(*pairs, counted, scores, alarms, latest, takers, out)
        return out


def match(
    overlaps: Overlaps, object_sizes: np.ndarray, crowd: np.ndarray, protocol: Protocol
) -> Matching:
    """Let the detections choose in their order.

    `object_sizes` has one bit for each size range in which an object counts. An object marked in
    `crowd` can be taken many times.
    """
    detections, values = overlaps.detections, overlaps.values
    changes = np.ones(len(values) + 1, bool)
    changes[1:-1] = detections[1:] != detections[:-1]
    offsets = np.flatnonzero(changes)
    reach = np.empty(len(values), np.uint64)
    _matching.thresholds_reached(values, protocol.floors, reach)
    if not protocol.second_choice:
        _matching.keep_best(offsets, values, reach)
    n_sizes = len(protocol.size_ranges)
    won = np.zeros((n_sizes, len(values)), np.uint64)
    hits, excused = np.zeros((2, n_sizes, len(offsets) - 1), np.uint64)
    for size in range(n_sizes):
        counted = (object_sizes >> size & 1).astype(np.uint8)
        reusable = crowd.view(np.uint8) if protocol.second_choice else 1 - counted
        taken = np.zeros(len(counted), np.uint64)
        pairs = offsets, overlaps.objects, values, reach
        _matching.match(*pairs, counted, reusable, taken, won[size], hits[size], excused[size])
    contenders = detections[offsets[:-1]].astype(np.int64)
    return Matching(overlaps, contenders, offsets, reach, won, hits, excused)
