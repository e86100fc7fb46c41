"""`meanap eval --spark` reads files as `meanap eval` does."""

import gzip
import json
import os
import subprocess
import sys

import pyarrow.parquet as pq
import pytest

import meanap

pytestmark = pytest.mark.usefixtures("spark")


def lines(table, template):
    return "".join(template.format(*row.values()) for row in table.to_pylist())


@pytest.fixture
def same(cli):
    def check(*arguments):
        arguments = ["eval", *arguments, "-m", "AP,nDCG@3", "--per-query", "--format", "json"]
        ours, theirs = (cli(*arguments, *more).json["results"] for more in (["--spark=local"], []))
        for key in ("name", "per_query", "counts", "settings"):
            assert [result[key] for result in ours] == [result[key] for result in theirs]
        return ours[0]

    return check


def test_trec_files_as_people_save_them(same, tables, write):
    qrels, run = tables()
    judged = "\ufeff# judged in May\r\n\r\n" + lines(qrels, "{}\t0\t{}\t{}\r\n")
    ranked = gzip.compress(lines(run, "  {}  Q0 {} 1 {} bm25\n").encode())
    same(write("qrels.txt", judged), write("run.txt.gz", ranked), "--ties", "input")


def test_csv_with_a_title_against_a_folder_of_parquet(same, tables, write, tmp_path):
    qrels, run = tables()
    rows = lines(qrels, '"a; b"; {1} ;"{0}";{2},0\n')
    judged = write("qrels.csv", f"Judgments\n\nNote;Doc ID;Query ID;Label\n;;;\n{rows}")
    (tmp_path / "run").mkdir()
    for part in range(2):
        pq.write_table(run.slice(part * 99, 99), tmp_path / "run" / f"part-{part}.parquet")
    result = same(judged, tmp_path / "run", "--by", "Note")
    assert result["groups"]["Note"]["a; b"]["queries"] == 27


def test_json_lines_saved_with_the_fingerprint_of_one_machine(cli, write, tmp_path):
    rows = (
        f'{{"qid": {q}, "retrieved": ["a", "b"], "relevant": ["{"ab"[q % 2]}"]}}' for q in range(9)
    )
    log, saved = write("log.jsonl", "\n".join(rows)), tmp_path / "saved.json"
    assert cli("eval", log, "-m", "AP", "--spark", "local", "--save", saved).status == 0
    assert meanap.compare([saved, meanap.evaluate(log, measures="AP")])[0].ties == 9


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        (
            "run.txt",
            "q Q0 a 1 2 x\n" * 1000 + "r Q0 b 1 high x",
            "run.txt, query 'r': the score 'high'",
        ),
        ("run.csv", "qid,doc,score\nq,a,1\nr,b", "run.csv, query 'r': 'r,b' has 2 fields"),
        ("run.csv", 'qid,doc,score\nq,"a\nb",1', "is not closed in its line"),
        ("run.csv", "qid,doc,score\nq,a,1\nq\xa0,b,2\nr\xa0,b,2", "Spark cannot group the query"),
        ("run.txt", "q 0 a 1\n", "Give the qrels first"),
        ("run.json", '{"q": {"a": 1}}', "Save it as Parquet, CSV"),
        ("run.parquet", "PAR1 and no more", "Spark cannot read an input"),
        ("run.txt", "", "run.txt is empty"),
        ("run.txt", None, "run.txt does not exist"),
    ],
    ids=range(9),
)
def test_bad_files_get_a_short_message(cli, write, tmp_path, name, text, message):
    run = tmp_path / name if text is None else write(name, text)
    outcome = cli("eval", write("qrels.txt", "q 0 a 1\n"), run, "--spark", "local")
    assert outcome.status == 2
    assert message in outcome.err
    assert outcome.err.count("\n") == 1


def test_through_spark_connect(spark, tables, write):
    pytest.importorskip("grpc_status")
    qrels, run = tables()
    files = write("qrels.txt", lines(qrels, "{} 0 {} {}\n")), write("run.parquet", "")
    pq.write_table(run, files[1])
    remote = f"sc://127.0.0.1:{spark.conf.get('spark.connect.grpc.binding.port')}"
    command = [sys.executable, "-m", "meanap", "eval", *files, "-qf", "json", "--spark", remote]
    printed = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    assert printed["results"][0]["per_query"] == meanap.evaluate(*files).to_dict()["per_query"]


def test_missing_java_is_named_with_the_remedy(tmp_path):
    command = [sys.executable, "-m", "meanap", "eval", "q.txt", "r.txt", "--spark", "local"]
    done = subprocess.run(
        command, env=os.environ | {"JAVA_HOME": str(tmp_path)}, capture_output=True
    )
    assert done.returncode == 2
    assert done.stderr.startswith(b"meanap: Spark needs Java 17 or later. Install it")
