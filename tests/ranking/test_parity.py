"""The same values as the reference tools, query by query."""

import gzip
import math
import re

import numpy as np
import pytest
import pytrec_eval
from hypothesis import given

import meanap
from benchmarks.workloads import write_ranking
from tests.ranking import oracle

SHARED = [
    "map", "map_cut_10", "gm_map", "recip_rank", "ndcg", "ndcg_cut_10", "P_5", "recall_100",
    "Rprec", "bpref", "infAP", "success_5", "set_P", "set_recall", "set_F", "num_ret", "num_rel",
    "num_rel_ret", "iprec_at_recall_0.00", "iprec_at_recall_0.50", "iprec_at_recall_1.00",
]  # fmt: skip
ROBUST03 = {
    "pircRBa1": 0.3101, "aplrob03a": 0.2998, "UIUC03Rd1": 0.2424, "uic0301": 0.2404,
    "MU03rob01": 0.1929, "humR03dc": 0.1248, "NLPR03vb10": 0.1055, "rutcor03100": 0.0737,
}  # fmt: skip


def fields(path):
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt") as lines:
        return [line.split() for line in lines]


def nested(path, doc, value):
    by_query = {}
    for line in fields(path):
        by_query.setdefault(line[0], {})[line[doc]] = value(line)
    return by_query


def read_qrels(path):
    return nested(path, -2, lambda line: int(line[-1].lstrip("L")))


def read_run(path):
    return nested(path, 2, lambda line: float(line[4]))


def assert_as_pytrec_eval(ours, qrels, run, rel=1, judged_only=False):
    theirs = pytrec_eval.RelevanceEvaluator(qrels, set(SHARED), rel, judged_only).evaluate(run)
    result = meanap.evaluate(
        *ours, SHARED, rel=rel, judged_only=judged_only, missing="skip", score_bits=32
    )
    for name in SHARED:
        expected = {query: values[name] for query, values in theirs.items()}
        found = result.per_query[name]
        if name == "gm_map":
            found = {query: math.log(max(value, 1e-5)) for query, value in found.items()}
        assert found == pytest.approx(expected, abs=1e-12, rel=0), name


@pytest.mark.parametrize(
    ("qrels", "run", "rel"),
    [
        *(("robust03/qrels.txt.gz", f"robust03/runs/input.{name}.gz", 1) for name in ROBUST03),
        ("dl19/qrels.txt", "dl19/run.bm25.txt.gz", 1),
        ("dl19/qrels.txt", "dl19/run.bm25.txt.gz", 2),
        ("ntcir/test.qrels", "ntcir/TRECRUN", 1),
        ("trec_eval_v10/qrels.test", "trec_eval_v10/results.test", 1),
        ("trec_eval_v10/qrels.rel_level", "trec_eval_v10/results.trunc", 2),
        ("trec_eval_v10/qrels.comment.test.gz", "trec_eval_v10/results.comment.test.gz", 1),
    ],
)
def test_real_runs(reference_data, qrels, run, rel):
    qrels, run = reference_data / "ranking" / qrels, reference_data / "ranking" / run
    assert_as_pytrec_eval((qrels, run), read_qrels(qrels), read_run(run), rel)


def test_ms_marcos_ranks(reference_data):
    folder = reference_data / "ranking/msmarco"
    qrels, run = folder / "qrels.dev-subset.txt", folder / "run.head.tsv.gz"
    scores = nested(run, 1, lambda line: -float(line[2]))
    assert_as_pytrec_eval((qrels, run), read_qrels(qrels), scores)


@pytest.mark.parametrize("name", ["cranfield/qrels.txt", "web2013/qrels.txt.gz"])
def test_real_qrels_with_a_generated_run(reference_data, name):
    qrels = read_qrels(reference_data / "ranking" / name)
    random = np.random.default_rng(0)
    run = {
        q: {d: float(random.integers(40)) for d in [*docs, "x"][1:]} for q, docs in qrels.items()
    }
    assert_as_pytrec_eval((reference_data / "ranking" / name, run), qrels, run)


def test_beirs_qrels_equal_their_trec_form(reference_data):
    folder = reference_data / "ranking/beir"
    expected = read_qrels(folder / "scifact.test.trec.txt")
    assert meanap.load_qrels(folder / "scifact.test.tsv").to_dict() == expected


@given(oracle.workloads(grades=(0, 0, 1, 2, 3)))
def test_generated_dicts(workload):
    assert_as_pytrec_eval(workload, *workload)
    assert_as_pytrec_eval(workload, *workload, rel=2)


@pytest.mark.parametrize("threads", ["1", "3"])
def test_generated_files_of_many_blocks(tmp_path, monkeypatch, threads):
    monkeypatch.setenv("MEANAP_THREADS", threads)
    write_ranking(tmp_path, np.random.default_rng(7), 300, 500, 600, 0.1, "doc-{1}-{2}")
    paths = tmp_path / "qrels.txt", tmp_path / "run.txt"
    assert_as_pytrec_eval(
        paths, read_qrels(paths[0]), read_run(paths[1]), judged_only=threads == "3"
    )


def test_published_means(reference_data, cli):
    folder = reference_data / "ranking"
    runs = [folder / f"robust03/runs/input.{name}.gz" for name in ROBUST03]
    rows = cli("eval", folder / "robust03/qrels.txt.gz", *runs).out.splitlines()[2:]
    assert [float(row.split()[1]) for row in rows] == list(ROBUST03.values())
    inputs = folder / "dl19/qrels.txt", folder / "dl19/run.bm25.txt.gz"
    assert dict(meanap.evaluate(*inputs, "AP(rel=2),nDCG@10")) == pytest.approx(
        {"AP(rel=2)": 0.3013, "nDCG@10": 0.5058}, abs=5e-5
    )


def test_ntcireval(reference_data):
    names = {
        "Q-measure": "Q",
        "Q@0010": "Q@10",
        "ERR": "ERR(gain=linear,max=2)",
        "ERR@0010": "ERR(gain=linear,max=2)@10",
        "RBP": "RBP(gain=linear,max=2,p=0.95)",
        "AP@0010": "AP(norm=min)@10",
        "MSnDCG@0010": "nDCG@10",
    }
    folder = reference_data / "ranking/ntcir"
    result = meanap.evaluate(
        folder / "test.qrels", folder / "TRECRUN", names.values(), ties="input"
    )
    printed = re.findall(r"(\d+) (\S+)= +([\d.]+)", (folder / "TRECRUN.test.nev").read_text())
    for theirs, ours in names.items():
        expected = {query: float(value) for query, name, value in printed if name == theirs}
        assert result.per_query[ours] == pytest.approx(expected, abs=5.1e-5), ours
