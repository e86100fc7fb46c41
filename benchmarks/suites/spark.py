"""meanap on Spark beside Spark's RankingEvaluator, from Parquet in long form.

Both sides group their rows inside the timed call, in a JVM that has run it before to compile it.
Memory is the Python driver's; every JVM's heap is capped as `frames` says.
"""

import atexit
import os
import sys
from pathlib import Path

from benchmarks.harness import Call, Row, generated, workload

THREE = {"AP": "meanAveragePrecision", "nDCG@10": "ndcgAtK", "P@10": "precisionAtK"}
COLUMNS = {
    "qrels": {0: "query", 2: "doc", 3: "relevance"},
    "run": {0: "query", 2: "doc", 4: "score"},
}
ROW_GROUP = 1 << 18
WARM_UPS = 6


def write_parquet(folder: Path, base: Path, copies: int = 1) -> None:
    """With integer ids, which RankingEvaluator needs. Each copy has queries of its own."""
    import pandas as pd

    for name, columns in COLUMNS.items():
        rows = pd.read_csv(base / f"{name}.txt", sep=" ", header=None, usecols=list(columns))
        rows = rows.rename(columns=columns)
        (folder / name).mkdir()
        for copy in range(copies):
            part = rows.assign(query=rows["query"] * copies + copy)
            part.to_parquet(folder / name / f"{copy}.parquet", row_group_size=ROW_GROUP)


def marco_parquet(folder: Path, base: Path) -> None:
    write_parquet(folder, base)


def marco_parquet_x10(folder: Path, base: Path) -> None:
    write_parquet(folder, base, copies=10)


def recsys_parquet(folder: Path, base: Path) -> None:
    write_parquet(folder, base)


def frames(folder: Path, master: str = "local[2]", driver_memory: str = "2g") -> list:
    import pyspark
    from pyspark.sql import SparkSession

    os.environ["SPARK_HOME"] = os.path.dirname(pyspark.__file__)
    os.environ["PYSPARK_PYTHON"] = sys.executable
    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    settings = {
        "spark.master": master,
        "spark.driver.memory": driver_memory,
        "spark.driver.host": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
    }
    session = SparkSession.builder.config(map=settings).getOrCreate()
    atexit.register(session.stop)
    return [session.read.parquet(str(folder / name)) for name in COLUMNS]


def warmed(call):
    for _ in range(WARM_UPS):
        call()
    return call


def ours(qrels, run, measures):
    import meanap.spark

    return lambda: meanap.spark.evaluate(qrels, run, measures)["AP"]


def theirs(qrels, run, measures, cache=False):
    from pyspark.ml.evaluation import RankingEvaluator
    from pyspark.sql import functions as sql

    doc = sql.col("doc").cast("double").alias("doc")
    ranked = sql.sort_array(sql.collect_list(sql.struct("score", doc)), asc=False)["doc"]

    def call():
        relevant = qrels.where("relevance > 0").groupBy("query")
        lists = run.groupBy("query").agg(ranked.alias("prediction"))
        lists = lists.join(relevant.agg(sql.collect_list(doc).alias("label")), "query")
        lists = lists.cache() if cache else lists
        means = [RankingEvaluator(metricName=THREE[m], k=10).evaluate(lists) for m in measures]
        lists.unpersist(blocking=True)
        return means[0]

    return call


def meanap_map(folder: Path):
    return warmed(ours(*frames(folder), ["AP"]))


def meanap_three(folder: Path):
    return warmed(ours(*frames(folder), list(THREE)))


def evaluator_map(folder: Path):
    return warmed(theirs(*frames(folder), ["AP"]))


def evaluator_three(folder: Path):
    return warmed(theirs(*frames(folder), THREE))


def evaluator_three_cached(folder: Path):
    return warmed(theirs(*frames(folder), THREE, cache=True))


def meanap_on_small_executors(folder: Path):
    """Two executors of 1 GB and a driver of 512 MB, warmed up on one file's worth of rows."""
    qrels, run = frames(folder, "local-cluster[2,1,1024]", "512m")
    first = run.sparkSession.read.parquet(str(folder / "run" / "0.parquet"))
    warmed(ours(qrels, first, ["AP"]))
    return ours(qrels, run, list(THREE))


MARCO = generated(marco_parquet, workload("marco"))
RECSYS = generated(recsys_parquet, workload("recsys"))
ONE_PASS = {"RankingEvaluator": Call(evaluator_map)}
THREE_PASSES = {
    "RankingEvaluator": Call(evaluator_three),
    "RankingEvaluator on cached lists": Call(evaluator_three_cached),
}

# The rival orders tied ids as numbers, which moves the fourth decimal.
ROWS = [
    Row("marco, MAP", MARCO, Call(meanap_map), ONE_PASS, 1.2, 2, 1e-3),
    Row("marco, three measures", MARCO, Call(meanap_three), THREE_PASSES, 2, tolerance=1e-3),
    Row("recsys, MAP", RECSYS, Call(meanap_map), ONE_PASS, tolerance=1e-3),
    Row("7M rows, 1 GB executors", MARCO, Call(meanap_on_small_executors)),
    Row(
        "70M rows, 1 GB executors",
        generated(marco_parquet_x10, workload("marco")),
        Call(meanap_on_small_executors),
    ),
]
