"""`meanap.evaluate`."""

from typing import Any

from meanap.ranking.loading import load_qrels, load_run
from meanap.ranking.measures.names import parse_measures
from meanap.ranking.options import Options
from meanap.ranking.result import RankingResult


def evaluate(
    qrels: Any, run: Any, measures: Any = None, *, name: str | None = None, **options: Any
) -> RankingResult:
    """Score a run against relevance judgments. Neither is changed.

    Args:
        qrels: anything that `load_qrels` takes or returns.
        run: anything that `load_run` takes or returns.
        measures: names such as `"AP"`, `"map_cut.10"` or `"nDCG(gain=exp)@10"`, or functions of
            the hits. By default AP, RR, nDCG@10, P@10 and R@100.
        name: what tables call the system; by default its file's name.

    Keyword Args:
        rel: grades from this one up are relevant; by default, those above 0. As in trec_eval, it
            does not change the gains of nDCG, DCG, ERR or Q.
        missing: a judged query that the run lacks counts as `"zero"`, or `"skip"` it.
        no_relevant: a query with nothing relevant counts as `"zero"` or `"one"`, or `"skip"` it.
        order: `"ascending"` ranks the lowest score first, `"descending"` the highest. By default
            scores descend, and ranks and distances ascend.
        ties: tied scores go by `"id"`, descending by bytes as in trec_eval, or by `"input"` order.
            `"expected"` is the exact mean over all orders, `"best"` and `"worst"` are the extremes,
            and `"threshold"` takes a tie as one point on the curve, as scikit-learn does.
        duplicates: a document ranked twice is an `"error"`, or keeps its `"best"` place.
        judged_only: remove unjudged documents and close up the ranks.
        drop_self_hits: remove a document whose id is its query's, as BEIR does.
        parent_sep: ids are chunks, such as `doc7#2`; what precedes the last separator is the
            document. Each document keeps its best chunk, and cutoffs count documents.
        parent: the same, from a mapping of chunk ids to document ids.
        exclude: documents to remove from each query's ranking, in any form of qrels.
        depth: cut each ranking here, before `judged_only` and any reordering of ties.
        score_bits: 32 rounds scores as pytrec_eval does, so that close ones tie.
        recall_base: `"retrieved"` forgets the relevant documents that the run did not retrieve.

    >>> result = evaluate({"q1": {"a": 1, "c": 1}}, {"q1": {"a": 0.9, "b": 0.8, "c": 0.7}}, "AP")
    >>> round(result["MAP"], 4)  # (1/1 + 2/3) / 2
    0.8333
    """
    checked, parsed = Options.of(options), parse_measures(measures)
    result = RankingResult(load_qrels(qrels), load_run(run), parsed, checked)
    result.name = name or result.name
    return result
