"""Qrels and runs as tables: a row for each document, or a row of lists for each query."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from meanap.core.errors import InputError, plural, quote, sample
from meanap.core.strings import Strings
from meanap.io.columns import Columns, Sheet, is_list
from meanap.io.names import (
    Choices,
    chosen_names,
    known_names,
    named,
    no_column,
    plain,
    several_columns,
)
from meanap.ranking.formats.list_columns import read_lists
from meanap.ranking.formats.roles import (
    LOWEST_FIRST,
    OF_QRELS,
    OF_RUNS,
    ROLES,
    SHARED,
    find_roles,
)
from meanap.ranking.formats.trec import ORDER_OF_ARGUMENTS
from meanap.ranking.inputs import Qrels, Run
from meanap.ranking.order import sort_lists
from meanap.ranking.rows import Block, Rows, gather

GRADES = ("relevance", "relevant")
NO_ROWS = Rows(Strings.of([]), np.zeros(1, np.int64), Strings.of([]), np.empty(0))


def read_qrels(sheet: Sheet, columns: Choices | str | None) -> Qrels:
    """Judgments. Without a grade column, every document is relevant."""
    if not sheet.names:
        return Qrels(NO_ROWS, sheet.source)
    found = find_roles(sheet.names, OF_QRELS, columns, sheet.source)
    others = [name for name in sheet.names if name and name not in found.values()]
    ranking = _playing(others, ("score", "rank"), columns)
    # BEIR's grades are under `score`.
    borrowed = bool(ranking) and not found.keys() & set(GRADES)
    if borrowed:
        if list(map(plain, ranking)) != ["score"]:
            raise _swapped(sheet, ranking[0], "relevance")
        found["relevance"] = ranking.pop()
    table = _read(sheet, found, columns)
    if items := _list_role(table, "relevant", "relevance", flat=bool(ranking)):
        _check_query(sheet, found, columns)
        qrels = Qrels.checked(read_lists(table, items, "relevance", columns).rows, sheet.source)
        qrels = replace(qrels, shape=() if "query" in table else (len(table),))
    else:
        if "doc" not in found and _playing(others, ("retrieved",), columns):
            raise no_column(sheet.names, "relevant", ROLES, sheet.source)
        _check_ids(sheet, found, needs_doc=not ranking)
        qrels = _judged_rows(table, ranking, others, columns)
    if borrowed and (qrels.rows.values != np.floor(qrels.rows.values)).any():
        raise _swapped(sheet, found["relevance"], "relevance")
    return replace(
        qrels,
        sheet=sheet,
        ratings=plain(found.get("relevance")) == "rating" or _chosen_as("rating", columns),
        n_relevant=_totals(table) if "n_relevant" in table else None,
    )


def read_run(sheet: Sheet, columns: Choices | str | None, *, own_labels: bool = False) -> Run:
    """Rankings. A table that also gives the qrels (`own_labels`) needs no document ids."""
    if not sheet.names:
        return Run(NO_ROWS, sheet.source)
    found = find_roles(sheet.names, OF_RUNS, columns, sheet.source)
    if "retrieved" in found and named(sheet.names, chosen_names(columns, ROLES).get("doc", ())):
        found["retrieved"] = found.pop("doc")
    grades = _playing(sheet.names, GRADES, columns)
    if own_labels and not grades:
        raise no_column(sheet.names, "relevance", ROLES, sheet.source)
    table = _read(sheet, found, columns)
    value = "rank" if "rank" in table and "score" not in table else "score"
    lowest_first = value == "rank" or _chosen_as("distance", columns)
    run = Run(NO_ROWS, sheet.source, headers=tuple(sheet.names))
    if items := _list_role(table, "retrieved", "score", flat=False):
        _check_query(sheet, found, columns)
        rows, name, fields = read_lists(table, items, value, columns)
        run = replace(run, rows=rows, headers=(*run.headers, *fields))
        run = replace(run, shape=() if "query" in table else (len(table),))
        return _ordered(run, name, lowest_first) if name else replace(run, order="listed")
    _check_ids(sheet, found, needs_doc=not own_labels)
    if value not in table:
        if grades and not own_labels:
            raise _swapped(sheet, grades[0], "score")
        raise no_column(sheet.names, "score", {"score": ["rank", *ROLES["score"]]}, sheet.source)
    grouping = _Grouping(table)
    run = replace(run, rows=grouping.rows(table.numbers(value)), has_ids="doc" in table)
    run = _ordered(run, found[value], lowest_first)
    if value == "score" and "rank" in table:
        return replace(run, notes=_disagreement(run, grouping, table))
    return run


def read_pairs(sheet: Sheet, columns: Choices | str | None) -> Qrels:
    """Each query's documents, whatever else the table says of them."""
    if not sheet.names:
        return Qrels(NO_ROWS, sheet.source)
    found = find_roles(sheet.names, SHARED, columns, sheet.source)
    if "doc" not in found:
        return read_qrels(sheet, columns)
    _check_ids(sheet, found, needs_doc=True)
    table = sheet.read(found)
    if is_list(table.arrays["doc"]):
        return Qrels.checked(read_lists(table, "doc", "relevance", None).rows, sheet.source)
    return Qrels.checked(_Grouping(table).rows(np.ones(len(table))), sheet.source)


class _Grouping:
    """The queries and documents of a table with a row for each document."""

    def __init__(self, table: Columns) -> None:
        self.queries, self.codes, self.lengths = table.stretches("query")
        numbered = "doc" not in table
        self.docs = Strings.of_integers(np.arange(len(table))) if numbered else table.strings("doc")

    def rows(self, values: np.ndarray) -> Rows:
        return gather([Block(self.queries, self.codes, self.lengths, self.docs, values)])


