"""The JSON documents that hold a ranker and a fusion. Every later release must read these."""

import hashlib
from typing import Any, ClassVar, Literal, TypeVar

import msgspec

from meanap.core.errors import InputError
from meanap.io.atomic import write_file
from meanap.io.files import FilePath, decode_json, open_input

VERSION = 1


class Header(msgspec.Struct):
    """What every version of either document has."""

    format: int
    kind: str


class StoredTrees(msgspec.Struct):
    """LightGBM's own text. Its parser can crash on damaged text, so a digest guards it."""

    lightgbm: str
    sha256: str

    @classmethod
    def of(cls, text: str) -> "StoredTrees":
        return cls(text, _digest(text))

    def __post_init__(self) -> None:
        if self.sha256 != _digest(self.lightgbm):
            raise ValueError("the trees were changed after they were saved")


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


class StoredLinear(msgspec.Struct):
    """For each feature, its weight and its standard deviation within the training queries."""

    weights: list[float]
    spread: list[float]


class StoredRanker(Header, omit_defaults=True):
    """One of `trees` and `linear`. `features` is None for a ranker fitted to a bare matrix."""

    KIND: ClassVar[str] = "ranker"
    WRITER: ClassVar[str] = "meanap train --out"

    settings: dict[str, Any]
    n_features: int
    features: list[str] | None
    validation: list[float] = []
    trees: StoredTrees | None = None
    linear: StoredLinear | None = None

    def __post_init__(self) -> None:
        if (self.trees is None) == (self.linear is None):
            raise ValueError("a ranker has either trees or linear weights")
        counts = [] if self.features is None else [len(self.features), len(set(self.features))]
        counts += [len(self.linear.weights), len(self.linear.spread)] if self.linear else []
        if any(count != self.n_features for count in counts):
            raise ValueError("the features and the weights do not match n_features")


class StoredFusion(Header):
    """How to scale runs, and the weight of each by its name."""

    KIND: ClassVar[str] = "fusion"
    WRITER: ClassVar[str] = "meanap fuse --save"

    method: Literal["learned", "rrf", "combsum", "combmnz"]
    norm: Literal["minmax", "zscore", "rank", "none"]
    k: float
    weights: dict[str, float] | None


Document = TypeVar("Document", StoredRanker, StoredFusion)


def save(document: Header, path: FilePath) -> None:
    """Write a document whole or not at all."""
    encoded = msgspec.json.encode(document, enc_hook=lambda number: number.tolist())
    write_file(path, msgspec.json.format(encoded) + b"\n")


def load(path: FilePath, shape: type[Document]) -> Document:
    """Read a document of this or any earlier version."""
    with open_input(path) as file:
        data = file.read()
    try:
        header = decode_json(data, file.name, Header)
    except InputError:
        header = None
    if header is None or header.kind != shape.KIND:
        raise InputError(
            f"{file.name} is not a saved {shape.KIND}, or not all of one. "
            f"Give a file that `{shape.WRITER}` wrote."
        )
    if header.format > VERSION:
        raise InputError(
            f"{file.name} has format {header.format}, and this meanap reads up to {VERSION}. "
            "Upgrade meanap."
        )
    return decode_json(data, file.name, shape)
