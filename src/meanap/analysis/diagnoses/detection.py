"""The mAP that fixing each kind of mistake would win, and where the mistakes gather."""

from functools import cached_property
from typing import Any

import numpy as np

from meanap.analysis.diagnoses.base import VISIBLE, WORST_SHOWN, Diagnosis, highest
from meanap.analysis.mistakes import BACKGROUND_IOU, Kind, find_mistakes, judgment_of
from meanap.core import lists, threads
from meanap.core.table import Cell, Table, show
from meanap.detection.accumulate import Matches, Objects
from meanap.detection.result import Result, mean

MEANINGS = {
    "wrong_class": "the right place, but the wrong class",
    "localisation": "the right class, but too little overlap",
    "both": "the wrong class and too little overlap",
    "duplicate": "a second detection of one object",
    "background": "a detection where there is no object",
    "missed": "an object that nothing came near",
}
REMEDIES = {
    "wrong_class": ("Correcting classes", "check the labels of look-alike classes"),
    "localisation": ("Placing detections better", "try larger images, and check how labels fit"),
    "both": ("Removing stray detections near other classes", "add crowded scenes to training"),
    "duplicate": ("Removing duplicates", "lower the IoU threshold of non-maximum suppression"),
    "background": (
        "Removing detections on background",
        "look for unlabelled objects, add negatives",
    ),
    "missed": ("Finding the missed objects", "lower the score cut, and add examples like them"),
}
FINDINGS = 3
HABIT = 5
NOTHING = "(none)"


