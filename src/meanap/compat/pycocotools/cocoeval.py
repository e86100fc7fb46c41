"""Stands in for `pycocotools.cocoeval`."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np

from meanap.compat.pycocotools import accumulation, steps, summary
from meanap.compat.pycocotools.coco import COCO
from meanap.compat.pycocotools.entries import Cells, Outcomes
from meanap.compat.pycocotools.inputs import Chooser, Inputs
from meanap.compat.pycocotools.overriding import overrides, remember_methods
from meanap.compat.pycocotools.params import Params, class_ids, protocol_of, snapshot
from meanap.core.errors import InputError
from meanap.detection.judge import Judgment, judge

__all__ = ["COCOeval", "Params"]

STEPS = ("_prepare", "computeIoU", "computeOks", "evaluateImg")
DETAILS = ("_gts", "_dts", "ious", "evalImgs")


@dataclass(frozen=True)
class _Pass:
    """One call of `evaluate` that the engine did in one go."""

    datasets: tuple[Any, Any]
    params: Any
    inputs: Inputs
    judgment: Judgment


@remember_methods
class COCOeval:
    """Scores results against the truth: `evaluate()`, `accumulate()`, `summarize()`.

    `evalImgs`, `ious`, `_gts` and `_dts` are built when first used, and may be edited or assigned.
    If a subclass overrides one of the steps of `evaluate`, it goes through them cell by cell.
    """

    _pass: _Pass | None = None

    def __init__(self, cocoGt: Any = None, cocoDt: Any = None, iouType: str = "segm") -> None:
        self.cocoGt, self.cocoDt = cocoGt, cocoDt
        self.params = Params(iouType)
        self._paramsEval: Any = {}
        self.eval: dict[str, Any] = {}
        self.stats: Any = []
        if cocoGt is not None:
            self.params.imgIds = sorted(cocoGt.getImgIds())
            self.params.catIds = sorted(cocoGt.getCatIds())

    @cached_property
    def evalImgs(self) -> Any:
        """An entry or None for each category, size range and image, images varying fastest."""
        if not (done := self._pass):
            return defaultdict(list)
        return Outcomes.of(Cells(done.judgment), done.inputs, done.params).entries()

    @cached_property
    def ious(self) -> dict[tuple, Any]:
        """By image and category, the overlaps of the best detections with the objects."""
        return Cells(self._pass.judgment).overlaps(self._pass.params) if self._pass else {}

    @cached_property
    def _gts(self) -> steps.Groups:
        return self._grouped(is_truth=True)

    @cached_property
    def _dts(self) -> steps.Groups:
        return self._grouped(is_truth=False)

    def _grouped(self, *, is_truth: bool) -> steps.Groups:
        if not (done := self._pass):
            return defaultdict(list)
        return steps.grouped(done.datasets[not is_truth], done.params, is_truth=is_truth)

    def evaluate(self) -> None:
        """Match the results to the truth, for the images and categories in `params`."""
        params, datasets = self.params, (self.cocoGt, self.cocoDt)
        if None in datasets:
            raise InputError("COCOeval needs both cocoGt and cocoDt. Assign the missing one.")
        if params.useSegm is not None:
            params.iouType = "segm" if params.useSegm == 1 else "bbox"
        params.imgIds, params.maxDets = _ascending(params.imgIds), sorted(params.maxDets)
        if params.useCats:
            params.catIds = _ascending(params.catIds)
        protocol = protocol_of(params)
        redrawn = [overrides(each, "annToRLE") for each in datasets if isinstance(each, COCO)]
        if overrides(self, *STEPS) or (protocol.kind == "mask" and any(redrawn)):
            self._evaluate_by_steps()
        else:
            for name in ("_pass", *DETAILS):
                vars(self).pop(name, None)
            inputs = Chooser(self.cocoGt, params, protocol.kind).inputs(self.cocoDt)
            judgment = judge(inputs.truth, inputs.detections, protocol)
            self._pass, self.eval = _Pass(datasets, snapshot(params), inputs, judgment), {}
        self._paramsEval = snapshot(self.params)

    def _evaluate_by_steps(self) -> None:
        self._prepare()
        params, classes = self.params, class_ids(self.params)
        overlaps = self.computeOks if params.iouType == "keypoints" else self.computeIoU
        self.ious = {cell: overlaps(*cell) for cell in product(params.imgIds, classes)}
        self.evalImgs = [
            self.evaluateImg(image, category, bounds, params.maxDets[-1])
            for category, bounds, image in product(classes, params.areaRng, params.imgIds)
        ]

    def _prepare(self) -> None:
        """Group the annotations in `_gts` and `_dts`, and forget earlier results."""
        self._gts = steps.grouped(self.cocoGt, self.params, is_truth=True)
        self._dts = steps.grouped(self.cocoDt, self.params, is_truth=False)
        self._pass, self.evalImgs, self.eval = None, defaultdict(list), {}

    def _cell(self, image: Any, category: Any) -> tuple[list[dict], list[dict]]:
        params = self.params
        return steps.in_cell(self._dts, params, image, category), steps.in_cell(
            self._gts, params, image, category
        )

    def computeIoU(self, imgId: Any, catId: Any) -> Any:
        """The IoU of one cell's best detections with its objects."""
        return steps.overlaps(*self._cell(imgId, catId), self.params, self.params.iouType)

    def computeOks(self, imgId: Any, catId: Any) -> Any:
        """The keypoint similarity of one cell's best detections with its objects."""
        return steps.overlaps(*self._cell(imgId, catId), self.params, "keypoints")

    def evaluateImg(self, imgId: Any, catId: Any, aRng: Any, maxDet: int) -> dict | None:
        """One entry of `evalImgs`, matched by the overlaps in `ious`."""
        detections, objects = self._cell(imgId, catId)
        if not (detections or objects):
            return None
        table, thresholds = self.ious[imgId, catId], self.params.iouThrs
        return steps.judged(detections, objects, table, thresholds, imgId, catId, aRng, maxDet)

    def accumulate(self, p: Any = None) -> None:
        """Fill `eval` with precision, recall and scores, for `p` or else `params`."""
        params, evaluated, done = self.params if p is None else p, self._paramsEval, self._pass
        if not evaluated:
            raise InputError("There is nothing to accumulate. Call evaluate() first.")
        ranges: list[Any]
        if done and "evalImgs" not in vars(self) and _alike(params, evaluated, done.params):
            ranges = [(done.judgment.matches, size) for size in range(len(params.areaRng))]
        else:
            ranges = list(accumulation.of_entries(self.evalImgs, evaluated, params))
        self.eval = accumulation.tabulate(ranges, params, max(evaluated.maxDets))

    def summarize(self) -> None:
        """Print COCO's figures, and keep them in `stats`."""
        if not self.eval:
            raise InputError("There is nothing to summarize. Call accumulate() first.")
        figures = summary.figures(self.params)
        self.stats = np.array([figure.value(self.eval, self.params) for figure in figures])
        for figure, value in zip(figures, self.stats, strict=True):
            print(figure.line(value, self.params))


def _ascending(ids: Any) -> list:
    return sorted(set(np.ravel(ids).tolist()))


def _alike(*settings: Any) -> bool:
    first, *others = ([*accumulation.axes(each), len(each.iouThrs)] for each in settings)
    return all(other == first for other in others)
