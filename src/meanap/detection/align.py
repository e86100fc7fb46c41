"""Ties the images and classes of detections to those of the truth."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from meanap.core.errors import InputError, check_choice, plural, quote, sample
from meanap.core.ids import folded
from meanap.detection.data import Classes, Detections, Images, Truth, is_integer, stem
from meanap.detection.formats import columns
from meanap.detection.formats.columns import Found, Ids, fault
from meanap.detection.formats.side_tables import COCO_IDS, ClassMap

OFFSETS = (0, -1, 1)
UNKNOWN = -1
# Behind this, a name that the truth lacks cannot be taken for one of its ids.
NO_ID = "\0"


def align(
    truth: Truth,
    found: Found,
    name: str,
    kind: str,
    *,
    unknown: str = "error",
    class_offset: int | None = None,
    class_map: Any = None,
) -> tuple[Truth, Detections]:
    """The detections, and the truth with any images and classes added that it does not declare."""
    check_choice("unknown", unknown, ["error", "ignore"])
    if not isinstance(class_offset, int | np.integer | None):
        raise InputError(f"class_offset cannot be {quote(class_offset)}. Give a whole number.")
    if truth.relative and not found.relative and len(found.scores):
        raise InputError(
            f"The detections are in pixels, but the sizes of the images of {truth.name} are "
            "unknown. Put the images beside the labels, or give --image-sizes FILE.csv."
        )
    notes = list(found.notes)
    image_keys, by_stem = _image_keys(found, truth.images)
    mapped = ClassMap(class_map)
    if class_offset is None and _may_be_offset(found, truth, by_stem, mapped):
        class_offset = _only_offset(found, truth.classes, mapped)
        if class_offset:
            notes.append(
                f"Class offset {class_offset:+} is used: no other fits the truth's classes."
            )
    class_keys = _class_keys(found, truth.classes, mapped, class_offset or 0)
    truth = _extended(truth, found, image_keys, class_keys)
    image = found.images.lookup([truth.images.by_id.get(key, UNKNOWN) for key in image_keys])
    label = found.classes.lookup([truth.classes.by_id.get(key, UNKNOWN) for key in class_keys])
    if min(image.min(initial=0), label.min(initial=0)) == UNKNOWN:
        if unknown == "error":
            raise _unknown(found, truth, image, label, mapped)
        count = plural(int(((image < 0) | (label < 0)).sum()), "detection")
        notes.append(f"Left out: {count} of images or classes that the truth does not have.")
    shapes = found.shapes(_image_sizes(truth, kind), image)
    return truth, Detections(name, image, label, found.scores, shapes, tuple(notes))


def _image_keys(found: Found, images: Images) -> tuple[list[str], bool]:
    """The truth's id for each of the detections' images, and whether file stems led to them."""
    ids = found.images.names
    if found.stems is None and all(map(images.by_id.__contains__, ids)):
        return ids, images.ids_are_stems
    if found.stems is None and not images.ids_are_stems and all(map(is_integer, ids)):
        return ids, False
    stems, marker = found.stems or ids, "" if images.ids_are_stems else NO_ID
    indices = _by_stem(stems, images)
    n_stems, n_ids = len(indices) - indices.count(None), sum(map(images.by_id.__contains__, ids))
    if not images.ids_are_stems and n_stems < max(n_ids, 1):
        return ids, False
    pairs = zip(stems, indices, strict=True)
    keys = [marker + key if index is None else images.ids[index] for key, index in pairs]
    return keys, images.ids_are_stems or keys != ids


def _by_stem(names: list[str], images: Images) -> list[int | None]:
    known = images.by_stem
    # Ultralytics writes the stem 000139 as the number 139.
    digits = [key for key in known if is_integer(key)] if images.ids_are_stems else []
    if len(numbers := {str(int(key)): known[key] for key in digits}) == len(digits):
        known = numbers | known
    return [known.get(name, known.get(stem(name))) for name in names]


def _may_be_offset(found: Found, truth: Truth, by_stem: bool, mapped: ClassMap) -> bool:
    """Whether the classes may be counted from 0 on one side and from 1 on the other."""
    numbers, ids = found.classes.names, truth.classes.ids
    if not (by_stem and numbers and ids and all(map(is_integer, numbers))) or found.class_names:
        return False
    if mapped.targets:
        return found.numbering == "json" and mapped.complete
    unsure = found.numbering == "json" or (
        found.numbering == "yolo" and not truth.images.ids_are_stems
    )
    return unsure and all(map(is_integer, ids))


def _fitting(found: Found, classes: Classes, mapped: ClassMap) -> list[int]:
    def fits(offset: int) -> bool:
        if mapped.complete:
            return all(mapped(_shifted(key, offset)) for key in found.classes.names)
        return all(map(classes.by_id.__contains__, _class_keys(found, classes, mapped, offset)))

    return list(filter(fits, OFFSETS))


def _only_offset(found: Found, classes: Classes, mapped: ClassMap) -> int:
    fitting = _fitting(found, classes, mapped)
    if len(fitting) == 1:
        return fitting[0]
    own = sorted(found.classes.names, key=int)
    verdict = f"the offsets {' and '.join(map(str, fitting))} fit" if fitting else "no offset fits"
    raise InputError(
        f"The detections have the classes {_span(own)} and the truth {_span(classes.ids)}: "
        f"{verdict}. Give the number to add to the detections' classes with --class-offset, "
        "or a --class-map. Ultralytics' predictions.json usually counts from 1, YOLO text from 0."
    )


def _span(ids: Sequence[str]) -> str:
    return f"{ids[0]} to {ids[-1]}" if len(ids) > 1 and all(map(is_integer, ids)) else sample(ids)


def _shifted(key: str, offset: int) -> str:
    return str(int(key) + offset) if offset and is_integer(key) else key


def _class_keys(found: Found, classes: Classes, mapped: ClassMap, offset: int) -> list[Any]:
    """The truth's id for each class of the detections; if it has none, their own or None."""
    keys: list[Any] = found.classes.names
    if offset or mapped.targets:
        keys = [mapped(_shifted(key, offset)) for key in keys]
    elif found.class_names and not classes.by_name.keys().isdisjoint(found.class_names):
        named = (classes.by_name.get(name) for name in found.class_names)
        pairs, marker = zip(named, found.class_names, strict=True), NO_ID * classes.declared
        return [marker + name if i is None else classes.ids[i] for i, name in pairs]
    if all(key is None or is_integer(key) for key in set(keys) - classes.by_id.keys()):
        return keys
    alike = {folded(name): key for key, name in zip(classes.ids, classes.names, strict=True)}
    exact = dict(zip(classes.names, classes.ids, strict=True))
    return [
        key
        if key is None or key in classes.by_id or is_integer(key)
        else exact.get(key) or alike.get(folded(key), key)
        for key in keys
    ]


