"""Small random datasets with crowds, ties and empty images, and pycocotools' verdict on them."""

import contextlib
import copy
import io

import numpy as np
from pycocotools import mask as coco_mask
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

HEIGHT, WIDTH = 150, 200
IOU_TYPES = {"box": "bbox", "mask": "segm", "keypoints": "keypoints"}


def polygon(rng, box, corners=7):
    angles = np.sort(rng.uniform(0, 2 * np.pi, corners))
    x = box[0] + box[2] / 2 * (1 + np.cos(angles))
    y = box[1] + box[3] / 2 * (1 + np.sin(angles))
    return np.column_stack([x, y]).round(2).ravel().tolist()


def rectangle(box):
    x, y, w, h = map(float, box)
    return [x, y, x + w, y, x + w, y + h, x, y + h]


def runs(rings):
    rle = coco_mask.merge(coco_mask.frPyObjects(rings, HEIGHT, WIDTH))
    return {"size": rle["size"], "counts": rle["counts"].decode()}


def random_box(rng):
    """On a coarse grid, so that overlaps tie and areas fall on the ends of size ranges."""
    return np.array([*rng.integers(-1, 10, 2) * 8, *rng.choice([8, 16, 32, 32, 64, 96, 120], 2)])


def dataset(seed, kind="box", images=12, classes=4):
    rng = np.random.default_rng(seed)
    ids = rng.choice(1000, images, replace=False).tolist()
    objects, found = [], []
    for image in ids:
        for _ in range(rng.integers(0, 7)):
            box, label = random_box(rng), int(rng.integers(1, classes))
            points = box[:2] + rng.random((17, 2)) * box[2:]
            seen = rng.integers(0, 3, 17) * (rng.random() > 0.15)
            rings = [rectangle(box), polygon(rng, box + np.array([6, 6, 0, 0]))][
                : rng.integers(1, 3)
            ]
            crowd = int(rng.random() < 0.15)
            objects.append(
                {"id": len(objects) + 1, "image_id": image, "category_id": label}
                | {"bbox": box.tolist(), "area": float(box[2] * box[3]), "iscrowd": crowd}
                | {"segmentation": runs(rings) if crowd else rings}
                | {"keypoints": np.column_stack([points, seen]).ravel().tolist()}
                | {"num_keypoints": int((seen > 0).sum())}
            )
            for _ in range(rng.integers(0, 4)):
                near = (box + rng.choice([0, 0, 0, 2, -2, 4], 4)).tolist()
                moved = points + rng.normal(0, rng.uniform(0.2, 4), (17, 2))
                found.append(detection(rng, kind, image, label, near, moved))
        for _ in range(rng.choice([0, 3, 25])):
            box, label = random_box(rng).tolist(), int(rng.integers(1, classes + 1))
            found.append(detection(rng, kind, image, label, box, rng.random((17, 2)) * 100))
    rng.shuffle(found)
    truth = {
        "info": {},
        "images": [
            {"id": i, "file_name": f"f{i}.jpg", "width": WIDTH, "height": HEIGHT} for i in ids
        ],
        "categories": [{"id": c, "name": f"c{c}"} for c in range(1, classes + 1)],
        "annotations": objects,
    }
    return truth, found


def detection(rng, kind, image, label, box, points):
    record = {"image_id": image, "category_id": label, "score": int(rng.integers(1, 12)) / 12}
    if kind == "mask":
        return record | {"segmentation": runs([rectangle(box), polygon(rng, box)])}
    if kind == "keypoints":
        return record | {"keypoints": np.column_stack([points, np.ones(17)]).ravel().tolist()}
    return record | {"bbox": box}


def pycocotools(truth, found, kind="box", **params):
    with contextlib.redirect_stdout(io.StringIO()):
        coco = COCO()
        coco.dataset = copy.deepcopy(truth)
        coco.createIndex()
        evaluation = COCOeval(coco, coco.loadRes(copy.deepcopy(found)), IOU_TYPES[kind])
        vars(evaluation.params).update(params)
        evaluation.evaluate()
        evaluation.accumulate()
        evaluation.summarize()
    return evaluation


def undefined(values):
    """pycocotools' -1 as NaN."""
    return np.where(np.asarray(values) < 0, np.nan, values)


def one_image(objects, found, label="cat"):
    """Truth and detections from boxes, and from pairs of a score and a box."""
    base = {"image_id": 1, "category_id": label}
    truth = [base | (box if isinstance(box, dict) else {"bbox": box}) for box in objects]
    return truth, [base | {"score": score, "bbox": box} for score, box in found]
