"""Annotations in the form they came in, which a `COCO` keeps until someone asks for dicts."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cached_property, partial
from typing import Any, BinaryIO, Self, cast

import numpy as np

from meanap.compat.pycocotools import mask
from meanap.core.errors import InputError, quote
from meanap.detection.data import Shapes, is_integer
from meanap.detection.formats import coco, json_files
from meanap.detection.formats.columns import Found
from meanap.detection.formats.records import Records, read_shapes
from meanap.io.files import FilePath, Input, is_path, open_input

FIELDS = {"mask": "segmentation", "keypoints": "keypoints", "box": "bbox"}
ARRAY_COLUMNS = 7


def image_sizes(images: Mapping[Any, dict], ids: list) -> np.ndarray:
    """The height and width of these images; 0 where they are not given."""
    chosen = Records(list(map(images.get, ids)), lambda row: f"The image {quote(ids[row])}")
    return np.fmax(np.column_stack([chosen.numbers("height"), chosen.numbers("width")]), 0)


class JsonFile:
    """The bytes of a file, which may be gone by the time that its dicts are wanted."""

    def __init__(self, name: str, data: Any) -> None:
        self.name, self.data = name, data

    @classmethod
    def load(cls, path: FilePath) -> Self:
        with open_input(path) as file:
            return cls(file.name, file.read())

    def open(self) -> Input:
        return Input.of_text(self.name, self.data)

    def decoded(self) -> Any:
        return json.loads(bytes(self.data))

    def __deepcopy__(self, memo: dict) -> Self:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.name, self.data)


class TruthFile(JsonFile):
    """A dataset whose annotations are decoded only as far as scoring needs."""

    @cached_property
    def content(self) -> dict[str, Any]:
        content = json_files.read_dataset(self.open())
        if not isinstance(content, dict):
            raise InputError(f"{self.name} is not a COCO dataset. For results, use loadRes.")
        return content

    @property
    def annotations(self) -> list:
        return self.content.get("annotations") or []

    @cached_property
    def by_image(self) -> dict[Any, list]:
        records = Records(self.annotations, str)
        grouped = defaultdict(list)
        for image, record in zip(records.values("image_id"), records.items, strict=True):
            grouped[image].append(record)
        return grouped

    def dataset(self, header: Mapping[str, Any]) -> dict[str, Any]:
        """Everything as dicts, with the images and categories of `header`, which are in use."""
        return {**self.decoded(), **header}


class Reading:
    """Detections as columns. `ids` are those of their images, with the type that they came in."""

    def __init__(self, found: Found, first: Mapping[str, Any]) -> None:
        as_text = isinstance(first.get("image_id"), str)
        self.found = found
        self.ids = [
            key if as_text or not is_integer(key) else int(key) for key in found.images.names
        ]
        self._shapes: Shapes | None = None

    def shapes(self, images: Mapping[Any, dict]) -> Shapes:
        if self._shapes is None:
            self._shapes = self.found.shapes(image_sizes(images, self.ids), self.found.images.codes)
        return self._shapes


class Results:
    """What was given to `loadRes`. The `first` record shows which fields all of them have."""

    first: Mapping[str, Any]

    def image_ids(self) -> Iterable[Any]:
        return self.read(next(filter(self.has, FIELDS), "box")).ids

    def has(self, kind: str) -> bool:
        """Whether the records hold shapes of this kind."""
        return Records([self.first], str).has(FIELDS[kind])

    def read(self, kind: str) -> Reading:
        raise NotImplementedError

    def records(self) -> list[dict]:
        raise NotImplementedError

    def dataset(self, header: Mapping[str, Any]) -> dict[str, Any]:
        """As a dataset. The records get an id and an area, and a box or a mask if they lack one."""
        records = self.records()
        if records and "caption" not in self.first:
            self._complete(records, {image["id"]: image for image in header["images"]})
        for number, record in enumerate(records, 1):
            record["id"] = number
        return {**header, "annotations": records}

    def _complete(self, records: list[dict], images: Mapping[Any, dict]) -> None:
        if self.has("box"):
            for record in records:
                box = record["bbox"]
                record["area"], record["iscrowd"] = box[2] * box[3], 0
                if "segmentation" not in record:
                    record["segmentation"] = [mask.outline_of(box[:4])]
            return
        every = Records(records, partial(coco.place, "The results", "detection"))
        sizes = image_sizes(images, every.values("image_id"))
        shapes = read_shapes([every], "box", every.where, sizes, np.arange(len(records)))
        for record, box, size in zip(
            records, shapes.boxes.tolist(), shapes.areas.tolist(), strict=True
        ):
            record.update(bbox=box, area=size, iscrowd=0)


class ResultList(Results):
    """The caller's own dicts, which are read again each time since the caller may change them."""

    def __init__(self, records: Iterable[dict]) -> None:
        self.items = list(records)
        if self.items and not isinstance(self.items[0], Mapping):
            raise InputError("The results must be a path, a list of dicts or an array of N x 7.")
        self.first = dict(self.items[0]) if self.items else {}

    def image_ids(self) -> Iterable[Any]:
        return set(Records(self.items, str).values("image_id"))

    def read(self, kind: str) -> Reading:
        found = coco.read_detections(
            coco.in_batches(self.items), "The results", kind, sized_by_box=True
        )
        return Reading(found, self.first)

    def records(self) -> list[dict]:
        return self.items


