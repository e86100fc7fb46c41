"""Detection mAP from files, from memory and batch by batch."""

import contextlib
import importlib
import io
import json
import os

from benchmarks.harness import Call, Process, Row, first_ap, generated, meanap, peer, workload
from benchmarks.peers import COCO_APIS

BATCH = 16
DENSE = 1000
FAST = ["hotcoco", "ultrafast-pycocotools", "vernier"]


def load(folder, name):
    return json.loads((folder / f"{name}.json").read_text())


def save(folder, truth, found):
    (folder / "truth.json").write_text(json.dumps(truth))
    (folder / "detections.json").write_text(json.dumps(found))


def many_classes(folder, seed):
    import numpy as np

    from benchmarks.workloads import write_coco

    write_coco(folder, np.random.default_rng(seed), 5000, 1200, 100, masks=False)


def crowded_shelves(folder, seed):
    """One class, with as many detections as objects, of which most lie on an object."""
    import numpy as np

    rng = np.random.default_rng(seed)
    objects, found = [], []
    for image in range(1, 201):
        boxes = np.hstack([rng.uniform(0, 2000, (DENSE, 2)), rng.uniform(20, 110, (DENSE, 2))])
        guesses = boxes[rng.integers(0, DENSE, DENSE)] * rng.normal(
            1, [0.004, 0.004, 0.08, 0.08], (DENSE, 4)
        )
        base = {"image_id": image, "category_id": 1}
        for box, guess in zip(boxes.round(1).tolist(), guesses.round(2).tolist(), strict=True):
            details = {"id": len(objects) + 1, "area": box[2] * box[3], "iscrowd": 0}
            objects.append(base | details | {"bbox": box})
            found.append(base | {"bbox": guess, "score": round(rng.random(), 5)})
    images = [{"id": i, "width": 2200, "height": 2200} for i in range(1, 201)]
    categories = [{"id": 1, "name": "item"}]
    save(
        folder,
        {"info": {}, "images": images, "categories": categories, "annotations": objects},
        found,
    )


