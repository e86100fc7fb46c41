import json
import shutil
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples" / "learning"
RUNS = ["keyword.txt", "vector.txt"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(EXAMPLES, tmp_path / "learning"))
    monkeypatch.setenv("MEANAP_THREADS", "1")


def mean_ap(outcome):
    return outcome.json["results"][0]["summary"]["AP"]


@pytest.mark.parametrize("model", ["trees", "linear"])
def test_train_rank_and_eval_agree(cli, model):
    settings = ["--model", model, "--n-estimators", 50, "--seed", 1, "-f", "json"]
    trained = cli("train", "train.txt", "--test", "test.txt", "--out", "m.json", *settings)
    assert trained.json["comparisons"][0]["baseline"].startswith("best feature")
    assert cli("rank", "m.json", "test.txt", "--out", "r.txt", "--qrels-out", "q.txt").status == 0
    assert cli("rank", "m.json", "test.txt").out == Path("r.txt").read_text()
    scored = cli("eval", "q.txt", "r.txt", "--ties", "expected", "-f", "json")
    assert mean_ap(scored) == pytest.approx(mean_ap(trained))


def test_a_table_and_a_letor_file_cross_validate_alike(cli):
    letor = cli("train", "train.txt", "--model", "linear", "--run-out", "r.txt", "-f", "json")
    assert letor.json["scored_on"] == "Held out: 40 queries in 5 folds"
    assert mean_ap(cli("train", "features.csv", "--model=linear", "-f", "json")) == mean_ap(letor)
    assert mean_ap(cli("eval", "qrels.txt", "r.txt", "-f", "json")) == pytest.approx(mean_ap(letor))


def test_features_that_do_not_match_the_model_write_nothing(cli):
    cli("train", "features.csv", "--model", "linear", "--folds", 0, "--out", "m.json")
    outcome = cli("rank", "m.json", "test.txt", "--out", "r.txt")
    assert outcome.status == 2 and "lacks 4 features of the model: 'bm25'" in outcome.err
    assert not Path("r.txt").exists()


def test_fuse_writes_the_run_that_it_reports_and_weights_for_new_runs(cli):
    fused = cli("fuse", "qrels.txt", *RUNS, "--out", "f.txt", "--save", "w.json", "-f", "json")
    assert mean_ap(cli("eval", "qrels.txt", "f.txt", "-f", "json")) == pytest.approx(mean_ap(fused))
    assert json.loads(Path("w.json").read_text())["weights"] == fused.json["weights"]
    new = [f"new-{name}" for name in RUNS]
    applied = cli("fuse", *new, "--weights", "w.json", "--out", "g.txt", "-f", "json").json
    assert list(applied["weights"].values()) == list(fused.json["weights"].values())
    assert Path("g.txt").read_text().startswith("q41 Q0 ")


@pytest.mark.parametrize("method", ["rrf", "combsum", "combmnz"])
@pytest.mark.parametrize("qrels", ["qrels.txt", "qrels.json"])
def test_fixed_methods_take_qrels_only_to_report(cli, method, qrels):
    Path("qrels.json").write_text('{"q1": {"d1": 2, "d2": 0, "d3": 0}}')
    assert cli("fuse", *RUNS, "--method", method, "--out", "a.txt").status == 0
    assert "MAP" in cli("fuse", qrels, *RUNS, "--method", method, "--out", "b.txt").out
    assert Path("a.txt").read_text() == Path("b.txt").read_text()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("fuse keyword.txt vector.txt --out f.txt", "use --method rrf"),
        ("fuse keyword.txt vector.txt --method rrf", "Give --out"),
        ("fuse qrels.txt keyword.txt vector.txt --out vector.txt", "already one of"),
        ("train train.txt --out m.json --run-out m.json", "already one of"),
        ("train train.txt --out nowhere/m.json", "a folder that exists"),
        ("train train.txt --test train.txt", "repeats 40 queries"),
        ("train train.txt --folds 0 --run-out r.txt", "no queries are held out"),
        ("train train.txt --folds 1", "folds cannot be"),
        ("train keyword.txt", "qid"),
        ("rank train.txt test.txt", "not a saved ranker"),
    ],
)
def test_mistakes_are_named(cli, arguments, message):
    outcome = cli(*arguments.split())
    assert outcome.status == 2 and message in outcome.err