class ResultArray(Results):
    """Rows of image, x, y, width, height, score and class."""

    def __init__(self, array: np.ndarray) -> None:
        self.array, self.first = array.copy(), {"bbox": (0, 0, 0, 0)}

    def read(self, kind: str) -> Reading:
        return Reading(coco.read_array(self.array, "The results", kind), self.first)

    def records(self) -> list[dict]:
        return [
            {"image_id": int(image), "bbox": box, "score": score, "category_id": int(label)}
            for image, *box, score, label in self.array.reshape(-1, ARRAY_COLUMNS).tolist()
        ]


class _Stream:
    """Reads a buffer without copying all of it first, as `BytesIO` would."""

    def __init__(self, rest: memoryview) -> None:
        self.rest = rest

    def read(self, size: int) -> bytes:
        piece, self.rest = self.rest[:size], self.rest[size:]
        return bytes(piece)


class ResultFile(JsonFile, Results):
    """A JSON list, read once for each kind of shape."""

    @classmethod
    def load(cls, path: FilePath) -> Self:
        """Into an array, which NumPy backs with huge pages and so fills faster than `bytes`."""
        with open_input(path) as file:
            if file.size is None:
                return cls(file.name, file.read())
            data, start = np.empty(file.size + 1, np.uint8), len(file.head)
            data.data[:start] = file.head
            return cls(file.name, data[: start + file.read_into(data[start:].data)])

    def open(self) -> Input:
        return Input(self.name, cast(BinaryIO, _Stream(memoryview(self.data))), None, 0)

    @cached_property
    def first(self) -> Mapping[str, Any]:  # type: ignore[override]
        file = self.open()
        if not json_files.holds_list(file):
            json_files.read_dataset(file)  # This names the fault, if it is no JSON at all.
            raise InputError(f"{self.name} is not a list of results. For a dataset, use COCO().")
        records = Records(next(json_files.read_slices(file, "mask"))[:1], str)
        names = ["image_id", "category_id", "score", *FIELDS.values()]
        return {name: records.values(name)[0] for name in names if records.has(name)}

    @cached_property
    def _readings(self) -> dict[str, Reading]:
        return {}

    def read(self, kind: str) -> Reading:
        if kind not in self._readings:
            slices = json_files.read_slices(self.open(), kind)
            found = coco.read_detections(slices, self.name, kind, sized_by_box=True)
            self._readings[kind] = Reading(found, self.first)
        return self._readings[kind]

    def records(self) -> list[dict]:
        return self.decoded()


def results_of(given: Any) -> Results:
    """From a path, an array of N x 7 or a list of dicts."""
    if isinstance(given, np.ndarray):
        return ResultArray(given)
    if not is_path(given):
        return ResultList(given)
    file = ResultFile.load(given)
    # Captions, rotated boxes and the like are for the caller's own code, which wants dicts.
    scorable = {"category_id", "score"} <= file.first.keys() and len(
        file.first.get("bbox", "xywh")
    ) == 4
    return file if scorable else ResultList(file.records())
