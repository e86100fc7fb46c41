"""Works out the AP of classes."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from meanap.analysis.explanations.ranking import beside, work_out
from meanap.analysis.explanations.working import (
    Explanation,
    Missed,
    Sum,
    Working,
    added,
    ap_arithmetic,
    mean_sums,
)
from meanap.analysis.mistakes import Kind, Mistakes, find_mistakes, judgment_of
from meanap.analysis.rankings import chosen_ap
from meanap.core.errors import InputError, plural
from meanap.core.table import show
from meanap.detection.result import Result
from meanap.ranking.hits import Hits
from meanap.ranking.options import Options


def explain_classes(
    result: Result, keys: Sequence[Any], measure: Any, iou: float | None, fold: bool
) -> Explanation:
    """Classes by name or id, at one IoU threshold."""
    if measure is not None:
        raise InputError("A class's AP follows the protocol. Choose a threshold with iou instead.")
    classes = Classes(result, result.threshold_index(iou))
    workings = [classes.work_out(result.class_index(key), fold) for key in keys]
    labels = [f"mean {each.measure}" for each in workings[0].sums]
    notes = [f"Hits are at IoU {classes.iou:g}, under the protocol {result.protocol.name}."]
    if ignored := sum(classes.n_ignored(result.class_index(key)) for key in keys):
        notes.append(
            f"Not listed: {plural(ignored, 'detection')} counting neither way, "
            "on crowds or ignored objects, or past the cap."
        )
    return Explanation("class", workings, mean_sums(workings, labels), notes)


class Classes:
    """The classes of a result at the IoU threshold with one index."""

    def __init__(self, result: Result, threshold: int) -> None:
        self.result, self.threshold = result, threshold
        self.iou = result.protocol.iou_thresholds[threshold]
        self.hit, alarm = result.matches.outcomes(threshold)
        self.counted = self.hit | alarm

    @cached_property
    def mistakes(self) -> Mistakes:
        return find_mistakes(self.result, self.threshold)

    def n_ignored(self, label: int) -> int:
        """How many detections of a class count neither way."""
        return int((~self.counted[slice(*self.result.matches.offsets[label:][:2])]).sum())

    def work_out(self, label: int, fold: bool = True) -> Working:
        """The steps and sums of one class."""
        result, matches = self.result, self.result.matches
        start, stop = matches.offsets[label:][:2]
        positions = start + np.flatnonzero(self.counted[start:stop])
        hits = Hits.of_ranks([np.flatnonzero(self.hit[positions]) + 1], [result.n_objects[label]])
        hits.n_retrieved = np.array([len(positions)])

        def describe(shown: np.ndarray) -> tuple[list[str], list[str]]:
            at = positions[shown - 1]
            pairs = zip(matches.images[at].tolist(), matches.scores[at].tolist(), strict=True)
            items = [f"image {result.scope.image_ids[i]}, score {s:g}" for i, s in pairs]
            return items, list(map(self._word, at))

        measures = beside(chosen_ap(None))
        working = work_out(result.ids[label], hits, measures, Options(), describe, fold)
        by_threshold = result.ap_by_threshold[label].tolist()
        arithmetic = ap_arithmetic(hits.curves(hits.n_relevant()), result.protocol.interpolation)
        sums = [Sum(f"AP at IoU {self.iou:g}", by_threshold[self.threshold], arithmetic)]
        if len(by_threshold) > 1:
            terms = f"{added(list(map(show, by_threshold)))} / {len(by_threshold)}"
            sums.append(Sum("AP over all IoUs", float(result.values["AP"][label]), terms))
        sums += [working.sums[0]._replace(measure="AP(interp=none)"), *working.sums[1:]]
        if not working.n_relevant:
            sums = [Sum(each.measure, np.nan, "no objects") for each in sums]
        return replace(working, sums=sums, missed=self._missed(label))

    def _word(self, position: int) -> str:
        if self.result.judgment is None:
            return "hit" if self.hit[position] else "false alarm"
        kind = Kind(self.mistakes.kind[position])
        if kind is not Kind.wrong_class:
            return kind.words
        actual = self.result.judgment.object_labels[self.mistakes.target[position]]
        return f"{kind.words}: it is {self.result.ids[actual]}"

    def _missed(self, label: int) -> list[Missed]:
        if self.result.judgment is None:
            return []
        judgment, mistakes = judgment_of(self.result), self.mistakes
        rows = np.flatnonzero((judgment.object_labels == label) & mistakes.sought & ~mistakes.found)
        truth, boxes = judgment.truth, judgment.truth.shapes(judgment.protocol.kind).boxes[rows]
        return [
            Missed(
                f"image {truth.images.ids[image]}, box {' '.join(f'{x:g}' for x in box)}",
                self._near_misses.get(row, "not detected"),
            )
            for row, image, box in zip(
                rows.tolist(), truth.image[rows], boxes.tolist(), strict=True
            )
        ]

    @cached_property
    def _near_misses(self) -> dict[int, str]:
        rescuers = self.mistakes.rescuers
        rows, kinds = self.mistakes.target[rescuers].tolist(), self.mistakes.kind[rescuers].tolist()
        return {row: Kind(kind).words for row, kind in zip(rows, kinds, strict=True)}
