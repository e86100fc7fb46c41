"""The scores of one detector."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

from meanap.core import lists, result, threads
from meanap.core.checks import check_number
from meanap.core.errors import InputError, UnknownKeyError, plural, quote, sample, suggestion
from meanap.core.result import ByMeasure, defined
from meanap.core.table import Table, show
from meanap.detection import cuts, measures
from meanap.detection.accumulate import Matches
from meanap.detection.cuts import OperatingPoint
from meanap.detection.judge import Judgment
from meanap.detection.measures import Measure
from meanap.detection.protocols import Protocol

CONTENDERS_WORTH_THREADS = 1 << 12
POINT_COLUMNS = ["score cut", "IoU", "TP", "FP", "FN", "precision", "recall", "F1"]
KIND_WORDS = {"box": "boxes", "mask": "masks", "keypoints": "keypoints"}


@dataclass(frozen=True, repr=False, eq=False)
class Scope:
    """What was scored. `digests()` gives a digest of the truth of each image that it declares."""

    image_ids: Sequence[str]
    class_ids: Sequence[str]
    class_names: Sequence[str]
    digests: Callable[[], Mapping[str, bytes]]
    frequencies: Sequence[str] = ()
    chosen: Sequence[str] | None = None


@dataclass(frozen=True)
class Curve:
    """One class's precision-recall curve, with a point at each hit and that hit's score."""

    recall: np.ndarray
    precision: np.ndarray
    interpolated_precision: np.ndarray
    scores: np.ndarray


def mean(values: np.ndarray) -> float:
    """The mean over the classes that have a value."""
    known = values[~np.isnan(values)]
    return float(known.mean()) if len(known) else math.nan


class Result(result.Result):
    """The scores of one detector: `result["AP"]`, `result.per_class["AP50"]["cat"]`.

    A class without objects has NaN and stays outside the means. `matches` holds every judged
    detection after the cap, from which all else is computed. `judgment` says which object each
    took, and has the truth and the detections; it is None in the result of an `Evaluator`.
    """

    task = "detection"
    unit = "class"

    def __init__(
        self,
        name: str,
        protocol: Protocol,
        matches: Matches,
        scope: Scope,
        *,
        judgment: Judgment | None = None,
        score_cut: float | None = None,
        notes: Sequence[str] = (),
    ) -> None:
        if score_cut is not None:
            check_number("score_cut", score_cut)
        self.protocol, self.scope, self.judgment = protocol, scope, judgment
        self.score_cut = score_cut
        self.measures = measures.summary_measures(protocol)
        self.matches, self._uncapped = matches.capped(protocol.max_detections), matches
        self._notes = list(notes)
        each = threads.stream if len(matches.contenders) > CONTENDERS_WORTH_THREADS else map
        self._ap = list(each(self._average_precision, range(len(protocol.size_ranges))))
        self._values = {key: self.class_values(key) for key in self.measures}
        self.counts = {
            "images": matches.n_images,
            "classes": int(np.count_nonzero(self.n_objects)),
            "objects": int(self.n_objects.sum()),
            "detections": len(matches.scores),
        }
        self.settings = protocol.settings() | {"classes": scope.chosen and list(scope.chosen)}
        super().__init__(name, {key: mean(values) for key, values in self._values.items()})

    def _average_precision(self, size: int, weights: np.ndarray | None = None) -> np.ndarray:
        return self.matches.average_precision(self.protocol.interpolation, size, weights)

    def class_values(self, measure: str, weights: np.ndarray | None = None) -> np.ndarray:
        """A measure for each class, optionally with one weight for each of `scope.image_ids`.

        Whole weights give the value on a resample of the images, without matching again.
        """
        rule = ByMeasure(self.measures, self.canonical)[measure]
        if rule.recall:
            return self.matches.recall(rule.size, rule.threshold, rule.cap, weights)
        known = weights is None
        return self._reduced(
            rule, self._ap[rule.size] if known else self._average_precision(rule.size, weights)
        )

    def _reduced(self, rule: Measure, table: np.ndarray) -> np.ndarray:
        values = table.mean(axis=1) if rule.threshold is None else table[:, rule.threshold]
        if rule.frequency:
            return np.where(np.array(self.scope.frequencies, str) == rule.frequency, values, np.nan)
        return values

    @property
    def ids(self) -> Sequence[str]:
        return self.scope.class_names

    @property
    def values(self) -> Mapping[str, np.ndarray]:
        return ByMeasure(self._values, self.canonical)

    @cached_property
    def n_objects(self) -> np.ndarray:
        """For each class, the number of objects that count."""
        return self.matches.n_objects().astype(np.int64)

    @cached_property
    def per_class(self) -> Mapping[str, dict[str, Any]]:
        """Each measure by class name, and likewise the counts `objects` and `detections`."""
        counts = {"objects": self.n_objects, "detections": lists.lengths_of(self.matches.offsets)}
        return self.by_id(self._values | counts)

    @property
    def ap_by_threshold(self) -> np.ndarray:
        """AP over all sizes, with a row per class and a column per IoU threshold."""
        return self._ap[0]

    @cached_property
    def ties(self) -> Mapping[str, tuple[float, float]]:
        rules = {key: m for key, m in self.measures.items() if not m.recall and m.size == 0}
        ends = self.matches.tie_curves()
        worst, best = (self.matches.tabulate(end, self.protocol.interpolation) for end in ends)
        ranges = {
            key: (mean(self._reduced(rule, worst)), mean(self._reduced(rule, best)))
            for key, rule in rules.items()
        }
        return ByMeasure(ranges, self.canonical)

    @cached_property
    def uncapped_ap(self) -> float:
        """AP if there were no cap on the number of detections."""
        if self._uncapped is self.matches:
            return self["AP"]
        return mean(self._uncapped.average_precision(self.protocol.interpolation).mean(axis=1))

    @cached_property
    def fingerprint(self) -> str:
        from hashlib import sha256

        digests = sorted(self.scope.digests().items())
        keyed = (b"%b\0%b" % (key.encode(errors="replace"), digest) for key, digest in digests)
        return sha256(b"".join(keyed)).hexdigest()[:32]

    def canonical(self, measure: Any) -> str:
        return measures.canonical_name(self.protocol, measure)

    def label(self, measure: str) -> str:
        return measures.label(self.protocol, measure)

    def class_index(self, key: Any) -> int:
        """The position in `ids` of a class, given its name or else its id."""
        for known in (self.ids, self.scope.class_ids):
            if str(key) in known:
                return known.index(str(key))
        raise UnknownKeyError(
            f"There is no class {quote(key)} among {sample(self.ids, 10)}."
            + suggestion(str(key), self.ids)
        )

    def threshold_index(self, iou: float | None = None) -> int:
        """The position of an IoU threshold; by default that of 0.5, or else the first."""
        index = self.protocol.threshold_index(0.5 if iou is None else iou)
        if index is None and iou is not None:
            scored = ", ".join(f"{each:g}" for each in self.protocol.iou_thresholds)
            raise InputError(f"The IoU threshold {iou} was not scored. Choose one of {scored}.")
        return index or 0

    @cached_property
    def _curves(self) -> tuple[np.ndarray, ...]:
        curves = self.matches.curves()
        return curves.offsets, curves.recall, curves.precision, curves.interpolated_precision

    def curve(self, key: Any, iou: float | None = None) -> Curve:
        """The precision-recall curve of a class at one IoU threshold, by default 0.5."""
        matches, label, threshold = self.matches, self.class_index(key), self.threshold_index(iou)
        offsets, *columns = self._curves
        index, own = label * matches.n_thresholds + threshold, slice(*matches.groups[label:][:2])
        hits = matches.contenders[own][matches.hits[0, own] >> threshold & 1 > 0]
        recall, precision, best = (each[offsets[index] : offsets[index + 1]] for each in columns)
        return Curve(recall, precision, best, matches.scores[hits])

    def at_cut(self, score_cut: float, iou: float | None = None, key: Any = None) -> OperatingPoint:
        """TP, FP, FN, precision, recall and F1 at a score cut, for all classes or one."""
        threshold = self.threshold_index(iou)
        counts = cuts.counts_at(self.matches, threshold, score_cut)
        own = counts.sum(axis=1) if key is None else counts[:, self.class_index(key)]
        return OperatingPoint(score_cut, self.protocol.iou_thresholds[threshold], *own.tolist())

    def best_f1(self, iou: float | None = None) -> OperatingPoint:
        """The score cut with the best F1 over all classes together."""
        threshold = self.threshold_index(iou)
        score_cut, tp, fp = cuts.best_cut(self.matches, threshold)
        iou = self.protocol.iou_thresholds[threshold]
        return OperatingPoint(score_cut, iou, tp, fp, self.counts["objects"] - tp)

    @cached_property
    def operating_point(self) -> OperatingPoint:
        """The counts at `score_cut`, or without one at the cut with the best F1."""
        return self.best_f1() if self.score_cut is None else self.at_cut(self.score_cut)

    def tables(self) -> list[Table]:
        return Evaluation([self]).tables()

    def list_table(self) -> Table:
        """One row per class, with the counts at the operating point."""
        shown = [
            key for key in ("AP", "AP50", "AP75", self.canonical("AR")) if key in self.measures
        ]
        counts = cuts.counts_at(
            self.matches, self.threshold_index(), self.operating_point.score_cut
        )
        columns = [
            self.n_objects,
            lists.lengths_of(self.matches.offsets),
            *map(self._values.get, shown),
            *counts,
        ]
        rows = zip(self.ids, *(np.asarray(column).tolist() for column in columns), strict=True)
        return Table([self.unit, "objects", "detections", *shown, "TP", "FP", "FN"], list(rows))

    @property
    def notes(self) -> list[str]:
        counts, cap = self.counts, self.protocol.max_detections
        classes = plural(counts["classes"], "class", "classes")
        notes = [
            f"Protocol {self.protocol.name} on {KIND_WORDS[self.protocol.kind]}: "
            f"{plural(counts['objects'], 'object')} of {classes} "
            f"in {plural(counts['images'], 'image')}.",
            *self._notes,
        ]
        notes += self._idle_note()
        if show(self.uncapped_ap) != show(self["AP"]):
            scope = "image" if self.protocol.cap_per_image else "image and class"
            notes.append(
                f"Only {cap} detections count per {scope}. Without that cap, "
                f"{self.label('AP')} is {show(self.uncapped_ap)}: see --max-detections."
            )
        return notes + self.tie_note("AP")

    def _idle_note(self) -> list[str]:
        """A sentence on the false alarms of classes without objects, if there are any."""
        if self.n_objects.all():
            return []
        alarms = cuts.counts_at(self.matches, self.threshold_index(), -math.inf)[1]
        idle = np.flatnonzero(alarms * (self.n_objects == 0)).tolist()
        sentence = (
            f"Outside the mean: {plural(int(alarms[idle].sum()), 'false alarm')} of "
            f"{plural(len(idle), 'class', 'classes')} without objects "
            f"({sample(self.ids[index] for index in idle)})."
        )
        return [sentence] if idle else []

    def to_dict(self, *, per_list: bool = True) -> dict[str, Any]:
        entry = super().to_dict(per_list=per_list)
        if per_list:
            entry["per_class"] |= {key: self.per_class[key] for key in ("objects", "detections")}
        if abs(self.uncapped_ap - self["AP"]) > 0:
            entry["uncapped"] = {"AP": self.uncapped_ap}
        point = self.operating_point.to_dict()
        return entry | {"operating_point": {key: defined(value) for key, value in point.items()}}


class Evaluation(result.Evaluation):
    """Several detectors on one truth: their means, and their counts at a score cut."""

    results: Sequence[Result]

    def __init__(self, results: Sequence[Result], *, per_list: bool = False) -> None:
        super().__init__(results, per_list=per_list)
        for each in results:
            if len(each.matches.contenders) > CONTENDERS_WORTH_THREADS:
                # Every format shows both, so they are worked out side by side.
                threads.parallel(partial(getattr, each), ["ties", "operating_point"])

    def tables(self) -> list[Table]:
        points = (each.operating_point.to_dict().values() for each in self.results)
        rows: list[list[Any]] = [
            [name, *point] for name, point in zip(self.names, points, strict=True)
        ]
        title = "At the score cut" + " with the best F1" * (self.results[0].score_cut is None)
        return [*super().tables(), Table(["system", *POINT_COLUMNS], rows, title)]
