import json
from pathlib import Path

import pytest

from meanap import InputError
from meanap.learn import Fusion, Ranker

STORED = Path(__file__).parent / "stored"
ROWS = [[12, 0.5, 7, 400], [18, 0.7, 20, 300]]


@pytest.mark.parametrize("model", ["trees", "linear"])
def test_a_saved_ranker_scores_to_the_last_bit(model, searches, tmp_path):
    X, y, qid = searches()
    ranker = Ranker(model, n_estimators=20, rel=2).fit(X, y, qid=qid, valid=searches(1))
    ranker.save(tmp_path / "model.json.gz")
    loaded = Ranker.load(tmp_path / "model.json.gz")
    assert loaded.predict(X).tolist() == ranker.predict(X).tolist()
    assert loaded.get_params() == ranker.get_params()
    assert loaded.feature_table() == ranker.feature_table()
    assert loaded.validation_scores_.tolist() == ranker.validation_scores_.tolist()


def test_format_1_linear_rankers_open():
    ranker = Ranker.load(STORED / "linear-1.json")
    assert ranker.feature_names_in_.tolist() == ["bm25", "cosine", "clicks", "age_days"]
    assert ranker.predict(ROWS)[0] == 12 * 0.125 + 0.5 * 2 + 7 * 0 - 400 / 512


def test_format_1_trees_open():
    assert Ranker.load(STORED / "trees-1.json").predict(ROWS) == pytest.approx(
        [-0.0019793269, 0.030824854]
    )


def test_format_1_fusions_open():
    fusion = Fusion.load(STORED / "fusion-1.json")
    runs = {"vector": {"q": {"a": 0.1, "b": 0.9}}, "keyword": {"q": {"a": 7, "c": 2}}}
    assert fusion.apply(runs).to_dict() == {"q": {"a": 0.25, "b": 0.75, "c": 0}}


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("linear-1", {"format": 2}, "has format 2, and this meanap reads up to 1"),
        ("linear-1", {"n_features": 3}, "do not match n_features"),
        ("linear-1", {"linear": None}, "either trees or linear"),
        ("trees-1", {"trees": {"lightgbm": "tree", "sha256": "0"}}, "changed after"),
        ("trees-1", {"n_features": 3, "features": None}, "do not match n_features"),
        ("fusion-1", {}, "is not a saved ranker"),
    ],
)
def test_a_damaged_or_newer_file_is_refused(write, name, change, message):
    document = json.loads((STORED / f"{name}.json").read_text()) | change
    with pytest.raises(InputError, match=message):
        Ranker.load(write("model.json", json.dumps(document)))


@pytest.mark.parametrize("content", [b"", b"\x80\x04N.", b'{"format": 1, "kind": "ranker", "se'])
def test_other_files_are_no_models(write, content):
    with pytest.raises(InputError, match=r"model\.json is not a saved ranker"):
        Ranker.load(write("model.json", content))
