"""Each preset against the tool that it names."""

import copy
import json
import logging
import shutil
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest

import meanap
from meanap.ranking.conventions import TOOLS
from tests import tools

K = 4


def example(ties):
    """Queries that are missing or have nothing relevant, self-hits, and scores that nearly tie."""
    rng = np.random.default_rng(5)
    qrels, run = {}, {}
    for query in map(str, range(40)):
        docs = [query, *(f"d{n}" for n in range(13))]
        share = rng.choice([0, 0.2, 0.6])
        qrels[query] = {doc: int(rng.random() < share) for doc in docs[:11]}
        retrieved = rng.permutation(docs)[:8].tolist()
        scores = rng.integers(1, 5, 8) + rng.integers(0, 2, 8) * 1e-10 if ties else rng.random(8)
        if rng.random() < 0.9:
            run[query] = dict(zip(retrieved, scores.tolist(), strict=True))
    return qrels, run


def lists(qrels, run):
    """Each judged query's documents, the best first, and its relevant ones."""
    return [
        (sorted(scores, key=scores.get, reverse=True), [d for d, g in judged.items() if g])
        for query, judged in qrels.items()
        for scores in [run.get(query, {})]
    ]


def candidates(qrels, run):
    """Each ranked query's labels and scores."""
    return [
        (np.array([qrels[query].get(doc, 0) for doc in scores]), np.array([*scores.values()]))
        for query, scores in run.items()
    ]


def trec_name(k):
    return f"map_cut.{k}" if k else "map"


def trec_eval(qrels, run, k, tmp_path, *flags):
    if not shutil.which("trec_eval"):
        pytest.skip("trec_eval is not installed")
    files = tmp_path / "qrels", tmp_path / "run"
    files[0].write_text("".join(f"{q} 0 {d} {g}\n" for q in qrels for d, g in qrels[q].items()))
    files[1].write_text("".join(f"{q} Q0 {d} 0 {s!r} x\n" for q in run for d, s in run[q].items()))
    command = ["trec_eval", *flags, "-m", trec_name(k), *files]
    return float(subprocess.check_output(command, text=True).split()[-1])


def pytrec_eval(qrels, run, k, _):
    evaluator = pytest.importorskip("pytrec_eval").RelevanceEvaluator(qrels, {trec_name(k)})
    return np.mean([[*values.values()] for values in evaluator.evaluate(run).values()])


def ir_measures(qrels, run, k, _):
    module = pytest.importorskip("ir_measures")
    return (module.AP @ k if k else module.AP).calc_aggregate(qrels, run)


def beir(qrels, run, k, _):
    imports = {"pytrec_eval": pytest.importorskip("pytrec_eval"), "logger": logging}
    evaluate = tools.definitions("beir/retrieval/evaluation.py", "evaluate", **imports)["evaluate"]
    return next(iter(evaluate(qrels, copy.deepcopy(run), [k or 1000])[1].values()))


def ranx(qrels, run, k, _):
    module = pytest.importorskip("ranx")
    measure = f"map@{k}" if k else "map"
    return module.evaluate(module.Qrels(qrels), module.Run(run), measure, make_comparable=True)


SPARK = """
import json, sys
from pyspark.mllib.evaluation import RankingMetrics
from pyspark.sql import SparkSession

session = SparkSession.builder.master("local[1]").config("spark.ui.enabled", "false").getOrCreate()
rows, k = json.load(sys.stdin)
metrics = RankingMetrics(session.sparkContext.parallelize(map(tuple, rows)))
print(metrics.meanAveragePrecisionAt(k) if k else metrics.meanAveragePrecision)
"""


def spark(qrels, run, k, tmp_path):
    """In a process of its own, so that other tests get the session that they configure."""
    pytest.importorskip("pyspark")
    # Spark infers the types from the first row, which must not be empty.
    rows = sorted(lists(qrels, run), key=lambda row: not all(row))
    command, given = [sys.executable, "-c", SPARK], json.dumps([rows, k])
    return float(subprocess.check_output(command, input=given, text=True, cwd=tmp_path).split()[-1])


def kaggle(qrels, run, k, _):
    mapk = tools.definitions("ml_metrics/average_precision.py", "apk", "mapk", np=np)["mapk"]
    ranked, relevant = zip(*lists(qrels, run), strict=True)
    return mapk(relevant, ranked, k or 1000)


def sentence_transformers(qrels, run, k, _):
    path = "sentence_transformers/sentence_transformer/evaluation/information_retrieval.py"
    compute = tools.definitions(path, "compute_metrics", np=np)["compute_metrics"]
    relevant = {query: {d for d, g in judged.items() if g} for query, judged in qrels.items()}
    ids = [query for query in relevant if relevant[query]]  # As its constructor chooses them.
    others = dict.fromkeys(["accuracy_at_k", "precision_recall_at_k", "mrr_at_k", "ndcg_at_k"], ())
    evaluator = SimpleNamespace(
        queries_ids=ids, queries=ids, relevant_docs=relevant, map_at_k=[k or 1000], **others
    )
    hits = [[{"corpus_id": d, "score": s} for d, s in run.get(q, {}).items()] for q in ids]
    return compute(evaluator, hits)["map@k"][k or 1000]


def booster_rows(qrels, run):
    labels, scores = zip(*candidates(qrels, run), strict=True)
    labels, scores, sizes = np.concatenate(labels), np.concatenate(scores), list(map(len, labels))
    return np.zeros((len(labels), 1)), labels, scores, sizes


