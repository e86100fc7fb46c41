"""Works out the AP of queries, and of ranks that a user typed."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from meanap.analysis.explanations.working import (
    Describe,
    Explanation,
    Missed,
    Sum,
    Working,
    ap_arithmetic,
    mean_sums,
    steps_of,
)
from meanap.analysis.rankings import ORDERLESS, chosen_ap, is_judged_only, rankings_of
from meanap.core.errors import InputError
from meanap.core.table import show
from meanap.ranking import scoring, ties
from meanap.ranking.hits import Hits, is_relevant
from meanap.ranking.measures.definition import Measure
from meanap.ranking.measures.graded import dcg
from meanap.ranking.measures.names import parse_measure
from meanap.ranking.options import Options
from meanap.ranking.result import RankingResult
from meanap.ranking.single import checked_ranks, checked_total


def beside(measure: Measure) -> list[Measure]:
    """A form of AP, then its interpolated or plain twin, RR and nDCG at the same cutoff."""
    twin = measure.changed(interp="all" if measure.arguments()["interp"] == "none" else "none")
    shared = {"k": measure.k, "judged_only": is_judged_only(measure)}
    reciprocal_rank = parse_measure("RR").changed(rel=measure.arguments()["rel"], **shared)
    return [measure, twin, reciprocal_rank, parse_measure("nDCG").changed(**shared)]


def work_out(
    key: str, hits: Hits, measures: list[Measure], options: Options, describe: Describe, fold: bool
) -> Working:
    """The steps and sums of one query's hits, for the measures that `beside` gives."""
    ap, twin = (measure.arguments(options.rel) for measure in measures[:2])
    values = scoring.score(hits, measures, options)[:, 0].tolist()
    hits = ties.under_rule(hits, options.ties)
    hits = hits.judged_only() if is_judged_only(measures[0]) else hits
    k, n_relevant = ap["k"], int(hits.n_relevant(ap["rel"])[0])
    found = hits.relevant(ap["rel"]).top(k)
    divisors = {"min": min(n_relevant, k or n_relevant), "k": k, "hits": len(found.rank)}
    divided = found.curves(np.array([divisors.get(ap["norm"], n_relevant)]))
    arithmetic = [
        ap_arithmetic(divided, ap["interp"]),
        ap_arithmetic(divided, twin["interp"]),
        f"1 / {found.rank[0]}" if len(found.rank) else "no hit",
        "DCG {} / ideal {}".format(*(show(dcg(each, k).item()) for each in (hits, hits.ideal))),
    ]
    sums = list(map(Sum, map(str, measures), values, arithmetic))
    length = min(int(hits.n_retrieved[0]), k or np.inf)
    steps = steps_of(found.curves(np.array([n_relevant])), int(length), describe, fold)
    return Working(key, n_relevant, steps, sums, [])


def explain_ranks(ranks: Any, n_relevant: Any, measure: Any, fold: bool) -> Explanation:
    """Lists given by the ranks of their hits."""
    nested = isinstance(ranks, Sequence) and any(np.ndim(each) for each in ranks)
    rankings = list(map(checked_ranks, ranks if nested or np.ndim(ranks) > 1 else [ranks]))
    totals = list(n_relevant) if np.ndim(n_relevant) else [n_relevant]
    if len(totals) not in (1, len(rankings)):
        raise InputError(
            f"There are {len(rankings)} lists of ranks and {len(totals)} numbers of relevant "
            "items. Give one number for all lists, or one for each."
        )
    measures, several = beside(chosen_ap(None, measure)), len(rankings) > 1

    def work(index: int) -> Working:
        found = rankings[index]
        hits = Hits.of_ranks([found], [checked_total(totals[index % len(totals)], len(found))])

        def describe(shown: np.ndarray) -> tuple[list[str], list[str]]:
            words = np.where(np.isin(shown, found), "relevant", "not relevant").tolist()
            return [f"#{rank}" for rank in shown], words

        working = work_out(f"q{index + 1}" * several, hits, measures, Options(), describe, fold)
        absent = working.n_relevant - sum(step.hit for step in working.steps)
        missed = Missed(f"{absent:,} of {working.n_relevant:,}", "not in the list above")
        return replace(working, missed=[missed] * (absent > 0))

    workings = list(map(work, range(len(rankings))))
    return Explanation("query", workings, mean_sums(workings, [m.label for m in measures]))


def explain_queries(
    result: RankingResult, queries: Sequence[int], measure: Any, fold: bool
) -> Explanation:
    """The scored queries at these positions."""
    measures, rule = beside(chosen_ap(result, measure)), result.options.ties
    options = replace(result.options, ties="id") if rule in ORDERLESS else result.options
    workings = [_query(result, query, measures, options, fold) for query in queries]
    notes = []
    if rule in ORDERLESS:
        scored = ", ".join(map(show, result.score(measures[0])[queries].tolist()))
        notes.append(f"Ties are shown by id. With ties={rule}, {measures[0]} is {scored}.")
    elif len(ties.tied_queries(result.hits.of_queries(np.array(queries)))):
        notes.append(f"Some judged documents share their score, and are ordered by ties={rule}.")
    return Explanation("query", workings, mean_sums(workings, [m.label for m in measures]), notes)


def _query(
    result: RankingResult, query: int, measures: list[Measure], options: Options, fold: bool
) -> Working:
    chosen, qrels = np.array([query]), result.qrels.rows
    ranking, rel = (
        rankings_of(result, chosen, measures[0]),
        measures[0].arguments(options.rel)["rel"],
    )

    def word(grade: float) -> str:
        if grade < 0:
            return "unjudged"
        verdict = "relevant" if is_relevant(np.array(grade), rel) else "not relevant"
        return verdict + f" ({grade:g})" * (grade > 0 and result.qrels.top_grade != 1)

    def describe(shown: np.ndarray) -> tuple[list[str], list[str]]:
        grades = ranking.grades[shown - 1].tolist()
        words = {grade: word(grade) for grade in set(grades)}
        return ranking.docs.take(shown - 1).tolist(), [words[grade] for grade in grades]

    hits = result.hits.of_queries(chosen)
    working = work_out(result.queries[query], hits, measures, options, describe, fold)
    late = np.flatnonzero(is_relevant(ranking.grades, rel))
    late = late[late >= (measures[0].k or np.inf)].tolist()
    missed = [Missed(ranking.docs[at], f"at rank {at + 1}, past the cutoff") for at in late]
    if options.recall_base == "judged":
        judged = np.arange(*qrels.offsets[result.qrels_query[query] :][:2])
        absent = np.setdiff1d(judged[is_relevant(qrels.values[judged], rel)], ranking.judgment)
        missed += [Missed(doc, "not retrieved") for doc in qrels.docs.take(absent)]
    return replace(working, missed=missed)
