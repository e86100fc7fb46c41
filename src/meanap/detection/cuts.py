"""What a detector delivers when only detections of a certain score are kept."""

import math
from dataclasses import dataclass

import numpy as np

from meanap.core import lists
from meanap.detection.accumulate import Matches


@dataclass(frozen=True)
class OperatingPoint:
    """The counts among detections that score `score_cut` or more, at one IoU threshold."""

    score_cut: float
    iou: float
    tp: int
    fp: int
    fn: int

    @property
    def precision(self) -> float:
        return _share(self.tp, self.tp + self.fp)

    @property
    def recall(self) -> float:
        return _share(self.tp, self.tp + self.fn)

    @property
    def f1(self) -> float:
        return _share(2 * self.tp, 2 * self.tp + self.fp + self.fn)

    def to_dict(self) -> dict[str, float]:
        return vars(self) | {"precision": self.precision, "recall": self.recall, "f1": self.f1}


def _share(part: int, whole: int) -> float:
    return part / whole if whole else math.nan


def counts_at(matches: Matches, threshold: int, score_cut: float) -> np.ndarray:
    """True positives, false positives and false negatives, as rows with a column per class."""
    kept = matches.scores >= score_cut
    tp, fp = (
        lists.lengths_of(lists.kept(each & kept, matches.offsets))
        for each in matches.outcomes(threshold)
    )
    return np.array([tp, fp, matches.n_objects() - tp], np.int64)


def best_cut(matches: Matches, threshold: int) -> tuple[float, int, int]:
    """The highest score cut with the best F1 over all classes together, and its TP and FP.

    Without a hit, the cut is NaN and keeps nothing.
    """
    hits, alarms = (matches.scores[each] for each in matches.outcomes(threshold))
    if not len(hits):
        return math.nan, 0, 0
    hits.sort()
    alarms.sort()
    tp, fp = (len(each) - np.searchsorted(each, hits) for each in (hits, alarms))
    best = -1 - (tp / (tp + fp + matches.n_objects().sum()))[::-1].argmax()
    return float(hits[best]), int(tp[best]), int(fp[best])
