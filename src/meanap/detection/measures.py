"""The numbers of a summary, and their names."""

import re
from dataclasses import dataclass

from meanap.core.errors import InputError
from meanap.detection.protocols import Protocol

FREQUENCIES = "rcf"
SMALLER_CAPS = (1, 10)


@dataclass(frozen=True)
class Measure:
    """AP or recall in one size range, at one threshold or averaged over all of them.

    `cap` lowers the protocol's. `frequency` restricts the mean to one of LVIS's groups of classes.
    """

    recall: bool = False
    threshold: int | None = None
    size: int = 0
    cap: int | None = None
    frequency: str | None = None


def summary_measures(protocol: Protocol) -> dict[str, Measure]:
    """A protocol's measures by name, in the order of its benchmark.

    >>> " ".join(summary_measures(Protocol()))
    'AP AP50 AP75 APs APm APl AR1 AR10 AR100 ARs ARm ARl'
    """
    indices = {"50": protocol.threshold_index(0.5), "75": protocol.threshold_index(0.75)}
    named = [(name, index) for name, index in indices.items() if index is not None]
    sizes = [(name, index) for index, (name, _, _) in enumerate(protocol.size_ranges)][1:]
    cap = protocol.max_detections
    measures = [("AP", Measure())]
    measures += [(f"AP{name}", Measure(threshold=index)) for name, index in named]
    measures += [(f"AP{name}", Measure(size=index)) for name, index in sizes]
    if protocol.federated and not protocol.pool_classes:
        measures += [(f"AP{group}", Measure(frequency=group)) for group in FREQUENCIES]
    if protocol.kind == "keypoints":
        measures += [("AR", Measure(True))]
        measures += [(f"AR{name}", Measure(True, threshold=index)) for name, index in named]
    else:
        smaller = [c for c in SMALLER_CAPS if cap and c < cap and not protocol.cap_per_image]
        measures += [(f"AR{each}", Measure(True, cap=each)) for each in smaller]
        measures += [(f"AR{cap or ''}", Measure(True))]
    measures += [(f"AR{name}", Measure(True, size=index)) for name, index in sizes]
    if len({name.lower() for name, _ in measures}) < len(measures):
        raise InputError("Two measures would share a name. Rename the size ranges.")
    return dict(measures)


def label(protocol: Protocol, name: str) -> str:
    """What tables call a mean.

    >>> label(Protocol(), "AP"), label(Protocol(), "AP50")
    ('mAP@0.5:0.95', 'mAP@0.5')
    """
    thresholds = protocol.iou_thresholds
    if name != "AP":
        return {"AP50": "mAP@0.5", "AP75": "mAP@0.75"}.get(name, name)
    if len(thresholds) > 1:
        return f"mAP@{min(thresholds):g}:{max(thresholds):g}"
    return "mAP" if thresholds[0] in (0.5, 0.75) else f"mAP@{thresholds[0]:g}"


def canonical_name(protocol: Protocol, typed: object) -> str:
    """The name of a measure from any of its spellings, or else the text as it is.

    >>> [canonical_name(Protocol(), name) for name in ["mAP50-95", "map@.5", "mar_100", "AP_small"]]
    ['AP', 'AP50', 'AR100', 'APs']
    """
    names = list(summary_measures(protocol))
    spellings = {_plain(label(protocol, name)): name for name in names}
    spellings |= {_plain(name): name for name in names}
    whole_recall = f"AR{protocol.max_detections or ''}"
    for spelling in ("ar", whole_recall.lower()):
        spellings.setdefault(spelling, "AR" if "AR" in names else whole_recall)
    for word in ("small", "medium", "large"):
        for name in {f"AP{word[0]}", f"AR{word[0]}"} & set(names):
            spellings.setdefault(name[:2].lower() + word, name)
    return spellings.get(_plain(str(typed)), str(typed))


def _plain(name: str) -> str:
    percent = re.sub(r"0?\.(\d+)", lambda found: found[1].ljust(2, "0"), name.lower())
    return re.sub(r"^m(?=a[pr])|[\W_]", "", percent)
