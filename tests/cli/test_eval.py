import csv
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
EXAMPLE = ROOT / "examples/qrels.txt", ROOT / "examples/run.txt"
CASES = json.loads((ROOT / "tests/cases/ranking.json").read_text())


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_cases_that_other_tools_get_wrong(cli, write, case):
    measures = [f"-m{name}" for name in case.get("expected", [])]
    files = write("qrels.txt", case["qrels"]), write("run.txt", case["run"])
    outcome = cli("eval", *files, *measures, *case.get("flags", []), "--format", "json")
    if "error_mentions" in case:
        assert (outcome.status, outcome.out) == (2, "")
        assert all(word in outcome.err for word in case["error_mentions"])
        return
    (result,) = outcome.json["results"]
    assert result["summary"] == pytest.approx(case["expected"], abs=1e-12)
    assert case.get("ties", {}).items() <= result["ties"].items()


def test_the_table_names_the_means(cli):
    outcome = cli("eval", *EXAMPLE)
    header, _, row = map(str.split, outcome.out.splitlines())
    assert header == ["system", "MAP", "MRR", "nDCG@10", "P@10", "R@100"]
    assert (row[:3], outcome.err) == (["run", "0.5992", "0.7500"], "")


def test_other_formats(cli):
    def printed(format, *more):
        return cli("eval", *EXAMPLE, "-m", "map", "-f", format, *more).out

    assert "| run | 0.5992 |" in printed("markdown")
    assert r"run & 0.5992 \\" in printed("LaTeX")
    assert float(printed("csv").split(",")[-1]) == pytest.approx(151 / 252, abs=1e-15)
    assert next(csv.DictReader(printed("csv", "-q").splitlines())) == {
        "system": "run", "query": "q1", "AP": "0.5"
    }  # fmt: skip
    assert json.loads(printed("json", "-q"))["results"][0]["per_query"]["AP"]["q1"] == 0.5


def test_runs_of_one_name_stay_apart(cli, write):
    old, new = (write(f"{folder}/run.txt", EXAMPLE[1].read_text()) for folder in ("old", "new"))
    results = cli("eval", EXAMPLE[0], old, new, "-f", "json").json["results"]
    assert [result["name"] for result in results] == ["old/run", "new/run"]


@pytest.mark.parametrize(
    ("run", "words"),
    [
        ("q Q0 a 1 1 s\n", "Missing from the run and counted as 0: 1 judged query ('r')"),
        ("q Q0 a 1 1 s\nq Q0 x 2 1 s\n", "MAP@1 0.0000 to 0.2500"),
        ("q Q0 a 1 1 s\nq Q0 x 2 2 s\n", "--order ascending"),
        ("q Q0 D-a 1 1 s\n", "The run has 'D-a'; the qrels have 'a', 'b'"),
        ("q Q0 a 1 1 s\n", "min(R, 1), as Spark and Kaggle do, it is 0.5000"),
    ],
)
def test_notes_go_below_the_table(cli, write, run, words):
    qrels = write("qrels.txt", "q 0 a 1\nq 0 b 1\nr 0 a 1\n")
    assert words in cli("eval", qrels, write("run.txt", run), "-m", "MAP@1").err


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (EXAMPLE[::-1], "qrels first"),
        ((EXAMPLE[0], "nowhere.txt"), "nowhere.txt does not exist"),
        ((*EXAMPLE, "-m", "ndgc@10"), "Did you mean nDCG@10?"),
        ((*EXAMPLE, "--ties", "luck"), "expected"),
        (("-", "-"), "only once"),
    ],
)
def test_bad_use_exits_2(cli, arguments, words):
    outcome = cli("eval", *arguments)
    assert (outcome.status, outcome.out) == (2, "")
    assert words in outcome.err


def test_a_measure_from_a_file(cli, write):
    script = write("own.py", "def Hits2(hits, k):\n    return 2 * hits.relevant().count(k)\n")
    outcome = cli("eval", *EXAMPLE, "-m", f"{script}:Hits2@4", "-f", "json")
    assert outcome.json["results"][0]["summary"] == {"Hits2@4": 4}


@pytest.mark.skipif(os.name == "nt", reason="needs /dev/fd")
def test_standard_input_and_pipes():
    reader, writer = os.pipe()
    os.write(writer, EXAMPLE[0].read_bytes())
    os.close(writer)
    command = [sys.executable, "-m", "meanap", "eval", f"/dev/fd/{reader}", "-"]
    run = EXAMPLE[1].read_bytes()
    done = subprocess.run(command, input=run, capture_output=True, pass_fds=[reader], check=True)
    os.close(reader)
    assert done.stdout.splitlines()[2].split()[:2] == [b"stdin", b"0.5992"]


def test_measures_lists_definitions(cli):
    assert "Bpref[@k]" in cli("measures").out
    (entry,) = cli("measures", "map", "-f", "json").json["measures"]
    assert "divided by R" in entry["definition"]


def test_files_of_other_commands_are_named(cli, tmp_path):
    detection = EXAMPLE[0].parent / "detection"
    assert cli("eval", *EXAMPLE, "--save", tmp_path / "saved.json").status == 0
    assert "is a saved result" in cli("eval", EXAMPLE[0], tmp_path / "saved.json").err
    for files in ((detection / "truth.json", "-"), (EXAMPLE[0], detection / "baseline.json")):
        assert "Score it with meanap detection" in cli("eval", *files).err
