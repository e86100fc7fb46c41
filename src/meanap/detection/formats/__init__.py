"""Tells which format a source has, and hands it to that format's reader."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from meanap.core.errors import InputError, check_choice
from meanap.detection.data import Truth
from meanap.detection.formats import batches, coco, columns
from meanap.detection.formats.columns import Found
from meanap.detection.formats.records import Records
from meanap.detection.formats.side_tables import read_image_sizes
from meanap.detection.protocols import KINDS
from meanap.io.files import extension, is_path, open_input
from meanap.io.tensors import to_numpy

TRUTH_FOLDERS = ("Annotations", "labels")


def load_truth(
    source: Any,
    *,
    kind: str | None = None,
    split: str | None = None,
    image_sizes: Any = None,
    box_format: str | None = None,
) -> Truth:
    """Read labelled images once, to score many detections against them.

    `source` is COCO or LVIS JSON, as a file or a dict; a folder of VOC XML, YOLO labels or text
    files; a YOLO `data.yaml`, of which `split` is read (by default `val`); a list of COCO
    annotations; or a list with one dict of `boxes` and `labels` per image. `image_sizes` is a table
    with the columns stem, width and height. `box_format` is that of text files and per-image dicts.
    Given a `kind`, what only other kinds need is let go, which saves memory.
    """
    check_choice("kind", kind, [None, *KINDS])
    check_choice("box_format", box_format, [None, *columns.BOX_FORMATS])
    if isinstance(source, Truth):
        if split is not None or image_sizes is not None:
            raise InputError(
                "The truth is loaded already. Give split and image_sizes to load_truth."
            )
        return source
    sizes = read_image_sizes(image_sizes)
    source = _data_file(Path(source)) if is_path(source) else getattr(source, "dataset", source)
    is_yaml = is_path(source) and extension(source) in (".yaml", ".yml")
    if split is not None and not is_yaml:
        raise InputError(
            "split chooses from a YOLO data.yaml, which the truth is not. Leave it out."
        )
    if is_yaml or _is_folder(source, ".xml", ".txt"):
        truth = _read_truth_files(source, split, sizes, box_format)
    elif is_path(source):
        from meanap.detection.formats.json_files import read_dataset

        with open_input(source) as file:
            truth = coco.read_truth(read_dataset(file), file.name, sizes)
    elif batches.is_batch(source):
        return batches.read_truth(source, _batch_ids(source), box_format or "xyxy")
    else:
        listed = isinstance(source, list | tuple) and not Records(list(source[:1]), str).has(
            "score"
        )
        dataset = {"annotations": source} if listed else source
        truth = coco.read_truth(dataset, "The truth", sizes)
    truth.shapes("box")  # A faulty box is reported now.
    return truth if kind is None else truth.only(kind)


def _batch_ids(items: Any) -> list[str]:
    return batches.given_ids(items) or list(map(str, range(len(items))))


def _data_file(path: Path) -> Path:
    """The data.yaml of a dataset's folder, or else the path itself."""
    return path / "data.yaml" if (path / "data.yaml").is_file() else path


def _is_folder(source: Any, *single_files: str) -> bool:
    """Whether a source is a folder, or one file of a kind that comes in folders."""
    return is_path(source) and (
        os.path.isdir(source) or Path(source).suffix.lower() in single_files
    )


def _files(path: Path, *extensions: str) -> list[Path]:
    from meanap.detection.formats.lines import files_in

    if not path.is_dir():
        return [path]
    folders = filter(Path.is_dir, [path, *(path / name for name in TRUTH_FOLDERS)])
    return next(filter(None, (files_in(f, each) for f in folders for each in extensions)), [])


def _read_truth_files(path: Path, split: str | None, sizes: Any, box_format: str | None) -> Truth:
    from meanap.detection.formats import text, yolo, yolo_datasets
    from meanap.detection.formats.lines import read_lines

    if extension(path) in yolo_datasets.YAML_EXTENSIONS:
        dataset = yolo_datasets.of_yaml(path, split, sizes)
        return yolo.read_truth(read_lines(dataset.labels), dataset, str(path))
    if not (paths := _files(path, ".xml", ".txt")):
        raise InputError(
            f"{path} holds no .xml or .txt labels. Give the folder that does, or a file."
        )
    if paths[0].suffix.lower() == ".xml":
        from meanap.detection.formats import voc

        return voc.read_truth(paths, str(path), sizes)
    lines = read_lines(paths)
    if yolo.is_yolo(lines):
        return yolo.read_truth(
            lines, yolo_datasets.of_folder(paths[0].parent, paths, sizes), str(path)
        )
    return text.read_truth(lines, str(path), box_format, sizes)


def read_detections(source: Any, truth: Truth, kind: str, box_format: str | None) -> Found:
    """Detections from a file, a folder, a list of dicts or an N x 7 array."""
    if _is_folder(source, ".txt"):
        return _read_detection_files(Path(source), truth, kind, box_format)
    if is_path(source):
        from meanap.detection.formats import json_files

        with open_input(source) as file:
            if json_files.holds_list(file):
                return coco.read_detections(json_files.read_slices(file, kind), file.name, kind)
            return coco.read_detection_dataset(json_files.read_dataset(file), file.name, kind)
    source, name = getattr(source, "dataset", source), "The detections"
    if batches.is_batch(source):
        return batches.read_detections(source, _batch_ids(source), box_format or "xyxy", kind)
    if isinstance(source, Mapping):
        return coco.read_detection_dataset(source, name, kind)
    if isinstance(source, list | tuple) and (not source or isinstance(source[0], Mapping)):
        return coco.read_detections(coco.in_batches(source), name, kind)
    try:
        array = to_numpy(source)
    except ValueError:
        raise InputError(f"{name} are rows of unequal length. Give 7 numbers in each.") from None
    return coco.read_array(array, name, kind)


def _read_detection_files(path: Path, truth: Truth, kind: str, box_format: str | None) -> Found:
    from meanap.detection.formats import text, yolo
    from meanap.detection.formats.lines import read_lines

    if (
        not (paths := _files(path, ".txt"))
        and any(path.iterdir())
        and not (path / "labels").is_dir()
    ):
        raise InputError(f"{path} holds no .txt detections. Give the folder that does, or a file.")
    lines = read_lines(paths)
    other_layout = box_format in ("xyxy", "xywh") and len(lines.files) and kind == "box"
    if other_layout or text.is_per_class(lines, truth) or not yolo.is_yolo(lines):
        columns.need_kind(kind, ["box"], str(path))
        return text.read_detections(lines, truth, box_format)
    return yolo.read_detections(lines, kind)
