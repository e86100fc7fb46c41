"""Stands in for `pycocotools.coco`."""

import reprlib
from collections import defaultdict
from collections.abc import Iterable, Mapping
from copy import deepcopy
from functools import cached_property, reduce
from itertools import islice
from operator import iand
from types import MappingProxyType
from typing import Any

import numpy as np

from meanap.compat.pycocotools import mask
from meanap.compat.pycocotools.overriding import overrides, remember_methods
from meanap.compat.pycocotools.sources import ResultArray, Results, TruthFile, results_of
from meanap.core.errors import InputError
from meanap.io.files import FilePath

HEADER = ("info", "images", "categories")


class UnknownImageError(InputError, AssertionError):
    """A result for an image that the truth lacks. Callers of pycocotools catch the latter type."""


def _listed(ids: Any) -> Any:
    return ids if hasattr(ids, "__len__") and not isinstance(ids, str) else [ids]


def _having(records: Iterable[dict], **wanted: Any) -> Iterable[dict]:
    """The records that have one of the values in each field for which any are given."""
    for field, values in wanted.items():
        if allowed := set(_listed(values)):
            records = [record for record in records if record[field] in allowed]
    return records


def _by_id(records: Iterable[dict]) -> dict[Any, dict]:
    return {record["id"]: record for record in records}


def _index(dataset: dict[str, Any]) -> dict[str, Any]:
    annotations = dataset.get("annotations", ())
    by_image, by_class = defaultdict(list), defaultdict(list)
    for annotation in annotations:
        by_image[annotation["image_id"]].append(annotation)
    for annotation in annotations if "categories" in dataset else ():
        by_class[annotation["category_id"]].append(annotation["image_id"])
    return {"anns": _by_id(annotations), "imgToAnns": by_image, "catToImgs": by_class}


