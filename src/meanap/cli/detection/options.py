"""The flags that every detection command shares."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from click import Option

from meanap.cli.flags import one_of, shared_flags
from meanap.io.files import system_names

if TYPE_CHECKING:
    from meanap.detection.result import Result

# Each is the keyword of `meanap.detection.evaluate` with the same name.
detection_flags = shared_flags(
    Option(
        ["--kind"], type=one_of("box", "mask", "keypoints"), help="What to compare. [default: box]"
    ),
    Option(
        ["--protocol"],
        type=one_of("coco", "voc", "voc07", "lvis"),
        help="Whose rules to follow. [default: those of the truth's format]",
    ),
    Option(["--like"], metavar="TOOL", help="Follow a tool's conventions, such as ultralytics."),
    Option(
        ["--iou-thresholds", "--iou"], metavar="LIST", help="Such as 0.5, 0.5,0.75 or 0.5:0.95."
    ),
    Option(
        ["--max-detections"],
        type=int,
        metavar="N",
        help="The cap per image and class, or for LVIS per image; 0 for none.",
    ),
    Option(["--size-ranges"], metavar="LIST", help="Areas, such as tiny=0:256,big=256:inf."),
    Option(
        ["--interpolation"],
        type=one_of("101", "11", "all", "none"),
        help="The points of recall that AP averages.",
    ),
    Option(["--classes"], metavar="LIST", help="Score only these, such as person,car."),
    Option(["--pool-classes"], is_flag=True, help="Treat all classes as one."),
    Option(
        ["--difficult"],
        type=one_of("ignore", "count"),
        help="An object marked as difficult or to be ignored. [default: ignore]",
    ),
    Option(["--sigmas"], metavar="LIST", help="The tolerance of each keypoint. [default: COCO's]"),
    Option(
        ["--score-cut"],
        type=float,
        metavar="SCORE",
        help="Count TP, FP and FN from this score on; AP is unchanged. [default: best F1]",
    ),
    Option(
        ["--unknown"],
        type=one_of("error", "ignore"),
        help="A detection of an image or class that the truth lacks. [default: error]",
    ),
    Option(["--class-offset"], type=int, metavar="N", help="Add this to the detections' classes."),
    Option(["--class-map"], metavar="FILE", help="Class names, a table of from and to, or coco80."),
    Option(
        ["--box-format"],
        type=one_of("xyxy", "xywh", "cxcywh"),
        help="The boxes in text files. [default: xyxy]",
    ),
    Option(["--split"], metavar="NAME", help="The split of a data.yaml. [default: val]"),
    Option(["--image-sizes"], metavar="FILE", help="A table of stem, width and height."),
)


def score_detections(truth: str, paths: Sequence[str], options: dict[str, Any]) -> "list[Result]":
    """Score each of some detectors against a truth that is read once."""
    from meanap.detection import evaluate, load_truth

    options = dict(options)
    reading = {name: options.pop(name, None) for name in ("split", "image_sizes")}
    kind = options.get("kind", "box")
    loaded = load_truth(truth, kind=kind, box_format=options.get("box_format"), **reading)
    results = [evaluate(loaded, path, **options) for path in paths]
    if len({result.name for result in results}) < len(results):
        for result, name in zip(results, system_names(paths), strict=True):
            result.name = name
    return results
