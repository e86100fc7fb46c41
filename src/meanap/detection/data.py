"""Truth and detections as columns."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from zlib import crc32

import numpy as np

from meanap.core import lists
from meanap.core.errors import InputError, plural
from meanap.detection.masks import Masks

is_integer = re.compile(r"-?[0-9]{1,100}").fullmatch


def ascending(ids: Sequence[str]) -> list[int]:
    """The order of ids: as numbers if all are integers, else as text."""
    keys: Sequence = list(map(int, ids)) if all(map(is_integer, ids)) else ids
    return sorted(range(len(ids)), key=keys.__getitem__)


def stem(file_name: str) -> str:
    """A file's name without folders and extension, from any operating system."""
    name = file_name.replace("\\", "/").rpartition("/")[2]
    return name.rpartition(".")[0] or name


@dataclass(frozen=True, repr=False, eq=False)
class Shapes:
    """Where objects or detections lie.

    `boxes` are x, y, width and height. `areas` decide the size range. `keypoints` has the shape
    n x points x 3, the last being x, y and, in the truth, above 0 where the point is labelled.
    """

    boxes: np.ndarray
    areas: np.ndarray
    masks: Masks | None = None
    keypoints: np.ndarray | None = None


@dataclass(frozen=True, repr=False, eq=False)
class Images:
    """The images by ascending id. `sizes` are heights and widths, 0 where unknown.

    Where `ids_are_stems`, the format knows an image by its file name alone. Unless `declared`,
    there may be more images, without objects.
    """

    ids: list[str]
    file_names: list[str]
    sizes: np.ndarray
    ids_are_stems: bool = False
    declared: bool = True

    @cached_property
    def by_id(self) -> dict[str, int]:
        return {key: index for index, key in enumerate(self.ids)}

    @cached_property
    def by_stem(self) -> dict[str, int]:
        """The images that no other shares a file stem with."""
        stems = self.ids if self.ids_are_stems else list(map(stem, self.file_names))
        counts = Counter(stems)
        return {key: index for index, key in enumerate(stems) if key and counts[key] == 1}


@dataclass(frozen=True, repr=False, eq=False)
class Classes:
    """The classes by ascending id. Unless `declared`, these are just those that have objects."""

    ids: list[str]
    names: list[str]
    declared: bool = True

    @cached_property
    def by_id(self) -> dict[str, int]:
        return {key: index for index, key in enumerate(self.ids)}

    @cached_property
    def by_name(self) -> dict[str, int]:
        return {name: index for index, name in enumerate(self.names)}


@dataclass(frozen=True, repr=False, eq=False)
class Federation:
    """What LVIS knows beyond the objects.

    `absent` and `partly_labelled` are rows of (image, class). `frequencies` has a letter per class.
    """

    absent: np.ndarray
    partly_labelled: np.ndarray
    frequencies: list[str]


@dataclass(frozen=True, repr=False, eq=False)
class Truth:
    """Labelled images. Object `i` is of `classes[label[i]]` and lies in `images[image[i]]`.

    `ignore` marks difficult objects, and `unlabelled` those without a labelled keypoint, where the
    source says so. Boxes are in pixels, or if `relative` in shares of an unknown image size.
    """

    name: str
    images: Images
    classes: Classes
    image: np.ndarray
    label: np.ndarray
    crowd: np.ndarray
    ignore: np.ndarray
    read_shapes: Callable[[str], Shapes]
    protocol: str = "coco"
    federation: Federation | None = None
    unlabelled: np.ndarray | None = None
    relative: bool = False
    notes: tuple[str, ...] = ()
    _shapes: dict[str, Shapes] = field(default_factory=dict)

    def shapes(self, kind: str = "box") -> Shapes:
        """The objects as boxes, masks or keypoints, which are read on first use."""
        if kind not in self._shapes:
            self._shapes[kind] = self.read_shapes(kind)
        return self._shapes[kind]

    def only(self, kind: str) -> "Truth":
        """The truth with its boxes and one kind of shapes, without the source of the others."""
        kept = {each: self.shapes(each) for each in ("box", kind)}
        return replace(self, read_shapes=_let_go, _shapes=kept)

    def digests(self, kind: str) -> list[bytes]:
        """For each image, a digest of its objects that does not depend on their order."""
        from hashlib import blake2b

        shapes = self.shapes(kind)
        names = np.array([crc32(name.encode(errors="replace")) for name in self.classes.names])
        columns = [names[self.label], self.crowd, self.ignore, shapes.areas]
        if shapes.masks is None:
            columns.append(shapes.boxes)
        else:
            columns.append(
                np.array([crc32(shapes.masks.string(i)) for i in range(len(self.label))])
            )
        if shapes.keypoints is not None:
            columns.append(shapes.keypoints.reshape(len(self.label), 3 * shapes.keypoints.shape[1]))
        table = (np.column_stack(columns) + 0.0).astype("<f8", order="C")
        rows = table.view(f"S{8 * table.shape[1]}").ravel()
        rows = rows[np.lexsort([rows, self.image])]
        ends = lists.offsets_of(np.bincount(self.image, minlength=len(self.images.ids))).tolist()
        return [
            blake2b(rows[start:stop].tobytes(), digest_size=16).digest()
            for start, stop in pairwise(ends)
        ]

    def __repr__(self) -> str:
        classes = plural(len(self.classes.ids), "class", "classes")
        images = plural(len(self.images.ids), "image")
        return f"<Truth {self.name}: {plural(len(self.label), 'object')} of {classes} in {images}>"


def _let_go(kind: str) -> Shapes:
    raise InputError(f"The truth was not loaded for the kind {kind}. Load it without a kind.")


@dataclass(frozen=True, repr=False, eq=False)
class Detections:
    """One system's detections in input order. `image` and `label` (int32) index the truth's lists.

    Either is -1 for a detection that is left out as unknown.
    """

    name: str
    image: np.ndarray
    label: np.ndarray
    scores: np.ndarray
    shapes: Shapes
    notes: tuple[str, ...] = ()

    def __repr__(self) -> str:
        return f"<Detections {self.name}: {plural(len(self.scores), 'detection')}>"
