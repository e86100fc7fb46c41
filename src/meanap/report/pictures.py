"""The worst images of a detector, with their boxes."""

import base64
import io
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from meanap.analysis.mistakes import Kind
from meanap.core.errors import InputError, sample
from meanap.detection.data import stem
from meanap.detection.formats.yolo_datasets import IMAGE_EXTENSIONS
from meanap.io.files import FilePath

LONGEST_SIDE = 640
JPEG_QUALITY = 70
MAX_BOXES = 100


class Box(NamedTuple):
    """`role` is `hit`, `alarm` or `unfound`; `place` is x, y, width and height in per cent."""

    role: str
    label: str
    detail: str
    place: list[float]


@dataclass(frozen=True)
class Picture:
    """An image as a data address, with its boxes and its counts of TP, FP and FN."""

    name: str
    address: str
    boxes: list[Box]
    counts: list[int]


class Album:
    """The images below a folder. Only files found there are opened, whatever the truth names."""

    def __init__(self, folder: FilePath) -> None:
        self.folder = Path(folder)
        if not self.folder.is_dir():
            raise InputError(f"{folder} is not a folder. Give the one that holds the images.")
        self.by_stem: dict[str, list[Path]] = {}
        for path in sorted(self.folder.rglob("*")):
            if path.suffix.lower() in IMAGE_EXTENSIONS:
                self.by_stem.setdefault(path.stem, []).append(path)
        self.absent: list[str] = []

    def find(self, key: str, file_name: str) -> Path | None:
        """The one file with an image's name, or else with its id as the name."""
        paths = self.by_stem.get(stem(file_name) if file_name else key, [])
        if len(paths) > 1:
            ending = "/" + file_name.replace("\\", "/")
            paths = [path for path in paths if path.as_posix().endswith(ending)]
        return paths[0] if len(paths) == 1 else None

    def worst(self, diagnosis: Any, count: int) -> list[Picture]:
        """Those of a detector's worst images that the folder has."""
        truth, pictures = diagnosis.judgment.truth, []
        indices = diagnosis.worst_image_indices(count).tolist()
        for index in indices:
            key, file_name = truth.images.ids[index], truth.images.file_names[index]
            if path := self.find(key, file_name):
                height, width = truth.images.sizes[index].tolist()
                address, size = _thumbnail(path, (width, height))
                boxes = _boxes(diagnosis, index, (1, 1) if truth.relative else size)
                counts = diagnosis.image_counts[:, index].tolist()
                pictures.append(Picture(path.name, address, boxes, counts))
            else:
                self.absent.append(file_name or key)
        if indices and not any(map(self.find, truth.images.ids, truth.images.file_names)):
            raise InputError(
                f"{self.folder} has none of the truth's images, such as {sample(self.absent)}. "
                "Give the folder that holds them."
            )
        return pictures


def _thumbnail(path: Path, declared: tuple[float, float]) -> tuple[str, tuple[float, float]]:
    """The image as a small JPEG, and the width and height that its boxes refer to."""
    from PIL import Image, ImageOps

    try:
        with Image.open(path) as stored:
            upright = ImageOps.exif_transpose(stored)
            as_stored = stored.size == declared != upright.size
            image = (stored if as_stored else upright).convert("RGB")
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise InputError(f"Cannot read the image {path}: {error}. Replace the file.") from None
    size, jpeg = declared if all(declared) else image.size, io.BytesIO()
    image.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    image.save(jpeg, "JPEG", quality=JPEG_QUALITY, comment=b"")
    return f"data:image/jpeg;base64,{base64.b64encode(jpeg.getvalue()).decode()}", size


def _boxes(diagnosis: Any, image: int, size: tuple[float, float]) -> list[Box]:
    judgment, matches, names = diagnosis.judgment, diagnosis.result.matches, diagnosis.result.ids
    hits, alarms, unfound = diagnosis.at_cut

    def place(box: Any) -> list[float]:
        return (100 * box / [*size, *size]).round(2).tolist()

    def detection(role: str, at: int) -> Box:
        name, box = names[diagnosis.labels[at]], judgment.detections.shapes.boxes[judgment.rows[at]]
        detail = f"{Kind(diagnosis.mistakes.kind[at]).words}, score {matches.scores[at]:g}"
        return Box(role, name, detail, place(box))

    objects = judgment.truth.shapes(judgment.protocol.kind).boxes
    own = unfound[judgment.truth.image[unfound] == image][:MAX_BOXES]
    return [
        *(detection("hit", at) for at in hits[matches.images[hits] == image][:MAX_BOXES]),
        *(
            Box("unfound", names[judgment.object_labels[r]], "not found", place(objects[r]))
            for r in own
        ),
        *(detection("alarm", at) for at in alarms[matches.images[alarms] == image][:MAX_BOXES]),
    ]
