"""Frames with a row for each scored query, which stay in the cluster until someone fetches them."""

import operator
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame

from meanap.core.strings import Strings
from meanap.ranking.inputs import Qrels
from meanap.ranking.pairing import judgments_for
from meanap.ranking.result import RankingResult
from meanap.ranking.rows import Block, gather
from meanap.spark.cluster import Batches, add_up, map_batches
from meanap.spark.packing import KEY
from meanap.spark.plan import Plan


def values(plan: Plan, measures: Sequence[str], *, digests: bool = False) -> DataFrame:
    """The query, its value of each measure or null, and if asked a digest of its judgments."""
    job, numbered = plan.job, plan.numbered
    names = ["query", *(f"value{index}" for index in range(len(measures))), *["digest"] * digests]
    kinds = ["string", *["double"] * len(measures), *["long"] * digests]

    def rows(batches: Batches) -> Batches:
        for batch in batches:
            result = job.score(batch).result
            queries = _queries(result.qrels, batch, numbered).take(result.qrels_query).to_arrow()
            columns = [pa.array(result.values[name], from_pandas=True) for name in measures]
            columns += [_digests(result)] if digests else []
            yield pa.record_batch([queries.cast(pa.string()), *columns], names)

    return map_batches(plan.packed, rows, ", ".join(map("{} {}".format, names, kinds)))


def _queries(qrels: Qrels, batch: pa.RecordBatch, numbered: bool) -> Strings:
    """A reader numbers each batch's rows from 0, where Spark's numbers are distinct over all."""
    own = qrels.rows.queries
    return Strings.of_arrow(batch[KEY][: len(own)]) if numbered else own


def _digests(result: RankingResult) -> pa.Array:
    """Equal for equal judgments, in whatever order they came."""
    from pandas.util import hash_array

    _, offsets, docs, grades = result.qrels.rows
    ids = hash_array(np.array(docs.tolist(), object), categorize=False)
    running = np.append(np.uint64(0), hash_array(ids ^ hash_array(grades + 0.0)).cumsum())
    return pa.array(np.diff(running[offsets])[result.qrels_query].view(np.int64))


def fetch_qrels(plan: Plan) -> Qrels:
    """All the judgments, on the driver, as the measures saw them."""
    job, numbered = plan.job, plan.numbered

    def blocks(batch: pa.RecordBatch) -> list[Block]:
        qrels = replace(job.judgments(batch), extreme_grades=job.extreme_grades)
        _, offsets, docs, grades = judgments_for(qrels, job.measures, job.options.rel).rows
        return [
            Block.of_stretches(_queries(qrels, batch, numbered), np.diff(offsets), docs, grades)
        ]

    return Qrels(gather(add_up(plan.judged(), blocks, operator.iadd) or []))
