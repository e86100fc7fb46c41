"""AP, RR and nDCG@10 from TREC files, JSON and dicts."""

import json
import random
import re
import shutil
from pathlib import Path

from benchmarks import programs
from benchmarks.harness import Call, Process, Row, first_ap, generated, meanap, peer, workload

MEASURES = ["AP", "RR", "nDCG@10"]
RIVAL_MEASURES = {"map", "recip_rank", "ndcg_cut.10"}

OURS = Process(
    meanap("eval", "qrels.txt", "run.txt", "-m", ",".join(MEASURES), "--format", "json"), first_ap
)
TREC_EVAL = Process(
    [programs.trec_eval, *(f"-m{name}" for name in RIVAL_MEASURES), "qrels.txt", "run.txt"],
    lambda output: float(re.search(r"^map\s+all\s+(\S+)", output, re.M)[1]),
)
PYTHON_RIVALS = {name: peer(name) for name in ("pytrec_eval", "ir_measures", "ranx")}


def read_dicts(folder: Path) -> tuple[dict, dict]:
    import pytrec_eval

    with open(folder / "qrels.txt") as qrels, open(folder / "run.txt") as run:
        return pytrec_eval.parse_qrel(qrels), pytrec_eval.parse_run(run)


def meanap_on_dicts(folder: Path):
    import meanap

    qrels, run = read_dicts(folder)
    return lambda: meanap.evaluate(qrels, run, MEASURES)["AP"]


def pytrec_map(qrels: dict, run: dict) -> float:
    import pytrec_eval

    scores = pytrec_eval.RelevanceEvaluator(qrels, RIVAL_MEASURES).evaluate(run)
    return sum(query["map"] for query in scores.values()) / len(scores)


def pytrec_eval_on_dicts(folder: Path):
    qrels, run = read_dicts(folder)
    return lambda: pytrec_map(qrels, run)


def ir_measures_on_dicts(folder: Path):
    from ir_measures import AP, RR, calc_aggregate, nDCG

    qrels, run = read_dicts(folder)
    return lambda: calc_aggregate([AP, RR, nDCG @ 10], qrels, run)[AP]


def rewrite(folder: Path, base: Path, change) -> None:
    shutil.copy(base / "qrels.txt", folder)
    with open(base / "run.txt") as run, open(folder / "run.txt", "w") as out:
        out.writelines(change(run))


def rescored(lines, score):
    for line in lines:
        query, q0, doc, rank, old, tag = line.split()
        yield f"{query} {q0} {doc} {rank} {score(float(old))} {tag}\n"


def marco_shuffled(folder: Path, base: Path) -> None:
    def shuffle(run):
        lines = run.readlines()
        random.Random(0).shuffle(lines)
        return lines

    rewrite(folder, base, shuffle)


def marco_17_digits(folder: Path, base: Path) -> None:
    rewrite(folder, base, lambda run: rescored(run, lambda score: f"{score / 7:.16e}"))


def marco_all_equal(folder: Path, base: Path) -> None:
    rewrite(folder, base, lambda run: rescored(run, lambda score: "1.000000"))


def one_query(folder: Path, seed: int) -> None:
    import numpy as np

    from benchmarks.workloads import write_ranking

    write_ranking(folder, np.random.default_rng(seed), 1, 5_000_000, 1000, 0.5, "{0}")


def marco_json(folder: Path, base: Path) -> None:
    for name, nested in zip(("qrels.json", "run.json"), read_dicts(base), strict=True):
        (folder / name).write_text(json.dumps(nested))


def meanap_on_json(folder: Path):
    import meanap

    return lambda: meanap.evaluate("qrels.json", "run.json", MEASURES)["AP"]


def pytrec_eval_on_json(folder: Path):
    return lambda: pytrec_map(
        *(json.loads(Path(n).read_bytes()) for n in ("qrels.json", "run.json"))
    )


MARCO = workload("marco")
ALL_RIVALS = {"trec_eval": TREC_EVAL, **PYTHON_RIVALS}
ON_DICTS = {"pytrec_eval": Call(pytrec_eval_on_dicts), "ir_measures": Call(ir_measures_on_dicts)}

# ranx orders ties as they came, which moves the fourth decimal.
ROWS = [
    Row("marco files", MARCO, OURS, ALL_RIVALS, 10, 25, tolerance=1e-3),
    # trec_eval's time grows with the square of the number of queries: minutes here.
    Row("recsys files", workload("recsys"), OURS, PYTHON_RIVALS, 10, 25, tolerance=1e-3),
    Row("trec-deep files", workload("trec-deep"), OURS, ALL_RIVALS, 5, 10, tolerance=1e-3),
    Row("trec-small files, Python tools", workload("trec-small"), OURS, PYTHON_RIVALS, 1, 2, 1e-3),
    Row("trec-small files, trec_eval", workload("trec-small"), OURS, {"trec_eval": TREC_EVAL}),
    Row("marco as dicts", MARCO, Call(meanap_on_dicts), ON_DICTS, 5, 20),
    Row("recsys as dicts", workload("recsys"), Call(meanap_on_dicts), ON_DICTS),
    Row("trec-small as dicts", workload("trec-small"), Call(meanap_on_dicts), ON_DICTS),
    Row(
        "marco as JSON",
        generated(marco_json, MARCO),
        Call(meanap_on_json),
        {"pytrec_eval": Call(pytrec_eval_on_json)},
    ),
    Row("marco, rows shuffled", generated(marco_shuffled, MARCO), OURS),
    Row("marco, 17-digit scores", generated(marco_17_digits, MARCO), OURS),
    Row("marco, all scores equal", generated(marco_all_equal, MARCO), OURS),
    Row("one query of 5M documents", generated(one_query), OURS),
]
