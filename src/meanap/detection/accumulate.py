"""From matches to precision-recall curves, AP and recall."""

from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from meanap.core import lists
from meanap.core.curves import Curves
from meanap.detection import _accumulate
from meanap.detection.order import best_first, by_group


@dataclass(frozen=True, repr=False, eq=False)
class Objects:
    """What there is to find: image, class, and one bit per size range in which each counts."""

    images: np.ndarray
    labels: np.ndarray
    sizes: np.ndarray


@dataclass(frozen=True, repr=False, eq=False)
class Matches:
    """Judged detections, by class and rank: all that is needed to score them.

    `offsets` delimits the classes. Each detection has a score, an image (int32), a place from 0
    that the cap applies to (int32), and in `sizes` (uint16) one bit for each size range in which
    it is a false alarm if it matches nothing. `contenders` (int64) are the rising positions of
    those that may have matched. Per size range and contender, bit t of `hits` (uint64) says that
    it took a counted object at threshold t, and of `excused` that it counts neither way.
    `duplicates` (int32) counts, per contender and threshold, the tied false alarms behind its hit.
    """

    n_images: int
    objects: Objects
    offsets: np.ndarray
    scores: np.ndarray
    images: np.ndarray
    places: np.ndarray
    sizes: np.ndarray
    contenders: np.ndarray
    hits: np.ndarray
    excused: np.ndarray
    duplicates: np.ndarray

    @classmethod
    def of_outcomes(
        cls,
        shape: tuple[int, int],
        objects: Objects,
        labels: np.ndarray,
        images: np.ndarray,
        scores: np.ndarray,
        places: np.ndarray,
        matched: np.ndarray,
        ignored: np.ndarray,
    ) -> "Matches":
        """Matches that were made elsewhere, among `shape` = (images, classes).

        `matched` and `ignored` are booleans of size ranges x thresholds x detections.
        """
        counting = np.asarray(~ignored.all(axis=1))
        hit, excused = matched & ~ignored, ignored & counting[:, None]
        contenders = np.flatnonzero((hit | excused).any(axis=(0, 1)))
        unranked = cls(
            shape[0],
            objects,
            np.zeros(1, np.int64),
            np.asarray(scores, np.float64),
            np.asarray(images, np.int32),
            np.asarray(places, np.int32),
            _words(counting[None])[0].astype(np.uint16),
            contenders,
            _words(hit[:, :, contenders]),
            _words(excused[:, :, contenders]),
            np.zeros((len(contenders), matched.shape[1]), np.int32),
        )
        return unranked.ranked(by_group(images, shape[0])[0], labels, shape[1])

    def ranked(self, rows: np.ndarray, labels: np.ndarray, n_classes: int) -> "Matches":
        """These rows, in the order for ties, ranked within the classes that `labels` gives."""
        ranked = best_first(rows, labels, n_classes, self.scores)
        slots = np.full(len(self.scores), -1, np.int32)
        slots[self.contenders] = np.arange(len(self.contenders))
        slots = slots.take(ranked.rows)
        contenders = np.flatnonzero(slots >= 0)
        slots = slots[contenders]
        return replace(
            self,
            offsets=ranked.offsets,
            scores=ranked.scores,
            images=self.images.take(ranked.rows),
            places=self.places.take(ranked.rows),
            sizes=self.sizes.take(ranked.rows),
            contenders=contenders,
            hits=self.hits.take(slots, axis=1),
            excused=self.excused.take(slots, axis=1),
            duplicates=self.duplicates.take(slots, axis=0),
        )

    @property
    def n_classes(self) -> int:
        return len(self.offsets) - 1

    @property
    def n_thresholds(self) -> int:
        return self.duplicates.shape[1]

    @cached_property
    def groups(self) -> np.ndarray:
        """The offsets of each class among the contenders."""
        return np.searchsorted(self.contenders, self.offsets)

    def capped(self, cap: int | None) -> "Matches":
        """The matches when detections from place `cap` on count neither way."""
        if cap is None or cap > self.places.max(initial=0):
            return self
        within = self.places < cap
        return replace(self, sizes=self.sizes * within, hits=self.hits * within[self.contenders])

    def outcomes(self, threshold: int, size: int = 0) -> tuple[np.ndarray, np.ndarray]:
        """Which detections are hits, and which are false alarms. The others count neither way."""
        hit, alarm = np.zeros(len(self.scores), bool), (self.sizes >> size & 1).astype(bool)
        hit[self.contenders] = self.hits[size] >> threshold & 1
        alarm[self.contenders] &= (self.hits[size] | self.excused[size]) >> threshold & 1 == 0
        return hit, alarm

    def n_objects(self, size: int = 0, weights: np.ndarray | None = None) -> np.ndarray:
        """Per class, the number of objects that count, or the sum of their images' weights."""
        counted = (self.objects.sizes >> size & 1).astype(np.float64)
        if weights is not None:
            counted *= weights[self.objects.images]
        return np.bincount(self.objects.labels, counted, self.n_classes).astype(np.float64)

    def curves(self, size: int = 0, weights: np.ndarray | None = None) -> Curves:
        """One curve per class and threshold, thresholds varying fastest.

        An image of weight 2 counts as if it were there twice.
        """
        by_image = self._weights(weights)
        own = by_image.take(self._contender_images)
        hits = self.hits[size] if weights is None else self.hits[size] * (own > 0)
        before = self._alarms_before(self.contenders, size, by_image)
        offsets = np.zeros(self.n_classes * self.n_thresholds + 1, np.int64)
        found, seen = np.empty((2, int(np.bitwise_count(hits).sum()) + 1))
        contenders = self.groups, hits, self.excused[size], own, own * self._counting(size), before
        _accumulate.trace(*contenders, self.n_thresholds, offsets, found, seen)
        n_relevant = np.repeat(self.n_objects(size, weights), self.n_thresholds)
        n_seen = partial(self._n_counted, size, by_image)
        return Curves(offsets, found[:-1], seen[:-1], n_relevant, n_seen=n_seen)

    def _n_counted(self, size: int, weights: np.ndarray) -> np.ndarray:
        """For each curve, the weight of all its hits and false alarms."""
        own = weights.take(self.images)
        counted = (np.logical_or(*self.outcomes(t, size)) for t in range(self.n_thresholds))
        return np.column_stack([lists.sums(own * each, self.offsets) for each in counted]).ravel()

    def average_precision(
        self, interpolation: str, size: int = 0, weights: np.ndarray | None = None
    ) -> np.ndarray:
        """AP by class and threshold; NaN for a class without objects."""
        return self.tabulate(self.curves(size, weights), interpolation)

    def tabulate(self, curves: Curves, interpolation: str) -> np.ndarray:
        """The AP of curves of these matches, by class and threshold."""
        values = np.where(curves.n_relevant > 0, curves.average_precision(interpolation), np.nan)
        return values.reshape(self.n_classes, self.n_thresholds)

    def recall(
        self,
        size: int = 0,
        threshold: int | None = None,
        cap: int | None = None,
        weights: np.ndarray | None = None,
    ) -> np.ndarray:
        """Per class, the recall at one threshold or its mean over all; NaN without objects."""
        hits = self.hits[size]
        found = np.bitwise_count(hits) if threshold is None else hits >> threshold & 1
        if cap is not None:
            found = found * (self.places.take(self.contenders) < cap)
        if weights is not None:
            found = found * self._weights(weights).take(self._contender_images)
        total = self.n_objects(size, weights) * (self.n_thresholds if threshold is None else 1)
        return lists.sums(found, self.groups) / np.where(total > 0, total, np.nan)

    def tie_curves(self) -> tuple[Curves, Curves]:
        """The curves of the first size range in the worst and the best order of tied scores.

        At best the hits of a tie come first. At worst its false alarms do, except that a duplicate
        follows its hit; so the hits with the most duplicates lead.
        """
        curves, ones = self.curves(), self._weights(None)
        starts, stops = np.empty((2, len(self.contenders)), np.int64)
        _accumulate.tie_groups(
            self.offsets, self.scores, self.groups, self.contenders, starts, stops
        )
        n = len(curves.found)
        fewest, most = np.empty((2, n))
        firsts, trailing = np.empty(n, np.int64), np.empty(n + 1, np.int32)
        _accumulate.trace_ties(
            *(self.groups, self.hits[0], self.excused[0], self._counting(0), starts),
            *(self._alarms_before(starts, 0, ones), self._alarms_before(stops, 0, ones)),
            *(self.duplicates, fewest, most, firsts, trailing),
        )
        leaders = np.flatnonzero(trailing[:n] > 0)
        leaders = leaders[np.lexsort((-trailing[leaders], firsts[leaders]))]
        ties = np.append(np.flatnonzero(np.diff(firsts[leaders], prepend=-1)), len(leaders))
        behind = trailing[leaders]
        waiting = lists.spread(lists.sums(behind, ties), ties) - lists.running_sums(behind, ties)
        most[firsts[leaders] + lists.positions(ties) - 1] -= waiting + behind
        return replace(curves, seen=curves.found + most), replace(
            curves, seen=curves.found + fewest
        )

    @cached_property
    def _contender_images(self) -> np.ndarray:
        return self.images.take(self.contenders).astype(np.intp)

    def _counting(self, size: int) -> np.ndarray:
        return (self.sizes.take(self.contenders) >> size & 1).astype(np.float64)

    def _weights(self, weights: np.ndarray | None) -> np.ndarray:
        if weights is None:
            return np.ones(self.n_images)
        if np.shape(weights) != (self.n_images,):
            raise ValueError(f"weights of shape {np.shape(weights)} for {self.n_images} images")
        return np.ascontiguousarray(weights, np.float64)

    def _alarms_before(self, positions: np.ndarray, size: int, weights: np.ndarray) -> np.ndarray:
        out = np.empty(len(positions))
        detections = self.offsets, self.sizes, size, self.images, weights
        _accumulate.alarms_before(*detections, self.groups, positions, out)
        return out


def _words(flags: np.ndarray) -> np.ndarray:
    """Booleans of a x bits x n as words of a x n."""
    words = np.zeros((flags.shape[0], flags.shape[2]), np.uint64)
    for bit in range(flags.shape[1]):
        words |= flags[:, bit].astype(np.uint64) << bit
    return words
