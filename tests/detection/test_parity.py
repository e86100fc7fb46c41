import copy
import json
import logging

import numpy as np
import pytest
from numpy.testing import assert_allclose

from meanap.detection import evaluate
from tests.detection.generated import dataset, pycocotools, undefined

EXACT = {"atol": 1e-12, "rtol": 0}


@pytest.mark.parametrize("kind", ["box", "mask", "keypoints"])
@pytest.mark.parametrize("seed", range(8))
def test_summary_and_classes_equal_pycocotools(kind, seed):
    truth, found = dataset(seed, kind)
    result, reference = evaluate(truth, found, kind=kind), pycocotools(truth, found, kind)
    assert_allclose(list(result.summary.values()), undefined(reference.stats), **EXACT)
    precision = undefined(reference.eval["precision"])[..., -1]
    assert_allclose(result.values["AP"], precision[..., 0].mean(axis=(0, 1)), **EXACT)
    assert_allclose(result.values["AP50"], precision[0, :, :, 0].mean(axis=0), **EXACT)
    assert_allclose(result.values["AP75"], precision[5, :, :, 0].mean(axis=0), **EXACT)
    assert_allclose(result.values["APl"], precision[..., -1].mean(axis=(0, 1)), **EXACT)


@pytest.mark.parametrize("seed", range(4))
def test_curves_and_recall_equal_pycocotools_at_every_cap(seed):
    truth, found = dataset(seed)
    matches, tables = evaluate(truth, found).matches, pycocotools(truth, found).eval
    for size in range(4):
        for slot, cap in enumerate([1, 10, 100]):
            ours = matches.capped(cap).curves(size).precision_at(np.linspace(0, 1, 101))
            expected = tables["precision"][..., size, slot].clip(0).transpose(2, 0, 1)
            assert_allclose(ours.reshape(expected.shape), expected, **EXACT)
            recall = undefined(tables["recall"][..., size, slot]).mean(axis=0)
            assert_allclose(matches.recall(size, cap=cap), recall, **EXACT)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(
    ("options", "params"),
    [
        ({"pool_classes": True}, {"useCats": 0}),
        ({"classes": "c3,C1"}, {"catIds": [1, 3]}),
        ({"classes": [2, 3], "pool_classes": True}, {"catIds": [2, 3], "useCats": 0}),
        ({"iou_thresholds": [0, 0.3, 1]}, {"iouThrs": np.array([0, 0.3, 1])}),
        ({"max_detections": 2}, {"maxDets": [1, 1, 2]}),
        ({"size_ranges": "all=200:3000"}, {"areaRng": [[200, 3000]] * 4}),
        ({"interpolation": 11}, {"recThrs": np.arange(11) / 10}),
    ],
)
def test_options_equal_pycocotools_params(seed, options, params):
    truth, found = dataset(seed)
    precision = undefined(pycocotools(truth, found, **params).eval["precision"][..., 0, -1])
    assert_allclose(evaluate(truth, found, **options).values["AP"], precision.mean((0, 1)), **EXACT)


def test_custom_sigmas_equal_pycocotools():
    truth, found = dataset(0, "keypoints")
    sigmas = np.linspace(0.02, 0.2, 17)
    reference = pycocotools(truth, found, "keypoints", kpt_oks_sigmas=sigmas)
    result = evaluate(truth, found, kind="keypoints", sigmas=sigmas)
    assert_allclose(list(result.summary.values()), undefined(reference.stats), **EXACT)


def test_the_object_taken_equals_pycocotools():
    truth, found = dataset(1)
    judgment = evaluate(truth, found).judgment
    cells = [
        cell for cell in pycocotools(truth, found).evalImgs if cell and cell["aRng"][0] == 32**2
    ]
    expected = {d: g for c in cells for d, g in zip(c["dtIds"], c["dtMatches"][3], strict=True)}
    assert dict(zip(judgment.rows + 1, judgment.objects(3, 2) + 1, strict=True)) == expected


@pytest.mark.parametrize("kind", ["box", "mask"])
@pytest.mark.parametrize("seed", range(3))
def test_lvis_equals_the_lvis_package(kind, seed, write, monkeypatch):
    lvis = pytest.importorskip("lvis")
    monkeypatch.setattr(np, "float", float, raising=False)
    monkeypatch.setattr(logging.Logger, "warn", lambda *_: None, raising=False)
    truth, found = dataset(seed, kind, classes=7)
    rng = np.random.default_rng(seed)
    for image in truth["images"]:
        image["neg_category_ids"] = rng.integers(1, 8, 2).tolist()
        image["not_exhaustive_category_ids"] = rng.integers(1, 8, 1).tolist()
    for category in truth["categories"]:
        category["frequency"] = "rcf"[category["id"] % 3]
    for annotation in truth["annotations"]:
        annotation["ignore"] = int(rng.random() < 0.1)
        annotation["area"] *= rng.random() > 0.1
    path = write("truth.json", json.dumps(truth))
    theirs = lvis.LVIS(str(path))
    results = lvis.LVISResults(theirs, copy.deepcopy(found), max_dets=20)
    reference = lvis.LVISEval(theirs, results, "bbox" if kind == "box" else "segm")
    reference.run()
    result = evaluate(path, found, kind=kind, max_detections=20)
    assert result.settings["protocol"] == "lvis"
    expected = undefined(list(reference.results.values()))
    assert_allclose(list(result.summary.values()), expected, **EXACT)
