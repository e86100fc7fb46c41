import pickle

import numpy as np
import pytest

from meanap.detection import evaluate, load_truth
from tests.detection.generated import dataset, one_image

A, B, C, FAR = [0, 0, 10, 10], [20, 0, 10, 10], [40, 0, 10, 10], [90, 90, 10, 10]


@pytest.fixture
def result():
    return evaluate(*one_image([A, B, C], [(0.9, A), (0.8, FAR), (0.7, B), (0.6, FAR), (0.5, A)]))


def test_counts_at_a_score_cut(result):
    point = result.at_cut(0.8)
    assert (point.tp, point.fp, point.fn) == (1, 1, 2)
    assert (point.precision, point.recall, point.f1) == (1 / 2, 1 / 3, 2 / 5)


def test_the_cut_with_the_best_f1(result):
    assert (result.best_f1().score_cut, result.best_f1().f1) == (0.7, 2 / 3)
    assert result.best_f1() == result.at_cut(0.7)


def test_a_curve_has_a_point_per_hit(result):
    curve = result.curve("cat", iou=0.75)
    assert curve.recall.tolist() == [1 / 3, 2 / 3]
    assert curve.precision.tolist() == [1, 2 / 3]
    assert curve.scores.tolist() == [0.9, 0.7]


@pytest.mark.parametrize("key", ["mAP@0.5:0.95", "mAP50-95", "map", "AP@[.50:.95]"])
def test_familiar_spellings_are_keys(key):
    result = evaluate(*dataset(0))
    assert result[key] == result["AP"] != result["mAP50"] == result["mAP@0.5"] == result["AP50"]


def test_ap_without_the_cap_is_given_where_it_differs():
    result = evaluate(*one_image([A, B], [(0.9, A), (0.8, B)]), max_detections=1)
    assert (result["AP"], result.uncapped_ap) == (pytest.approx(51 / 101), 1)
    assert result.to_dict()["uncapped"] == {"AP": 1}
    assert "Without that cap, mAP@0.5:0.95 is 1.0000" in repr(result)


def test_a_class_without_objects_is_undefined_and_shows_its_false_alarms():
    truth, found = one_image([A], [(0.9, A)])
    result = evaluate(truth, found + one_image([], [(0.95, A), (0.1, B)], "dog")[1])
    assert result["AP"] == 1 and np.isnan(result.per_class["AP"]["dog"])
    assert result.per_class["objects"] == {"cat": 1, "dog": 0}
    assert "2 false alarms of 1 class without objects ('dog')" in repr(result)


@pytest.mark.parametrize("kind", ["box", "mask", "keypoints"])
def test_the_fingerprint_follows_the_objects_and_not_their_order(kind):
    truth, found = dataset(0, kind)
    backwards = {key: value[::-1] for key, value in truth.items() if key != "info"}
    fewer = truth | {"annotations": truth["annotations"][1:]}
    same, other = (evaluate(each, [], kind=kind).fingerprint for each in (backwards, fewer))
    assert same == evaluate(truth, found, kind=kind).fingerprint != other


def test_a_result_and_a_truth_pickle():
    truth, found = dataset(0, "mask")
    result = evaluate(pickle.loads(pickle.dumps(load_truth(truth))), found, kind="mask")
    assert pickle.loads(pickle.dumps(result)).to_dict() == result.to_dict()


@pytest.mark.parametrize("kind", ["box", "mask", "keypoints"])
def test_nothing_to_find_is_undefined(kind):
    truth, found = dataset(0, kind)
    entry = evaluate(truth | {"annotations": []}, found, kind=kind).to_dict()
    assert set(entry["summary"].values()) == {None}


def test_threads_and_chunks_change_nothing(monkeypatch):
    inputs = dataset(2, "mask", images=40)
    whole = evaluate(*inputs, kind="mask").to_dict()
    monkeypatch.setenv("MEANAP_THREADS", "3")
    for name in ("overlap.MIN_CHUNK", "masks.CHUNK", "result.CONTENDERS_WORTH_THREADS"):
        monkeypatch.setattr(f"meanap.detection.{name}", 16)
    assert evaluate(*inputs, kind="mask").to_dict() == whole
