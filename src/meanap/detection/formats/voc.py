"""Pascal VOC's XML, one file per image."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from xml.etree.ElementTree import Element

import numpy as np
from defusedxml import DefusedXmlException, ElementTree

from meanap.core.errors import InputError, quote
from meanap.detection.data import Truth
from meanap.detection.formats import columns
from meanap.detection.formats.columns import Ids
from meanap.detection.formats.text import named_truth
from meanap.io.files import open_input

CORNERS = ("xmin", "ymin", "xmax", "ymax")


def read_truth(paths: Sequence[Path], name: str, given: Mapping[str, tuple[float, float]]) -> Truth:
    """An image is known by the stem of its XML file, as in the devkit."""
    file_names, sizes, files, places, labels, corners, difficult = [], [], [], [], [], [], []
    for index, path in enumerate(paths):
        root = _parse(path)
        file_names.append((root.findtext("filename") or "").strip())
        size = [_number(root.find("size"), side, str(path), 0) for side in ("height", "width")]
        sizes.append(given.get(path.stem, size))
        for position, item in enumerate(root.findall("object"), 1):
            place = f"{path}, object {position}"
            if not (label := (item.findtext("name") or "").strip()):
                raise InputError(f"{place}: it has no <name>. Give its class.")
            box = item.find("bndbox")
            corners.append([_number(box, corner, place) for corner in CORNERS])
            difficult.append(_number(item, "difficult", place, 0) > 0)
            files.append(index)
            places.append(place)
            labels.append(label)
    boxes = columns.as_xywh(np.array(corners).reshape(-1, 4), "xyxy")
    return named_truth(
        name,
        Ids(np.array(files, np.int32), [path.stem for path in paths]),
        file_names,
        np.array(sizes),
        Ids.of_values(labels),
        columns.box_shapes(boxes, places.__getitem__),
        np.array(difficult, bool),
        protocol="voc",
    )


def _parse(path: Path) -> Element:
    with open_input(path) as file:
        content = file.read().lstrip()
    try:
        root = ElementTree.fromstring(content)
    except (ElementTree.ParseError, DefusedXmlException, ValueError, LookupError) as error:
        raise InputError(f"{path} is not plain, valid XML: {error}. Correct it there.") from None
    if root.tag != "annotation":
        raise InputError(
            f"{path} starts with <{root.tag[:40]}>, where VOC has <annotation>. "
            "Export the labels as Pascal VOC, COCO or YOLO."
        )
    return root


def _number(parent: Element | None, tag: str, place: str, missing: float | None = None) -> float:
    text = "" if parent is None else (parent.findtext(tag) or "").strip().lower()
    if missing is not None and text in ("", "unspecified", "false", "true"):
        return 1 if text == "true" else missing
    try:
        return float(text)
    except ValueError:
        problem = f"its <{tag}> is {quote(text)}" if text else f"it has no <{tag}>"
        raise InputError(f"{place}: {problem}. Give a number.") from None
