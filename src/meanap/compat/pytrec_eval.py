"""Stands in for pytrec_eval: `from meanap.compat import pytrec_eval`.

>>> evaluator = RelevanceEvaluator({"q1": {"a": 1, "b": 0}}, {"map", "P.2"})
>>> evaluator.evaluate({"q1": {"a": 0.1, "b": 0.9}})
{'q1': {'map': 0.5, 'P_2': 0.5}}
"""

import re
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from meanap.compat.trec.names import FAMILIES, SERIES, Selection, groups, score
from meanap.core import lists
from meanap.core.errors import InputError, quote
from meanap.io.files import Input
from meanap.ranking.formats import nested, trec
from meanap.ranking.inputs import repeats
from meanap.ranking.join import join
from meanap.ranking.measures.precision import GEOMETRIC_FLOOR
from meanap.ranking.options import Options

# The release of pytrec-eval-terrier that this follows. ir_measures looks for it.
__version__ = "0.5.11"
__all__ = [
    "RelevanceEvaluator",
    "compute_aggregated_measure",
    "parse_qrel",
    "parse_run",
    "supported_measures",
    "supported_nicknames",
]

supported_nicknames = {name: set(members) for name, members in groups(9).items()}
supported_measures = set(supported_nicknames["all_trec"])

T = TypeVar("T")
_UNDERSCORED = re.compile(rf"^({'|'.join(FAMILIES)})_(?=[0-9])")


class RelevanceEvaluator:
    """Scores runs against one set of judgments, which it copies.

    `measures` are trec_eval's names, such as `map`, `ndcg_cut.5,10`, `P_5` or `all_trec`.
    """

    def __init__(
        self,
        query_relevance: Mapping[str, Mapping[str, float]],
        measures: Iterable[str],
        relevance_level: float = 1,
        judged_docs_only_flag: bool = False,
    ) -> None:
        names = sorted([measures] if isinstance(measures, str) else measures)
        selection = Selection.of((_UNDERSCORED.sub(r"\1.", name) for name in names), 9)
        for note in selection.notes:
            warnings.warn(note, stacklevel=2)
        self._lines = selection.lines
        self._keys: list[str] = []
        for line in self._lines:
            keeps_parameters = line.family in SERIES or line.family in self._keys
            self._keys.append(line.name if keeps_parameters else line.family)
        self._options = Options.of(
            {"rel": relevance_level, "judged_only": bool(judged_docs_only_flag)}
        )
        self._qrels = nested.read_qrels(query_relevance)

    def evaluate(self, scores: Mapping[str, Mapping[str, float]]) -> dict[str, dict[str, float]]:
        """`{query: {measure: value}}` for the queries of the run that have judgments."""
        run = nested.read_run(scores)
        joined = join(self._qrels, run, self._options)
        shared = np.flatnonzero(
            (joined.run_query >= 0) & (lists.lengths_of(self._qrels.rows.offsets) > 0)
        )
        shared = shared[np.argsort(joined.run_query[shared])]
        values = score(joined.hits.of_queries(shared), self._lines, self._options)
        for row, key in zip(values, self._keys, strict=True):
            if key.startswith("gm_"):
                row[:] = np.log(np.maximum(row, GEOMETRIC_FLOOR))
        queries = self._qrels.rows.queries.take(shared).tolist()
        entries: list[dict[str, float]] = [{} for _ in queries]
        for key, row in zip(self._keys, values, strict=True):
            for entry, value in zip(entries, row.tolist(), strict=True):
                entry[key] = value
        return dict(zip(queries, entries, strict=True))


def compute_aggregated_measure(measure: str, values: Sequence[float]) -> float:
    """The value for all queries: a sum of counts, the geometric mean of `gm_`, or else the mean."""
    if measure.startswith("num_"):
        return float(np.sum(values))
    return float(np.exp(np.mean(values)) if measure.startswith("gm_") else np.mean(values))


def parse_run(f_run: Iterable[str]) -> dict[str, dict[str, float]]:
    """`{query: {document: score}}` from the lines of a TREC run, such as an open file."""
    if not (run := _read(f_run, trec.read_run, "the run")):
        return defaultdict(dict)
    if run.order != "descending":
        raise InputError(f"{run.source} has no scores. Each line should have {trec.RUNS[6]}.")
    scores = run.to_dict()
    if sum(map(len, scores.values())) < len(run.rows.docs):
        query, doc = map(quote, run.rows.name_row(repeats(run.rows)[0][0]))
        raise InputError(f"{run.source}: query {query} has document {doc} twice. Remove one.")
    return defaultdict(dict, scores)


def parse_qrel(f_qrel: Iterable[str]) -> dict[str, dict[str, float]]:
    """`{query: {document: grade}}` from the lines of TREC qrels. Whole grades are integers."""
    if not (qrels := _read(f_qrel, trec.read_qrels, "the qrels")):
        return defaultdict(dict)
    grades = qrels.rows.values
    if not (grades % 1).any():
        qrels = replace(qrels, rows=qrels.rows._replace(values=grades.astype(np.int64)))
    return defaultdict(dict, qrels.to_dict())


def _read(lines: Any, reader: Callable[[Input], T], role: str) -> T | None:
    """What a reader of files makes of the lines, or None if they are blank."""
    if hasattr(lines, "read"):
        text = lines.read()
    else:
        text = "".join(line if line.endswith("\n") else line + "\n" for line in lines)
    if not text or text.isspace():
        return None
    return reader(Input.of_text(str(getattr(lines, "name", role)), text))
