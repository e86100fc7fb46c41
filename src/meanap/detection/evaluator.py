"""mAP in a training loop: batches are matched as they come, and only their outcomes are kept."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from meanap.core import lists
from meanap.core.errors import InputError, check_choice, quote
from meanap.core.ids import as_text
from meanap.detection.accumulate import Matches, Objects
from meanap.detection.align import align
from meanap.detection.data import Classes, ascending
from meanap.detection.formats import batches, columns
from meanap.detection.judge import judge
from meanap.detection.order import by_group
from meanap.detection.protocols import Protocol, choose_protocol
from meanap.detection.result import Result
from meanap.detection.scoring import choose_classes, scope_of


@dataclass(frozen=True, repr=False, eq=False)
class _Part:
    """The matches of one batch. An image's id is None once another part is known to hold it."""

    image_ids: Sequence[str | None]
    digests: list[bytes]
    class_ids: list[str]
    matches: Matches


class Evaluator:
    """Scores a detector batch by batch, with the same result as `evaluate` on all at once.

    `class_names` is a list or a dict that names the labels. The other options are `evaluate`'s.
    An evaluator can be pickled, and merged with those of other processes.

    >>> evaluator = Evaluator()
    >>> evaluator.update(
    ...     [{"boxes": [[0, 0, 10, 6]], "scores": [0.9], "labels": [1]}],
    ...     [{"boxes": [[0, 0, 10, 10]], "labels": [1]}],
    ... )
    >>> evaluator.compute()["mAP@0.5"]
    1.0
    """

    def __init__(
        self,
        *,
        kind: str | None = None,
        protocol: str | Protocol = "coco",
        box_format: str = "xyxy",
        class_names: Sequence[str] | Mapping[Any, str] = (),
        classes: str | Sequence[Any] | None = None,
        score_cut: float | None = None,
        name: str = "detections",
        **rules: Any,
    ) -> None:
        check_choice("box_format", box_format, columns.BOX_FORMATS)
        self.protocol = choose_protocol(protocol, kind=kind, **rules)
        self.box_format, self.score_cut, self.name = box_format, score_cut, name
        named = class_names.items() if isinstance(class_names, Mapping) else enumerate(class_names)
        self._names = {as_text(label): str(text) for label, text in named}
        self._wanted = None if classes is None else self._ids_of(classes)
        self.reset()

    def reset(self) -> None:
        """Forget all images."""
        self._parts: list[_Part] = []
        self._digests: dict[str, bytes] = {}
        self._has_ids: bool | None = None

    def update(self, detections: Sequence[Mapping], truth: Sequence[Mapping]) -> None:
        """Match a batch: two lists with one dict per image, of arrays or tensors on any device.

        Both have `labels`, and `boxes`, `masks` or `keypoints`. Detections have `scores`; the truth
        may have `iscrowd` and `area`. Given an `image_id`, an image that comes again counts once.
        Without, images are numbered as they come. A batch that is refused changes nothing.
        """
        given = batches.paired_ids(detections, truth)
        ids = given or [str(len(self._digests) + index) for index in range(len(truth))]
        # An image that is in the batch again waits for the next round.
        rounds: dict[int, dict[str, int]] = {}
        turns: dict[str, int] = {}
        for index, key in enumerate(ids):
            turns[key] = turns.get(key, 0) + 1
            rounds.setdefault(turns[key], {})[key] = index
        parts = [
            self._match(
                list(each), *([side[i] for i in each.values()] for side in (detections, truth))
            )
            for each in rounds.values()
        ]
        self._add(parts, has_ids=given is not None)

    def merge(self, *others: "Evaluator") -> "Evaluator":
        """Add the images of other evaluators, and return this one."""
        for other in others:
            if (other.protocol, other._wanted) != (self.protocol, self._wanted):
                raise InputError("These evaluators have different options. Create them alike.")
            self._add(other._parts, has_ids=bool(other._has_ids))
        return self

    def compute(self) -> Result:
        """The scores on all images so far. More may be added afterwards."""
        if not self._parts:
            raise InputError("The evaluator has seen no image. Call update first.")
        keys = list(self._digests)
        image_ids = [keys[index] for index in ascending(keys)]
        classes = self._classes({key for part in self._parts for key in part.class_ids})
        chosen = None if self._wanted is None else self._chosen(classes)
        digests = self._digests.copy()
        scope = scope_of(image_ids, classes, chosen, self.protocol, digests.copy)
        matches = _joined(self._parts, image_ids, scope.class_ids, self.protocol.pool_classes)
        return Result(self.name, self.protocol, matches, scope, score_cut=self.score_cut)

    def __repr__(self) -> str:
        return (
            f"<Evaluator {self.protocol.name}, {self.protocol.kind}: {len(self._digests):,} images>"
        )

    def _classes(self, seen: set[str]) -> Classes:
        ids = sorted({*seen, *self._names, *(self._wanted or ())})
        return columns.sorted_classes(
            ids, [self._names.get(key, key) for key in ids], declared=True
        )

    def _ids_of(self, wanted: str | Sequence[Any]) -> set[str]:
        if not self._names:
            keys = wanted.split(",") if isinstance(wanted, str) else wanted
            return {as_text(key).strip() for key in keys}
        named = Classes(list(self._names), list(self._names.values()))
        return {named.ids[index] for index in choose_classes(wanted, named)}

    def _chosen(self, classes: Classes) -> np.ndarray:
        return np.flatnonzero([key in (self._wanted or ()) for key in classes.ids])

    def _match(
        self, ids: list[str], detections: Sequence[Mapping], objects: Sequence[Mapping]
    ) -> _Part:
        kind = self.protocol.kind
        found = batches.read_detections(detections, ids, self.box_format, kind)
        truth, aligned = align(batches.read_truth(objects, ids, self.box_format), found, "", kind)
        chosen = None if self._wanted is None else self._chosen(truth.classes)
        class_ids = truth.classes.ids if chosen is None else [truth.classes.ids[i] for i in chosen]
        matches = judge(truth, aligned, self.protocol, chosen).matches
        return _Part(truth.images.ids, truth.digests(kind), class_ids, matches)

    def _add(self, parts: Sequence[_Part], *, has_ids: bool) -> None:
        if parts and self._has_ids not in (None, has_ids):
            raise InputError("Only some images have an image_id. Give it for all or for none.")
        new: dict[str, bytes] = {}
        accepted = []
        for part in parts:
            kept: list[str | None] = []
            for key, digest in zip(part.image_ids, part.digests, strict=True):
                key = key if has_ids else str(len(self._digests) + len(new))
                earlier = digest if key is None else self._digests.get(key) or new.get(key)
                if earlier not in (None, digest):
                    raise InputError(
                        f"The image_id {quote(key)} has come with two different truths. "
                        "Give each image its own id, across all processes."
                    )
                kept.append(key if earlier is None else None)
                if key is not None and earlier is None:
                    new[key] = digest
            accepted.append(replace(part, image_ids=kept))
        self._parts += accepted
        self._digests |= new
        self._has_ids = has_ids if parts else self._has_ids


