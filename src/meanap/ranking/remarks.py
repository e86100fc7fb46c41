"""The sentences below a table: what a reader must know before trusting the numbers."""

from collections.abc import Callable, Mapping

from meanap.core.errors import plural, sample
from meanap.core.table import show
from meanap.ranking.findings import Findings
from meanap.ranking.inputs import Qrels, Run
from meanap.ranking.measures.definition import Measure
from meanap.ranking.options import Options
from meanap.ranking.summary import RankingSummary

FATES = {"zero": "counted as 0", "one": "counted as 1", "skip": "left out"}


def _queries(count: int, kind: str = "") -> str:
    return plural(count, f"{kind}query", f"{kind}queries")


def on_inputs(found: Findings, qrels: Qrels, run: Run, options: Options) -> list[str]:
    """What looks wrong about the qrels and the run, or was left out of them."""
    notes = [*qrels.notes, *run.notes]
    if found.missing:
        examples = sample(found.missing_queries)
        fate = FATES[options.missing]
        queries = _queries(found.missing, "judged ")
        notes.append(f"Missing from the run and {fate}: {queries} ({examples}).")
    if found.unjudged:
        notes.append(f"Without judgments and left out: {_queries(found.unjudged)} of the run.")
    if found.empty:
        notes.append(
            f"With nothing relevant and {FATES[options.no_relevant]}: {_queries(found.empty)}."
            + " To leave out such rows, use no_relevant='skip'."
            * (bool(qrels.shape) and options.no_relevant == "zero")
        )
    if found.rising:
        notes.append(
            "Scores rise down every list, and the highest was ranked first. "
            "If they are distances or ranks, use --order ascending."
        )
    if not found.hits and (docs := found.run_docs):
        chunks = " For chunks of documents, use --parent-sep '#'." * ("#" in docs[0])
        notes.append(
            f"No retrieved document is judged for its query. The run has {sample(docs)}; "
            f"the qrels have {sample(found.judged_docs)}. Check that both use the same ids.{chunks}"
        )
    return notes + _on_candidates(found, qrels, options)


def _on_candidates(found: Findings, qrels: Qrels, options: Options) -> list[str]:
    """A recommender that scores only each user's own test items cannot rank badly."""
    if options.judged_only or found.hits < found.retrieved or not found.long:
        return []
    remedy = "Rank the whole catalogue, and drop the training items with --exclude."
    if found.relevant_hits == found.hits:
        return [
            "Every ranked item is relevant, so no order could score lower. If only each user's own "
            f"test items were scored, MAP is meaningless. {remedy}"
        ]
    if qrels.ratings:
        return [
            "Every ranked item is one that its user rated. Scoring only a user's own test items "
            f"makes MAP meaningless for recommendation. {remedy}"
        ]
    return []


def capped(measures: Mapping[str, Measure]) -> dict[str, Measure]:
    """For each AP at a cutoff that divides by R, the one that divides by min(R, k)."""
    return {
        name: measure.changed(norm="min")
        for name, measure in measures.items()
        if measure.definition.name == "AP" and measure.k and measure.arguments()["norm"] == "all"
    }


def on_scores(result: RankingSummary, mean_of: Callable[[Measure], float]) -> list[str]:
    """Where another order of ties, or another tool, would print another number."""
    notes = result.tie_note(*result)
    for name, other in capped(result.measures).items():
        if (value := show(mean_of(other))) != show(result[name]):
            notes.append(
                f"{result.label(name)} divides by R, all relevant documents. Divided by "
                f"min(R, {other.k}), as Spark and Kaggle do, it is {value}: -m '{other}'."
            )
    return notes