@remember_methods
class COCO:
    """A COCO dataset with its index, or the results that `loadRes` made into one.

    The annotations become dicts when `dataset`, `anns`, `imgToAnns` or `catToImgs` is first used.
    From then on those dicts are what is evaluated, with whatever changes were made to them.
    """

    _source: TruthFile | Results | None = None
    _header: Mapping[str, Any] = MappingProxyType({})

    def __init__(self, annotation_file: FilePath | None = None) -> None:
        if annotation_file is None:
            vars(self).update(_index({}), dataset={}, imgs={}, cats={})
            return
        self._source = file = TruthFile.load(annotation_file)
        parts = {key: file.content.pop(key, None) for key in HEADER}
        self._header = {key: part for key, part in parts.items() if part is not None}
        if overrides(self, "createIndex"):
            self.dataset, self._source = file.dataset(self._header), None
            self.createIndex()

    def _unfolded(self, name: str) -> Any:
        """Turn the source into dicts, keeping whatever has been assigned, and give one."""
        source, own = self._source, vars(self)
        lookups = {"imgs": self.imgs, "cats": self.cats}
        dataset = source.dataset(self._header) if source else own.get("dataset", {})
        own.update({"dataset": dataset} | lookups | _index(dataset) | own)
        self._source = None
        return own[name]

    @cached_property
    def dataset(self) -> dict[str, Any]:
        return self._unfolded("dataset")

    @cached_property
    def anns(self) -> dict[Any, dict]:
        return self._unfolded("anns")

    @cached_property
    def imgToAnns(self) -> dict[Any, list[dict]]:
        return self._unfolded("imgToAnns")

    @cached_property
    def catToImgs(self) -> dict[Any, list]:
        return self._unfolded("catToImgs")

    @cached_property
    def imgs(self) -> dict[Any, dict]:
        return _by_id(self._header.get("images", ()))

    @cached_property
    def cats(self) -> dict[Any, dict]:
        if isinstance(self._source, Results):
            shared = {key: part for key, part in self._header.items() if key != "images"}
            self._header = {**self._header, **deepcopy(shared)}
        return _by_id(self._header.get("categories", ()))

    def createIndex(self) -> None:
        """Index `dataset` anew."""
        dataset = self.dataset
        vars(self).update(_index(dataset), _source=None)
        self.imgs = _by_id(dataset.get("images", ()))
        self.cats = _by_id(dataset.get("categories", ()))

    def info(self) -> None:
        """Print what the dataset says about itself."""
        for key, value in self.dataset.get("info", {}).items():
            print(f"{key}: {value}")

    def getAnnIds(
        self, imgIds: Any = (), catIds: Any = (), areaRng: Any = (), iscrowd: Any = None
    ) -> list:
        """The ids of the annotations that pass each filter given. `areaRng` excludes its ends."""
        images = _listed(imgIds)
        chosen = in_images(self.imgToAnns, images) if len(images) else self.dataset["annotations"]
        return [
            annotation["id"]
            for annotation in _having(chosen, category_id=catIds)
            if (not len(areaRng) or areaRng[0] < annotation["area"] < areaRng[1])
            and (iscrowd is None or annotation.get("iscrowd", 0) == iscrowd)
        ]

    def getCatIds(self, catNms: Any = (), supNms: Any = (), catIds: Any = ()) -> list:
        """The ids of the categories that have one of these names, supercategories and ids."""
        chosen = _having(listed(self, "categories"), name=catNms, supercategory=supNms, id=catIds)
        return [category["id"] for category in chosen]

    def getImgIds(self, imgIds: Any = (), catIds: Any = ()) -> list:
        """The ids of the images, out of all or of `imgIds`, that show all of these categories."""
        sets = [set(self.catToImgs[category]) for category in _listed(catIds)]
        if len(images := _listed(imgIds)):
            sets.insert(0, set(images))
        return list(reduce(iand, sets) if sets else self.imgs)

    def loadAnns(self, ids: Any = ()) -> list[dict]:
        """The annotations with these ids."""
        return [self.anns[key] for key in _listed(ids)]

    def loadCats(self, ids: Any = ()) -> list[dict]:
        """The categories with these ids."""
        return [self.cats[key] for key in _listed(ids)]

    def loadImgs(self, ids: Any = ()) -> list[dict]:
        """The images with these ids."""
        return [self.imgs[key] for key in _listed(ids)]

    def loadRes(self, resFile: Any) -> "COCO":
        """Results for these images, from a JSON file, a list of dicts or an array of N x 7."""
        source = results_of(resFile)
        used = source.image_ids()
        if unknown := [key for key in used if key not in self.imgs]:
            raise UnknownImageError(
                f"The results have the image {reprlib.repr(unknown[0])}, but the truth has "
                f"{reprlib.repr(list(islice(self.imgs, 7)))}. "
                "Use the same ids, of the same type, in both."
            )
        results = COCO.__new__(COCO)
        header = {"info": listed(self, "info") or {}, "images": list(listed(self, "images"))}
        if "caption" in source.first:
            header["images"] = list(_having(header["images"], id=used))
        else:
            header["categories"] = listed(self, "categories")
        results._source, results._header = source, header
        return results

    def loadNumpyAnnotations(self, data: np.ndarray) -> list[dict]:
        """Results as dicts, from rows of image, x, y, width, height, score and category."""
        return ResultArray(data).records()

    def annToRLE(self, ann: dict) -> mask.Rle:
        """An annotation's mask, compressed."""
        outline = ann["segmentation"]
        if isinstance(outline, list):
            image = self.imgs[ann["image_id"]]
            return mask.drawn([outline], image["height"], image["width"])[0]
        compressed = isinstance(outline["counts"], str | bytes)
        return outline if compressed else mask.frPyObjects(outline, *outline["size"])

    def annToMask(self, ann: dict) -> np.ndarray:
        """An annotation's mask as an array of height x width."""
        return mask.decode(self.annToRLE(ann))

    def showAnns(self, anns: list[dict], draw_bbox: bool = False) -> None:
        """Draw annotations on Matplotlib's current axes, or print them if they are captions."""
        from meanap.compat.pycocotools.drawing import show

        show(self, anns, boxes=draw_bbox)


def source_of(coco: Any) -> TruthFile | Results | None:
    """What holds a dataset's annotations, as long as no caller can have changed them."""
    untouched = isinstance(coco, COCO) and not {"anns", "imgToAnns"} & vars(coco).keys()
    return coco._source if untouched and not overrides(coco, "getAnnIds", "loadAnns") else None


def listed(coco: Any, key: str) -> Any:
    """A part of the `HEADER` of any implementation's dataset, without unfolding ours."""
    folded = isinstance(coco, COCO) and "dataset" not in vars(coco)
    return (coco._header if folded else coco.dataset).get(key, [])


def in_images(by_image: dict[Any, list], images: Iterable[Any]) -> list:
    """The annotations of these images."""
    return [annotation for image in images for annotation in by_image.get(image, ())]


def annotations_in(coco: Any, images: list) -> list[dict]:
    """The dicts that are evaluated for these images."""
    if not images:
        return []
    if not isinstance(coco, COCO) or overrides(coco, "getAnnIds", "loadAnns"):
        return coco.loadAnns(coco.getAnnIds(imgIds=images))
    annotations, by_id = in_images(coco.imgToAnns, images), coco.anns
    # Where ids repeat, `anns` has lost all but the last of each.
    if len(by_id) < len(coco.dataset.get("annotations", ())):
        return annotations
    return [by_id.get(annotation["id"], annotation) for annotation in annotations]
