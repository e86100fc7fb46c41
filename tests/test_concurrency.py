"""Calls from several threads, and from forked workers, give the values of one call."""

import multiprocessing
import pickle
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest

import meanap

DETECTION = Path(__file__).parents[1] / "examples/detection"
ROWS = 300_000


@pytest.fixture(scope="module")
def jobs(tmp_path_factory):
    """Large enough for the kernels to start threads of their own, on shared inputs."""
    rng = np.random.default_rng(0)
    query, doc, score = np.arange(ROWS) // 100, np.arange(ROWS) % 100, rng.random(ROWS).round(2)
    table = pa.table({"query": query, "doc": doc, "score": score})
    path = tmp_path_factory.mktemp("run") / "run.txt"
    path.write_text("".join(map("{} Q0 {} 0 {} s\n".format, query, doc, score)))
    qrels = meanap.load_qrels({q: {q % 100, 7} for q in range(ROWS // 100)})
    truth = meanap.detection.load_truth(DETECTION / "truth.json")
    return [
        lambda: meanap.evaluate(qrels, path).to_dict(),
        lambda: meanap.evaluate(qrels, table).to_dict(),
        lambda: meanap.average_precision(doc < 9, score),
        lambda: meanap.detection.evaluate(truth, DETECTION / "baseline.json").to_dict(),
    ]


def test_threads(jobs):
    with ThreadPoolExecutor(8) as pool:
        together = list(pool.map(lambda job: job(), jobs * 4))
    assert together == [job() for job in jobs] * 4


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning", "ignore:.*fork:RuntimeWarning")
def test_workers_forked_after_the_parent_has_scored(jobs):
    expected, context = [job() for job in jobs], multiprocessing.get_context("fork")
    results = context.Queue()
    for _ in range(2):
        context.Process(target=lambda: results.put([job() for job in jobs]), daemon=True).start()
    assert [results.get(timeout=120) for _ in range(2)] == [expected] * 2


@pytest.mark.parametrize("run", [np.array([[1, 0]]), np.array([[0.2, 0.7]]), [[1, 0]]])
def test_a_result_and_its_parts_come_back_from_a_worker(run):
    result = meanap.evaluate([[0]], run, "AP")
    whole, ties, per_query = pickle.loads(pickle.dumps([result, result.ties, result.per_query]))
    assert (whole["MAP"], ties["MAP"], per_query["MAP"]) == (0.5, (0.5, 0.5), {"0": 0.5})
