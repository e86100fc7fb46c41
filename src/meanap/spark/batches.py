"""What an executor does with a batch of packed queries."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from meanap.core.errors import InputError, quote
from meanap.io.columns import first_true
from meanap.ranking.evaluation import with_run
from meanap.ranking.groups import Attributes, load_attributes, read_attributes
from meanap.ranking.inputs import Qrels, Run
from meanap.ranking.measures.definition import Measure
from meanap.ranking.options import Options
from meanap.ranking.result import RankingResult
from meanap.spark.packing import KEY, Unpacked, unpack
from meanap.spark.readers import Cells, DelimitedReader, Reader


class Scored(NamedTuple):
    """The result of a batch, and the attributes by which its queries are grouped."""

    result: RankingResult
    attributes: Attributes


@dataclass(frozen=True)
class Job:
    """Everything that scoring takes besides the rows. Inputs go by role, as `packing` has them."""

    readers: Mapping[str, Reader]
    key_positions: Mapping[str, int | None]
    measures: Sequence[Measure]
    options: Options
    extreme_grades: np.ndarray | None = None

    def inputs(self, cells: Mapping[str, Cells]) -> tuple[Qrels, Run, Options, Attributes]:
        """Read the cells of each role."""
        readers, options = self.readers, self.options
        if "exclusions" in readers:
            options = replace(options, exclude=readers["exclusions"].excluded(cells["exclusions"]))
        qrels = readers["qrels"].qrels(cells["qrels"])
        if "by" in readers:
            attributes = read_attributes(readers["by"].sheet(cells["by"]), options.columns)
        else:
            by = Attributes() if options.by is None else options.by
            attributes = load_attributes(by, qrels, options.columns)
        read = partial(readers["run"].run, cells["run"]) if "run" in readers else None
        qrels, run, options = with_run(qrels, read, self.measures, replace(options, by=None))
        return replace(qrels, extreme_grades=self.extreme_grades), run, options, attributes

    def judgments(self, batch: pa.RecordBatch) -> Qrels:
        """The qrels of a batch that may hold nothing else."""
        with self._unpacked(batch, ["qrels"]) as cells:
            return self.readers["qrels"].qrels(cells["qrels"])

    def exclusions(self, batch: pa.RecordBatch) -> Qrels:
        """The documents that a batch excludes."""
        with self._unpacked(batch, ["exclusions"]) as cells:
            return self.readers["exclusions"].excluded(cells["exclusions"])

    def score(self, batch: pa.RecordBatch) -> Scored:
        """Score the judged queries of a batch."""
        with self._unpacked(batch, list(self.readers)) as cells:
            qrels, run, options, attributes = self.inputs(cells)
        for role, read in (("qrels", qrels), ("run", run)):
            if isinstance(self.readers.get(role), DelimitedReader):
                _check_keys(read, batch[KEY])
        return Scored(RankingResult(qrels, run, self.measures, options, whole=False), attributes)

    @contextmanager
    def _unpacked(self, batch: pa.RecordBatch, roles: list[str]) -> Iterator[dict[str, Cells]]:
        """Rows have no number that a user could look up, so errors name their query instead."""
        parts = {role: unpack(batch, role, self.key_positions[role]) for role in roles}
        try:
            yield {role: part.cells for role, part in parts.items()}
        except InputError as error:
            message = str(error)
            for role, part in parts.items():
                message = _by_query(message, self.readers[role], part)
            raise InputError(message) from None


def _by_query(message: str, reader: Reader, part: Unpacked) -> str:
    def place(found: re.Match[str]) -> str:
        key = part.keys[int(found[1]) - reader.first_row].as_py()
        return f"{reader.name}, " + ("a row" if key in (None, "") else f"query {quote(key)}")

    return re.sub(rf"^{re.escape(reader.name)}, (?:row|line) (\d+)", place, message)


def _check_keys(read: Qrels | Run, keys: pa.Array) -> None:
    """A query that Spark cut out of a line otherwise than its reader could be in two batches."""
    queries = read.rows.queries
    known = pc.is_in(queries.to_arrow(), keys.cast(pa.large_string()))
    if known.false_count:
        odd = queries[first_true(pc.invert(known))]
        raise InputError(
            f"{read.source}: Spark cannot group the query {quote(odd)}, which has unusual spaces "
            "or quotes around it. Remove them, or save the table as Parquet."
        )
