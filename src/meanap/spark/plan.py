"""Works out, from the inputs' columns alone, what the cluster is to do."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from pyspark.sql import DataFrame, SparkSession

from meanap.core.errors import InputError
from meanap.io.files import is_path
from meanap.ranking.evaluation import names_a_column
from meanap.ranking.hits import is_relevant
from meanap.ranking.loading import read_excluded
from meanap.ranking.measures.definition import Measure
from meanap.ranking.measures.registry import BUILT_IN
from meanap.ranking.options import Options
from meanap.ranking.parents import load_parents
from meanap.ranking.result import RankingResult
from meanap.spark.batches import Job
from meanap.spark.cluster import add_up
from meanap.spark.packing import ROW_ORDER, pack
from meanap.spark.sources import Source, Specimen, open_source

# These weigh a grade against the highest of all the qrels, as a user's own measure may.
SCALED = ("ERR", "RBP")


@dataclass(frozen=True)
class Plan:
    """The `job` scores batches of `packed`, or reads the qrels from those of `judged()`.

    `blank` is its result for no rows, which has the final measures, options and notes on columns.
    Where `numbered`, the inputs have no query ids, and each row is a query.
    """

    job: Job
    packed: DataFrame
    judged: Callable[[], DataFrame]
    blank: RankingResult
    attributes: list[str]
    numbered: bool


def make_plan(qrels: Any, run: Any, measures: Sequence[Measure], options: Options) -> Plan:
    """Check everything that needs no rows, so that a mistake costs no job."""
    given, options = _divided(qrels, run, options)
    session = _session(given)
    sources = {r: open_source(each, r, options.columns, session) for r, each in given.items()}
    job = Job(
        {role: source.reader for role, source in sources.items()},
        {role: source.key_position for role, source in sources.items()},
        measures,
        options,
    )
    specimens = {role: Specimen(source.frame) for role, source in sources.items()}
    judgments, ranked, final, attributes = job.inputs(specimens)
    numbered = _is_numbered(sources)
    if any(len(attribute.queries) for attribute in attributes.values()):
        # A file on the driver, which executors may not see.
        job = replace(job, options=replace(options, by=attributes))

    wanted = {role: set(specimen) for role, specimen in specimens.items()}
    judged = partial(pack, {"qrels": sources["qrels"]}, wanted)
    if final.ties == "input":
        wanted["run" if "run" in sources else "qrels"].add(ROW_ORDER)
    scaled = any(m.definition.name in SCALED or m.definition not in BUILT_IN for m in measures)
    if scaled or judgments.n_relevant is not None or (judgments.ratings and final.rel is None):
        job = replace(job, extreme_grades=_extreme_grades(job, judged()))
        judgments = replace(judgments, extreme_grades=job.extreme_grades)
    blank = RankingResult(judgments, ranked, measures, final, whole=False)
    return Plan(job, pack(sources, wanted), judged, blank, list(attributes), numbered)


def _divided(qrels: Any, run: Any, options: Options) -> tuple[dict[str, Any], Options]:
    """The inputs that Spark reads, by role, and the options with the others loaded."""
    given = {"qrels": qrels}
    if not (run is None or run is qrels or (is_path(run) and is_path(qrels) and run == qrels)):
        given["run"] = run
    exclude, by, parent = options.exclude, options.by, options.parent
    if isinstance(exclude, DataFrame) or is_path(exclude):
        given["exclusions"], exclude = exclude, None
    elif exclude is not None:
        exclude = read_excluded(exclude, options.columns)
    if isinstance(by, DataFrame) or (isinstance(by, str) and "://" in by):
        given["by"], by = by, None
    if isinstance(parent, DataFrame):
        raise InputError(
            "parent cannot be a Spark DataFrame. Join it to the run, and give the name of the "
            "column of documents as parent."
        )
    if parent is not None and not names_a_column(parent):
        parent = load_parents(parent)
    return given, replace(options, exclude=exclude, by=by, parent=parent)


def _session(given: dict[str, Any]) -> SparkSession:
    frames = (each.sparkSession for each in given.values() if isinstance(each, DataFrame))
    session = next(frames, None) or SparkSession.getActiveSession()
    if session is None:
        raise InputError("There is no Spark session. Start one, and give its DataFrames or paths.")
    return session


def _is_numbered(sources: dict[str, Source]) -> bool:
    unnamed = [source.reader.name for source in sources.values() if source.key is None]
    if unnamed and len(sources) > 1:
        raise InputError(
            f"There is no query column in {unnamed[0]}, and Spark's rows have no order to pair "
            "them by. Add a column query_id."
        )
    return bool(unnamed)


def _extreme_grades(job: Job, judged: DataFrame) -> np.ndarray | None:
    """From a pass over the qrels alone: the highest grade, and the lowest at each level."""
    rel = job.options.rel
    levels = {-np.inf, rel, *(measure.arguments(rel).get("rel") for measure in job.measures)}

    def extremes(grades: np.ndarray) -> np.ndarray:
        parts = [grades[is_relevant(grades, level)] for level in levels]
        return np.array([end for part in parts if len(part) for end in (part.min(), part.max())])

    return add_up(
        judged,
        lambda batch: extremes(job.judgments(batch).rows.values),
        lambda some, others: extremes(np.append(some, others)),
    )
