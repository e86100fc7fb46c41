"""Names the mistake behind each false alarm and each missed object, as TIDE does.

TIDE is by Bolya, Foley, Hays and Hoffman (ECCV 2020).
"""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from meanap.core.errors import InputError
from meanap.detection.judge import Judgment
from meanap.detection.result import Result

BACKGROUND_IOU = 0.1


class Kind(IntEnum):
    """What a detection is. The mistakes are in the order in which TIDE lists them."""

    wrong_class = 0
    localisation = 1
    both = 2
    duplicate = 3
    background = 4
    hit = 5
    ignored = 6

    @property
    def words(self) -> str:
        """As a table shows it."""
        longer = {"localisation": "poor localisation", "both": "wrong class and place"}
        return longer.get(self.name, self.name.replace("_", " "))


@dataclass(frozen=True)
class Mistakes:
    """What happened at one IoU threshold, by the positions of `Matches` and the rows of the truth.

    Per detection: its `kind`, and the `target` object that it hit or nearly did, or -1. One that
    counts neither way, such as one inside a crowd, is not `counted`, but keeps the kind of its
    mistake: put right, it would be a hit. `rescuers` are, for each object without a hit, the best
    detection of the wrong class or place. Per object: whether it was `sought` and `found`.
    """

    kind: np.ndarray
    target: np.ndarray
    counted: np.ndarray
    rescuers: np.ndarray
    sought: np.ndarray
    found: np.ndarray

    @property
    def missed(self) -> np.ndarray:
        """Which objects no detection found or nearly found."""
        missed = self.sought & ~self.found
        missed[self.target[self.rescuers]] = False
        return missed


def judgment_of(result: Result) -> Judgment:
    """The boxes behind a result."""
    if result.judgment is None:
        raise InputError(
            "This result keeps only outcomes, not the boxes or masks behind them. "
            "Score the detections with meanap.detection.evaluate."
        )
    return result.judgment


def find_mistakes(result: Result, threshold: int) -> Mistakes:
    """Classify every detection and object at the IoU threshold with this index."""
    judgment, matches, protocol = judgment_of(result), result.matches, result.protocol
    floor, n = protocol.floors[threshold], len(matches.scores)
    hit, alarm = matches.outcomes(threshold)
    sought = (judgment.object_labels >= 0) & (judgment.object_sizes & 1 > 0)
    taken = judgment.objects(threshold)
    found = np.zeros(len(sought), bool)
    found[taken[hit]] = True

    pairs = judgment.image_overlaps(min(BACKGROUND_IOU, floor))
    labels = np.searchsorted(matches.offsets, pairs.detections, "right") - 1
    same_class = judgment.object_labels[pairs.objects] == labels
    open_pairs = sought[pairs.objects] & ~hit[pairs.detections]

    def nearest(among: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each detection's highest overlap among some pairs, and the first object that has it."""
        detections, objects, values = (column[among] for column in vars(pairs).values())
        best, target = np.full(n, -1.0), np.full(n, len(sought), objects.dtype)
        np.maximum.at(best, detections, values)
        top = values == best[detections]
        np.minimum.at(target, detections[top], objects[top])
        return best, target

    own, own_target = nearest(open_pairs & same_class)
    other, other_target = nearest(open_pairs & ~same_class)
    rules = [
        (hit, Kind.hit, taken),
        (matches.places >= (protocol.max_detections or np.inf), Kind.ignored, -1),
        ((own >= BACKGROUND_IOU) & (own <= floor), Kind.localisation, own_target),
        (other >= floor, Kind.wrong_class, other_target),
        (own >= floor, Kind.duplicate, own_target),
        (other > BACKGROUND_IOU, Kind.both, other_target),
    ]
    conditions, kinds, targets = map(list, zip(*rules, strict=True))
    kind = np.select(conditions, kinds, Kind.background).astype(np.int8)
    target = np.select(conditions, targets, -1)

    near = np.flatnonzero((kind == Kind.localisation) | (kind == Kind.wrong_class))
    near = near[~found[target[near]]]
    near = near[np.lexsort([judgment.rows[near], -matches.scores[near]])]
    rescuers = near[np.unique(target[near], return_index=True)[1]]
    return Mistakes(kind, target, hit | alarm, rescuers, sought, found)
