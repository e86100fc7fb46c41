"""Ranking evaluation on Apache Spark: it groups and joins, and the one engine scores each batch."""

from typing import TYPE_CHECKING

from meanap.core.errors import require
from meanap.core.lazy import exports

if TYPE_CHECKING:
    from meanap.spark.evaluation import evaluate as evaluate
    from meanap.spark.result import SparkResult as SparkResult

require("pyspark", "spark")

__getattr__, __dir__, __all__ = exports(
    __name__, {"evaluation": ["evaluate"], "result": ["SparkResult"]}
)
