"""COCO and LVIS: the truth as a dataset, and detections as records, a dataset or an array."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from meanap.core.errors import InputError, quote
from meanap.core.ids import as_text, as_texts
from meanap.core.memory import Growing
from meanap.detection.data import Classes, Federation, Images, Shapes, Truth, stem
from meanap.detection.formats import columns
from meanap.detection.formats._records import Coder
from meanap.detection.formats.columns import Found, Ids, Where, fault
from meanap.detection.formats.records import Records, ShapeReader, read_shapes

BATCH = 512


def place(source: str, noun: str, index: int) -> str:
    return f"{source}, {noun} {index + 1}"


def read_truth(dataset: Any, name: str, sizes: Mapping[str, tuple[float, float]]) -> Truth:
    """A dict with `annotations`, and usually `images` and `categories`."""
    annotations = _listed(dataset, "annotations", name)
    if annotations is None:
        raise InputError(
            f"{name} has no list of annotations, so it is not COCO truth. "
            "Give the truth first and the detections second."
        )
    objects = Records(annotations, partial(place, name, "annotation"))
    image_ids, class_ids = objects.ids("image_id"), objects.ids("category_id")
    listed_images, listed_classes = (
        _listed(dataset, key, name) for key in ("images", "categories")
    )
    image_records = _declared(listed_images, image_ids, partial(place, name, "image"))
    class_records = _declared(listed_classes, class_ids, partial(place, name, "category"))
    images = _images(image_records, sizes, declared=bool(listed_images))
    keys, records = _distinct(class_records, "name")
    names = [
        as_text(key if n is None else n)
        for key, n in zip(keys, records.values("name"), strict=True)
    ]
    classes = columns.sorted_classes(keys, names, declared=bool(listed_classes))
    image = _indices(image_ids, images.by_id, objects.where, "image")
    federation = _federation(image_records, class_records, images, classes)
    return Truth(
        name,
        images,
        classes,
        image,
        _indices(class_ids, classes.by_id, objects.where, "category"),
        objects.flags("iscrowd"),
        objects.flags("ignore"),
        partial(_object_shapes, objects, images.sizes, image),
        protocol="coco" if federation is None else "lvis",
        federation=federation,
        unlabelled=objects.numbers("num_keypoints") == 0,
    )


def _listed(dataset: Any, key: str, name: str) -> list | None:
    items = dataset.get(key) if isinstance(dataset, Mapping) else None
    if not isinstance(items, list | tuple | None):
        raise InputError(f"{name}: {key} must be a list of records.")
    return None if items is None else list(items)


def _declared(listed: list | None, used: Ids, where: Where) -> Records:
    return Records(listed or [{"id": key} for key in used.names], where)


def _distinct(records: Records, other: str) -> tuple[list[str], Records]:
    """The ids and their records. One may be listed twice, if it has the same `other` field."""
    ids, others = records.ids("id"), records.values(other)
    rows: dict[str, int] = {}
    for row, code in enumerate(ids.codes.tolist()):
        first = rows.setdefault(ids.names[code], row)
        if first != row and others[first] != others[row]:
            problem = f"its id {quote(ids.names[code])} is also that of {quote(others[first])}."
            raise fault(records.where, row, f"{problem} Give each its own id.")
    if len(rows) == len(others):
        return list(rows), records
    return list(rows), Records([records.items[row] for row in rows.values()], records.where)


def _images(
    records: Records, given: Mapping[str, tuple[float, float]], *, declared: bool
) -> Images:
    ids, records = _distinct(records, "file_name")
    named = zip(records.values("file_name"), records.values("coco_url"), strict=True)
    file_names = [str(name or (url or "").rpartition("/")[2]) for name, url in named]
    sizes = np.nan_to_num(np.column_stack([records.numbers("height"), records.numbers("width")]))
    if (negative := (sizes < 0).any(axis=1)).any():
        raise fault(records.where, negative.argmax(), "it has a negative size. Correct it.")
    for row, key in enumerate(ids if given else []):
        sizes[row] = given.get(stem(file_names[row]) or key, sizes[row])
    return columns.sorted_images(ids, file_names, sizes, declared=declared)


def _indices(ids: Ids, known: Mapping[str, int], where: Where, what: str) -> np.ndarray:
    indices = [known.get(key, -1) for key in ids.names]
    if -1 in indices:
        code = indices.index(-1)
        problem = f"its {what} {quote(ids.names[code])} is not among those that the file lists."
        raise fault(where, ids.first_row(code), f"{problem} List it, or remove the annotation.")
    return ids.lookup(indices)


def _federation(
    image_records: Records, class_records: Records, images: Images, classes: Classes
) -> Federation | None:
    if all(each is None for each in image_records.values("neg_category_ids")):
        return None

    def cells(name: str) -> np.ndarray:
        pairs = []
        listed = zip(image_records.values("id"), image_records.values(name), strict=True)
        for row, (image, labels) in enumerate(listed):
            if not isinstance(labels, list | tuple | None):
                raise fault(image_records.where, row, f"its {name} must be a list.")
            known = (classes.by_id.get(as_text(label)) for label in labels or ())
            pairs += [(images.by_id[as_text(image)], k) for k in known if k is not None]
        return np.array(pairs, np.int64).reshape(-1, 2)

    ids = map(as_text, class_records.values("id"))
    letters = dict(zip(ids, class_records.values("frequency"), strict=True))
    frequencies = [str(letters[key]) for key in classes.ids]
    return Federation(cells("neg_category_ids"), cells("not_exhaustive_category_ids"), frequencies)


def in_batches(records: Sequence) -> Iterator[list]:
    """Some records at a time, so that the walks over their fields find them in the cache."""
    return (list(records[first : first + BATCH]) for first in range(0, len(records), BATCH))


def _object_shapes(objects: Records, sizes: np.ndarray, image: np.ndarray, kind: str) -> Shapes:
    parts = enumerate(in_batches(objects.items))
    batches = (Records(part, objects.where, index * BATCH) for index, part in parts)
    shapes = read_shapes(batches, kind, objects.where, sizes, image)
    if shapes.masks is not None:
        for row in np.flatnonzero(shapes.areas == 0).tolist():
            if not Records([objects.items[row]], objects.where).has("segmentation"):
                raise fault(objects.where, row, "it has no mask. Give one, or use --kind box.")
    return columns.with_areas(shapes, objects.numbers("area"), objects.where)


def read_detections(
    batches: Iterable[list], name: str, kind: str, *, sized_by_box: bool = False
) -> Found:
    """Records with `image_id`, `category_id`, `score` and a shape, in batches."""
    where = partial(place, name, "detection")
    reader, count = ShapeReader(kind, where, sized_by_box=sized_by_box), 0
    image_ids, class_ids = Coder(), Coder()
    stems: dict[int, str] = {}
    images, classes, scores = (
        Growing.empty(dtype=np.int32),
        Growing.empty(dtype=np.int32),
        Growing.empty(),
    )
    for batch in batches:
        records, image = Records(batch, where, count), images.extend(len(batch))
        records.fill_codes("image_id", image_ids, image)
        records.fill_codes("category_id", class_ids, classes.extend(len(batch)))
        records.fill_numbers("score", scores.extend(len(batch)))
        reader.add(records)
        if (stems or not count) and records.has("file_name"):
            named = dict(zip(image.tolist(), records.values("file_name"), strict=True))
            stems |= {code: stem(str(file_name)) for code, file_name in named.items()}
        count += len(batch)
    note = f"The detections have no bbox, so their extent is scored. See --kind {reader.source}."
    return Found(
        Ids(images.rows, as_texts(image_ids.known)),
        Ids(classes.rows, as_texts(class_ids.known)),
        scores.rows,
        reader.shapes,
        where,
        stems=[stems.get(code, "") for code in range(len(image_ids.known))] if stems else None,
        numbering="json",
        notes=(note,) if reader.source != kind else (),
    )


def read_detection_dataset(dataset: Any, name: str, kind: str) -> Found:
    """Annotations with scores, whose own lists of images and categories give names to their ids."""
    annotations = _listed(dataset, "annotations", name)
    if annotations is None:
        raise InputError(f"{name} is neither a list of detections nor has a list of annotations.")
    found = read_detections(in_batches(annotations), name, kind)

    def described(key: str, field: str, used: Ids) -> list[str] | None:
        records = Records(_listed(dataset, key, name) or [], partial(place, name, key))
        given = dict(zip(map(as_text, records.values("id")), records.values(field), strict=True))
        return (
            [str(given[each]) for each in used.names] if all(map(given.get, used.names)) else None
        )

    file_names = described("images", "file_name", found.images)
    stems = found.stems if file_names is None else list(map(stem, file_names))
    return replace(found, stems=stems, class_names=described("categories", "name", found.classes))


def read_array(array: np.ndarray, name: str, kind: str) -> Found:
    """N rows of image, left, top, width, height, score and class."""
    array = array.reshape(0, 7) if array.size == 0 else array
    if array.ndim != 2 or array.shape[1] != 7 or array.dtype.kind not in "fiu":
        raise InputError(
            f"{name} is an array of {array.dtype} with the shape {array.shape}. "
            "Give N x 7 numbers: image, x, y, width, height, score and class."
        )
    columns.need_kind(kind, ["box"], "An N x 7 array")
    where = partial(place, name, "row")
    exact = 2.0 ** (np.finfo(array.dtype if array.dtype.kind == "f" else float).nmant + 1)
    array = np.asarray(array, np.float64)
    images = Ids.of_numbers(array[:, 0], where, "image")
    if array.size and max(abs(float(key)) for key in images.names) >= exact:
        problem = "its image id is too large for the array's type to hold. Use float64 or dicts."
        raise fault(where, np.abs(array[:, 0]).argmax(), problem)
    shapes = columns.box_shapes(array[:, 1:5], where)
    scores = columns.checked_scores(array[:, 5], where)
    return Found(
        images, Ids.of_numbers(array[:, 6], where, "class"), scores, lambda *_: shapes, where
    )