def _playing(names: list[str], roles: Sequence[str], columns: Choices | str | None) -> list[str]:
    """The names that stand for one of these roles, by custom or by the user's choice."""
    known = known_names(ROLES, columns)
    return [name for name in names if known.get(plain(name)) in roles]


def _chosen_as(word: str, columns: Choices | str | None) -> bool:
    """Whether `columns` calls a role by this usual name, which then says what its numbers are."""
    return word in chosen_names(columns, ROLES | {word: []})


def _read(sheet: Sheet, found: dict[str, str], columns: Choices | str | None) -> Columns:
    """Where row numbers are the queries, qrels and run must agree on which rows are empty."""
    both = [] if "query" in found else _playing(sheet.names, list(ROLES), columns)
    return sheet.read(found | {f"column {name}": name for name in both})


def _ordered(run: Run, value_name: str, lowest_first: bool) -> Run:
    ascending = lowest_first or plain(value_name) in LOWEST_FIRST
    return replace(run, order="ascending" if ascending else "descending")


def _list_role(table: Columns, own: str, value: str, *, flat: bool) -> str | None:
    """The role of the column that holds each query's documents, if there is one."""
    if own in table and (is_list(table.arrays[own]) or not ("doc" in table or flat)):
        return own
    # Spark calls its lists `prediction` and `label`.
    other = "doc" if "doc" in table else value
    return other if other in table and is_list(table.arrays[other]) else None


def _check_query(sheet: Sheet, found: dict[str, str], columns: Choices | str | None) -> None:
    """Row numbers serve as queries only where one table has both lists."""
    both = all(_playing(sheet.names, roles, columns) for roles in (GRADES, ("retrieved", "score")))
    if "query" not in found and not both:
        raise no_column(sheet.names, "query", ROLES, sheet.source)


def _check_ids(sheet: Sheet, found: dict[str, str], *, needs_doc: bool) -> None:
    for role in SHARED[: 1 + needs_doc]:
        if role not in found:
            raise no_column(sheet.names, role, ROLES, sheet.source)


def _swapped(sheet: Sheet, name: str, role: str) -> InputError:
    looks = "qrels, not like a run" if role == "score" else "a run, not like qrels"
    return InputError(
        f"{sheet.source} looks like {looks}, by its column {quote(name)}. {ORDER_OF_ARGUMENTS} "
        f"If they are in that order, say so with columns, as in {role}={name}."
    )


def _judged_rows(
    table: Columns, ranking: list[str], others: list[str], columns: Choices | str | None
) -> Qrels:
    """From a row for each document. `ranking` are those of the `others` that order the rows."""
    grades = [role for role in GRADES if role in table]
    grades = [role for role in grades if role in chosen_names(columns, ROLES)] or grades
    if len(grades) > 1:
        raise several_columns([table.names[role] for role in grades], "relevance", table.source)
    rows = _Grouping(table).rows(table.numbers(*grades) if grades else np.ones(len(table)))
    qrels = replace(Qrels.checked(rows, table.source), has_ids="doc" in table)
    if not grades and others:
        note = (
            f"Every row of {table.source} counts as relevant: it has no grade column. If one of "
            f"{sample(others)} is the grade, name it with columns, as in relevance=NAME."
        )
    elif ranking and "n_relevant" not in table:
        note = (
            f"R counts only the relevant rows of {table.source}. If other relevant documents "
            "exist, MAP is too high: give their total for each query in a column n_relevant."
        )
    else:
        return qrels
    return replace(qrels, notes=(note,))


def _totals(table: Columns) -> np.ndarray:
    """Each query's `n_relevant`, which one of its rows or all of them give."""
    totals = table.numbers("n_relevant", missing=-np.inf)
    if "query" in table:
        _, codes, lengths = table.stretches("query")
        query = np.repeat(codes, lengths)
    else:
        query = np.arange(len(table))
    per_query = np.full(query.max(initial=-1) + 1, -np.inf)
    np.maximum.at(per_query, query, totals)
    its = per_query[query]
    wrong = ((totals != its) & np.isfinite(totals)) | (its < 0) | (its != np.floor(its))
    if wrong.any():
        raise table.error(
            int(wrong.argmax()),
            f"{quote(table.names['n_relevant'])} must be one whole number, 0 or more, "
            "for all the rows of a query.",
        )
    return per_query


def _disagreement(run: Run, grouping: _Grouping, table: Columns) -> tuple[str, ...]:
    """A note if the rank column would put some query's documents in another order."""
    try:
        ranks = grouping.rows(table.numbers("rank")).values
    except InputError:
        return ()
    scores, offsets = run.rows.values, run.rows.offsets
    inside = np.ones(len(ranks) + 1, bool)
    inside[offsets] = False
    if ((ranks[1:] < ranks[:-1]) & inside[1:-1]).any():
        by_rank = sort_lists(ranks, offsets, ascending=True)
        ranks, scores = ranks[by_rank], scores[by_rank]
    better = scores[1:] < scores[:-1] if run.ascending else scores[1:] > scores[:-1]
    against = np.flatnonzero(better & (ranks[1:] > ranks[:-1]) & inside[1:-1])
    queries = np.unique(np.searchsorted(offsets, against, "right") - 1)
    if not len(queries):
        return ()
    score, rank = table.names["score"], table.names["rank"]
    return (
        f"The columns {quote(score)} and {quote(rank)} disagree on the order of "
        f"{plural(len(queries), 'query', 'queries')} ({sample(run.rows.queries.take(queries[:4]))})"
        f", and {quote(score)} decided. To go by the other, use --columns score={rank}.",
    )
