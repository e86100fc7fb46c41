import gzip
import json

import numpy as np
import pytest

import meanap
from meanap.analysis import bootstrap
from meanap.detection import evaluate

SIDES = np.array([20, 50, 120])


def scene(rng, n_images, n_classes=3):
    """Rows of image, x, y, width, height and class."""
    image = np.repeat(np.arange(n_images), rng.integers(1, 5, n_images))
    side = rng.choice(SIDES, len(image))
    corners = rng.uniform(0, 500, (2, len(image)))
    return np.column_stack(
        [image, *corners, side, side, rng.integers(0, n_classes, len(image)) + 1]
    )


def detector(rng, objects):
    """Two guesses at each object. Its skill varies from image to image."""
    rows = np.repeat(objects, 2, axis=0)
    blur = rng.uniform(0.02, 0.2, int(objects[-1, 0]) + 1)[rows[:, 0].astype(int)]
    rows[:, 1:3] += rng.normal(size=(len(rows), 2)) * (blur * rows[:, 3])[:, None]
    return np.insert(rows, 5, rng.random(len(rows)) * (1 - blur), axis=1)


def coco(objects):
    annotations = [
        {"id": index + 1, "image_id": int(row[0]), "bbox": row[1:5], "category_id": int(row[5])}
        for index, row in enumerate(objects.tolist())
    ]
    return {
        "images": [{"id": int(image)} for image in np.unique(objects[:, 0])],
        "categories": [
            {"id": label, "name": f"c{label}"} for label in range(1, int(objects[:, 5].max()) + 1)
        ],
        "annotations": annotations,
    }


def copies(rows, drawn):
    """The rows of each drawn image, under a new id for each draw."""
    parts = [rows[rows[:, 0] == image] for image in drawn]
    return np.column_stack(
        [np.repeat(np.arange(len(parts)), list(map(len, parts))), np.vstack(parts)[:, 1:]]
    )


@pytest.mark.parametrize("protocol", ["coco", "voc", "voc07"])
def test_resamples_equal_scoring_the_drawn_images_afresh(protocol, tmp_path):
    rng = np.random.default_rng(0)
    objects = scene(rng, 15)
    found = detector(rng, objects)
    result = evaluate(coco(objects), found, protocol=protocol)
    meanap.save_result(result, tmp_path / "saved.json")
    images = bootstrap.all_images([result])
    afresh = []
    for resample in range(6):
        weights = bootstrap.image_weights(15, 7, resample).astype(int)
        drawn = np.repeat(list(map(int, images)), weights)
        assert len(drawn) == 15 > len(set(drawn))
        afresh.append(
            evaluate(coco(copies(objects, drawn)), copies(found, drawn), protocol=protocol)
        )
    for measure in result:
        expected = pytest.approx([each[measure] for each in afresh], abs=1e-12, nan_ok=True)
        for each in (result, meanap.load_result(tmp_path / "saved.json")):
            assert bootstrap.resampled(each, measure, images, 6, 7) == expected


def test_a_resample_of_real_images_equals_scoring_it_afresh(reference_data):
    folder = reference_data / "detection/coco_val2014_100"
    truth, found = (
        json.loads(gzip.decompress((folder / f"instances_val2014_{name}.json.gz").read_bytes()))
        for name in ("100", "fakebbox100_results")
    )
    result = evaluate(truth, found)
    images = bootstrap.all_images([result])
    drawn = np.repeat(list(map(int, images)), bootstrap.image_weights(100, 0, 1).astype(int))
    # Scores that keep tied detections in the order in which they were first scored.
    ranked = sorted(found, key=lambda record: (-record["score"], record["image_id"]))
    found = [record | {"score": -rank} for rank, record in enumerate(ranked)]

    def copied(records):
        pairs = ((new, r) for new, old in enumerate(drawn) for r in records if r["image_id"] == old)
        return [r | {"image_id": new, "id": index + 1} for index, (new, r) in enumerate(pairs)]

    truth |= {
        "images": [{"id": i} for i in range(100)],
        "annotations": copied(truth["annotations"]),
    }
    afresh = evaluate(truth, copied(found))
    for measure in result:
        assert bootstrap.resampled(result, measure, images, 2, 0)[1] == pytest.approx(
            afresh[measure]
        )


def test_a_comparison_is_paired_seeded_and_on_ap_alone():
    rng = np.random.default_rng(1)
    objects = scene(rng, 20)
    old, new = (evaluate(coco(objects), detector(rng, objects)) for _ in range(2))
    change, same = meanap.compare([old, new, old], resamples=50)
    assert (change.measure, change.difference) == ("AP", new["AP"] - old["AP"])
    assert change.wins + change.ties + change.losses == 3
    assert (same.p, same.interval) == (1, (0, 0))
    assert meanap.compare([old, new], resamples=50)[0].p == change.p
    assert meanap.compare([old, new], resamples=50, seed=1)[0].p != change.p


def test_kept_resamples_change_no_result():
    rng = np.random.default_rng(1)
    objects = scene(rng, 20)
    found = detector(rng, objects)
    used, fresh = (evaluate(coco(objects), found) for _ in range(2))
    for resamples in (10, 50):
        meanap.confidence_intervals(used, resamples=resamples)
    first, second = (meanap.confidence_intervals(each, resamples=30) for each in (used, fresh))
    assert first == second


def test_detectors_may_name_different_images_without_objects():
    truth = coco(scene(np.random.default_rng(2), 5))["annotations"]
    found = [record | {"score": 0.5} for record in truth]
    alarms = [{"image_id": "empty", "category_id": 1, "bbox": [0, 0, 9, 9], "score": 0.9}]
    results = [evaluate(truth, found), evaluate(truth, found + alarms)]
    change = meanap.compare(results, resamples=50)[0]
    assert (change.estimate.count, change.losses) == (6, 1)


@pytest.mark.parametrize("n_classes", [3, 50])
def test_equal_detectors_differ_in_one_experiment_of_twenty(n_classes):
    rng = np.random.default_rng(3)
    changes = []
    for seed in range(500):
        objects = scene(rng, 60, n_classes)
        truth = meanap.detection.load_truth(coco(objects))
        pair = [evaluate(truth, detector(rng, objects), protocol="voc") for _ in range(2)]
        changes.append(meanap.compare(pair, resamples=40, seed=seed)[0])
    assert np.mean([each.p < 0.05 for each in changes]) == pytest.approx(0.05, abs=0.025)
    spread = np.std([each.difference for each in changes])
    assert np.mean([each.estimate.standard_error for each in changes]) == pytest.approx(spread, 0.1)


def test_one_detectors_interval_covers_nineteen_times_in_twenty():
    rng = np.random.default_rng(4)
    scenes = (scene(rng, 60) for _ in range(800))
    results = [evaluate(coco(each), detector(rng, each), protocol="voc") for each in scenes]
    typical = np.mean([result["AP"] for result in results])
    intervals = [meanap.confidence_intervals(result, resamples=40)["AP"] for result in results]
    covered = [low <= typical <= high for low, high in intervals]
    assert np.mean(covered) == pytest.approx(0.95, abs=0.03)