def poses(folder, base):
    """The objects of a box workload as people, each with two estimates of its keypoints."""
    import numpy as np

    rng, truth, found = np.random.default_rng(0), load(base, "truth"), []
    for person in truth["annotations"]:
        box = np.array(person["bbox"])
        points, seen = box[:2] + rng.random((17, 2)) * box[2:], 2 * (rng.random(17) < 0.7)
        keypoints = np.column_stack([points.round(), seen]).astype(int).ravel().tolist()
        person |= {"category_id": 1, "keypoints": keypoints, "num_keypoints": int(seen.sum() // 2)}
        for error in rng.uniform(0.01, 0.15, 2):
            moved = np.column_stack([points + rng.normal(0, error * box[2:], (17, 2)), np.ones(17)])
            guess = {"keypoints": moved.round(2).ravel().tolist(), "score": round(rng.random(), 5)}
            found.append({"image_id": person["image_id"], "category_id": 1} | guess)
    save(folder, truth | {"categories": [{"id": 1, "name": "person"}]}, found)


def with_array(folder, base):
    """A workload with its detections also as an N x 7 array."""
    import numpy as np

    rows = [
        [d["image_id"], *d["bbox"], d["score"], d["category_id"]] for d in load(base, "detections")
    ]
    np.save(folder / "detections.npy", np.array(rows))
    for name in ("truth.json", "detections.json"):
        (folder / name).symlink_to((base / name).resolve())


def many_classes_array(folder, base):
    with_array(folder, base)


def crowded_shelves_array(folder, base):
    with_array(folder, base)


def tenfold_array(folder, base):
    with_array(folder, base)


def task(folder):
    """The detections, their kind and the cap, by the name of a workload."""
    import numpy as np

    if folder.name == poses.__name__:
        return str(folder / "detections.json"), "keypoints", 20
    cap = DENSE if folder.name == crowded_shelves_array.__name__ else 100
    return np.load(folder / "detections.npy"), "box", cap


def ours(folder, detections=None):
    from meanap.detection import evaluate, load_truth

    truth, (found, kind, cap) = load_truth(folder / "truth.json"), task(folder)
    found = found if detections is None else detections
    return lambda: evaluate(truth, found, kind=kind, max_detections=cap)["AP50"]


def summarized(evaluation):
    evaluation.accumulate()
    evaluation.summarize()
    return evaluation.stats[1]


def coco_api(name, folder, detections=None):
    coco, cocoeval = (
        getattr(importlib.import_module(module), attribute)
        for module, attribute in (spec.split(":") for spec in COCO_APIS[name])
    )
    truth, (found, kind, cap) = coco(str(folder / "truth.json")), task(folder)
    found = found if detections is None else detections

    def call():
        with contextlib.redirect_stdout(io.StringIO()):
            evaluation = cocoeval(truth, truth.loadRes(found), kind.replace("box", "bbox"))
            if kind == "box":
                evaluation.params.maxDets = [1, 10, cap]
            evaluation.evaluate()
            return summarized(evaluation)

    return call


def hotcoco(folder):
    return coco_api("hotcoco", folder)


def ultrafast(folder):
    return coco_api("ultrafast-pycocotools", folder)


def faster_coco_eval(folder):
    return coco_api("faster-coco-eval", folder)


def pycocotools(folder):
    return coco_api("pycocotools", folder)


def vernier(folder, detections=None):
    from vernier import instance

    truth = instance.CocoDataset.from_json((folder / "truth.json").read_bytes())
    found, _, cap = task(folder)
    found = found if detections is None else detections
    evaluator = instance.Evaluator(iou=instance.Bbox(), max_dets=(1, 10, cap))
    return lambda: evaluator.evaluate(truth, found, num_threads=os.cpu_count()).stats[1]


def ours_from_dicts(folder):
    return ours(folder, load(folder, "detections"))


def hotcoco_from_dicts(folder):
    return coco_api("hotcoco", folder, load(folder, "detections"))


def ultrafast_from_dicts(folder):
    return coco_api("ultrafast-pycocotools", folder, load(folder, "detections"))


def vernier_from_dicts(folder):
    return vernier(folder, load(folder, "detections"))


def batches(folder):
    """The categories, and for each batch its images with their objects and detections."""
    truth = load(folder, "truth")
    images = {image["id"]: (image, [], []) for image in truth["images"]}
    for side, records in enumerate([truth["annotations"], load(folder, "detections")], 1):
        for record in records:
            record.pop("segmentation", None)
            images[record["image_id"]][side].append(record)
    listed = list(images.values())
    return truth["categories"], [listed[i : i + BATCH] for i in range(0, len(listed), BATCH)]


def ours_in_batches(folder):
    import numpy as np

    from meanap.detection import Evaluator

    def arrays(image, records, **fields):
        columns = {"boxes": "bbox", "labels": "category_id"} | fields
        own = {name: np.array([each[key] for each in records]) for name, key in columns.items()}
        return own | {"image_id": image["id"]}

    updates = [
        (
            [arrays(image, found, scores="score") for image, _, found in batch],
            [arrays(image, true, area="area", iscrowd="iscrowd") for image, true, _ in batch],
        )
        for batch in batches(folder)[1]
    ]

    def call():
        evaluator = Evaluator(box_format="xywh")
        for update in updates:
            evaluator.update(*update)
        return evaluator.compute()["AP50"]

    return call


def hotcoco_in_batches(folder):
    from hotcoco import StreamingEval

    categories, listed = batches(folder)
    updates = [
        (
            [each[0] for each in batch],
            *([r for each in batch for r in each[side]] for side in (1, 2)),
        )
        for batch in listed
    ]

    def call():
        evaluator = StreamingEval(categories, iou_type="bbox")
        for update in updates:
            evaluator.update(*update)
        return summarized(evaluator.finalize())

    return call


def from_files(title, inputs, kind, rivals, **targets):
    command = meanap(
        "detection", "eval", "truth.json", "detections.json", "--kind", kind, "-f", "json"
    )
    peers = {name: peer(name) for name in rivals}
    return Row(title, inputs, Process(command, first_ap), peers, tolerance=1e-9, **targets)


def from_memory(title, inputs, *slow, **targets):
    rivals = dict(zip(FAST, map(Call, [hotcoco, ultrafast, vernier]), strict=True))
    rivals |= {each.__name__.replace("_", "-"): Call(each) for each in slow}
    return Row(title, inputs, Call(ours), rivals, tolerance=1e-9, **targets)


ALL = [*FAST, "faster-coco-eval", "pycocotools"]
# vernier refuses mask and keypoint results that have no box.
MASK_READERS = [name for name in ALL if name != "vernier"]
BOXES = workload("coco-bbox")
ARRAY = generated(with_array, BOXES)
TENFOLD = workload("coco-bbox", 10)

ROWS = [
    from_memory(
        "`coco-bbox`, truth loaded, N x 7 array",
        ARRAY,
        faster_coco_eval,
        pycocotools,
        must=2,
        goal=4,
    ),
    from_files("`coco-bbox` files, whole process", BOXES, "box", ALL, must=1.25, goal=2),
    from_files(
        "`coco-segm` files, whole process",
        workload("coco-segm"),
        "mask",
        MASK_READERS,
        must=1.25,
        goal=2,
    ),
    Row(
        "`coco-bbox`, truth loaded, list of dicts",
        ARRAY,
        Call(ours_from_dicts),
        dict(
            zip(
                FAST,
                map(Call, [hotcoco_from_dicts, ultrafast_from_dicts, vernier_from_dicts]),
                strict=True,
            )
        ),
        tolerance=1e-9,
    ),
    Row(
        f"`coco-bbox` in batches of {BATCH}",
        BOXES,
        Call(ours_in_batches),
        {"hotcoco": Call(hotcoco_in_batches)},
        tolerance=1e-9,
    ),
    Row(
        "Keypoints, truth loaded, detections in a file",
        generated(poses, BOXES),
        Call(ours),
        {"hotcoco": Call(hotcoco), "ultrafast-pycocotools": Call(ultrafast)},
        tolerance=1e-9,
    ),
    from_memory(
        "1,200 classes, N x 7 array", generated(many_classes_array, generated(many_classes))
    ),
    from_memory(
        "1,000 objects per image, N x 7 array",
        generated(crowded_shelves_array, generated(crowded_shelves)),
    ),
    from_memory("Ten times the images, N x 7 array", generated(tenfold_array, TENFOLD)),
    from_files("Ten times the images, files, whole process", TENFOLD, "box", FAST),
    from_files(
        "A fiftieth of the images, files, whole process", workload("coco-bbox", 0.02), "box", ALL
    ),
]
