"""Each preset against the tool that it names. The protocols' own tests cover COCO and VOC."""

from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from meanap import InputError
from meanap.detection import evaluate
from tests import tools
from tests.detection.generated import dataset, one_image, pycocotools


def untied(seed):
    """Ultralytics leaves the order of equal scores and overlaps to an unstable sort."""
    truth, found = dataset(seed, images=30)
    rng = np.random.default_rng(seed)
    for each in [*truth["annotations"], *found]:
        each["bbox"] = (each["bbox"] + rng.uniform(0, 2, 4)).tolist()
    for each in list(truth["annotations"][::3]):
        neighbour = (each["bbox"] + rng.uniform(0, 6, 4)).tolist()
        truth["annotations"].append(each | {"id": each["id"] + 1000, "bbox": neighbour})
    return truth, [each | {"score": rng.random()} for each in found]


def ultralytics(folder, truth, found):
    torch = pytest.importorskip("torch")
    names = ["_AP_X", "box_iou", "smooth", "compute_ap", "ap_per_class"]
    imports = {"np": np, "torch": torch, "Path": Path, "_TRAPZ": np.trapezoid}
    imports["checks"] = SimpleNamespace(check_version=lambda *_: True)
    metrics = tools.definitions(f"{folder}/utils/metrics.py", *names, **imports)
    match = tools.definitions(f"{folder}/engine/validator.py", "match_predictions", **imports)
    validator = SimpleNamespace(iouv=torch.linspace(0.5, 0.95, 10))

    def tensors(records):
        boxes = torch.tensor([each["bbox"] for each in records]).reshape(-1, 4)
        boxes[:, 2:] += boxes[:, :2]
        return boxes, torch.tensor([each["category_id"] for each in records])

    columns = []
    for image in (each["id"] for each in truth["images"]):
        objects = [o for o in truth["annotations"] if o["image_id"] == image and not o["iscrowd"]]
        own = sorted((d for d in found if d["image_id"] == image), key=lambda d: -d["score"])
        (object_boxes, object_labels), (boxes, labels) = tensors(objects), tensors(own)
        overlaps = metrics["box_iou"](object_boxes, boxes)
        hits = np.zeros((len(own), 10), bool)
        if objects and own:
            hits = match["match_predictions"](validator, labels, object_labels, overlaps)
        columns.append((hits, [each["score"] for each in own], labels, object_labels))
    return metrics["ap_per_class"](*map(np.concatenate, zip(*columns, strict=True)), names={})[5]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("like", "folder"), [("ultralytics", "ultralytics"), ("ultralytics-8.3", "older/ultralytics")]
)
def test_ultralytics_presets_equal_its_matching_and_integration(like, folder, seed):
    truth, found = untied(seed)
    theirs, ours = ultralytics(folder, truth, found), evaluate(truth, found, like=like)
    assert ours["AP"] == pytest.approx(theirs.mean(), abs=1e-12)
    assert ours["AP50"] == pytest.approx(theirs[:, 0].mean(), abs=1e-12)


@pytest.mark.parametrize(
    ("like", "expected"), [("coco", 51 / 101), ("ultralytics", 0.495), ("ultralytics-8.3", 0.75)]
)
def test_finding_one_of_two_objects(like, expected):
    truth, found = one_image([[0, 0, 9, 9], [20, 20, 9, 9]], [(0.9, [0, 0, 9, 9])])
    assert evaluate(truth, found, like=like)["AP"] == pytest.approx(expected)


def test_pycocotools_counts_objects_marked_ignore():
    truth, found = dataset(0)
    for each in truth["annotations"][::2]:
        each["ignore"] = 1
    theirs = pycocotools(truth, found).stats[0]
    assert evaluate(truth, found, like="pycocotools")["AP"] == pytest.approx(theirs, abs=1e-12)
    assert evaluate(truth, found)["AP"] != pytest.approx(theirs)


def test_a_tool_and_a_protocol_together_are_refused():
    with pytest.raises(InputError, match="only one"):
        evaluate(*dataset(0), like="ultralytics", protocol="voc")
