"""The entries of `evalImgs`: what happened in one image, to one class, in one size range.

There are a million of them for COCO's validation set, and most are only passed along to
`accumulate`. So each points into the arrays of its evaluation until someone looks inside it.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from meanap.compat.pycocotools.inputs import Inputs
from meanap.compat.pycocotools.params import class_ids
from meanap.core import lists
from meanap.detection.judge import Judgment
from meanap.detection.overlap import Candidates, find_overlaps


def bits(words: np.ndarray, count: int) -> np.ndarray:
    """The lowest bits of the words, along a new axis before the last."""
    return words[..., None, :] & (1 << np.arange(count, dtype=words.dtype))[:, None] != 0


def partners(
    won: np.ndarray, pairs: tuple[np.ndarray, np.ndarray], *ids: np.ndarray
) -> list[np.ndarray]:
    """Per threshold, the id of each detection's object and of each object's last detection, or 0.

    `won` says which `pairs` matched at each threshold, and `ids` are those of the two sides.
    """
    threshold, pair = np.nonzero(won)
    tables = [np.zeros((len(won), len(each))) for each in ids]
    for own, other in ((0, 1), (1, 0)):
        numbers = ids[other] if ids[other].dtype.kind in "iuf" else np.arange(len(ids[other])) + 1
        tables[own][threshold, pairs[own][pair]] = numbers[pairs[other][pair]]
    return tables


class Cells:
    """A judgment's detections within the cap, and its objects, by class and then by image.

    A cell is a class and an image with either. `keys` numbers them as `class * images + image`.
    """

    def __init__(self, judgment: Judgment) -> None:
        matches, truth = judgment.matches, judgment.truth
        within = np.flatnonzero(matches.places < judgment.protocol.max_detections)
        found = (lists.owners(matches.offsets) * matches.n_images + matches.images)[within]
        true = judgment.object_labels.astype(np.int64) * matches.n_images + truth.image
        self.judgment = judgment
        self.positions = within[np.argsort(found, kind="stable")]
        self.objects = np.lexsort([truth.label, true])
        self.keys = np.array(sorted({*found.tolist(), *true.tolist()}), np.int64)
        ends = np.append(self.keys, np.iinfo(np.int64).max)
        self.offsets = np.searchsorted(np.sort(found), ends)
        self.object_offsets = np.searchsorted(true[self.objects], ends)

    def overlaps(self, params: Any) -> dict[tuple, Any]:
        """`ious`: for each image and category a table of detections x objects, or `[]`."""
        judgment, classes = self.judgment, class_ids(params)
        bounds = self.object_offsets[:-1], self.object_offsets[1:]
        columns = (lists.spread(bound, self.offsets) for bound in bounds)
        rows = judgment.rows[self.positions]
        every = Candidates(*(each.astype(np.int32) for each in (rows, *columns, self.objects)))
        shapes = judgment.detections.shapes, judgment.truth.shapes(judgment.protocol.kind)
        values = find_overlaps(*shapes, every, judgment.crowd, judgment.protocol, 0.0).values
        tables: dict[tuple, Any] = {(i, c): [] for i in params.imgIds for c in classes}
        heights, widths = lists.lengths_of(self.offsets), lists.lengths_of(self.object_offsets)
        starts = lists.offsets_of(heights * widths)
        for cell in np.flatnonzero(heights * widths).tolist():
            label, image = divmod(self.keys[cell], len(params.imgIds))
            table = values[starts[cell] : starts[cell + 1]].reshape(heights[cell], -1)
            tables[params.imgIds[image], classes[label]] = table
        return tables


@dataclass(eq=False)
class Outcomes:
    """What the entries of one evaluation hold, for all its `Cells` at once.

    `matched` and `ignored` are size ranges x thresholds x detections, and `uncounted` size ranges
    x objects. `won` has a word of thresholds per size range and pair of a detection and an object.
    """

    params: Any
    keys: np.ndarray
    offsets: np.ndarray
    ids: np.ndarray
    scores: np.ndarray
    matched: np.ndarray
    ignored: np.ndarray
    object_offsets: np.ndarray
    object_ids: np.ndarray
    uncounted: np.ndarray
    pairs: tuple[np.ndarray, np.ndarray]
    won: np.ndarray
    _partners: dict[int, list[np.ndarray]] = field(default_factory=dict)

    @classmethod
    def of(cls, cells: Cells, inputs: Inputs, params: Any) -> "Outcomes":
        judgment, positions = cells.judgment, cells.positions
        matches, overlaps = judgment.matches, judgment.matching.overlaps
        n_sizes, n_thresholds = len(matches.hits), matches.n_thresholds
        words = np.zeros((2, n_sizes, len(matches.scores)), np.uint64)
        words[:, :, matches.contenders] = matches.hits, matches.excused
        hit, excused = bits(words[:, :, positions], n_thresholds)
        outside = ~bits(matches.sizes[positions], n_sizes)[:, None]
        index = np.full(len(matches.scores), -1)
        index[positions] = np.arange(len(positions))
        within = index[overlaps.detections] >= 0
        pairs = (
            index[overlaps.detections[within]],
            cells.objects.argsort()[overlaps.objects[within]],
        )
        return cls(
            params,
            cells.keys,
            cells.offsets,
            np.asarray(inputs.detection_ids)[judgment.rows[positions]],
            matches.scores[positions],
            hit | excused,
            excused | outside & ~hit,
            cells.object_offsets,
            np.asarray(inputs.object_ids)[cells.objects],
            ~bits(judgment.object_sizes[cells.objects], n_sizes),
            pairs,
            judgment.matching.won[:, within],
        )

    def entries(self) -> list[dict | None]:
        """`evalImgs`: by class, size range and image; None where there is nothing."""
        n_images, n_sizes = len(self.params.imgIds), len(self.won)
        entries: list[dict | None] = [None] * (len(class_ids(self.params)) * n_sizes * n_images)
        labels, images = np.divmod(self.keys, n_images or 1)
        slots = ((labels * n_sizes)[:, None] + np.arange(n_sizes)) * n_images + images[:, None]
        for index, slot in enumerate(slots.ravel().tolist()):
            entries[slot] = pending(self, index)
        return entries

    def content(self, index: int) -> dict[str, Any]:
        """The entry that `index` numbers, by cell and then by size range."""
        cell, size = divmod(index, len(self.won))
        if size not in self._partners:
            won = bits(self.won[size], self.matched.shape[1])
            self._partners[size] = partners(won, self.pairs, self.ids, self.object_ids)
        objects_taken, takers = self._partners[size]
        label, image = divmod(int(self.keys[cell]), len(self.params.imgIds))
        own = slice(self.offsets[cell], self.offsets[cell + 1])
        first, stop = self.object_offsets[cell : cell + 2]
        objects = first + self.uncounted[size, first:stop].argsort(kind="stable")
        return entry(
            self.params.imgIds[image],
            self.params.catIds[label] if self.params.useCats else -1,
            self.params.areaRng[size],
            max(self.params.maxDets),
            self.ids[own].tolist(),
            self.object_ids[objects].tolist(),
            objects_taken[:, own].copy(),
            takers[:, objects],
            self.scores[own].tolist(),
            self.uncounted[size, objects].astype(np.int64),
            self.ignored[size, :, own].copy(),
        )


KEYS = (
    "image_id", "category_id", "aRng", "maxDet", "dtIds", "gtIds", "dtMatches", "gtMatches",
    "dtScores", "gtIgnore", "dtIgnore",
)  # fmt: skip


def entry(*values: Any) -> dict[str, Any]:
    """A plain entry, from its values in the order of `KEYS`."""
    return dict(zip(KEYS, values, strict=True))


class Filled(dict):
    """An entry that has been looked into, and is now a dict like any other."""

    __slots__ = ("index", "outcomes")
    index: int
    outcomes: Outcomes

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)


class Pending(Filled):
    """An entry that fills itself, and becomes `Filled`, when any method of a dict is called."""

    __slots__ = ()

    def __bool__(self) -> bool:
        return True

    def __reduce__(self) -> tuple[Any, ...]:
        return pending, (self.outcomes, self.index)


def pending(outcomes: Outcomes, index: int) -> Pending:
    """An entry that is not filled yet."""
    # Without any key, C code such as the JSON encoder would take it for empty and never ask.
    lazy = Pending(image_id=None)
    lazy.outcomes, lazy.index = outcomes, index
    return lazy


def _after_filling(method: Callable[..., Any]) -> Callable[..., Any]:
    def call(*arguments: Any, **keywords: Any) -> Any:
        for lazy in arguments:
            if type(lazy) is Pending:
                content, lazy.__class__ = lazy.outcomes.content(lazy.index), Filled  # type: ignore[assignment]
                lazy.update(content)
        return method(*arguments, **keywords)

    return call


for _name in (
    *("__contains__", "__delitem__", "__eq__", "__getitem__", "__ior__", "__iter__", "__len__"),
    *("__ne__", "__or__", "__repr__", "__reversed__", "__ror__", "__setitem__", "clear", "copy"),
    *("get", "items", "keys", "pop", "popitem", "setdefault", "update", "values"),
):
    setattr(Pending, _name, _after_filling(getattr(dict, _name)))
