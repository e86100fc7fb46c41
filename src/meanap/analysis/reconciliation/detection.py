"""Scores detections under the protocol of each detection tool."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache, lru_cache
from typing import Any

import numpy as np

from meanap.analysis.mistakes import judgment_of
from meanap.analysis.reconciliation.gaps import Rules, Target
from meanap.core.conventions import Preset
from meanap.core.errors import InputError, quote
from meanap.core.table import show
from meanap.detection.accumulate import Matches
from meanap.detection.conventions import TOOLS
from meanap.detection.judge import judge
from meanap.detection.protocols import Protocol, choose_protocol
from meanap.detection.result import Result, mean
from meanap.detection.scoring import choose_classes

WORDS: dict[str, dict[Any, str]] = {
    "federated": {False: "every class counts in every image"},
    "crowds": {
        "absorb": "crowds absorb the detections inside them",
        "ignore": "crowds are ordinary objects that count neither way",
        "drop": "crowds are dropped, so detections on them are false alarms",
    },
    "difficult": {
        "ignore": "difficult objects count neither way",
        "count": "objects marked difficult or ignore count",
    },
    "inclusive_pixels": {True: "boxes are one pixel larger", False: "boxes gain no extra pixel"},
    "second_choice": {
        True: "a detection whose best object is taken may take another",
        False: "a detection whose best object is taken is a false alarm",
    },
    "interpolation": {
        "101": "precision is averaged at 101 levels of recall",
        "11": "precision is averaged at 11 levels of recall",
        "all": "AP is the whole area under the interpolated curve",
        "trapezoid": "101 points are integrated by trapezoid",
        "trapezoid-to-1": "the curve is drawn on to recall 1 and integrated by trapezoid",
    },
}
FIELDS = ["iou_thresholds", *WORDS]


def _rules(protocol: Protocol, thresholds: tuple[float, ...]) -> Rules:
    cap = {"cap": (protocol.max_detections, protocol.cap_per_image)}
    rules = {"iou_thresholds": thresholds} | cap
    return rules | {name: getattr(protocol, name) for name in WORDS}


class DetectionScorer:
    """For `AP`, each tool's thresholds and 0.5 are tried; `AP50` and `AP75` fix the threshold."""

    def __init__(self, result: Any, measure: Any) -> None:
        self.result: Result = result
        self.judgment = judgment_of(result)
        name = result.canonical(measure or "AP")
        rule, thresholds = result.measures.get(name), result.protocol.iou_thresholds
        if rule is None or rule.recall or rule.size or rule.frequency:
            raise InputError(f"Cannot reconcile {quote(name)}. Use AP, or AP50 or AP75 if scored.")
        self.fixed = rule.threshold is not None or (len(thresholds) == 1 and thresholds != (0.5,))
        thresholds = thresholds if rule.threshold is None else (thresholds[rule.threshold],)
        self.label, self.rules = result.label(name), _rules(result.protocol, thresholds)
        self._matches, self._mean = lru_cache(2)(self._match), cache(self._score)

    def presets(self) -> Iterator[tuple[Preset, Rules]]:
        for tool in TOOLS:
            protocol = choose_protocol(tool.protocol, kind=self.result.protocol.kind)
            if not (protocol.inclusive_pixels and self.judgment.truth.relative):
                reported = dict.fromkeys([protocol.iou_thresholds, (0.5,)])
                for thresholds in [self.rules["iou_thresholds"]] if self.fixed else reported:
                    yield tool, _rules(protocol, thresholds)

    def score(self, rules: Rules) -> float:
        own, (cap, per_image) = self.result.protocol, rules["cap"]
        own = replace(own, size_ranges=own.size_ranges[:1], **{n: rules[n] for n in FIELDS})
        return self._mean(replace(own, max_detections=cap, cap_per_image=per_image))

    def _score(self, protocol: Protocol) -> float:
        matches = self._matches(replace(protocol, interpolation="all"))
        return mean(matches.average_precision(protocol.interpolation).mean(axis=1))

    def _match(self, protocol: Protocol) -> Matches:
        truth, names = self.judgment.truth, self.result.scope.chosen
        chosen = None if names is None else choose_classes(names, truth.classes)
        judgment = judge(truth, self.judgment.detections, protocol, chosen)
        return judgment.matches.capped(protocol.max_detections)

    def describe(self, rule: str, setting: Any) -> tuple[str, str]:
        if rule == "iou_thresholds":
            low, high = (f"{each:g}" for each in (setting[0], setting[-1]))
            if low == high:
                return f"iou={low}", f"AP is taken at IoU {low} alone"
            return f"iou={low}:{high}", f"AP is averaged over IoU {low} to {high}"
        if rule == "cap":
            scope = "image" if setting[1] else "image and class"
            meaning = (
                f"{setting[0]} detections count per {scope}" if setting[0] else "no cap applies"
            )
            return f"max_detections={setting[0] or 0}", meaning
        return f"{rule}={setting}", WORDS[rule][setting]

    def hints(self, target: Target) -> Iterator[str]:
        result = self.result
        for name in result:
            if target.fits(result[name]):
                yield f"Another measure fits: {result.label(name)} is {show(result[name])}."
        for name in {"AP", "AP50"} & set(result):
            if target.fits(value := float(np.nan_to_num(result.values[name]).mean())):
                yield f"With classes that have no objects as 0, {name} is {show(value)}."
        yield "Check that both tools see the same detections: a score cut before saving lowers mAP."
