"""Mean Average Precision for object detection: boxes, masks and keypoints."""

from typing import TYPE_CHECKING

from meanap.core.lazy import exports

if TYPE_CHECKING:
    from meanap.detection.data import Truth as Truth
    from meanap.detection.evaluator import Evaluator as Evaluator
    from meanap.detection.formats import load_truth as load_truth
    from meanap.detection.protocols import Protocol as Protocol
    from meanap.detection.result import Result as Result
    from meanap.detection.scoring import evaluate as evaluate

__getattr__, __dir__, __all__ = exports(
    __name__,
    {
        "data": ["Truth"],
        "evaluator": ["Evaluator"],
        "formats": ["load_truth"],
        "protocols": ["Protocol"],
        "result": ["Result"],
        "scoring": ["evaluate"],
    },
)
