"""The rules of a benchmark, as data for the one matcher."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from meanap.core.curves import INTERPOLATIONS
from meanap.core.errors import InputError, check_choice, quote

KINDS = ("box", "mask", "keypoints")
MAX_THRESHOLDS = 64
MAX_SIZE_RANGES = 16

SizeRange = tuple[str, float, float]

# These very floats are COCO's: the ninth lies just below 0.9.
COCO_THRESHOLDS = tuple(np.linspace(0.5, 0.95, 10).tolist())
ALL_SIZES = ("all", 0.0, 1e10)
COCO_SIZES = (ALL_SIZES, ("s", 0.0, 32.0**2), ("m", 32.0**2, 96.0**2), ("l", 96.0**2, 1e10))
# Nose, then left and right eye, ear, shoulder, elbow, wrist, hip, knee and ankle.
COCO_SIGMAS = tuple(
    (np.repeat([0.26, 0.25, 0.35, 0.79, 0.72, 0.62, 1.07, 0.87, 0.89], 2)[1:] / 10).tolist()
)


@dataclass(frozen=True)
class Protocol:
    """How detections are matched and scored. The defaults are COCO's, for boxes.

    - `size_ranges`: the name and inclusive bounds of each range of areas; the first gives `AP`.
    - `max_detections`: the cap, or None. It holds per image and class, or per image.
    - `second_choice`: a detection takes the best free object, and not the best, free or not.
    - `inclusive_pixels`: boxes are one pixel wider and higher than their corners are apart.
    - `crowds`: they `absorb` the detections inside them; or `ignore`, `count` or `drop` them.
    - `difficult`: `ignore` or `count` the objects marked as difficult or to be ignored.
    - `federated`: a class counts only in the images that were checked for it.
    """

    name: str = "coco"
    kind: str = "box"
    iou_thresholds: tuple[float, ...] = COCO_THRESHOLDS
    size_ranges: tuple[SizeRange, ...] = COCO_SIZES
    max_detections: int | None = 100
    cap_per_image: bool = False
    interpolation: str = "101"
    second_choice: bool = True
    inclusive_pixels: bool = False
    crowds: str = "absorb"
    difficult: str = "ignore"
    federated: bool = False
    pool_classes: bool = False
    sigmas: tuple[float, ...] = ()

    def __post_init__(self) -> None:
        check_choice("kind", self.kind, KINDS)
        check_choice("interpolation", self.interpolation, INTERPOLATIONS)
        check_choice("crowds", self.crowds, ("absorb", "ignore", "count", "drop"))
        check_choice("difficult", self.difficult, ("ignore", "count"))
        if not 0 < len(self.iou_thresholds) <= MAX_THRESHOLDS:
            raise InputError(f"Give 1 to {MAX_THRESHOLDS} IoU thresholds.")
        if not all(0 <= threshold <= 1 for threshold in self.iou_thresholds):
            raise InputError("IoU thresholds lie between 0 and 1, such as 0.5 or 0.5:0.95.")
        if not 0 < len(self.size_ranges) <= MAX_SIZE_RANGES:
            raise InputError(f"Give at most {MAX_SIZE_RANGES - 1} size ranges.")
        if not all(low <= high for _, low, high in self.size_ranges):
            raise InputError("A size range goes from the lower area to the higher.")
        if self.sigmas and (self.kind != "keypoints" or not all(s > 0 for s in self.sigmas)):
            raise InputError("sigmas are numbers above 0, and need the kind keypoints.")

    @property
    def floors(self) -> np.ndarray:
        """The overlap that each threshold asks for. That of 1 forgives rounding."""
        return np.minimum(self.iou_thresholds, 1 - 1e-10)

    def threshold_index(self, threshold: float) -> int | None:
        """Which of the thresholds this is, if any."""
        near = (i for i, own in enumerate(self.iou_thresholds) if abs(own - threshold) < 1e-9)
        return next(near, None)

    def settings(self) -> dict[str, Any]:
        """The rules as plain values."""
        rules = {name: value for name, value in vars(self).items() if name != "name"}
        return {"protocol": self.name} | rules | {
            "iou_thresholds": list(self.iou_thresholds),
            "size_ranges": {name: [low, high] for name, low, high in self.size_ranges},
            "sigmas": list(self.sigmas),
        }  # fmt: skip


_VOC = Protocol(
    "voc",
    iou_thresholds=(0.5,),
    size_ranges=(ALL_SIZES,),
    max_detections=None,
    interpolation="all",
    second_choice=False,
    inclusive_pixels=True,
    crowds="ignore",
)
PROTOCOLS = {
    "coco": Protocol(),
    "voc": _VOC,
    "voc07": replace(_VOC, name="voc07", interpolation="11"),
    "lvis": Protocol(
        "lvis", max_detections=300, cap_per_image=True, crowds="count", federated=True
    ),
}


def choose_protocol(
    protocol: str | Protocol = "coco",
    *,
    kind: str | None = None,
    iou_thresholds: str | float | Sequence[float] | None = None,
    max_detections: int | None = None,
    size_ranges: str | Mapping[str, Sequence[float]] | None = None,
    interpolation: str | int | None = None,
    pool_classes: bool | None = None,
    difficult: str | None = None,
    sigmas: str | Sequence[float] | None = None,
) -> Protocol:
    """A protocol with the options that are not None applied.

    >>> choose_protocol("voc", iou_thresholds="0.5:0.7:0.1").iou_thresholds
    (0.5, 0.6, 0.7)
    """
    if not isinstance(protocol, Protocol):
        check_choice("protocol", str(protocol).lower(), PROTOCOLS)
        protocol = PROTOCOLS[protocol.lower()]
    changes: dict[str, Any] = {"kind": kind, "pool_classes": pool_classes, "difficult": difficult}
    if kind == "keypoints" and protocol.kind != kind:
        changes["sigmas"] = COCO_SIGMAS
        if protocol.name == "coco":
            changes |= {"max_detections": 20, "size_ranges": (ALL_SIZES, *COCO_SIZES[2:])}
    if iou_thresholds is not None:
        changes["iou_thresholds"] = _thresholds(iou_thresholds)
    if size_ranges is not None:
        changes["size_ranges"] = _size_ranges(size_ranges)
    if interpolation is not None:
        changes["interpolation"] = str(interpolation)
    if sigmas is not None:
        changes["sigmas"] = _numbers(sigmas, "sigmas")
    changes = {name: value for name, value in changes.items() if value is not None}
    if max_detections is not None:
        if not isinstance(max_detections, int | np.integer) or max_detections < 0:
            raise InputError("max_detections is one whole number, or 0 for no cap.")
        changes["max_detections"] = int(max_detections) or None
    return replace(protocol, **changes)


def _numbers(given: Any, option: str, separator: str = ",") -> tuple[float, ...]:
    try:
        items = given.split(separator) if isinstance(given, str) else np.ravel(given)
        numbers = tuple(map(float, items))
    except (TypeError, ValueError):
        numbers = ()
    if not numbers or np.isnan(numbers).any():
        raise InputError(f"{option} cannot be {quote(given)}. Give numbers, such as 0.5,0.75.")
    return numbers


def _thresholds(given: Any) -> tuple[float, ...]:
    if not (isinstance(given, str) and ":" in given):
        return tuple(sorted(set(_numbers(given, "iou_thresholds"))))
    low, high, step, *rest = (*_numbers(given, "iou_thresholds", ":"), 0.05)
    if step > high:  # COCO's own notation has the step in the middle.
        high, step = step, high
    steps = (high - low) / step if step > 0 else -1
    if len(rest) > 1 or not 0 <= steps < MAX_THRESHOLDS or abs(steps - round(steps)) > 1e-6:
        raise InputError(
            f"iou_thresholds cannot be {quote(given)}. Write LOW:HIGH or LOW:HIGH:STEP, "
            f"such as 0.5:0.95:0.05, for up to {MAX_THRESHOLDS} even steps."
        )
    return tuple(np.linspace(low, high, round(steps) + 1).tolist())


def _size_ranges(given: str | Mapping[str, Sequence[float]]) -> tuple[SizeRange, ...]:
    bounds: Any = given
    if isinstance(given, str):
        bounds = dict(part.strip().partition("=")[::2] for part in given.split(",") if part)
    ranges = {"all": ALL_SIZES}
    for name, ends in bounds.items() if isinstance(bounds, Mapping) else [("", "")]:
        numbers = _numbers(ends, "size_ranges", ":") if str(ends) else ()
        if len(numbers) != 2 or not str(name)[:1].isalpha():
            raise InputError(
                f"size_ranges cannot be {quote(given)}. Give names and areas in square pixels, "
                "such as tiny=0:256,big=256:inf or {'tiny': (0, 256)}."
            )
        ranges[name] = (name, max(numbers[0], 0.0), min(numbers[1], ALL_SIZES[2]))
    return tuple(ranges.values())
