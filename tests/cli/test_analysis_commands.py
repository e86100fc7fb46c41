"""explain, diagnose and reconcile, for both tasks."""

import json

import pytest

from tests.detection.generated import dataset

FILES = "examples/qrels.txt", "examples/run.txt"
FORMATS = ["table", "json", "csv", "markdown", "latex"]


@pytest.fixture
def boxes(write):
    truth, found = dataset(0)
    return write("truth.json", json.dumps(truth)), write("found.json", json.dumps(found))


def test_typed_ranks_show_their_arithmetic(cli):
    assert "(0.5000 + 0.5000 + 0.6000 + 0.4000) / 4" in cli("explain", "--ranks", "2,4,5,10").out
    interpolated = cli("explain", "--ranks", "1,3,4", "-m", "AP(interp=all)").out
    assert "0.8333  (1.0000 + 0.7500 + 0.7500) / 3" in interpolated


def test_typed_ranks_and_files_give_the_same_means(cli):
    typed = cli("explain", "--ranks", "2,4,5,10", "--ranks", "1 3 7", "-f", "json").json
    files = cli("explain", *FILES, "--query", "q1", "--query", "q2", "-f", "json").json
    assert typed["summary"] == files["summary"]
    assert typed["summary"]["MAP"] == pytest.approx(151 / 252)


def test_diagnose_is_as_eval_with_the_loss(cli):
    [result] = cli("diagnose", *FILES, "--per-query", "-f", "json").json["results"]
    assert list(result["loss"]) == ["missed", "nonrelevant", "unjudged", "no_relevant"]
    assert result["summary"]["AP"] + sum(result["loss"].values()) == pytest.approx(1)
    assert result["per_query"]["AP"]["q1"] == 0.5


def test_a_filled_pool_reads_as_qrels(cli, tmp_path):
    pool = tmp_path / "pool.csv"
    assert cli("diagnose", *FILES, "--pool", pool, "--pool-size", 1).status == 0
    assert pool.read_text().startswith("query,doc,relevance,ap_gain\nq1,doc07,,")
    pool.write_text(pool.read_text().replace(",,", ",1,"))
    assert cli("eval", pool, FILES[1], "-f", "json").json["results"][0]["summary"]["AP"] == 1 / 7


def test_diagnose_takes_groups_and_several_runs(cli, write):
    groups = write("groups.csv", "query,language\nq1,en\nq2,de\n")
    out = cli("diagnose", *FILES, "examples/reranked.txt", "--by", groups).out
    assert "reranked: Loss by group" in out


def test_reconcile_lists_matches_or_says_that_there_is_none(cli):
    found = cli("reconcile", *FILES, "-m", "MAP@2", "--value", "0.375", "-f", "json").json
    assert "spark" in found["matches"][0]["tools"]
    nothing = cli("reconcile", *FILES, "--value", "0.123")
    assert nothing.status == 0
    assert "No match" in nothing.out


def test_the_confusion_matrix_is_the_csv(cli, boxes):
    out = cli("detection", "diagnose", *boxes, "--confusion", "-f", "csv").out
    assert out.startswith("true class,c1,c2,c3,c4,(none)\n")


@pytest.mark.parametrize("format", FORMATS)
def test_every_command_prints_every_format(cli, boxes, format):
    for command in [
        ("explain", *FILES, "-q", "q1"),
        ("diagnose", *FILES),
        ("reconcile", *FILES),
        ("detection", "explain", *boxes, "--class", "c1", "--class", "c4", "--iou", "0.75"),
        ("detection", "diagnose", *boxes, "--per-class"),
        ("detection", "reconcile", *boxes),
    ]:
        outcome = cli(*command, "--format", format)
        assert outcome.status == 0, outcome.err
        assert "0." in outcome.out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["explain"], "--query ID"),
        (["explain", *FILES], "--query ID"),
        (["explain", "--ranks", "1,x"], "whole numbers"),
        (["explain", "--ranks", "1" + "0" * 30], "rank"),
        (["explain", *FILES, "-q", "q9"], "'q1', 'q2'"),
        (["diagnose", *FILES, "-m", "AP(norm=min)@5"], "no exact split"),
        (["diagnose", *FILES, "-m", "RR"], "form of AP"),
        (["reconcile", *FILES, "--value", "high"], "Give a number"),
    ],
)
def test_bad_input_is_a_short_message(cli, arguments, message):
    outcome = cli(*arguments)
    assert (outcome.status, outcome.out) == (2, "")
    assert message in outcome.err


def test_a_pool_replaces_only_a_blank_pool(cli, write, tmp_path):
    files = write("qrels.txt", "q 0 a 1\n"), write("run.txt", "q Q0 b 1 2 s\nq Q0 a 2 1 s\n")
    pool = tmp_path / "pool.csv"
    assert [cli("diagnose", *files, "--pool", pool).status for _ in range(2)] == [0, 0]
    write("pool.csv", pool.read_text().replace("q,b,,", "q,b,1,"))
    for path in (pool, files[0]):
        before = path.read_text()
        assert "is not a blank pool" in cli("diagnose", *files, "--pool", path).err
        assert path.read_text() == before


def test_one_table_stands_for_qrels_and_run(cli, write, tmp_path):
    log = write("log.csv", "query,doc,score,label\nq,a,2,0\nq,b,1,1\n")
    old = write("old.csv", "query,doc,score,label\nq,a,1,0\nq,b,2,1\n")
    assert cli("diagnose", log, "-f", "json").json["results"][0]["loss"]["nonrelevant"] == 0.5
    assert cli("reconcile", log, "-f", "json").json["own"] == 0.5
    assert "0.5000 / 1" in cli("explain", log, "--query", "q").out
    tracked = cli("track", log, "--name", "s", "--store", tmp_path / "h.db", "-f", "json")
    assert tracked.json["entries"][0]["summary"]["AP"] == 0.5
    assert "MAP fell by 0.5000" in cli("gate", log, "--baseline", old).out
    assert cli("gate", write("qrels.json", '{"q": {"b": 1}}'), "--baseline", old).status == 2
