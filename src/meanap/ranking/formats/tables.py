"""Qrels and runs as tables: a row for each document, or a row of lists for each query."""

from dataclasses import replace

import numpy as np

from meanap.core.errors import InputError, plural, quote, sample
from meanap.core.strings import Strings
from meanap.io.columns import Columns, Sheet, is_list
from meanap.io.names import Choices, chosen_names, named, no_column, plain
from meanap.ranking.formats.list_columns import read_lists
from meanap.ranking.formats.roles import (
    LOWEST_FIRST,
    OF_QRELS,
    OF_RUNS,
    ROLES,
    SHARED,
    find_roles,
    role_of,
)
from meanap.ranking.formats.trec import ORDER_OF_ARGUMENTS
from meanap.ranking.inputs import Qrels, Run
from meanap.ranking.order import sort_lists
from meanap.ranking.rows import Block, Rows, gather

NO_ROWS = Rows(Strings.of([]), np.zeros(1, np.int64), Strings.of([]), np.empty(0))


def read_qrels(sheet: Sheet, columns: Choices | str | None) -> Qrels:
    """Judgments. Without a grade column, every document is relevant."""
    if not sheet.names:
        return Qrels(NO_ROWS, sheet.source)
    found = find_roles(sheet.names, OF_QRELS, columns, sheet.source)
    others = [name for name in sheet.names if name and name not in found.values()]
    chosen = chosen_names(columns, ROLES)
    scores = {plain(name) for role in ("score", "rank") for name in chosen.get(role, ())}
    ranking = [n for n in others if role_of(n) in ("score", "rank") or plain(n) in scores]
    borrowed = not found.keys() & {"relevance", "relevant"} and bool(ranking)
    if borrowed:
        # BEIR's grades are under `score`.
        if [plain(name) for name in ranking] != ["score"]:
            raise _swapped(sheet, ranking[0], "a run, not like qrels", "relevance")
        found["relevance"] = ranking.pop()
    table = sheet.read(found)
    grade = next((r for r in ("relevance", "relevant") if r in table), None)
    if items := _list_role(table, "relevant", "relevance", flat=bool(ranking)):
        _check_query(sheet, found, columns)
        rows, notes = read_lists(table, items, "relevance", columns).rows, []
    else:
        _check_ids(sheet, found, needs_doc=not ranking)
        rows = _Grouping(table).rows(table.numbers(grade) if grade else np.ones(len(table)))
        notes = _qrels_notes(table, grade, ranking, others)
    if borrowed and (rows.values != np.floor(rows.values)).any():
        raise _swapped(sheet, found["relevance"], "a run, not like qrels", "relevance")
    rated = "rating" in chosen_names(columns, ROLES | {"rating": []})
    return replace(
        Qrels.checked(rows, sheet.source),
        notes=tuple(notes),
        sheet=sheet,
        ratings=rated or plain(found.get("relevance")) == "rating",
        n_relevant=_totals(table) if "n_relevant" in table else None,
    )


def read_run(sheet: Sheet, columns: Choices | str | None, *, own_labels: bool = False) -> Run:
    """Rankings. A table that also gives the qrels (`own_labels`) needs no document ids."""
    if not sheet.names:
        return Run(NO_ROWS, sheet.source)
    found = find_roles(sheet.names, OF_RUNS, columns, sheet.source)
    if "retrieved" in found and named(sheet.names, chosen_names(columns, ROLES).get("doc", ())):
        found["retrieved"] = found.pop("doc")
    table = sheet.read(found)
    value = next((role for role in ("score", "rank") if role in table), None)
    lowest_first = value == "rank" or plain(found.get("score")) in LOWEST_FIRST
    lowest_first |= "distance" in chosen_names(columns, ROLES | {"distance": []})
    run = Run(NO_ROWS, sheet.source, headers=tuple(sheet.names))
    run = replace(run, order="ascending" if lowest_first else "descending")
    if items := _list_role(table, "retrieved", "score", flat=False):
        if not own_labels:
            _check_query(sheet, found, columns)
        rows, name, fields = read_lists(table, items, value or "score", columns)
        run = replace(run, rows=rows, headers=(*run.headers, *fields))
        if not name or plain(name) in LOWEST_FIRST:
            return replace(run, order="ascending" if name else "listed")
        return run
    _check_ids(sheet, found, needs_doc=not own_labels)
    if value is None:
        grades = [name for name in sheet.names if role_of(name) in ("relevance", "relevant")]
        if grades and not own_labels:
            raise _swapped(sheet, grades[0], "qrels, not like a run", "score")
        raise no_column(sheet.names, "score", {"score": ["rank", *ROLES["score"]]}, sheet.source)
    grouping = _Grouping(table)
    run = replace(run, rows=grouping.rows(table.numbers(value)), has_ids="doc" in table)
    if value == "score" and "rank" in table:
        run = replace(run, notes=_disagreement(run, grouping, table))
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


def _list_role(table: Columns, own: str, value: str, *, flat: bool) -> str | None:
    """The role of the column that holds each query's documents, if there is one."""
    if own in table and (is_list(table.arrays[own]) or not ("doc" in table or flat)):
        return own
    # Spark calls its lists `prediction` and `label`.
    other = "doc" if "doc" in table else value
    return other if other in table and is_list(table.arrays[other]) else None


def _check_query(sheet: Sheet, found: dict[str, str], columns: Choices | str | None) -> None:
    """Row numbers serve as queries only where one table has both lists."""
    roles = {*map(role_of, sheet.names), *chosen_names(columns, ROLES)}
    both = roles & {"retrieved", "score"} and roles & {"relevant", "relevance"}
    if "query" not in found and not both:
        raise no_column(sheet.names, "query", ROLES, sheet.source)


def _check_ids(sheet: Sheet, found: dict[str, str], *, needs_doc: bool) -> None:
    for role in SHARED[: 1 + needs_doc]:
        if role not in found:
            raise no_column(sheet.names, role, ROLES, sheet.source)


def _swapped(sheet: Sheet, name: str, looks: str, role: str) -> InputError:
    return InputError(
        f"{sheet.source} looks like {looks}, by its column {quote(name)}. {ORDER_OF_ARGUMENTS} "
        f"If they are in that order, say so with columns, as in {role}={name}."
    )


def _qrels_notes(
    table: Columns, grade: str | None, ranking: list[str], others: list[str]
) -> list[str]:
    if grade is None and others:
        return [
            f"Every row of {table.source} counts as relevant: it has no grade column. If one of "
            f"{sample(others)} is the grade, name it with columns, as in relevance=NAME."
        ]
    if ranking and "n_relevant" not in table:
        return [
            f"R counts only the relevant rows of {table.source}. If other relevant documents "
            "exist, MAP is too high: give their total for each query in a column n_relevant."
        ]
    return []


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