def lightgbm(qrels, run, k, _):
    module = pytest.importorskip("lightgbm")
    features, labels, scores, sizes = booster_rows(qrels, run)
    data = module.Dataset(features, labels, group=sizes, init_score=scores)
    settings = {"objective": "lambdarank", "metric": "map", "eval_at": [k or 1000], "verbose": -1}
    return module.Booster(settings, data).eval_train()[0][2]


def xgboost(qrels, run, k, _):
    module = pytest.importorskip("xgboost")
    features, labels, scores, sizes = booster_rows(qrels, run)
    data = module.DMatrix(features, labels, group=sizes, base_margin=scores)
    settings = {"objective": "rank:map", "eval_metric": f"map@{k}" if k else "map"}
    return float(module.Booster(settings, [data]).eval(data).split(":")[-1])


def pyntcireval(qrels, run, k, _):
    module = pytest.importorskip("pyNTCIREVAL")
    from pyNTCIREVAL.metrics import AP

    def score(ranked, relevant):
        labeler = module.Labeler(dict.fromkeys(relevant, 1))
        return AP(labeler.compute_per_level_doc_num(2), [1], k).compute(labeler.label(ranked))

    return np.mean([score(*pair) if all(pair) else 0 for pair in lists(qrels, run)])


def rectools(qrels, run, k, _):
    pd = pytest.importorskip("pandas")
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(tools.FOLDER)
        metric = pytest.importorskip("rectools.metrics.ranking").MAP(k or 1000)
    pairs = list(enumerate(lists(qrels, run)))
    shown = [(user, doc, at + 1) for user, (docs, _) in pairs for at, doc in enumerate(docs)]
    liked = [(user, doc) for user, (_, docs) in pairs for doc in docs]
    return metric.calc(
        pd.DataFrame(shown, columns=["user_id", "item_id", "rank"]),
        pd.DataFrame(liked, columns=["user_id", "item_id"]),
    )


def torchmetrics(qrels, run, k, _):
    torch = pytest.importorskip("torch")
    metric = pytest.importorskip("torchmetrics.retrieval").RetrievalMAP(top_k=k)
    for index, (labels, scores) in enumerate(candidates(qrels, run)):
        metric.update(torch.tensor(scores), torch.tensor(labels), torch.full((len(labels),), index))
    return metric.compute().item()


def ragas(qrels, run, k, _):
    name, path = "_calculate_average_precision", "ragas/metrics/_context_precision.py"
    score = tools.definitions(path, name, np=np)[name]
    verdicts = (
        [SimpleNamespace(verdict=doc in relevant) for doc in ranked[:k]]
        for ranked, relevant in lists(qrels, run)
    )
    return np.mean([score(None, each) for each in verdicts])


def scikit_learn(qrels, run, k, _):
    score = pytest.importorskip("sklearn.metrics").average_precision_score
    return np.mean([score(*pair) for pair in candidates(qrels, run)])


# Each tool, and whether it has an order of ties that the preset follows.
CHECKS = {
    "trec_eval": (trec_eval, True),
    "trec_eval-c": (lambda *given: trec_eval(*given, "-c"), True),
    "pytrec_eval": (pytrec_eval, True),
    "ir_measures": (ir_measures, True),
    "beir": (beir, True),
    "ranx": (ranx, True),
    "spark": (spark, False),
    "kaggle": (kaggle, False),
    "sentence-transformers": (sentence_transformers, False),
    "lightgbm": (lightgbm, True),
    "xgboost": (xgboost, True),
    "pyntcireval": (pyntcireval, False),
    "rectools": (rectools, False),
    "torchmetrics": (torchmetrics, False),
    "ragas": (ragas, False),
    "scikit-learn": (scikit_learn, True),
}
PRINTED_DIGITS = {"trec_eval": 4, "trec_eval-c": 4, "beir": 5}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("tool", TOOLS[1:], ids=lambda tool: tool.name)
def test_a_preset_gives_its_tools_number(tool, tmp_path, monkeypatch):
    monkeypatch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
    monkeypatch.setenv("PYSPARK_PYTHON", sys.executable)
    check, ties = CHECKS[tool.name]
    qrels, run = example(ties)
    tolerance = 10.0 ** -PRINTED_DIGITS.get(tool.name, 6)
    for k in [None, K] if tool.has_cutoff else [None]:
        measure = f"AP@{k}" if k else "AP"
        ours = meanap.evaluate(qrels, run, measure, like=tool.name)[measure]
        assert ours == pytest.approx(check(qrels, run, k, tmp_path), abs=tolerance)


def test_an_option_or_a_named_divisor_overrides_the_preset():
    qrels, run = {"q": {"a", "b", "c"}, "absent": {"a"}}, {"q": ["a", "x"]}
    assert meanap.evaluate(qrels, run, "AP@2", like="LightGBM")["AP@2"] == 1
    changed = meanap.evaluate(qrels, run, "AP@2", like="lightgbm", recall_base="judged")
    assert dict(changed) == {"AP(norm=min)@2": 1 / 2}
    assert meanap.evaluate(qrels, run, "AP(norm=k)@4", like="spark")["AP(norm=k)@4"] == 1 / 8


def test_a_partial_preset_says_what_it_leaves_out(cli):
    outcome = cli("eval", "examples/qrels.txt", "examples/run.txt", "--like", "spark")
    assert "leaves out that a repeated item scores again" in outcome.err


def test_an_unknown_tool_gets_a_suggestion():
    with pytest.raises(meanap.InputError, match="Did you mean spark"):
        meanap.evaluate({"q": {"a"}}, {"q": ["a"]}, like="sprak")


def test_a_cutoff_is_refused_for_a_tool_that_has_none():
    with pytest.raises(meanap.InputError, match="no cutoff"):
        meanap.evaluate({"q": {"a"}}, {"q": ["a"]}, "AP@5", like="sklearn")