class DetectionDiagnosis(Diagnosis):
    """Where a detector loses mAP at one IoU threshold: `loss["localisation"]`, `confusion`.

    `losses` has each class's gain by cause and `counts` the number of each mistake. The confusion
    matrix and the worst images count the detections from `score_cut` on.
    """

    result: Result

    def __init__(self, result: Result, iou: float | None = None) -> None:
        self.result, self.judgment = result, judgment_of(result)
        self.threshold = result.threshold_index(iou)
        self.iou = result.protocol.iou_thresholds[self.threshold]
        self.mistakes = find_mistakes(result, self.threshold)
        self.labels = lists.owners(result.matches.offsets)
        self.values = result.ap_by_threshold[:, self.threshold]
        self.label, self.value = f"mAP@{self.iou:g}", mean(self.values)
        fixed = dict(zip(MEANINGS, threads.parallel(self._ap_without, MEANINGS), strict=True))
        # A class whose objects were all missed leaves the mean, and has all its AP to win.
        self.loss = {cause: self._gain(values) for cause, values in fixed.items()}
        self.losses = {
            cause: np.maximum(np.nan_to_num(values, nan=1) - self.values, 0)
            for cause, values in fixed.items()
        }
        counts = np.bincount(self.mistakes.kind[self.mistakes.counted], minlength=len(Kind))
        self.counts = {kind.name: int(counts[kind]) for kind in Kind if kind.name in MEANINGS}
        self.counts["missed"] = int(self.mistakes.missed.sum())

    def _gain(self, fixed: np.ndarray) -> float:
        return float(np.maximum(np.nan_to_num(mean(fixed), nan=1) - self.value, 0))

    def _ap_without(self, cause: str) -> np.ndarray:
        """Each class's AP once one kind of mistake is put right, or else removed."""
        mistakes, matches, judgment = self.mistakes, self.result.matches, self.judgment
        hit, kept, labels = mistakes.kind == Kind.hit, mistakes.counted, self.labels.copy()
        sought = mistakes.sought
        if cause == "missed":
            sought = sought & ~mistakes.missed
        else:
            rescuers = mistakes.rescuers[mistakes.kind[mistakes.rescuers] == Kind[cause]]
            hit[rescuers] = True
            labels[rescuers] = judgment.object_labels[mistakes.target[rescuers]]
            kept = hit | kept & (mistakes.kind != Kind[cause])
        on_objects = judgment.truth.image, judgment.object_labels, judgment.object_sizes
        fixed = Matches.of_outcomes(
            (matches.n_images, matches.n_classes),
            Objects(*(column[sought] for column in on_objects)),
            labels=labels[kept],
            images=matches.images[kept],
            scores=matches.scores[kept],
            places=matches.places[kept],
            matched=hit[kept][None, None],
            ignored=np.zeros((1, 1, kept.sum()), bool),
        )
        return fixed.average_precision(self.result.protocol.interpolation)[:, 0]

    @cached_property
    def score_cut(self) -> float:
        """The result's score cut, or else the one with the best F1."""
        cut = self.result.score_cut
        cut = self.result.best_f1(self.iou).score_cut if cut is None else cut
        return float(self.result.matches.scores.min(initial=0)) if np.isnan(cut) else cut

    @cached_property
    def at_cut(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """At the cut: the positions of hits and of false alarms, and the unfound objects."""
        mistakes = self.mistakes
        kept = mistakes.counted & (self.result.matches.scores >= self.score_cut)
        hits = np.flatnonzero(kept & (mistakes.kind == Kind.hit))
        unfound = mistakes.sought.copy()
        unfound[mistakes.target[hits]] = False
        return hits, np.flatnonzero(kept & (mistakes.kind != Kind.hit)), np.flatnonzero(unfound)

    @cached_property
    def confusions(self) -> np.ndarray:
        """Rows of true class, detected class and count; the last class index stands for none.

        An unfound object goes to the class of its best detection of the wrong class, if it has one.
        """
        (hits, alarms, unfound), mistakes = self.at_cut, self.mistakes
        none, actual = len(self.result.ids), self.judgment.object_labels
        swaps = alarms[mistakes.kind[alarms] == Kind.wrong_class]
        swaps = swaps[np.isin(mistakes.target[swaps], unfound)]
        swaps = swaps[np.argsort(-self.result.matches.scores[swaps], kind="stable")]
        swaps = swaps[np.unique(mistakes.target[swaps], return_index=True)[1]]
        paired, size = np.append(hits, swaps), np.int64(none + 1)
        cells = [
            actual[mistakes.target[paired]] * size + self.labels[paired],
            none * size + self.labels[np.setdiff1d(alarms, swaps)],
            actual[np.setdiff1d(unfound, mistakes.target[swaps])] * size + none,
        ]
        distinct, counts = np.unique(np.concatenate(cells), return_counts=True)
        return np.column_stack([*np.divmod(distinct, size), counts])

    @property
    def confusion(self) -> Table:
        """The confusion matrix: a row per true class, a column per detected class."""
        names = [*self.result.ids, NOTHING]
        matrix = np.zeros((len(names), len(names)), np.int64)
        matrix[*self.confusions[:, :2].T] = self.confusions[:, 2]
        rows: list[list[Cell]] = [
            [name, *row] for name, row in zip(names, matrix.tolist(), strict=True)
        ]
        return Table(["true class", *names], rows, f"Detected classes, {self._from_cut}")

    @property
    def _from_cut(self) -> str:
        return f"from score {self.score_cut:g} on"

    def most_confused(self, count: int = WORST_SHOWN) -> Table:
        """The commonest swaps of one class for another."""
        actual, detected, counts = self.confusions.T
        names = self.result.ids
        swapped = (actual != detected) & (np.maximum(actual, detected) < len(names))
        top = self.confusions[highest(counts * swapped, count)].tolist()
        rows = [[names[true], names[other], times] for true, other, times in top]
        return Table(["true class", "detected as", "count"], rows, f"Confused, {self._from_cut}")

    @cached_property
    def image_counts(self) -> np.ndarray:
        """Per image at the cut: hits, false alarms and unfound objects, as three rows."""
        (hits, alarms, unfound), matches = self.at_cut, self.result.matches
        images = matches.images[hits], matches.images[alarms], self.judgment.truth.image[unfound]
        return np.array([np.bincount(each, minlength=matches.n_images) for each in images])

    def worst_image_indices(self, count: int = WORST_SHOWN) -> np.ndarray:
        """The images with most false alarms and unfound objects together."""
        return highest(self.image_counts[1:].sum(axis=0), count)

    def worst_images(self, count: int = WORST_SHOWN) -> Table:
        """Those images with their counts."""
        rows = [
            [self.result.scope.image_ids[image], *self.image_counts[:, image].tolist()]
            for image in self.worst_image_indices(count)
        ]
        return Table(["image", "TP", "FP", "FN"], rows, f"Worst images, {self._from_cut}")

    def loss_table(self) -> Table:
        rows = [
            (cause, lost, self.counts[cause], MEANINGS[cause]) for cause, lost in self.loss.items()
        ]
        title = f"{self.label} is {show(self.value)}. Fixing one kind of mistake would win"
        return Table(["cause", "loss", "count", "meaning"], rows, title)

    def list_table(self, classes: np.ndarray | None = None, title: str = "") -> Table:
        """All classes, or those at these positions, each with its gains and main cause."""
        classes = np.arange(len(self.values)) if classes is None else classes
        names = [self.result.ids[label] for label in classes.tolist()]
        rows = self._rows(names, self.result.n_objects, classes)
        return Table(["class", "objects", self.label[1:], *MEANINGS, "main cause"], rows, title)

    def worst(self, count: int = WORST_SHOWN) -> Table:
        """The classes with the lowest AP."""
        return self.list_table(highest(1 - self.values, count), "Worst classes")

    def details(self) -> dict[str, Table]:
        return {
            "worst": self.worst(),
            "confused": self.most_confused(),
            "worst_images": self.worst_images(),
        }

    def to_dict(self, *, per_list: bool = True) -> dict[str, Any]:
        names = [*self.result.ids, None]
        confusion = [
            {"true_class": names[actual], "detected_as": names[detected], "count": count}
            for actual, detected, count in self.confusions.tolist()
        ]
        own = {"mistakes": self.counts, "score_cut": self.score_cut, "confusion": confusion}
        return super().to_dict(per_list=per_list) | own

    @cached_property
    def findings(self) -> list[str]:
        found = []
        for cause in sorted(self.loss, key=lambda cause: -self.loss[cause])[:FINDINGS]:
            if self.loss[cause] >= VISIBLE:
                fix, remedy = REMEDIES[cause]
                name = self.result.ids[int(np.nanargmax(self.losses[cause]))]
                gain = f"{show(self.loss[cause])} {self.label}"
                found.append(f"{fix} would win {gain}, most for {name}: {remedy}.")
        for actual, detected, count in self.most_confused(1).rows:
            if isinstance(count, int) and count >= HABIT:
                found.append(
                    f"{actual} is detected as {detected} {count:,} times: "
                    "compare how the two are labelled."
                )
        return found or [f"No kind of mistake lowers {self.label}. Try a stricter IoU threshold."]

    @property
    def notes(self) -> list[str]:
        method = (
            f"The kinds of mistake are TIDE's, with background below IoU {BACKGROUND_IOU}. "
            f"Each is fixed alone, so the gains do not sum to 1 - {self.label}."
        )
        return [*self.result.notes, method]
