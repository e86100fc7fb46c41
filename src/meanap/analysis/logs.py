"""Reads the log of an online experiment into one ranked list per impression."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from meanap.core import lists
from meanap.core.errors import InputError, plural, quote, sample
from meanap.core.ids import folded
from meanap.core.strings import Strings
from meanap.io.columns import Columns
from meanap.io.names import no_column, plain
from meanap.io.tables import open_table
from meanap.ranking.formats import roles
from meanap.ranking.inputs import Qrels, Run, repeats
from meanap.ranking.rows import Block, Rows, gather

MAX_ARMS = 100
ROLES = {
    "arm": ["variant", "bucket", "group"],
    "user": ["user_id", "uid", "customer_id", "visitor_id"],
    "query": ["qid", "query_id"],
    "impression": ["impression_id", "request_id", "search_id"],
    **{role: roles.USUAL[role] for role in ("doc", "score")},
    "rank": roles.ROLES["rank"],
    "relevance": [*roles.USUAL["relevance"], "rel", "grade", "relevant", "click", "clicked"],
}
REQUIRED = ("arm", "user", "query", "doc", "relevance")


@dataclass(frozen=True)
class Log:
    """Each list is a query of `qrels` and `run`. List `i` was shown to user `user_of_list[i]`,
    and user `j` is in the arm `arms[arm_of_user[j]]`."""

    qrels: Qrels
    run: Run
    user_of_list: np.ndarray
    arm_of_user: np.ndarray
    arms: list[str]
    notes: list[str]


class _Coded(NamedTuple):
    """A column's distinct ids, and the index among them of each stretch of rows."""

    ids: Strings
    codes: np.ndarray


def read_log(source: Any, columns: Any = None) -> Log:
    """A list is the rows that share a user, a query and, if the log has them, an impression."""
    sheet = open_table(source, ROLES, columns, name="The log")
    exact: dict[str, list[str]] = {role: [] for role in ROLES.keys() & set(map(plain, sheet.names))}
    found = sheet.find(ROLES | exact, columns, required=REQUIRED)
    if "rank" in found:
        found.pop("score", None)
    elif "score" not in found:
        raise no_column(sheet.names, "rank", {"rank": ["score"]}, sheet.source)
    table = sheet.read(found)
    if not len(table):
        raise InputError(f"{table.source} has no rows. Give a row for each document shown.")

    lengths, coded = _stretches(
        table, [r for r in ("arm", "user", "query", "impression") if r in table]
    )
    arms, arm_of_user = _assignment(table, coded["arm"], coded["user"])
    shown = coded["user"]
    for role in list(coded)[2:]:
        pairs = shown.codes * len(coded[role].ids) + coded[role].codes
        shown = _Coded(*Strings.of_integers(pairs).factorize()[::-1])
    user_of_list = np.empty(len(shown.ids), np.int64)
    user_of_list[shown.codes] = coded["user"].codes
    docs = table.strings("doc")

    def rows(values: np.ndarray) -> Rows:
        return gather([Block(shown.ids, shown.codes, lengths, docs, values)])

    grades = table.numbers("relevance")
    if np.isinf(grades).any():
        raise table.bad_cell("relevance", int(np.isinf(grades).argmax()), "is not finite.")
    judged = rows(grades)
    if len(again := repeats(judged)[0]):
        raise _shown_twice(table, int(rows(np.arange(len(table), dtype=float)).values[again].min()))
    position = "rank" if "rank" in table else "score"
    ranked = rows(table.numbers(position))
    lowest_first = position == "rank" or plain(found[position]) in roles.LOWEST_FIRST
    return Log(
        Qrels(judged, table.source, ratings=plain(found["relevance"]) == "rating"),
        Run(ranked, table.source, order="ascending" if lowest_first else "descending"),
        user_of_list,
        arm_of_user,
        arms,
        _on_gaps(table.source, ranked, grades) if position == "rank" else [],
    )


def _stretches(table: Columns, keys: list[str]) -> tuple[np.ndarray, dict[str, _Coded]]:
    """The lengths of the stretches of rows in which no key changes, and their keys."""
    own = {role: table.stretches(role) for role in keys}
    changes = np.zeros(len(table), np.uint8)
    for bit, (_, _, lengths) in enumerate(own.values()):
        changes[np.cumsum(lengths) - lengths] |= 1 << bit
    starts = np.flatnonzero(changes)
    changes = changes[starts]
    coded = {
        role: _Coded(ids, codes[np.cumsum(changes >> bit & 1, dtype=np.int64) - 1])
        for bit, (role, (ids, codes, _)) in enumerate(own.items())
    }
    return np.diff(starts, append=len(table)), coded


def _assignment(table: Columns, arm: _Coded, user: _Coded) -> tuple[list[str], np.ndarray]:
    """The arms in order of name, whatever its letter case, and each user's arm."""
    if len(arm.ids) > MAX_ARMS:
        raise InputError(
            f"{table.source} has {len(arm.ids):,} arms, past the limit of {MAX_ARMS}. "
            f"Check that {quote(table.names['arm'])} is the right column."
        )
    spelt = arm.ids.tolist()
    _, first, merged = np.unique(list(map(folded, spelt)), return_index=True, return_inverse=True)
    arms, codes = [spelt[index] for index in first], merged[arm.codes]
    if len(arms) < 2:
        raise InputError(f"{table.source} has only the arm {sample(arms)}. A test needs two.")
    arm_of_user = np.empty(len(user.ids), np.int64)
    arm_of_user[user.codes] = codes
    if len(crossed := np.unique(user.codes[arm_of_user[user.codes] != codes])):
        raise InputError(
            f"{table.source} has {plural(len(crossed), 'user')} in more than one arm "
            f"({sample(user.ids.take(crossed[:4]))}), so the arms {sample(arms, 10)} are not "
            "independent. Assign arms by user. Leaving such users out can bias the result."
        )
    return arms, arm_of_user


def _shown_twice(table: Columns, row: int) -> InputError:
    user, query, doc = (quote(table.arrays[r][row].as_py()) for r in ("user", "query", "doc"))
    remedy = "Remove the repeat"
    if "impression" not in table:
        remedy = "If the user asked twice, add a column impression that tells the lists apart"
    return table.error(row, f"user {user} is shown {doc} twice for query {query}. {remedy}.")


def _on_gaps(source: str, ranked: Rows, grades: np.ndarray) -> list[str]:
    last = np.maximum.reduceat(ranked.values, ranked.offsets[:-1])
    if not (gapped := int(np.count_nonzero(last > lists.lengths_of(ranked.offsets)))):
        return []
    gaps = f"ranks have gaps in {plural(gapped, 'list')}"
    remedy = "Log every document shown, not only those that were clicked."
    if (grades > 0).all():
        raise InputError(f"{source}: every row is relevant, and {gaps}. {remedy}")
    return [f"The {gaps} and were closed up, as only their order counts. {remedy}"]
