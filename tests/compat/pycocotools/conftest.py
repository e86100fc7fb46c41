import json
import random
import warnings
from copy import deepcopy
from importlib import import_module
from types import SimpleNamespace

import numpy as np
import pytest


def _api(package):
    coco, cocoeval, mask = (import_module(f"{package}.{n}") for n in ("coco", "cocoeval", "mask"))
    return SimpleNamespace(
        COCO=coco.COCO, COCOeval=cocoeval.COCOeval, Params=cocoeval.Params, mask=mask
    )


@pytest.fixture
def ours():
    return _api("meanap.compat.pycocotools")


@pytest.fixture
def original():
    warnings.filterwarnings("ignore", category=DeprecationWarning, module="pycocotools")
    return _api("pycocotools")


def assert_same(ours, theirs, place=""):
    """Equal in structure, array shapes and types, and in value up to the last bit or two."""
    if isinstance(theirs, dict):
        assert ours.keys() == theirs.keys(), place
        for key, value in theirs.items():
            assert_same(ours[key], value, f"{place}[{key!r}]")
    elif isinstance(theirs, list):
        assert isinstance(ours, list) and len(ours) == len(theirs), place
        for index, pair in enumerate(zip(ours, theirs, strict=True)):
            assert_same(*pair, f"{place}[{index}]")
    elif isinstance(theirs, np.ndarray):
        assert np.shape(ours) == theirs.shape, place
        assert not theirs.size or np.asarray(ours).dtype == theirs.dtype, place
        assert np.array_equal(ours, theirs) or np.allclose(ours, theirs, 0, 1e-15), place
    else:
        assert ours == theirs, place


@pytest.fixture
def both(ours, original):
    """Run a caller's code on both implementations, and require the same of what it returns."""

    def compare(use):
        result = use(ours)
        assert_same(result, use(original))
        return result

    return compare


@pytest.fixture
def scored(capsys):
    """Take an evaluation through its remaining steps, and give all that it reports."""

    def finish(evaluation, evaluate=True):
        if evaluate:
            evaluation.evaluate()
        evaluation.accumulate()
        capsys.readouterr()
        evaluation.summarize()
        arrays = {key: evaluation.eval[key] for key in ("precision", "recall", "scores", "counts")}
        return arrays | {"stats": evaluation.stats, "printed": capsys.readouterr().out}

    return finish


class Scene:
    """A small dataset with crowds, ties, empty images, all sizes, and a class without objects."""

    HEIGHT, WIDTH = 150, 200

    def __init__(self, folder, mask, seed=0):
        self.rng, self.mask, self.folder = random.Random(seed), mask, folder
        images = [7, 30, 2, 100, 11, 5, 64, 9]
        objects = [self._object(image) for image in images[:-2] for _ in range(7)]
        for number, record in enumerate(objects):
            record["id"] = 1000 - 3 * number
        self.rng.shuffle(objects)
        self.truth = {
            "info": {"year": 2020},
            "images": [{"id": i, "height": self.HEIGHT, "width": self.WIDTH} for i in images],
            "categories": [
                {"id": key, "name": f"c{key}", "supercategory": f"s{key % 2}"}
                for key in (5, 1, 3, 8)
            ],
            "annotations": objects,
        }
        near = [self._detection(each) for each in objects for _ in range(self.rng.randrange(4))]
        astray = [self._detection(self._object(self.rng.choice(images[:-1]))) for _ in range(60)]
        self.detections = self.rng.sample(near + astray, len(near) + 60)
        self.detections[0]["category_id"] = 8
        self.path = self.save("truth.json", self.truth)

    def _object(self, image):
        rng = self.rng
        x, y, side = rng.randrange(60), rng.randrange(30), rng.choice([12, 32, 60, 96, 110])
        labelled = rng.random() < 0.8
        points = [(x + rng.randrange(side), y + rng.randrange(side), 2) for _ in range(17)]
        outline = [[x, y, x + side, y + 3.5, x + side, y + side, x + 2, y + side]]
        crowd = rng.random() < 0.15
        if crowd:
            rle = self.mask.frPyObjects(outline, self.HEIGHT, self.WIDTH)[0]
            flat = self.mask.decode(rle).ravel("F")
            edges = [0, *(np.flatnonzero(np.diff(flat)) + 1).tolist(), len(flat)]
            outline = {"size": rle["size"], "counts": [0] * int(flat[0]) + np.diff(edges).tolist()}
        return {
            "image_id": image,
            "category_id": rng.choice([1, 1, 3, 5]),
            "bbox": [x, y, side, side],
            "area": side * side * rng.choice([1, 0.7]),
            "iscrowd": int(crowd),
            "ignore": int(rng.random() < 0.1),
            "segmentation": outline,
            "keypoints": [number * labelled for point in points for number in point],
            "num_keypoints": 17 * labelled,
        }

    def _detection(self, near):
        rng = self.rng
        box = [number + rng.choice([0, 0, 1, 2.5, 6]) for number in near["bbox"]]
        rle = self.mask.frPyObjects(np.array([box], float), self.HEIGHT, self.WIDTH)[0]
        return {
            "image_id": near["image_id"],
            "category_id": near["category_id"],
            "score": rng.randrange(20) / 20,
            "bbox": box,
            "segmentation": rle | {"counts": rle["counts"].decode()},
            "keypoints": [n + rng.random() * near["bbox"][2] / 12 for n in near["keypoints"]],
        }

    def save(self, name, content):
        (self.folder / name).write_text(json.dumps(content))
        return str(self.folder / name)

    def results(self, *fields):
        """Fresh records with only these shapes."""
        keys = ("image_id", "category_id", "score", *fields)
        return deepcopy([{key: record[key] for key in keys} for record in self.detections])

    def results_for(self, iou_type):
        return self.results({"segm": "segmentation"}.get(iou_type, iou_type))

    def evaluation(self, api, iou_type="bbox", kind=None):
        truth = api.COCO(self.path)
        return (kind or api.COCOeval)(truth, truth.loadRes(self.results_for(iou_type)), iou_type)


@pytest.fixture
def scene(tmp_path, original):
    return Scene(tmp_path, original.mask)
