"""`meanap.evaluate`."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from meanap.core.errors import InputError, quote, sample
from meanap.io.files import is_path
from meanap.io.names import chosen_names, named
from meanap.ranking.formats.roles import ROLES, check_chosen
from meanap.ranking.inputs import Qrels, Run
from meanap.ranking.loading import read_excluded, read_qrels, read_run, read_single_table
from meanap.ranking.measures.definition import EXPECTED, Measure
from meanap.ranking.measures.names import parse_measures
from meanap.ranking.options import Options
from meanap.ranking.parents import load_parents
from meanap.ranking.result import RankingResult


def evaluate(
    qrels: Any, run: Any = None, measures: Any = None, *, name: str | None = None, **options: Any
) -> RankingResult:
    """Score a run against relevance judgments. Neither is changed.

    Args:
        qrels: anything that `load_qrels` takes or returns.
        run: anything that `load_run` takes or returns. Leave it out if `qrels` is one table with
            both labels and scores, or with both relevant and retrieved lists.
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
        parent: the same, from a mapping or a table of chunk ids and document ids, or from the
            run's column of this name.
        exclude: documents to remove from each query's ranking, in any form of qrels.
        depth: cut each ranking here, before `judged_only` and any reordering of ties.
        score_bits: 32 rounds scores as pytrec_eval does, so that close ones tie.
        recall_base: `"retrieved"` forgets the relevant documents that the run did not retrieve.
        like: follow a tool's conventions, such as `"spark"`; other options override it.
        columns: the names of tables' columns by role, where they are not the usual ones, as in
            `{"query": "shopper", "doc": "sku", "score": "model_b"}`.
        by: also give means for groups of queries, from a table of queries and their attributes, a
            mapping from query to group, or the name of a column of the qrels.

    >>> result = evaluate({"q1": {"a": 1, "c": 1}}, {"q1": {"a": 0.9, "b": 0.8, "c": 0.7}}, "AP")
    >>> round(result["MAP"], 4)  # (1/1 + 2/3) / 2
    0.8333
    """
    parsed = parse_measures(measures)
    single = run is None or run is qrels or (is_path(run) and is_path(qrels) and run == qrels)
    judgments, loaded = shared_inputs(qrels, options)
    if isinstance(run, Run) and isinstance(loaded.get("parent"), str):
        raise InputError("parent names a column, so give the run's table and not a loaded run.")
    read = None if run is None or (single and judgments.sheet) else partial(read_run, run)
    judgments, ranked, checked = with_run(judgments, read, parsed, Options.of(loaded))
    result = RankingResult(judgments, ranked, parsed, checked)
    result.name = name or result.name
    return result


def with_run(
    judgments: Qrels,
    read: Callable[[Any], Run] | None,
    measures: Sequence[Measure],
    checked: Options,
) -> tuple[Qrels, Run, Options]:
    """Add the run, from `read(columns)` or else the qrels' own table, and fit the options to it."""
    columns = checked.columns
    if parent := checked.parent if isinstance(checked.parent, str) else None:
        columns = chosen_names(columns, ROLES) | {"doc": [parent]}
    if read is None:
        judgments, ranked = read_single_table(judgments, columns, again=bool(parent))
    else:
        ranked = read(columns)
    check_chosen(checked.columns, list(ROLES), [*judgments.headers, *ranked.headers])
    if parent:
        _check_parent_column(parent, ranked)
        checked = replace(checked, parent=None, duplicates="best")
    if not ranked.has_ids and checked.ties == "id":
        # Without ids to go by, ties would fall in the order of the rows.
        exact = all(measure.supports(EXPECTED) for measure in measures)
        checked = replace(checked, ties="expected" if exact else "worst")
    return judgments, ranked, checked


def shared_inputs(qrels: Any, options: dict[str, Any]) -> tuple[Qrels, dict[str, Any]]:
    """Read what any number of runs have in common: the qrels, and the tables in the options."""
    given, options = Options.of(options), dict(options)
    judgments = read_qrels(qrels, given.columns)
    if given.exclude is not None:
        options["exclude"] = read_excluded(given.exclude, given.columns)
    if given.parent is not None and not names_a_column(given.parent):
        options["parent"] = load_parents(given.parent)
    if given.by is not None:
        from meanap.ranking.groups import load_attributes

        options["by"] = load_attributes(given.by, judgments, given.columns)
    return judgments, options


def names_a_column(parent: Any) -> bool:
    if not isinstance(parent, str) or parent in ("", "-"):
        return False
    return os.path.isdir(parent) or not os.path.exists(parent)


def _check_parent_column(parent: str, run: Run) -> None:
    if not named(run.headers, [parent]):
        raise InputError(
            f"parent is {quote(parent)}, which is neither a file nor a column of {run.source}"
            + (f": {sample(run.headers, 20)}." if run.headers else ". Give a table or a mapping.")
        )
