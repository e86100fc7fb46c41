"""Turns one batch of an input's rows into qrels or a run, with the readers of one machine."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from meanap.core.errors import InputError
from meanap.core.strings import Strings
from meanap.io.columns import Column, Sheet, first_true
from meanap.io.delimited import open_delimited
from meanap.io.files import Input
from meanap.io.names import known_names
from meanap.ranking.formats import tables, trec
from meanap.ranking.formats.roles import ROLES
from meanap.ranking.inputs import Qrels, Run
from meanap.ranking.rows import Rows

# An input's columns by position; only those that are read. A text file has one, of lines.
Cells = Mapping[int, Column]


def _text(cells: Cells) -> bytes:
    return Strings.of_arrow(cells[0].combine_chunks()).bytes.tobytes()


@dataclass(frozen=True)
class Reader:
    """Reads the columns `names` of a DataFrame. Messages call a batch's first row `first_row`."""

    name: str
    names: list[str]
    columns: Any
    first_row: int = 0

    def sheet(self, cells: Cells) -> Sheet:
        """The batch as a table."""
        return Sheet(self.name, self.names, lambda at: ([cells[i] for i in at], "row {}".format))

    def qrels(self, cells: Cells) -> Qrels:
        """The batch as judgments."""
        return tables.read_qrels(self.sheet(cells), self.columns)

    def excluded(self, cells: Cells) -> Qrels:
        """The batch as each query's documents."""
        return tables.read_pairs(self.sheet(cells), self.columns)

    def run(self, cells: Cells, columns: Any) -> Run:
        """The batch as rankings."""
        return tables.read_run(self.sheet(cells), columns)


@dataclass(frozen=True, kw_only=True)
class DelimitedReader(Reader):
    """Reads lines of CSV or TSV, below the `header` that their file has."""

    header: bytes
    separator: str

    def sheet(self, cells: Cells) -> Sheet:
        if self.separator not in " \t":
            open_quote = pc.bit_wise_and(pc.count_substring(cells[0], '"'), 1).cast(pa.bool_())
            if pc.any(open_quote).as_py():
                raise InputError(
                    f"{self.name}, row {self.first_row + first_true(open_quote)}: a quotation mark "
                    "is not closed in its line, and Spark splits text by lines. "
                    "Close it, or save the table as Parquet."
                )
        file = Input.of_text(self.name, self.header + _text(cells))
        return open_delimited(file, known_names(ROLES, self.columns))


@dataclass(frozen=True, kw_only=True)
class TrecReader(Reader):
    """Reads lines of a TREC file in the `layout` and `order` that its first lines show."""

    layout: trec.Layout
    order: Any = "descending"

    def _rows(self, cells: Cells) -> Rows:
        if not len(cells[0]):
            return tables.NO_ROWS
        return trec.read_rows(Input.of_text(self.name, _text(cells)), self.layout)[0]

    def qrels(self, cells: Cells) -> Qrels:
        return Qrels.checked(self._rows(cells), self.name)

    excluded = qrels

    def run(self, cells: Cells, columns: Any) -> Run:
        run = Run(self._rows(cells), self.name, order=self.order)
        not_ranks = run.order == "ascending" and (run.rows.values % 1).any()
        return replace(run, order="unclear") if not_ranks else run
