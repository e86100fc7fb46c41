"""How other tools score detections, as protocols."""

from dataclasses import dataclass, replace

from meanap.core.conventions import Preset, find_preset
from meanap.detection.protocols import ALL_SIZES, PROTOCOLS, Protocol


@dataclass(frozen=True, kw_only=True)
class Tool(Preset):
    """The protocol that a tool follows."""

    protocol: Protocol


_ULTRALYTICS = Protocol(
    "ultralytics",
    size_ranges=(ALL_SIZES,),
    max_detections=300,
    cap_per_image=True,
    interpolation="trapezoid",
    crowds="drop",
    difficult="count",
)
_ULTRALYTICS_8_3 = replace(
    _ULTRALYTICS, name="ultralytics-8.3", interpolation="trapezoid-to-1", second_choice=False
)
_ULTRALYTICS_OMITS = "it drops repeated label rows, and computes IoU in 32 bits on resized images"

TOOLS = [
    Tool("coco", protocol=PROTOCOLS["coco"]),
    Tool("pycocotools", protocol=replace(PROTOCOLS["coco"], difficult="count")),
    Tool("voc", protocol=PROTOCOLS["voc"], aliases=("voc12", "voc2012")),
    Tool("voc07", protocol=PROTOCOLS["voc07"], aliases=("voc2007",)),
    Tool(
        "ultralytics",
        protocol=_ULTRALYTICS,
        omits=_ULTRALYTICS_OMITS,
        aliases=("ultralytics-8.4", "yolo"),
    ),
    Tool("ultralytics-8.3", protocol=_ULTRALYTICS_8_3, omits=_ULTRALYTICS_OMITS),
]


def find_tool(name: str) -> Tool:
    """The preset of a tool, in any letter case.

    >>> find_tool("Ultralytics").protocol.max_detections
    300
    """
    return find_preset(name, TOOLS)
