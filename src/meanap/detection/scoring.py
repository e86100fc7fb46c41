"""Scores detections against a truth."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from meanap.core.errors import InputError, quote, sample, suggestion
from meanap.core.ids import as_text, folded
from meanap.detection.align import align
from meanap.detection.conventions import find_tool
from meanap.detection.data import Classes, Truth
from meanap.detection.formats import batches, load_truth, read_detections
from meanap.detection.judge import judge
from meanap.detection.protocols import Protocol, choose_protocol
from meanap.detection.result import Result, Scope
from meanap.io.files import is_path, system_name

POOLED = "all"


def evaluate(
    truth: Any,
    detections: Any,
    *,
    kind: str | None = None,
    protocol: str | Protocol | None = None,
    like: str | None = None,
    name: str | None = None,
    iou_thresholds: str | float | Sequence[float] | None = None,
    max_detections: int | None = None,
    size_ranges: str | Mapping[str, Sequence[float]] | None = None,
    interpolation: str | int | None = None,
    classes: str | Sequence[Any] | None = None,
    pool_classes: bool | None = None,
    difficult: str | None = None,
    sigmas: str | Sequence[float] | None = None,
    score_cut: float | None = None,
    unknown: str = "error",
    class_offset: int | None = None,
    class_map: Any = None,
    box_format: str | None = None,
    split: str | None = None,
    image_sizes: Any = None,
) -> Result:
    """Mean Average Precision of one detector.

    A class's AP is its interpolated precision averaged over recall, where recall divides by all
    of its objects that count. The mean is over the classes that have such objects, and over the
    IoU thresholds.

    `truth` is anything that `load_truth` takes, or what it returned. `detections` is a JSON file,
    a folder of text files, a list of COCO's dicts, one dict of arrays per image, or an N x 7 array
    of image, x, y, width, height, score and class. `kind` is `box` (the default), `mask` or
    `keypoints`. `protocol` is `coco`, `voc`, `voc07` or `lvis`, by default that of the truth's
    format. The other options are the flags of `meanap detection eval`.

    >>> truth = [{"image_id": 1, "category_id": "cat", "bbox": [0, 0, 10, 10]}]
    >>> found = [{"image_id": 1, "category_id": "cat", "bbox": [0, 0, 10, 6], "score": 0.9}]
    >>> result = evaluate(truth, found)
    >>> result["mAP@0.5"], result["AP75"], result.per_class["AP"]
    (1.0, 0.0, {'cat': 0.3})
    """
    if batches.is_batch(truth) and batches.is_batch(detections):
        truth, detections = batches.with_shared_ids(truth, detections)
    tool = None if like is None else find_tool(like)
    if tool and protocol:
        raise InputError("like and protocol both choose the rules. Give only one.")
    protocol = tool.protocol if tool else protocol
    kind = kind or (protocol.kind if isinstance(protocol, Protocol) else "box")
    loaded = load_truth(
        truth, kind=kind, split=split, image_sizes=image_sizes, box_format=box_format
    )
    rules = choose_protocol(
        protocol or loaded.protocol,
        kind=kind,
        iou_thresholds=iou_thresholds,
        max_detections=max_detections,
        size_ranges=size_ranges,
        interpolation=interpolation,
        pool_classes=pool_classes,
        difficult=difficult,
        sigmas=sigmas,
    )
    if loaded.relative:
        if rules.inclusive_pixels or size_ranges is not None:
            raise InputError("The VOC protocols and size ranges count pixels. Give --image-sizes.")
        rules = replace(rules, size_ranges=rules.size_ranges[:1])
    loaded.shapes(rules.kind)
    loaded, found = align(
        loaded,
        read_detections(detections, loaded, rules.kind, box_format),
        name or _system_name(detections),
        rules.kind,
        unknown=unknown,
        class_offset=class_offset,
        class_map=class_map,
    )
    chosen = None if classes is None else choose_classes(classes, loaded.classes)
    judgment = judge(loaded, found, rules, chosen)
    scope = scope_of(
        loaded.images.ids,
        loaded.classes,
        chosen,
        rules,
        partial(_digests, loaded, rules.kind),
        loaded.federation.frequencies if loaded.federation else [],
    )
    notes = list(dict.fromkeys([*(tool.notes if tool else []), *loaded.notes, *found.notes]))
    return Result(
        found.name,
        rules,
        judgment.matches,
        scope,
        judgment=judgment,
        score_cut=score_cut,
        notes=notes,
    )


def choose_classes(wanted: str | Sequence[Any], classes: Classes) -> np.ndarray:
    """The rising indices of classes given by name or id. A number means an id."""
    keys = [key.strip() for key in wanted.split(",")] if isinstance(wanted, str) else list(wanted)
    alike = {folded(name): index for name, index in classes.by_name.items()}
    indices = set()
    for key in keys:
        text = as_text(key)
        named = classes.by_name.get(text, alike.get(folded(text))) if isinstance(key, str) else None
        if (index := classes.by_id.get(text) if named is None else named) is None:
            raise InputError(
                f"There is no class {quote(text)} among {sample(classes.names, 10)}."
                + suggestion(text, classes.names)
            )
        indices.add(index)
    if not indices:
        raise InputError("classes is empty. Name at least one, or leave the option out.")
    return np.array(sorted(indices))


def scope_of(
    image_ids: Sequence[str],
    classes: Classes,
    chosen: np.ndarray | None,
    protocol: Protocol,
    digests: Any,
    frequencies: Sequence[str] = (),
) -> Scope:
    """The images and the classes as they are scored."""
    ids, names, frequencies = (
        each if chosen is None or not each else [each[index] for index in chosen]
        for each in (classes.ids, classes.names, frequencies)
    )
    scored = ([POOLED], [POOLED]) if protocol.pool_classes else (ids, names)
    return Scope(image_ids, *scored, digests, frequencies, None if chosen is None else names)


def _digests(truth: Truth, kind: str) -> dict[str, bytes]:
    digests = dict(zip(truth.images.ids, truth.digests(kind), strict=True))
    if truth.images.declared:
        return digests
    return {key: digests[key] for key in map(truth.images.ids.__getitem__, np.unique(truth.image))}


def _system_name(source: Any) -> str:
    if not is_path(source):
        return "detections"
    path = Path(os.path.abspath(source))
    # YOLO keeps each run's predictions in a folder of the same name.
    return (
        path.parent.name
        if path.name == "labels"
        else system_name(path if path.is_dir() else source)
    )
