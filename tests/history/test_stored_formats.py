"""The files in `formats/` were written by the release that introduced their version.

They are never written again: a new version adds files of its own.
"""

import shutil
from pathlib import Path

import pytest

import meanap
from meanap.history import Store, gate

FORMATS = Path(__file__).parent / "formats"
QRELS = {"q1": {"a": 1, "b": 0}, "q2": {"c": 2}}
RUN = {"q1": ["b", "a"], "q2": ["c"]}
TRUTH = [{"image_id": image, "category_id": "cat", "bbox": [0, 0, 10, 10]} for image in (1, 2, 3)]
FOUND = [
    {"image_id": 1, "category_id": "cat", "bbox": [0, 0, 10, 10], "score": 0.9},
    {"image_id": 2, "category_id": "cat", "bbox": [50, 0, 10, 10], "score": 0.8},
    {"image_id": 3, "category_id": "cat", "bbox": [0, 0, 10, 7.2], "score": 0.7},
]


def today():
    return {
        "ranking": meanap.evaluate(QRELS, RUN),
        "detection": meanap.detection.evaluate(TRUTH, FOUND),
    }


@pytest.mark.parametrize("task", ["ranking", "detection"])
def test_a_saved_result_of_version_1_pairs_with_todays(task):
    saved, fresh = meanap.load_result(FORMATS / f"{task}-1.json"), today()[task]
    assert saved.to_dict()["summary"] == pytest.approx(fresh.to_dict()["summary"])
    assert meanap.compare([saved, fresh], "AP", resamples=50)[0].interval == pytest.approx((0, 0))
    assert gate(fresh, saved, margin=0, resamples=50)


def test_a_history_of_version_1_opens_gates_and_grows(tmp_path):
    store = Store(shutil.copy(FORMATS / "history-1.db", tmp_path))
    first = store.entries()[0]
    assert (first.name, first.commit, first.tags) == ("ranking", "abc123", ["first"])
    assert first.summary["AP"] == (1 / 2 + 1) / 2
    for task, result in today().items():
        assert store.gate(result, task).comparisons[0].interval == pytest.approx((0, 0))
        store.track(result, task)
        assert store.trend(task).points[-1].change.p == 1
