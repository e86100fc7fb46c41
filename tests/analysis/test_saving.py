import base64
import json
import zlib
from pathlib import Path

import numpy as np
import pytest

import meanap

QRELS = {"q1": {"a": 1, "c": 2}, "ü": {"b": 1}, "q3": {"a": 0}}
RUN = {"q1": {"a": 1.0, "b": 1.0, "c": 0.5}, "ü": {"a": 2.0, "b": 1.0}}
TRUTH = [{"image_id": image, "category_id": "cat", "bbox": [0, 0, 10, 10]} for image in (1, 2)]
FOUND = [{"image_id": 1, "category_id": "cat", "bbox": [0, 0, 10, 8], "score": 0.9}]


@pytest.mark.parametrize("name", ["result.json", "result.json.gz", "result"])
def test_a_ranking_result_comes_back_whole(name, tmp_path):
    result = meanap.evaluate(QRELS, RUN, "AP,GMAP,NumRel,AP(rel=2)", no_relevant="skip")
    meanap.save_result(result, tmp_path / name)
    loaded = meanap.load_result(tmp_path / name)
    assert loaded.to_dict() == result.to_dict()
    assert (repr(loaded), loaded.per_query["map"]) == (repr(result), result.per_query["AP"])
    assert meanap.confidence_intervals(loaded, "GMAP") == meanap.confidence_intervals(
        result, "GMAP"
    )
    assert [each.p for each in meanap.compare([tmp_path / name, result])] == [1] * 4


def test_a_detection_result_keeps_its_scores_and_can_be_saved_again(tmp_path):
    result = meanap.detection.evaluate(TRUTH, FOUND)
    meanap.save_result(result, tmp_path / "first.json")
    loaded = meanap.load_result(tmp_path / "first.json")
    meanap.save_result(loaded, tmp_path / "second.json")
    assert loaded.to_dict()["summary"] == result.to_dict()["summary"]
    assert loaded.per_class["mAP@0.5"] == result.per_class["AP50"]
    assert (tmp_path / "first.json").read_bytes() == (tmp_path / "second.json").read_bytes()


def packed(values, kind):
    return base64.b64encode(zlib.compress(np.array(values, kind).tobytes())).decode()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda d: d.update(meanap_result=2, ids=None), "newer meanap, in format 2"),
        (lambda d: d.pop("meanap_result"), "is not a saved result"),
        (lambda d: d["ids"].append("dog"), "values do not fit the ids"),
        (lambda d: d.pop("matches"), "do not fit the task"),
        (lambda d: d["matches"].update(n_detections=10**12), "is damaged"),
        (lambda d: d["matches"]["arrays"].update(hits="AAAA"), "is damaged"),
        (lambda d: d["matches"]["arrays"].update(images=packed([2], "<i4")), "is damaged"),
        (lambda d: d["matches"]["arrays"].update(offsets=packed([0, 9], "<i8")), "is damaged"),
    ],
)
def test_a_damaged_or_newer_file_is_refused(change, message, tmp_path):
    path = tmp_path / "saved.json"
    meanap.save_result(meanap.detection.evaluate(TRUTH, FOUND), path)
    document = json.loads(path.read_text())
    change(document)
    path.write_text(json.dumps(document))
    with pytest.raises(meanap.InputError, match=message):
        meanap.confidence_intervals(path, resamples=5)


@pytest.mark.parametrize("name", ["ranking-1.json", "detection-1.json"])
def test_what_needs_documents_refuses_a_saved_result(name):
    saved = meanap.load_result(Path(__file__).parents[1] / "history/formats" / name)
    for analyse in (meanap.diagnose, meanap.reconcile, lambda r: meanap.explain(r, r.ids[0])):
        with pytest.raises(meanap.InputError, match="Score the files anew"):
            analyse(saved)
