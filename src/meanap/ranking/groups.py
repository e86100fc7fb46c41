"""`by=`: means for each language, category or other attribute of the queries."""

import os
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from meanap.core import lists
from meanap.core.errors import InputError, quote, sample
from meanap.core.ids import folded
from meanap.core.result import ByMeasure, Evaluation, defined
from meanap.core.strings import Strings
from meanap.core.table import Table
from meanap.io.files import is_path, open_input
from meanap.io.names import Choices, named, no_column
from meanap.io.tables import holds_table, is_frame, open_table
from meanap.ranking import scoring
from meanap.ranking.formats.roles import ROLES, find_roles
from meanap.ranking.inputs import Qrels
from meanap.ranking.summary import RankingSummary

if TYPE_CHECKING:
    from meanap.io.columns import Sheet
    from meanap.ranking.result import RankingResult

NO_GROUP = "(none)"


class Attribute(NamedTuple):
    """Queries and their values. A query with several values belongs to several groups."""

    queries: Strings
    values: Strings


class Attributes(dict[str, Attribute]):
    """What `by=` gave, by the name of each attribute."""


class GroupMeans(ByMeasure[float]):
    """The means of `n_queries` queries: `group["AP"]`."""

    def __init__(self, result: RankingSummary, means: dict[str, float], n_queries: int) -> None:
        super().__init__(means, result.canonical)
        self.n_queries = n_queries

    def to_dict(self) -> dict[str, Any]:
        """As the command line writes it in JSON."""
        return {"queries": self.n_queries, "summary": {n: defined(v) for n, v in self.items()}}


class Group(GroupMeans):
    """The means of some queries: `group["AP"]`. `members` index the result's queries."""

    def __init__(self, result: "RankingResult", members: np.ndarray) -> None:
        measures, values = result.measures, result.values
        means = {n: scoring.aggregate(m, values[n][members]) for n, m in measures.items()}
        super().__init__(result, means, len(members))
        self.members = members


def load_attributes(
    by: Any, qrels: Qrels | None = None, columns: Choices | str | None = None
) -> Attributes:
    """From a table of queries, a mapping, columns of the qrels, or a value for each row of them."""
    if isinstance(by, Attributes):
        return by
    if qrels is not None and qrels.sheet is not None and isinstance(by, str | list | tuple):
        wanted = by.split(",") if isinstance(by, str) else by
        own = [named(qrels.headers, [name]) for name in wanted if isinstance(name, str)]
        if own and all(own):
            return read_attributes(qrels.sheet, columns, [names[0] for names in own])
    if is_path(by):
        return _of_path(by, qrels, columns)
    if is_frame(by):
        return read_attributes(open_table(by, ROLES, columns, name="by"), columns)
    if hasattr(by, "items"):
        return _of_mapping(dict(by.items()), str(getattr(by, "name", None) or "group"))
    if qrels is not None and hasattr(by, "__len__") and qrels.shape[:1] == (len(by),):
        return _of_mapping(dict(enumerate(by.tolist() if hasattr(by, "tolist") else by)), "group")
    raise InputError(
        "by must be a table with a query column, a mapping from query to group, the name of a "
        "column of the qrels, or one value for each row of a matrix."
    )


def _of_path(path: Any, qrels: Qrels | None, columns: Choices | str | None) -> Attributes:
    if os.path.isdir(path):
        return read_attributes(open_table(path, ROLES, columns), columns)
    if qrels is not None and qrels.headers and path != "-" and not os.path.exists(path):
        raise InputError(
            f"by is {quote(path)}, which is neither a file nor a column of {qrels.source}: "
            f"{sample(qrels.headers, 20)}."
        )
    with open_input(path) as file:
        if file.head.lstrip().startswith(b"{") and not holds_table(file, ROLES):
            return _of_mapping(file.json(dict), "group")
        return read_attributes(open_table(file, ROLES, columns), columns)


