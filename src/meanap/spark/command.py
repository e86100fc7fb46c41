"""`meanap eval --spark`: a quiet session for the length of one command."""

import os
import shutil
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from py4j.protocol import Py4JError
from pyspark.errors import PySparkException
from pyspark.sql import SparkSession

from meanap.core.errors import InputError, quote
from meanap.io.files import system_names
from meanap.ranking.measures.definition import Measure
from meanap.spark.evaluation import evaluate
from meanap.spark.result import SparkResult

SETTINGS = {
    "spark.app.name": "meanap",
    "spark.ui.showConsoleProgress": "false",
    # A folder called user=007 holds the id 007, not 7.
    "spark.sql.sources.partitionColumnTypeInference.enabled": "false",
}
ON_THIS_MACHINE = {
    "spark.ui.enabled": "false",
    "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.driver.memory": f"{os.cpu_count() or 1}g",
}
NEEDS_JAVA = "Spark needs Java 17 or later. Install it, and put java on PATH or set JAVA_HOME."


@contextmanager
def scored_on(
    master: str,
    qrels: str,
    runs: Sequence[str],
    measures: Sequence[Measure],
    options: dict[str, Any],
) -> Iterator[list[SparkResult]]:
    """The result of each run, while the session that can fetch their per-query values lasts."""
    paths = runs or [qrels]
    with warnings.catch_warnings(action="ignore", category=FutureWarning), _session(master):
        yield [
            evaluate(qrels, run, measures, name=name, **options)
            for run, name in zip(paths, system_names(paths), strict=True)
        ]


@contextmanager
def _session(master: str) -> Iterator[None]:
    """The session that the program already has, or else one that ends with the command."""
    own = None
    try:
        own = None if SparkSession.getActiveSession() else _start(master)
        yield
    except (PySparkException, Py4JError) as error:
        raise InputError(f"Spark failed on {master}: {quote(_cause(error), 300)}.") from None
    finally:
        if own:
            own.stop()


def _cause(error: Exception) -> str:
    """The line of a JVM trace that says what happened."""
    lines = [line.strip(": ") for line in str(error).splitlines() if line.strip()] or [repr(error)]
    return lines[1] if isinstance(error, Py4JError) and len(lines) > 1 else lines[0]


def _start(master: str) -> SparkSession:
    builder = SparkSession.Builder().config(map=SETTINGS)
    if master.startswith("sc://"):
        try:
            return builder.remote(master).getOrCreate()
        except ImportError:
            raise InputError("Spark Connect needs more: pip install 'pyspark[connect]'") from None
    home = os.environ.get("JAVA_HOME")
    if not shutil.which("java", path=os.path.join(home, "bin") if home else None):
        raise InputError(NEEDS_JAVA)
    if master.startswith("local"):
        builder = builder.config(map=ON_THIS_MACHINE)
        os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
        os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    with _silenced():
        try:
            return builder.master("local[*]" if master == "local" else master).getOrCreate()
        except PySparkException:
            raise InputError(
                f"Spark did not start on {quote(master)}. Give local, or a master such as yarn or "
                f"spark://HOST:7077. {NEEDS_JAVA}"
            ) from None


@contextmanager
def _silenced() -> Iterator[None]:
    """A JVM that starts in here never writes its log to the terminal."""
    terminal = os.dup(2)
    with open(os.devnull, "w") as nowhere:
        os.dup2(nowhere.fileno(), 2)
    try:
        yield
    finally:
        os.dup2(terminal, 2)
        os.close(terminal)
