import os
import shutil
import socket
import sys
from importlib.util import find_spec

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import meanap

collect_ignore_glob = [] if find_spec("pyspark") and shutil.which("java") else ["test_*.py"]

CLUSTER = {
    "spark.master": "local-cluster[2,1,1024]",
    "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.plugins": "org.apache.spark.sql.connect.SparkConnectPlugin",
    "spark.connect.grpc.binding.address": "127.0.0.1",
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    # Several partitions of several batches each, however few the rows.
    "spark.sql.shuffle.partitions": "2",
    "spark.sql.adaptive.enabled": "false",
    "spark.sql.execution.arrow.maxRecordsPerBatch": "7",
    # Tiny jobs end before compiling their code would pay.
    "spark.sql.codegen.wholeStage": "false",
    "spark.executor.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
    "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
}


@pytest.fixture(scope="session")
def sessions(tmp_path_factory):
    """Gives the one cluster of two executors, started again if another test has stopped it."""
    import pyspark
    from pyspark.sql import SparkSession

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        patch.setenv("SPARK_LOCAL_DIRS", str(tmp_path_factory.mktemp("spark")))
        patch.setenv("SPARK_HOME", os.path.dirname(pyspark.__file__))
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = {"spark.connect.grpc.binding.port": probe.getsockname()[1]}
        yield SparkSession.Builder().config(map=CLUSTER | port).getOrCreate
        if session := SparkSession.getActiveSession():
            session.stop()


@pytest.fixture
def spark(sessions):
    return sessions()


def make_tables(seed=0, n_queries=30):
    """Shuffled rows with ties, missing, unjudged and empty queries, and a rare top grade."""
    rng = np.random.default_rng(seed)
    qrels, run = [], []
    for query in range(n_queries):
        judged = rng.choice(25, rng.integers(1, 9), replace=False) if query % 10 != 3 else []
        ranked = rng.choice(25, rng.integers(1, 20), replace=False) if query % 10 != 7 else []
        qrels += [(query, doc, rng.integers(0, 3) * (query != 5)) for doc in judged]
        run += [(query, doc, rng.integers(0, 6) / 4) for doc in ranked]
    qrels.append((0, 99, 4))

    def table(rows, value):
        columns = zip(*(rows[index] for index in rng.permutation(len(rows))), strict=True)
        return pa.table(
            dict(zip(["query_id", "doc_id", value], map(np.array, columns), strict=True))
        )

    return table(qrels, "relevance"), table(run, "score")


@pytest.fixture
def tables():
    return make_tables


@pytest.fixture
def frame(spark, tmp_path_factory):
    """An Arrow table as a Spark DataFrame; anything else as it is."""
    from pyspark.sql.pandas.types import from_arrow_schema

    def on_spark(value):
        if not isinstance(value, pa.Table):
            return value
        path = tmp_path_factory.mktemp("frame") / "rows.parquet"
        pq.write_table(value, path)
        return spark.read.schema(from_arrow_schema(value.schema)).parquet(str(path))

    return on_spark


@pytest.fixture
def agree(frame):
    """Scores Arrow tables on Spark and on one machine, asserts that they agree, and gives both."""

    def both(qrels, run=None, measures="AP", *, spread=lambda rows: rows, **options):
        local = meanap.evaluate(qrels, run, measures, **options)
        frames = [each and spread(frame(each)) for each in (qrels, run)]
        options = {name: frame(value) for name, value in options.items()}
        result = meanap.spark.evaluate(*frames, measures, **options)
        ours, theirs = result.to_dict(per_list=True), local.to_dict()
        for exact in ("per_query", "counts", "settings"):
            assert ours[exact] == theirs[exact]
        assert dict(result) == pytest.approx(dict(local), rel=1e-14)
        assert dict(result.ties) == {n: pytest.approx(e, rel=1e-14) for n, e in local.ties.items()}
        assert list(map(str, result.tables())) == list(map(str, local.tables()))
        return result, local

    return both
