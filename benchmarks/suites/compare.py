"""Significance tests, the detection bootstrap and A/B logs."""

import json
import os
import sys
from functools import partial
from pathlib import Path

from benchmarks.harness import Call, Process, Row, generated, meanap, workload

RESAMPLES = 20
LOG_ROWS = 10_000_000
SHOWN = 10
RANX = """
import gzip, sys, ranx

def read(path, kind):
    table = {}
    for line in (gzip.open if path.endswith(".gz") else open)(path, "rt"):
        fields = line.split()
        table.setdefault(fields[0], {})[fields[2]] = kind(fields[3 if kind is int else 4])
    return table

qrels = ranx.Qrels(read(sys.argv[1], int))
runs = [ranx.Run(read(path, float), name=path) for path in sys.argv[2:]]
report = ranx.compare(qrels, runs, "map", stat_test="fisher", n_permutations=10_000)
print(report.results[sys.argv[2]]["map"])
"""


def write_systems(folder: Path, base: Path) -> None:
    """Eight runs: one, and seven with noise on its scores."""
    import numpy as np

    (folder / "qrels.txt").write_bytes((base / "qrels.txt").read_bytes())
    rows = [line.split() for line in (base / "run.txt").read_text().splitlines()]
    for system in range(8):
        noise = np.random.default_rng(system).normal(0, 0.1 * system, len(rows)).tolist()
        lines = (
            f"{row[0]} Q0 {row[2]} 0 {float(row[4]) + shift:.6f} s{system}\n"
            for row, shift in zip(rows, noise, strict=True)
        )
        (folder / f"run{system}.txt").write_text("".join(lines))


def all_pairs(title: str, inputs, files: list[str]) -> Row:
    options = ["--all-pairs", "--test", "randomization", "--format", "json"]
    ours = Process(
        meanap("compare", *files, *options),
        lambda output: json.loads(output)["comparisons"][0]["baseline_value"],
    )
    ranx = Process([sys.executable, "-c", RANX, *files], warm_up=True)
    # ranx orders tied scores differently.
    return Row(title, inputs, ours, {"ranx": ranx}, must=5, tolerance=0.003)


def robust03() -> list[Row]:
    folder = Path(os.environ.get("MEANAP_REFERENCE_DATA", ""), "ranking/robust03").resolve()
    runs = sorted(map(str, folder.glob("runs/*.gz")))
    title = "All pairs of the 8 Robust03 runs, 10,000 randomisations, whole process"
    return [all_pairs(title, lambda _: folder, ["qrels.txt.gz", *runs])] if runs else []


def two_detectors(folder: Path) -> tuple[list, list]:
    old = json.loads((folder / "detections.json").read_text())
    return old, [record | {"bbox": [record["bbox"][0] + 1, *record["bbox"][1:]]} for record in old]


def meanap_resamples(folder: Path):
    import meanap

    truth = meanap.detection.load_truth(folder / "truth.json")
    results = [meanap.detection.evaluate(truth, each) for each in two_detectors(folder)]
    # A result keeps the resamples of seed 0, which would make a second call free.
    return lambda: meanap.compare(results, resamples=RESAMPLES, seed=1)[0].difference


def hotcoco_resamples(folder: Path):
    import hotcoco

    truth = hotcoco.COCO(str(folder / "truth.json"))
    pair = [hotcoco.COCOeval(truth, truth.loadRes(each), "bbox") for each in two_detectors(folder)]
    for each in pair:
        each.evaluate()
    return lambda: hotcoco.compare(*pair, n_bootstrap=RESAMPLES)["deltas"]["AP"]


def write_log(folder: Path, seed: int) -> None:
    """Lists of ten in order of time, from users who come back."""
    import numpy as np
    import pyarrow as pa
    from pyarrow import compute, csv, parquet

    def named(prefix: str, numbers):
        return compute.binary_join_element_wise(prefix, pa.array(numbers).cast(pa.string()), "")

    rng, n_lists = np.random.default_rng(seed), LOG_ROWS // SHOWN
    each_row = partial(np.repeat, repeats=SHOWN)
    user = each_row((200_000 * rng.random(n_lists) ** 2).astype(int))
    rank = np.tile(np.arange(1, SHOWN + 1), n_lists)
    table = pa.table(
        {
            "arm": pa.array(["control", "new"]).take(user % 2),
            "user": named("u", user),
            "query": named("q", each_row(rng.zipf(1.2, n_lists) % 500_000)),
            "impression": each_row(np.arange(n_lists)),
            "doc": named("d", each_row(rng.integers(0, 10**6, n_lists)) + 7 * rank),
            "rank": rank,
            "relevance": (rng.random(LOG_ROWS) < 0.3 / rank).astype(np.int8),
        }
    )
    parquet.write_table(table, folder / "log.parquet")
    csv.write_csv(table, folder / "log.csv", csv.WriteOptions(quoting_style="none"))


def ab_log(name: str) -> Row:
    scoring = meanap("eval", name, "--columns", "query=impression", "-m", "AP")
    return Row(
        f"A/B test of a 10M-row `{name}`, whole process",
        generated(write_log),
        Process(meanap("ab", name), lambda _: None, warm_up=True),
        {"scoring it with meanap eval": Process(scoring, lambda _: None, warm_up=True)},
        must=0.33,
    )


ROWS = [
    *robust03(),
    all_pairs(
        "All pairs of 8 `trec-small` runs, 10,000 randomisations, whole process",
        generated(write_systems, workload("trec-small")),
        ["qrels.txt", *(f"run{system}.txt" for system in range(8))],
    ),
    Row(
        f"`coco-bbox`, {RESAMPLES} paired resamples of scored detectors",
        workload("coco-bbox"),
        Call(meanap_resamples),
        {"hotcoco": Call(hotcoco_resamples)},
        must=5,
    ),
    ab_log("log.parquet"),
    ab_log("log.csv"),
]
