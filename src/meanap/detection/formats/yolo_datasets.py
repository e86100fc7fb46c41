"""Where a YOLO dataset keeps its labels, images and class names."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from meanap.core.errors import InputError, quote, sample
from meanap.core.ids import as_text
from meanap.detection.formats.lines import CLASS_LISTS, files_in, read_text

IMAGE_EXTENSIONS = (".jpg", ".jpeg", ".png", ".bmp", ".webp", ".tif", ".tiff", ".mpo", ".avif")
YAML_EXTENSIONS = (".yaml", ".yml")
SPLITS = ("train", "val", "test")
EXIF_ORIENTATION = 274
QUARTER_TURNS = (6, 8)

Sizes = Mapping[str, tuple[float, float]]


@dataclass(frozen=True)
class Dataset:
    """Label files, and by stem the heights and widths and the file names of images.

    `names` are by class number, from the file `source`. A `pose` dataset has keypoints after boxes.
    """

    labels: list[Path]
    sizes: Sizes
    file_names: Mapping[str, str]
    names: dict[str, str]
    source: str
    pose: bool
    notes: tuple[str, ...]


def read_yaml(path: Path) -> dict:
    import yaml

    try:
        content = yaml.safe_load(read_text(path))
    except (yaml.YAMLError, RecursionError) as error:
        raise InputError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from None
    if not isinstance(content, dict):
        raise InputError(
            f"{path} is not a YOLO data file, which has names and val. Check the path."
        )
    return content


def read_names(path: Path) -> dict[str, str]:
    """Class names by number, from a data.yaml or a file with one name per line."""
    if path.suffix.lower() in YAML_EXTENSIONS:
        return _names(read_yaml(path), path)
    names = filter(None, map(str.strip, read_text(path).split("\n")))
    return {str(number): name for number, name in enumerate(names)}


def _names(content: dict, path: Path) -> dict[str, str]:
    names = content.get("names") or {}
    names = dict(enumerate(names)) if isinstance(names, list) else names
    if not isinstance(names, dict) or any(isinstance(n, list | dict) for n in names.values()):
        raise InputError(f"{path}: names must list the classes, such as [cat, dog].")
    return {
        as_text(number): str(number if name is None else name) for number, name in names.items()
    }


def of_folder(folder: Path, labels: list[Path], sizes: Sizes) -> Dataset:
    """A folder of labels, with the images and class names where YOLO's tools put them."""
    whole = folder.resolve()
    places = dict.fromkeys([_swapped(whole, "labels", "images"), whole])
    images = [
        path for place in places if place.is_dir() for path in files_in(place, *IMAGE_EXTENSIONS)
    ]
    # A data.yaml lies up to two folders above: labels/val or valid/labels.
    nearby = [whole, *whole.parents[: 2 if "labels" in whole.parts[-2:] else 1]]
    lists = (place / name for place in nearby for name in (*CLASS_LISTS, "data.yaml"))
    source = next(filter(Path.is_file, lists), None)
    notes = [f"Class names are from {source}."] if source else []
    return _dataset(labels, images, sizes, source, notes)


def of_yaml(path: Path, split: str | None, sizes: Sizes) -> Dataset:
    """One split of the dataset that a data.yaml describes."""
    content, split = read_yaml(path), split or "val"
    if not (entries := content.get(split)):
        others = sample(key for key in SPLITS if content.get(key))
        raise InputError(f"{path} has no split {quote(split)}. Choose from {others} with --split.")
    labels: list[Path] = []
    images: list[Path] = []
    for entry in entries if isinstance(entries, list) else [entries]:
        place = _locate(entry, content.get("path"), path)
        if place.is_file():
            listed = [
                place.parent / line.strip() for line in read_text(place).split("\n") if line.strip()
            ]
            own = [_swapped(image, "images", "labels").with_suffix(".txt") for image in listed]
            labels += filter(Path.is_file, own)
            images += [image for image in listed if image.stem in sizes or image.is_file()]
        else:
            labels += _files_below(_swapped(place, "images", "labels"), ".txt")
            images += _files_below(place, *IMAGE_EXTENSIONS)
    if not labels:
        raise InputError(
            f"The split {quote(split)} of {path} has no label files beside its images."
        )
    return _dataset(labels, images, sizes, path, [f"Split: {split}."])


def _locate(entry: Any, root: Any, path: Path) -> Path:
    """A split's folder or list. Exports often name a root that has moved, or one too high."""
    if not isinstance(entry, str) or not isinstance(root, str | None):
        raise InputError(f"{path}: the path and the splits must be names of folders or files.")
    entry = entry.replace("\\", "/")
    roots = [path.parent / root, Path(root), path.parent] if root else [path.parent]
    tried = [base / each for base in roots for each in (entry, entry.removeprefix("../"))]
    for place in tried:
        if place.exists() or _swapped(place, "images", "labels").is_dir():
            return place
    raise InputError(
        f"{path} names {tried[0]}, which does not exist. Correct it, or give the folder of labels."
    )


def _swapped(path: Path, old: str, new: str) -> Path:
    """The path with its last part `old` renamed."""
    parts = list(path.parts)
    if old in parts:
        parts[-1 - parts[::-1].index(old)] = new
    return Path(*parts)


def _files_below(folder: Path, *extensions: str) -> list[Path]:
    folders = [folder, *sorted(folder.glob("*/**/"))] if folder.is_dir() else []
    return [path for each in folders for path in files_in(each, *extensions)]


def _dataset(
    labels: list[Path], images: list[Path], given: Sizes, source: Path | None, notes: Sequence[str]
) -> Dataset:
    _by_stem(labels)
    by_stem = _by_stem(images)
    sizes = {key: given.get(key) or _size(image) for key, image in by_stem.items()}
    is_yaml = source is not None and source.suffix.lower() in YAML_EXTENSIONS
    return Dataset(
        labels,
        {**sizes, **given},
        {key: image.name for key, image in by_stem.items()},
        read_names(source) if source else {},
        str(source),
        bool(source and is_yaml and "kpt_shape" in read_yaml(source)),
        tuple(notes),
    )


def _by_stem(paths: Iterable[Path]) -> dict[str, Path]:
    seen: dict[str, Path] = {}
    for path in paths:
        if seen.setdefault(path.stem, path) is not path:
            raise InputError(
                f"{seen[path.stem]} and {path} share a stem, by which images are told apart. "
                "Rename one."
            )
    return seen


def _size(path: Path) -> tuple[float, float]:
    """Height and width from the header, as the image is shown."""
    import warnings

    from PIL import Image

    try:
        with warnings.catch_warnings(action="ignore"), Image.open(path) as image:
            turned = (
                image.format == "JPEG" and image.getexif().get(EXIF_ORIENTATION) in QUARTER_TURNS
            )
            return (image.width, image.height) if turned else (image.height, image.width)
    except (OSError, ValueError, Image.DecompressionBombError):
        raise InputError(
            f"Cannot read the size of {path}. Replace the image, or give --image-sizes."
        ) from None
