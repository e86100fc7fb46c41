"""The JSON document that holds a saved result. Every later release must read this shape."""

from typing import Any, Literal

import msgspec

from meanap.analysis.terms import Averaging

VERSION = 1


class Header(msgspec.Struct):
    """What every version of the document has."""

    meanap_result: int


class StoredMeasure(msgspec.Struct, omit_defaults=True):
    """One measure. None is an undefined value; `draws` are its bootstrap means under seed 0."""

    label: str
    summary: int | float | None
    values: list[float | None]
    averaging: Averaging = "mean"
    ties: tuple[float | None, float | None] | None = None
    draws: list[float | None] = []


class StoredMatches(msgspec.Struct):
    """What resampling a detector's images needs. Arrays are little-endian and deflated."""

    image_ids: list[str]
    frequencies: list[str]
    n_objects: int
    n_detections: int
    n_contenders: int
    arrays: dict[str, bytes]


class StoredResult(Header, omit_defaults=True):
    """A result. `n_judged` counts the retrieved documents, or detections, that were judged."""

    written_by: str
    task: Literal["ranking", "detection"]
    name: str
    fingerprint: str
    settings: dict[str, Any]
    counts: dict[str, int]
    n_judged: int
    notes: list[str]
    ids: list[str]
    measures: dict[str, StoredMeasure]
    matches: StoredMatches | None = None

    def __post_init__(self) -> None:
        lengths = {len(measure.values) for measure in self.measures.values()}
        if lengths != {len(self.ids)} or len(set(self.ids)) < len(self.ids):
            raise ValueError("the values do not fit the ids")
        if (self.matches is None) != (self.task == "ranking"):
            raise ValueError("the matches do not fit the task")