def _of_mapping(groups: Mapping[Any, Any], name: str) -> Attributes:
    """A query's entry is its group, or a mapping of attributes."""
    from meanap.io.cells import cell_text

    entries = [v if isinstance(v, Mapping) else {name: v} for v in groups.values()]
    queries = Strings.of(groups)
    attributes = Attributes()
    for key in dict.fromkeys(key for entry in entries for key in entry):
        given = (entry.get(key) for entry in entries)
        cells = [cell if isinstance(cell, list | tuple | set) else [cell] for cell in given]
        owners = np.repeat(np.arange(len(cells)), list(map(len, cells)))
        values = Strings.of(cell_text(value) or NO_GROUP for cell in cells for value in cell)
        attributes[str(key)] = Attribute(queries.take(owners), _one_spelling(values))
    return attributes


def read_attributes(
    sheet: "Sheet", columns: Choices | str | None, names: list[str] | None = None
) -> Attributes:
    from meanap.io.columns import is_list
    from meanap.io.nested import explode

    query = find_roles(sheet.names, ["query"], columns, sheet.source).get("query")
    if query is None:
        raise no_column(sheet.names, "query", ROLES, sheet.source)
    names = names or [name for name in sheet.names if name and name != query]
    if not names:
        raise InputError(f"{sheet.source} has only its queries. Add a column to group them by.")
    table = sheet.read({"": query} | {name: name for name in names})
    queries, attributes = table.strings(""), Attributes()
    for name in names:
        owners, cells = queries, table
        if is_list(table.arrays[name]):
            offsets, cells = explode(table, name)
            owners = queries.take(lists.owners(offsets))
        if name not in cells:
            raise InputError(f"{sheet.source}: {quote(name)} holds records. Give plain values.")
        values = cells.text(name, missing=NO_GROUP).combine_chunks()
        attributes[name] = Attribute(owners, _one_spelling(Strings.of_arrow(values)))
    return attributes


def _one_spelling(values: Strings) -> Strings:
    """Values that differ only in letter case or Unicode form, each as it is most often written."""
    codes, distinct = values.factorize()
    keys = list(map(folded, distinct))
    usual = {keys[code]: code for code in np.argsort(np.bincount(codes), kind="stable")}
    return distinct.take(np.array([usual[key] for key in keys], np.int64)[codes])


def groups_of(result: "RankingResult", attributes: Attributes) -> dict[str, dict[str, Group]]:
    """For each attribute, the groups in the order of their values; the queries without one last."""
    groups = {}
    for name, attribute in attributes.items():
        query = attribute.queries.index_in(result.queries)
        if (query < 0).all():
            raise none_scored(attribute.queries, result.queries)
        members = members_of(query, attribute.values, len(result.queries))
        groups[name] = {label: Group(result, members[label]) for label in in_order(members)}
    return groups


def none_scored(grouped: Iterable[str], scored: Iterable[str]) -> InputError:
    """The error for groups that hold none of the scored queries."""
    return InputError(
        f"No query of by was scored. It has {sample(grouped) or 'none'}; the qrels have "
        f"{sample(scored)}. Use the same query ids in both."
    )


def members_of(query: np.ndarray, values: Strings, n_queries: int) -> dict[str, np.ndarray]:
    """The queries of each group that has some, given the index, or -1, of each value's query."""
    codes, distinct = values.factorize()
    labels = distinct.tolist()
    known = (query >= 0) & (codes != (labels.index(NO_GROUP) if NO_GROUP in labels else -1))
    group, member = np.divmod(np.unique(codes[known] * n_queries + query[known]), n_queries)
    starts = pairwise(np.searchsorted(group, np.arange(len(labels) + 1)))
    members = {label: member[a:b] for label, (a, b) in zip(labels, starts, strict=True)}
    members[NO_GROUP] = np.flatnonzero(np.bincount(member, minlength=n_queries) == 0)
    return {label: some for label, some in members.items() if len(some)}


def in_order(labels: Iterable[str]) -> list[str]:
    """Whole numbers by value, then text, and last the queries without a group."""
    return sorted(labels, key=lambda x: (x == NO_GROUP, len(x) if x.isdecimal() else 1 << 30, x))


class GroupedEvaluation(Evaluation):
    """Results with groups, whose table comes before that of the overall means."""

    results: Sequence[RankingSummary]

    def tables(self) -> list[Table]:
        tables = [result.group_table() for result in self.results]
        rows = [(n, *row) for n, t in zip(self.names, tables, strict=True) for row in t.rows]
        *per_query, summary = super().tables()
        return [*per_query, Table(["system", *tables[0].columns], rows), summary]
