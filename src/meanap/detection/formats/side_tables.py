"""The small tables that go with some formats: image sizes, and maps between classes."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from meanap.core.errors import InputError, quote
from meanap.core.ids import as_text
from meanap.detection.data import stem
from meanap.io.files import extension, is_path, open_input

SIZE_COLUMNS = {
    "stem": ["stem", "image", "image_id", "file_name", "filename", "file", "name", "id"],
    "width": ["width", "w", "image_width"],
    "height": ["height", "h", "image_height"],
}
MAP_COLUMNS = {
    "from": ["from", "detection", "detections", "source", "index", "id"],
    "to": ["to", "truth", "target", "name", "class"],
}
# COCO's 80 classes have ids from 1 to 90 without these.
COCO_GAPS = (12, 26, 29, 30, 45, 66, 68, 69, 71, 83)
COCO_IDS = [str(number) for number in range(1, 91) if number not in COCO_GAPS]


def read_image_sizes(source: Any) -> dict[str, tuple[float, float]]:
    """Height and width by stem, from a table or from a dict of stems and (width, height)."""
    if source is None:
        return {}
    from meanap.detection.formats.yolo_datasets import IMAGE_EXTENSIONS
    from meanap.io.tables import read_table

    if isinstance(source, Mapping) and "width" not in source:
        source = [
            dict(zip(SIZE_COLUMNS, (key, *size), strict=False)) for key, size in source.items()
        ]
    table = read_table(source, SIZE_COLUMNS, name="image_sizes")
    sizes: dict[str, tuple[float, float]] = {}
    given = zip(table.numbers("height").tolist(), table.numbers("width").tolist(), strict=True)
    for row, (name, size) in enumerate(zip(table.text("stem").to_pylist(), given, strict=True)):
        key = stem(name) if name.lower().endswith(IMAGE_EXTENSIONS) else name
        if not 0 < min(size) <= max(size) < float("inf"):
            raise table.error(row, "an image's width and height must be above 0.")
        if sizes.setdefault(key, size) != size:
            raise table.error(row, f"{quote(key)} has another size above. Keep one.")
    return sizes


class ClassMap:
    """Turns the detections' classes into ids or names of the truth.

    A list of names covers every class. A dict or a table leaves the others as they are.
    """

    def __init__(self, source: Any) -> None:
        if source is None or (isinstance(source, str) and source.lower() == "coco80"):
            source = COCO_IDS if source else {}
        elif is_path(source):
            source = _read_map(Path(source))
        if not isinstance(source, Mapping | list | tuple):
            raise InputError("class_map is coco80, a file, a list of names, or a dict.")
        self.complete = not isinstance(source, Mapping)
        pairs = source.items() if isinstance(source, Mapping) else enumerate(source)
        self.targets = {as_text(key): as_text(value) for key, value in pairs}

    def __call__(self, key: str) -> str | None:
        return self.targets.get(key, None if self.complete else key)


def _read_map(path: Path) -> Any:
    from meanap.detection.formats.yolo_datasets import YAML_EXTENSIONS, read_names
    from meanap.io.tables import holds_table, read_table

    if extension(path) in YAML_EXTENSIONS:
        return read_names(path)
    with open_input(path) as file:
        if file.extension == ".json":
            return file.json()
        if file.extension not in (".csv", ".tsv") and not holds_table(file, MAP_COLUMNS):
            return list(read_names(path).values())
        table = read_table(file, MAP_COLUMNS)
    targets: dict[str, str] = {}
    pairs = zip(table.text("from").to_pylist(), table.text("to").to_pylist(), strict=True)
    for row, (key, target) in enumerate(pairs):
        if targets.setdefault(key, target) != target:
            raise table.error(row, f"{quote(key)} is mapped to another class above. Keep one.")
    return targets
