import json
import shutil
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"
PAIR = ["qrels.txt", "run.txt", "reranked.txt"]
KEYS = {"baseline", "candidate", "measure", "difference", "interval", "p", "p_adjusted"}


@pytest.fixture(autouse=True)
def in_examples(tmp_path, monkeypatch):
    shutil.copytree(EXAMPLES, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    truth = [{"image_id": i, "category_id": 1, "bbox": [0, 0, 10, 10]} for i in range(8)]
    Path("truth.json").write_text(json.dumps({"annotations": truth}))
    for name, count in (("good", 8), ("poor", 2), ("none", 0)):
        Path(f"{name}.json").write_text(json.dumps([r | {"score": 0.5} for r in truth[:count]]))


def test_compare_prints_one_comparison_per_candidate_and_measure(cli):
    found = cli("compare", *PAIR, "run.txt", "-m", "map", "-m", "P.1,5", "-f", "json").json
    assert found["format"] == 1
    assert [each["measure"] for each in found["comparisons"][::2]] == ["AP", "P@1", "P@5"]
    assert all(each.keys() >= KEYS for each in found["comparisons"])
    assert (
        len(cli("compare", *PAIR, "run.txt", "--all-pairs", "-f", "json").json["comparisons"]) == 3
    )


def test_saved_results_stand_in_for_runs(cli):
    for name in ("run", "reranked"):
        assert cli("eval", "qrels.txt", f"{name}.txt", "--save", f"{name}.json").status == 0
    expected = cli("compare", *PAIR).out
    assert cli("compare", "run.json", "reranked.json").out == expected
    assert cli("compare", "qrels.txt", "run.json", "reranked.txt").out == expected
    assert cli("gate", "run.json", "--baseline", "reranked.json").status == 1
    assert cli("track", "run.json", "--name", "search").status == 0
    assert "Leave out --rel" in cli("compare", "run.json", "reranked.json", "--rel", "2").err
    assert "Leave out qrels.txt" in cli("compare", "qrels.txt", "run.json", "reranked.json").err
    assert "give the judgments first" in cli("compare", "run.json", "reranked.txt").err


@pytest.mark.parametrize(
    "command", ["eval qrels.txt run.txt", "detection eval truth.json poor.json"]
)
def test_eval_gives_intervals(command, cli):
    (result,) = cli(*command.split(), "--interval", "-f", "json").json["results"]
    low, high = result["intervals"]["AP"]
    assert low < result["summary"]["AP"] < high
    assert f"{high:.4f}" in cli(*command.split(), "--interval").out


@pytest.mark.parametrize(
    ("task", "judgments", "good", "poor"),
    [([], *PAIR[::2], "run.txt"), (["detection"], "truth.json", "good.json", "poor.json")],
)
def test_track_gate_and_history(task, judgments, good, poor, cli):
    assert cli(*task, "gate", judgments, good, "--baseline", poor).status == 0
    failed = cli(*task, "gate", judgments, poor, "--baseline", good, "-f", "json")
    assert (failed.status, failed.json["passed"], failed.json["margin"]) == (1, False, 0.005)
    compared = cli(*task, "compare", judgments, good, poor, "-f", "json").json["comparisons"]
    assert compared[0].items() <= failed.json["comparisons"][0].items()
    assert not Path(".meanap").exists()

    for system in (good, poor):
        assert cli(*task, "track", judgments, system, "--name", "x", "--tag", system).status == 0
    tracked = cli(*task, "gate", judgments, poor, "--name", "x", "-f", "json")
    assert tracked.status == 1
    assert tracked.json["comparisons"][0]["interval"] == compared[0]["interval"]
    first, second = cli("history", "--store", ".meanap/history.db", "-f", "json").json["entries"]
    assert (first["tags"], second["change"]["p"]) == ([good], compared[0]["p"])
    cli(*task, "track", judgments, poor, "--name", "x", "--reset")
    assert cli(*task, "gate", judgments, poor, "--name", "x").status == 0


def test_history_draws_and_exports(cli):
    cli("track", "qrels.txt", "run.txt", "--name", "search", "-m", "P@3")
    assert "P@3" in cli("history", "--out", "trend.html", "--export", "all").out
    assert "search" in Path("trend.html").read_text("utf-8")
    assert cli("gate", "qrels.txt", "run.txt", "--baseline", "all/result-1.json").status == 0


def test_ab(cli):
    found = cli("ab", "ab/log.csv", "--baseline", "reranker", "--split", "1/1", "-f", "json").json
    (only,) = found["comparisons"]
    assert only.keys() >= KEYS
    assert (only["candidate"], only["interval"][1] < 0) == ("control", True)


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("compare qrels.txt run.txt", "2 or more systems"),
        ("eval qrels.txt run.txt reranked.txt --save both.json", "one system"),
        ("eval qrels.txt run.txt --save run.txt", "exists and is not a saved result"),
        ("gate qrels.txt run.txt", "either --baseline"),
        ("gate qrels.txt run.txt --baseline run.txt --name x", "either --baseline"),
        ("gate qrels.txt run.txt --baseline absent.txt", "absent.txt does not exist"),
        ("gate qrels.txt run.txt --name x", "There is no history"),
        ("gate qrels.txt run.txt reranked.txt --baseline run.txt", "one system at a time"),
        ("track qrels.txt run.txt", "--name"),
        ("track qrels.txt run.txt --name x --store run.txt", "not a meanap history"),
        ("history", "There is no history"),
        ("detection gate truth.json none.json --baseline good.json", "has no detections"),
        ("detection compare truth.json good.json poor.json -m APl", "APl is undefined"),
    ],
)
def test_bad_usage_exits_with_2(command, message, cli):
    outcome = cli(*command.split())
    assert (outcome.status, outcome.out) == (2, "")
    assert message in outcome.err


def test_all_pairs_of_robust03(cli, reference_data):
    folder = reference_data / "ranking/robust03"
    runs = [folder / f"runs/input.{name}.gz" for name in ("pircRBa1", "aplrob03a", "rutcor03100")]
    found = cli("compare", folder / "qrels.txt.gz", *runs, "--all-pairs", "-f", "json").json
    assert [each["significant"] for each in found["comparisons"]] == [False, True, True]
    assert found["comparisons"][1]["difference"] == pytest.approx(0.0737 - 0.3101, abs=1e-4)
