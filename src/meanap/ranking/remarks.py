"""The sentences below a table: what a reader must know before trusting the numbers."""

from typing import TYPE_CHECKING

import numpy as np

from meanap.core.errors import plural, sample
from meanap.core.table import show
from meanap.ranking import scoring
from meanap.ranking.hits import is_relevant
from meanap.ranking.inputs import only_moves
from meanap.ranking.pieces import specimen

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
            + " To leave out such rows, use no_relevant='skip'."
            * (bool(qrels.shape) and options.no_relevant == "zero")
        )
    if (
        options.order is None
        and not (run.ascending or run.shape[1:])
        and only_moves(run.rows, "up")
    ):
        notes.append(
            "Scores rise down every list, and the highest was ranked first. "
            "If they are distances or ranks, use --order ascending."
        )
    if not result.hits.offsets[-1] and len(docs := specimen(run.rows).docs):
        chunks = " For chunks of documents, use --parent-sep '#'." * ("#" in docs[0])
        notes.append(
            f"No retrieved document is judged for its query. The run has {sample(docs)}; "
            f"the qrels have {sample(qrels.rows.docs)}. Check that both use the same ids.{chunks}"
        )
    return notes + _on_candidates(result)


def _on_candidates(result: "RankingResult") -> list[str]:
    """A recommender that scores only each user's own test items cannot rank badly."""
    hits, options = result.hits, result.options
    all_judged = hits.offsets[-1] == hits.n_retrieved.sum() and hits.n_retrieved.max() > 1
    if options.judged_only or not all_judged:
        return []
    remedy = "Rank the whole catalogue, and drop the training items with --exclude."
    if is_relevant(hits.grade, options.rel).all():
        return [
            "Every ranked item is relevant, so no order could score lower. If only each user's own "
            f"test items were scored, MAP is meaningless. {remedy}"
        ]
    if result.qrels.ratings:
        return [
            "Every ranked item is one that its user rated. Scoring only a user's own test items "
            f"makes MAP meaningless for recommendation. {remedy}"
        ]
    return []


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