def _extended(truth: Truth, found: Found, image_keys: list[str], class_keys: list[Any]) -> Truth:
    images, classes = truth.images, truth.classes
    if not classes.declared and (new := set(class_keys) - classes.by_id.keys() - {None}):
        numbered = [{bool(is_integer(key)) for key in keys} for keys in (new, classes.ids)]
        if classes.ids and numbered[0].isdisjoint(numbered[1]) and new >= set(class_keys):
            raise InputError(
                f"{found.where(0)}: the detections have the classes {sample(sorted(new))} and the "
                f"truth {sample(classes.names)}. Give the names of the numbers with --class-map."
            )
        classes = columns.sorted_classes(
            [*classes.ids, *new], [*classes.names, *new], declared=False
        )
        label = _renumbered(truth.label, truth.classes.ids, classes.by_id.__getitem__)
        truth = replace(truth, classes=classes, label=label)
    if not images.declared and (new := set(image_keys) - images.by_id.keys()):
        if images.ids and new >= set(image_keys):
            return truth  # With no image in common, the two sides name them differently.
        sizes = np.vstack([images.sizes, np.full((len(new), 2), float(truth.relative))])
        flags = {"ids_are_stems": images.ids_are_stems, "declared": False}
        file_names = [*images.file_names, *[""] * len(new)]
        images = columns.sorted_images([*images.ids, *sorted(new)], file_names, sizes, **flags)
        image = _renumbered(truth.image, truth.images.ids, images.by_id.__getitem__)
        truth = replace(truth, images=images, image=image)
    return truth


def _renumbered(column: np.ndarray, ids: list[str], index: Callable[[str], int]) -> np.ndarray:
    return Ids(column, ids).lookup(list(map(index, ids)))


def _image_sizes(truth: Truth, kind: str) -> np.ndarray:
    """The size of each image, perhaps from its masks. A last row of -1 serves unknown images."""
    sizes = np.vstack([truth.images.sizes, [UNKNOWN, UNKNOWN]])
    if kind == "mask" and (masks := truth.shapes(kind).masks) is not None:
        sizes[truth.image] = masks.sizes
        if (other := (sizes[truth.image] != masks.sizes).any(axis=1)).any():
            image = quote(truth.images.ids[truth.image[other.argmax()]])
            raise InputError(
                f"{truth.name}: the masks of the image {image} differ in size. Resize them."
            )
    return sizes


def _unknown(
    found: Found, truth: Truth, image: np.ndarray, label: np.ndarray, mapped: ClassMap
) -> InputError:
    remedy = "To leave such detections out, give --unknown ignore."
    if image.min() == UNKNOWN:
        row, ids = int(image.argmin()), found.images.names
        key = (found.stems or ids)[found.images.codes[row]]
        fitting = (
            n for n in OFFSETS if all(_shifted(each, n) in truth.images.by_id for each in ids)
        )
        hint = next((f" Its ids would fit with an offset of {n:+}." for n in fitting if n), "")
        problem = (
            f"the image {quote(key)} is not in the truth, which has {sample(truth.images.ids)}."
        )
        return fault(found.where, row, f"{problem}{hint} {remedy}")
    row = int(label.argmin())
    key = (found.class_names or found.classes.names)[found.classes.codes[row]]
    hints = [f"--class-offset {n}" for n in _fitting(found, truth.classes, mapped) if n]
    if truth.classes.ids == COCO_IDS and 0 in _fitting(found, truth.classes, ClassMap("coco80")):
        hints.insert(0, "--class-map coco80")
    hint = f"All would fit with {hints[0]}." if hints else "Translate classes with --class-map."
    problem = f"the class {quote(key)} is not in the truth, which has {_span(truth.classes.ids)}."
    return fault(found.where, row, f"{problem} {hint} {remedy}")
