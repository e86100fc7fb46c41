"""`meanap.spark.evaluate`."""

from typing import Any

from meanap.io.files import is_path, system_name
from meanap.ranking.measures.names import parse_measures
from meanap.ranking.options import Options
from meanap.spark.cluster import short_errors
from meanap.spark.plan import make_plan
from meanap.spark.result import SparkResult


def evaluate(
    qrels: Any, run: Any = None, measures: Any = None, *, name: str | None = None, **options: Any
) -> SparkResult:
    """Score a run on Spark, in one pass. Each query's values are those of `meanap.evaluate`.

    Args:
        qrels: a Spark DataFrame with a row for each judgment, or with a list for each query; or a
            path, which the active session reads as Parquet, CSV, JSON Lines or TREC lines.
        run: the same. Leave it out if `qrels` has both labels and scores, or both relevant and
            retrieved lists.
        measures: as in `meanap.evaluate`, your own functions included.
        name: what tables call the system.
        options: those of `meanap.evaluate`. `exclude` and `by` may also be Spark DataFrames.
    """
    with short_errors():
        plan = make_plan(qrels, run, parse_measures(measures), Options.of(options))
    named = qrels if run is None else run
    return SparkResult(plan, name or (system_name(named) if is_path(named) else "run"))
