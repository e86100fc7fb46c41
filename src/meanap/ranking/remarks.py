"""The sentences below a table: what a reader must know before trusting the numbers."""

from typing import TYPE_CHECKING

import numpy as np

from meanap.core.errors import plural, sample
from meanap.core.table import show
from meanap.ranking import scoring
from meanap.ranking.inputs import only_moves

if TYPE_CHECKING:
    from meanap.ranking.result import RankingResult

FATES = {"zero": "counted as 0", "one": "counted as 1", "skip": "left out"}


def _queries(count: int, kind: str = "") -> str:
    return plural(count, f"{kind}query", f"{kind}queries")


def on_inputs(result: "RankingResult", missing: np.ndarray) -> list[str]:
    """What looks wrong about the qrels and the run, or was left out of them."""
    qrels, run, options, counts = result.qrels, result.ranked, result.options, result.counts
    notes = [*qrels.notes, *run.notes]
    if counts["missing"]:
        examples = sample(qrels.rows.queries.take(np.flatnonzero(missing)[:4]))
        fate = FATES[options.missing]
        queries = _queries(counts["missing"], "judged ")
        notes.append(f"Missing from the run and {fate}: {queries} ({examples}).")
    if counts["unjudged"]:
        notes.append(f"Without judgments and left out: {_queries(counts['unjudged'])} of the run.")
    if counts["empty"]:
        notes.append(
            f"With nothing relevant and {FATES[options.no_relevant]}: {_queries(counts['empty'])}."
        )
    if options.order is None and not run.ascending and only_moves(run.rows, "up"):
        notes.append(
            "Scores rise down every list, and the highest was ranked first. "
            "If they are distances or ranks, use --order ascending."
        )
    if len(run.rows.docs) and not result.hits.offsets[-1]:
        chunks = " For chunks of documents, use --parent-sep '#'." * ("#" in run.rows.docs[0])
        notes.append(
            f"No retrieved document is judged for its query. The run has {sample(run.rows.docs)}; "
            f"the qrels have {sample(qrels.rows.docs)}. Check that both use the same ids.{chunks}"
        )
    return notes


def on_scores(result: "RankingResult") -> list[str]:
    """Where another order of ties, or another tool, would print another number."""
    notes = result.tie_note(*result)
    for name, measure in result.measures.items():
        if measure.definition.name == "AP" and measure.k and measure.arguments()["norm"] == "all":
            capped = measure.changed(norm="min")
            value = show(scoring.aggregate(capped, result.score(capped)))
            if value != show(result[name]):
                notes.append(
                    f"{measure.label} divides by R, all relevant documents. Divided by "
                    f"min(R, {measure.k}), as Spark and Kaggle do, it is {value}: -m '{capped}'."
                )
    return notes
