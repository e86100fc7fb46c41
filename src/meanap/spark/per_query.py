"""Frames with a row for each scored query, which stay in the cluster until someone fetches them."""

import operator
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame

from meanap.core import lists
from meanap.core.strings import Strings
from meanap.ranking.inputs import Qrels, joint_fingerprint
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
    """Equal for equal judgments and exclusions, in whatever order they came."""
    from pandas.util import hash_array

    def digests(qrels: Qrels) -> np.ndarray:
        ids = hash_array(np.array(qrels.rows.docs.tolist(), object), categorize=False)
        mixed = hash_array(ids ^ hash_array(qrels.rows.values + 0.0))
        starts, stops = qrels.rows.bounds(result.queries.index_in(qrels.rows.queries))
        running = np.append(np.uint64(0), mixed.cumsum())
        return running[stops] - running[starts]

    excluded = result.options.exclude
    both = digests(result.qrels) ^ (0 if excluded is None else hash_array(digests(excluded)))
    return pa.array(both.view(np.int64))


def fingerprint(plan: Plan) -> str:
    """That of one machine, for which the judgments and exclusions come to the driver."""
    job, numbered = plan.job, plan.numbered

    def judgments(batch: pa.RecordBatch) -> Qrels:
        qrels = replace(job.judgments(batch), extreme_grades=job.extreme_grades)
        return judgments_for(qrels, job.measures, job.options.rel)

    def fetched(frame: DataFrame, read: Callable[[pa.RecordBatch], Qrels]) -> Qrels:
        def blocks(batch: pa.RecordBatch) -> list[Block]:
            qrels = read(batch)
            _, offsets, docs, grades = qrels.rows
            queries = _queries(qrels, batch, numbered)
            return [Block.of_stretches(queries, lists.lengths_of(offsets), docs, grades)]

        return Qrels(gather(add_up(frame, blocks, operator.iadd) or []))

    on_spark = "exclusions" in job.readers
    excluded = fetched(plan.packed, job.exclusions) if on_spark else job.options.exclude
    return joint_fingerprint(fetched(plan.judged(), judgments), excluded)
