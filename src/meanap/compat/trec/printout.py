"""What trec_eval prints, byte for byte."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np

from meanap.compat.trec.names import Line, Selection, score
from meanap.core import lists
from meanap.core.errors import InputError, plural, sample
from meanap.core.table import printable
from meanap.ranking.hits import Hits
from meanap.ranking.inputs import Qrels, Run
from meanap.ranking.join import check_overlap, join
from meanap.ranking.measures.definition import at_least_zero
from meanap.ranking.options import Options
from meanap.ranking.order import sort_lists
from meanap.ranking.prepare import prepared

SUMMARY_ONLY = ("runid", "num_q", "gm_map", "gm_bpref")
QUERIES_AT_A_TIME = 512
RELSTRING_LENGTH = 10
# Stands for the query's id in the lines of one query.
QUERY = "\0"


class Printout:
    """The scores of a run, query by query in the byte order of their ids.

    With `complete`, judged queries that the run lacks count too.
    """

    def __init__(
        self, qrels: Qrels, run: Run, selection: Selection, *, complete: bool, **options: Any
    ) -> None:
        self.lines, is_9 = selection.lines, selection.dialect == 9
        self.runid, self.complete = run.tag or run.name, complete
        checked = Options.of(options | {"score_bits": 32 if is_9 else 64})
        joined = join(qrels, prepared(run, checked), checked)
        check_overlap(qrels, run, joined)

        queries, missing = qrels.rows.queries, joined.run_query < 0
        if missing.any() and not (complete or is_9):
            raise InputError(
                f"{run.source} lacks {plural(missing.sum(), 'judged query', 'judged queries')}: "
                f"{sample(queries.take(np.flatnonzero(missing)))}. "
                "Count them as 0 with -c, or leave them out with --dialect 9."
            )
        order = sort_lists(np.zeros(len(queries)), np.array([0, len(queries)]), queries)[::-1]
        if is_9:
            order = order[~missing[order]]
        self.n_queries = len(queries) if complete else len(order)
        self.n_positive = int(np.count_nonzero(qrels.rows.values > 0))
        self.queries, self.hits = queries.take(order), joined.hits.of_queries(order)
        self.values = score(self.hits, self.lines, checked)

    def per_query(self) -> Iterator[str]:
        """The lines of `-q`, some queries at a time."""
        shown = [
            (line, values)
            for line, values in zip(self.lines, self.values, strict=True)
            if line.family not in SUMMARY_ONLY
        ]
        layout = "".join(_layout(line, QUERY) for line, _ in shown)
        for start in range(0, len(self.queries), QUERIES_AT_A_TIME):
            span = slice(start, min(start + QUERIES_AT_A_TIME, len(self.queries)))
            columns = [
                values[span].tolist()
                if line.measures
                else _relstrings(self.hits.of_queries(span), line)
                for line, values in shown
            ]
            yield "".join(
                (layout % row[1:]).replace(QUERY, printable(row[0]))
                for row in zip(self.queries.slice(span.start, span.stop), *columns, strict=True)
            )

    def summary(self) -> str:
        """The lines for `all`."""
        return "".join(
            _layout(line, "all") % self._overall(line, values)
            for line, values in zip(self.lines, self.values, strict=True)
            if line.family != "relstring"
        )

    def _overall(self, line: Line, values: np.ndarray) -> float | str:
        if line.family == "runid":
            return printable(self.runid)
        if line.family == "num_q":
            return self.n_queries
        if line.family == "num_rel" and self.complete:
            return self.n_positive  # Under -c, trec_eval counts these whatever -l says.
        values = np.append(values, np.zeros(self.n_queries - len(values)))
        if line.family.startswith(("num_", "gm_")):
            return line.measures[0].definition.aggregate(values)
        # Means such as 0.04375 are common, and the order of adding decides how they round.
        return lists.sums(values, np.array([0, len(values)]))[0] / len(values)


def _layout(line: Line, query: str) -> str:
    kinds = {"runid": "%s", "relstring": "'%s'"}
    value = kinds.get(line.family, "%d" if line.family.startswith("num_") else "%6.4f")
    return f"{line.name:<22}\t{query}\t{value}\n"


def _relstrings(hits: Hits, line: Line) -> list[str]:
    """A character per top document: its grade, `>` above 9, `.` if negative, `-` if unjudged."""
    length = int(at_least_zero("The length of relstring", line.suffix or RELSTRING_LENGTH))
    offsets, top = lists.offsets_of(np.minimum(hits.n_retrieved, length)), hits.top(length)
    characters = np.full(offsets[-1], b"-", "S1")
    symbols = np.frombuffer(b".0123456789>", "S1")
    grades = np.floor(np.clip(top.grade, -1, 10)).astype(np.intp)
    characters[top.spread(offsets[:-1]) + top.rank - 1] = symbols[grades + 1]
    text = characters.tobytes().decode()
    return [text[start:stop] for start, stop in pairwise(offsets.tolist())]
