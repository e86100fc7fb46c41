"""Writes this folder's made-up street scenes, and the output of two made-up detectors."""

import json
from pathlib import Path

import numpy as np

HERE = Path(__file__).parent
IMAGES, FRAME = 40, np.array([640, 480])
# Each class's share of the objects, and its usual width and height.
CLASSES = {"person": (0.5, (30, 80)), "car": (0.35, (120, 70)), "bicycle": (0.15, (50, 45))}
# How far each detector's boxes stray, and how often it misses an object or mistakes its class.
DETECTORS = {"baseline": (0.09, 0.15, 0.1), "candidate": (0.06, 0.08, 0.06)}


def random_object(rng):
    shares, sizes = zip(*CLASSES.values(), strict=True)
    label = rng.choice(len(CLASSES), p=shares)
    size = np.multiply(sizes[label], rng.uniform(0.35, 2.2))
    return int(label) + 1, np.concatenate([rng.random(2) * (FRAME - size), size])


def record(image, label, box, **more):
    return {"image_id": image, "category_id": label, "bbox": box.round(1).tolist(), **more}


def detect(rng, image, objects, stray, missed, mistaken):
    for label, box in objects:
        for attempt in range(rng.choice(3, p=[missed, 0.85 - missed, 0.15])):
            error = rng.normal(0, stray * (1 + attempt), 4)
            named = label % len(CLASSES) + 1 if rng.random() < mistaken else label
            score = np.clip(0.95 - 2.5 * np.abs(error).mean() + rng.normal(0, 0.1), 0.02, 0.99)
            yield record(image, named, box + error * np.tile(box[2:], 2), score=round(score, 4))
    for _ in range(rng.poisson(2)):
        yield record(image, *random_object(rng), score=round(rng.beta(1.5, 4), 4))


def lines(records):
    return "[\n" + ",\n".join(map(json.dumps, records)) + "\n]"


def main():
    rng = np.random.default_rng(7)
    scenes = {
        i: [random_object(rng) for _ in range(rng.poisson(3.5))] for i in range(1, IMAGES + 1)
    }
    objects = [record(image, *each, iscrowd=0) for image, scene in scenes.items() for each in scene]
    size = dict(zip(["width", "height"], FRAME.tolist(), strict=True))
    truth = {
        "images": [{"id": i, "file_name": f"street-{i:02}.jpg", **size} for i in scenes],
        "categories": [{"id": i, "name": name} for i, name in enumerate(CLASSES, 1)],
        "annotations": [
            {"id": i, **each, "area": round(each["bbox"][2] * each["bbox"][3], 2)}
            for i, each in enumerate(objects, 1)
        ],
    }
    parts = ",\n".join(f'"{key}": {lines(records)}' for key, records in truth.items())
    (HERE / "truth.json").write_text("{" + parts + "}\n")
    for name, flaws in DETECTORS.items():
        found = [each for scene in scenes.items() for each in detect(rng, *scene, *flaws)]
        (HERE / f"{name}.json").write_text(lines(found) + "\n")


if __name__ == "__main__":
    main()
