"""The arrays of `COCOeval.eval`, from the engine's matches or from entries of `evalImgs`."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, compress
from types import NoneType
from typing import Any, NamedTuple

import numpy as np

from meanap.compat.pycocotools.entries import Outcomes, Pending, bits
from meanap.compat.pycocotools.params import class_ids
from meanap.core import lists, threads
from meanap.core.errors import InputError
from meanap.detection.accumulate import Matches, Objects

UNDEFINED = -1.0


def tabulate(ranges: Sequence[tuple[Matches, int] | None], params: Any, cap: int) -> dict[str, Any]:
    """`eval`, from the matches of each size range and its index in them, as far as `cap`."""
    levels = np.asarray(params.recThrs, np.float64)
    if (np.diff(levels) < 0).any():
        raise InputError("params.recThrs must rise.")
    shape = len(params.iouThrs), len(levels), len(class_ids(params))
    counts = [*shape, len(ranges), len(params.maxDets)]
    shapes = {"precision": counts, "recall": [counts[0], *counts[2:]], "scores": counts}
    arrays = {name: np.full(each, UNDEFINED) for name, each in shapes.items()}

    def fill(layer: tuple[int, ...]) -> None:
        column, depth = layer
        judged, most = ranges[column], params.maxDets[depth]
        if judged and most <= cap:
            tables = _tables(judged[0].capped(most), judged[1], levels)
            for array, table in zip(arrays.values(), tables, strict=True):
                array[..., column, depth] = table

    threads.parallel(fill, np.ndindex(*counts[3:]))
    return {"params": params, "counts": counts, "date": time.strftime("%Y-%m-%d %H:%M:%S")} | arrays


def _tables(matches: Matches, size: int, levels: np.ndarray) -> tuple[np.ndarray, ...]:
    """Precision, highest recall and score by threshold, any level of recall, and class."""
    curves, shape = matches.curves(size), (matches.n_classes, matches.n_thresholds)
    n_objects = curves.n_relevant.reshape(shape)[:, 0]
    n_hits = lists.lengths_of(curves.offsets).reshape(shape).T
    # pycocotools adds this to what it divides by, which shows in the last bit of 1 / 1.
    precision = replace(curves, seen=curves.seen + np.spacing(1)).precision_at(levels)
    tables = (
        precision.reshape(*shape, len(levels)).transpose(1, 2, 0),
        lists.ratio(n_hits, n_objects),
        _scores_at(matches, size, n_hits, _hits_needed(levels[:, None], n_objects)),
    )
    for table in tables:
        table[..., n_objects == 0] = UNDEFINED
    return tables


def _hits_needed(levels: np.ndarray, n_objects: np.ndarray) -> np.ndarray:
    """The fewest hits whose recall, as the division rounds it, reaches each level."""
    near = np.rint(levels * n_objects)
    return (near + (lists.ratio(near, n_objects) < levels)).astype(np.int64)


def _scores_at(matches: Matches, size: int, n_hits: np.ndarray, needed: np.ndarray) -> np.ndarray:
    """The score of the hit that is `needed`: the top score for none, and 0 if there are too few."""
    ever = np.flatnonzero(matches.hits[size])
    own = matches.scores[matches.contenders[ever]]
    by_threshold = [own[hit] for hit in bits(matches.hits[size, ever], matches.n_thresholds)]
    before = lists.offsets_of(n_hits.ravel())[:-1].reshape(n_hits.shape)
    points = (before[:, None] + needed) * (needed <= n_hits[:, None])
    scores = np.concatenate([[0.0], *by_threshold])[points]
    return np.where(needed > 0, scores, lists.firsts(matches.scores, matches.offsets))


def axes(params: Any) -> list[list]:
    """What `evalImgs` runs over, the slowest first."""
    return [class_ids(params), list(map(tuple, params.areaRng)), list(params.imgIds)]


def of_entries(
    entries: Sequence, evaluated: Any, params: Any
) -> Iterator[tuple[Matches, int] | None]:
    """The matches of each size range of `params`, from entries in the order of `evaluated`."""
    have, wanted = axes(evaluated), axes(params)
    shape = [len(axis) for axis in have]
    if len(entries) != np.prod(shape):
        raise InputError(
            f"evalImgs has {len(entries):,} entries, but _paramsEval has {shape[0]} categories x "
            f"{shape[1]} size ranges x {shape[2]:,} images. Assign the two together."
        )
    grid = np.full([n + 1 for n in shape], None)  # The last of each axis serves -1.
    grid[:-1, :-1, :-1] = np.fromiter(entries, object, len(entries)).reshape(shape)
    classes, sizes, images = map(_positions, wanted, have)
    for size in sizes:
        chosen = grid[:, size][np.ix_(classes, images)]
        yield _matches(chosen, len(params.iouThrs))


def _positions(wanted: list, have: list) -> np.ndarray:
    if wanted == have:
        return np.arange(len(have))
    positions = {key: index for index, key in enumerate(have)}
    return np.array([positions.get(key, -1) for key in wanted], np.intp)


class _Part(NamedTuple):
    """Some entries, end to end. `cells` are their positions among classes x images."""

    cells: np.ndarray
    lengths: np.ndarray
    n_objects: np.ndarray
    scores: np.ndarray
    matched: np.ndarray
    ignored: np.ndarray


def _matches(grid: np.ndarray, n_thresholds: int) -> tuple[Matches, int] | None:
    entries = grid.ravel()
    kinds: Any = np.fromiter(map(type, entries), object, len(entries))
    lazy, absent = (np.equal(kinds, np.array(kind)) for kind in (Pending, NoneType))
    readers = (_of_pending, lazy), (_of_dicts, ~(lazy | absent))
    parts = [
        read(np.flatnonzero(mask), entries[mask].tolist()) for read, mask in readers if mask.any()
    ]
    if not parts:
        return None
    part = _Part(*(np.concatenate(columns, axis=-1) for columns in zip(*parts, strict=True)))
    if len(part.matched) != n_thresholds:
        raise InputError("params.iouThrs has changed since evaluate(). Call that again.")
    labels, images = np.divmod(part.cells, grid.shape[1])
    counted = (np.repeat(each, part.n_objects) for each in (images, labels, np.ones_like(labels)))
    places = lists.positions(lists.offsets_of(part.lengths)) - 1
    found = np.repeat(labels, part.lengths), np.repeat(images, part.lengths), part.scores, places
    outcomes = part.matched[None], part.ignored[None]
    return Matches.of_outcomes(grid.shape[::-1], Objects(*counted), *found, *outcomes), 0


def _of_dicts(cells: np.ndarray, entries: list[dict]) -> _Part:
    def joined(key: str) -> np.ndarray:
        return np.concatenate([entry[key] for entry in entries], -1, dtype=bool, casting="unsafe")

    lengths = np.array([len(entry["dtScores"]) for entry in entries], np.int64)
    scores = np.fromiter(chain.from_iterable(entry["dtScores"] for entry in entries), np.float64)
    objects = lists.offsets_of(np.array([len(entry["gtIgnore"]) for entry in entries]))
    matched, starts = joined("dtMatches"), lists.offsets_of(lengths)
    # In `dtMatches`, an object whose id is 0 looks like none at all.
    has_zero = [0 in entry.get("gtIds", ()) for entry in entries]
    for entry, start in compress(zip(entries, starts, strict=False), has_zero):
        takers = entry["gtMatches"][:, [list(entry["gtIds"]).index(0)]]
        matched[:, start : start + len(entry["dtIds"])] |= (takers == entry["dtIds"]) & (
            takers != 0
        )
    n_objects = lists.lengths_of(lists.kept(~joined("gtIgnore"), objects))
    return _Part(cells, lengths, n_objects, scores, matched, joined("dtIgnore"))


def _of_pending(cells: np.ndarray, entries: list[Pending]) -> _Part:
    """Straight from the arrays of the evaluations that the entries point into."""
    numbers: dict[tuple[Outcomes, int], int] = {}
    owners = [
        numbers.setdefault((e.outcomes, e.index % len(e.outcomes.won)), len(numbers))
        for e in entries
    ]
    n_sizes = np.array([len(outcomes.won) for outcomes, _ in numbers])
    whole = _Part(
        *(np.concatenate(c, axis=-1) for c in zip(*(_whole(*key) for key in numbers), strict=True))
    )
    starts = lists.offsets_of(np.array([len(outcomes.keys) for outcomes, _ in numbers]))
    chosen = starts[owners] + np.array([entry.index for entry in entries]) // n_sizes[owners]
    rows, _ = lists.pick(lists.offsets_of(whole.lengths), chosen)
    per_detection = (column.take(rows, axis=-1) for column in whole[3:])
    return _Part(cells, whole.lengths[chosen], whole.n_objects[chosen], *per_detection)


def _whole(outcomes: Outcomes, size: int) -> _Part:
    n_objects = lists.lengths_of(lists.kept(~outcomes.uncounted[size], outcomes.object_offsets))
    per_detection = outcomes.scores, outcomes.matched[size], outcomes.ignored[size]
    return _Part(outcomes.keys, lists.lengths_of(outcomes.offsets), n_objects, *per_detection)
