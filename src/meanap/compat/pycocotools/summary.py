"""The figures of `COCOeval.stats`, and the lines that show them."""

from typing import Any, NamedTuple

import numpy as np

from meanap.compat.pycocotools.accumulation import UNDEFINED

TITLES = {"precision": "Average Precision  (AP)", "recall": "Average Recall     (AR)"}


class Figure(NamedTuple):
    """A mean over one array of `eval`, at one IoU threshold or at all."""

    array: str
    cap: int
    threshold: float | None = None
    size: str = "all"

    def value(self, tables: dict[str, Any], params: Any) -> float:
        """The mean of the values that are defined."""
        values = tables[self.array]
        sizes = [at for at, label in enumerate(params.areaRngLbl) if label == self.size]
        values = values[..., sizes, list(params.maxDets).index(self.cap)]
        if self.threshold is not None:
            values = values[np.isclose(params.iouThrs, self.threshold, rtol=0, atol=1e-9)]
        defined = values[values > UNDEFINED]
        return defined.mean() if defined.size else UNDEFINED

    def line(self, value: float, params: Any) -> str:
        ends = (
            [params.iouThrs[0], params.iouThrs[-1]] if self.threshold is None else [self.threshold]
        )
        overlap = ":".join(f"{end:.2f}" for end in ends)
        settings = f"IoU={overlap:<9} | area={self.size:>6} | maxDets={self.cap:>3}"
        return f" {TITLES[self.array]} @[ {settings} ] = {value:.3f}"


def figures(params: Any) -> list[Figure]:
    """COCO's twelve figures, or its ten for keypoints.

    Where the cap that COCO asks for was not evaluated, the highest one stands in.
    """
    caps = list(params.maxDets)
    if params.iouType == "keypoints":
        cap = 20 if 20 in caps else caps[-1]
        cuts = [(None, "all"), (0.5, "all"), (0.75, "all"), (None, "medium"), (None, "large")]
        return [Figure(array, cap, *cut) for array in TITLES for cut in cuts]
    low, middle, high = [*caps, caps[-1], caps[-1]][:3]
    sizes = ("small", "medium", "large")
    return [
        Figure("precision", 100 if 100 in caps else high),
        *(Figure("precision", high, threshold) for threshold in (0.5, 0.75)),
        *(Figure("precision", high, size=size) for size in sizes),
        *(Figure("recall", cap) for cap in (low, middle, high)),
        *(Figure("recall", high, size=size) for size in sizes),
    ]