def _joined(
    parts: Sequence[_Part], image_ids: Sequence[str], class_ids: Sequence[str], pooled: bool
) -> Matches:
    """The matches of all parts, ranked together."""
    image_index = {key: index for index, key in enumerate(image_ids)}
    class_index = {key: index for index, key in enumerate(class_ids)}
    images, labels, object_images, object_labels, contenders = [], [], [], [], []
    count = 0
    for part in parts:
        own = part.matches
        image = np.array(
            [-1 if key is None else image_index[key] for key in part.image_ids], np.int32
        )
        label = np.array([0] if pooled else [class_index[key] for key in part.class_ids], np.int32)
        images.append(image.take(own.images))
        labels.append(lists.spread(label, own.offsets))
        object_images.append(image.take(own.objects.images))
        object_labels.append(label.take(own.objects.labels))
        contenders.append(own.contenders + count)
        count += len(own.scores)

    def whole(name: str, axis: int = 0) -> np.ndarray:
        return np.concatenate([getattr(part.matches, name) for part in parts], axis)

    object_sizes = [part.matches.objects.sizes for part in parts]
    objects = list(map(np.concatenate, (object_images, object_labels, object_sizes)))
    unranked = Matches(
        n_images=len(image_ids),
        objects=Objects(*(column[objects[0] >= 0] for column in objects)),
        offsets=np.zeros(1, np.int64),
        scores=whole("scores"),
        images=np.concatenate(images),
        places=whole("places"),
        sizes=whole("sizes"),
        contenders=np.concatenate(contenders),
        hits=whole("hits", 1),
        excused=whole("excused", 1),
        duplicates=whole("duplicates"),
    )
    by_image, offsets = by_group(unranked.images + 1, len(image_ids) + 1)
    return unranked.ranked(by_image[offsets[1] :], np.concatenate(labels), len(class_ids))
