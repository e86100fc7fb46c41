"""The settings of an evaluation, and the protocol that they make."""

from copy import copy
from typing import Any

import numpy as np

from meanap.core.curves import RECALL_LEVELS
from meanap.core.errors import check_choice
from meanap.detection.protocols import Protocol, choose_protocol

KINDS = {"segm": "mask", "bbox": "box", "keypoints": "keypoints"}
SIZE_LABELS = {"all": "all", "s": "small", "m": "medium", "l": "large"}


class Params:
    """What `COCOeval` evaluates, and how. Every field may be assigned."""

    def __init__(self, iouType: str = "segm") -> None:
        check_choice("iouType", iouType, KINDS)
        if iouType == "keypoints":
            self.setKpParams()
        else:
            self.setDetParams()
        self.iouType = iouType
        self.useSegm: int | None = None

    def setDetParams(self) -> None:
        """Take COCO's settings for boxes and masks."""
        self._follow(choose_protocol("coco"), lower_caps=[1, 10])

    def setKpParams(self) -> None:
        """Take COCO's settings for keypoints."""
        protocol = choose_protocol("coco", kind="keypoints")
        self._follow(protocol, lower_caps=[])
        self.kpt_oks_sigmas = np.array(protocol.sigmas)

    def _follow(self, protocol: Protocol, lower_caps: list[int]) -> None:
        self.imgIds: list = []
        self.catIds: list = []
        self.iouThrs = np.array(protocol.iou_thresholds)
        self.recThrs = RECALL_LEVELS[protocol.interpolation].copy()
        self.maxDets: list = [*lower_caps, protocol.max_detections]
        self.areaRng = [[int(low), high] for _, low, high in protocol.size_ranges]
        self.areaRngLbl = [SIZE_LABELS[name] for name, _, _ in protocol.size_ranges]
        self.useCats = 1


def snapshot(params: Any) -> Any:
    """A copy that later changes do not reach; many times quicker than `deepcopy`."""
    frozen = copy(params)
    vars(frozen).update((n, v.copy()) for n, v in vars(params).items() if hasattr(v, "copy"))
    frozen.areaRng = list(map(copy, params.areaRng))
    return frozen


def class_ids(params: Any) -> list:
    """The categories that results are given for: -1 stands for all of them together."""
    return list(params.catIds) if params.useCats else [-1]


def protocol_of(params: Any) -> Protocol:
    """COCO's rules with these settings. As in pycocotools, an object's `ignore` has no effect."""
    check_choice("iouType", params.iouType, KINDS)
    kind = KINDS[params.iouType]
    return Protocol(
        kind=kind,
        iou_thresholds=tuple(np.ravel(params.iouThrs).tolist()),
        size_ranges=tuple(("", low, high) for low, high in params.areaRng),
        max_detections=max(params.maxDets),
        difficult="count",
        pool_classes=not params.useCats,
        sigmas=tuple(np.ravel(params.kpt_oks_sigmas).tolist()) if kind == "keypoints" else (),
    )
