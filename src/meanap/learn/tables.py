"""Features from a table: a column for the query, the grade and the document, and the rest."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from meanap.core import lists
from meanap.core.errors import InputError, quote, sample, suggestion
from meanap.io.columns import Columns
from meanap.io.names import Choices, named, no_column, plain
from meanap.io.tables import open_table
from meanap.learn.features import Features
from meanap.ranking.formats import roles

ROLES = {role: roles.ROLES[role] for role in ("query", "doc", "relevance")}
# What pandas leaves of a saved index. As a feature, it would teach the order of the rows.
ROW_NUMBERS = ("", "unnamed0", "indexlevel0")


def read_features(source: Any, columns: Choices | str | None, ignore: Sequence[str]) -> Features:
    """Every column that has no role and is not to be ignored is a feature."""
    sheet = open_table(source, ROLES, columns)
    roles.check_chosen(columns, list(ROLES), sheet.names)
    kept = [name for name in sheet.names if plain(name) not in ROW_NUMBERS]
    for unwanted in ignore:
        if not named(sheet.names, [unwanted]):
            raise InputError(
                f"{sheet.source} has no column {quote(unwanted)} to ignore."
                + (suggestion(unwanted, kept) or f" It has {sample(kept, 20)}.")
            )
        kept = [name for name in kept if name not in named(sheet.names, [unwanted])]
    found = roles.find_roles(kept, list(ROLES), columns, sheet.source)
    if "query" not in found:
        raise no_column(sheet.names, "query", ROLES, sheet.source)
    if "relevance" not in found and (labels := named(kept, ["relevant", "y"])):
        found["relevance"] = labels[0]
    names = _distinct([name for name in kept if name not in found.values()], sheet.source)
    table = sheet.read(found | {str(at): name for at, name in enumerate(names)})
    if not len(table):
        raise InputError(f"{sheet.source} has no rows. Give one for each query and document.")
    queries, codes, lengths = table.stretches("query")
    grades = table.numbers("relevance") if "relevance" in table else None
    if grades is not None and np.isinf(grades).any():
        raise table.bad_cell(
            "relevance", int(np.isinf(grades).argmax()), "is no grade. Correct it."
        )
    return Features(
        _matrix(table, len(names)),
        grades,
        lists.spread(codes, lists.offsets_of(lengths)),
        queries,
        table.strings("doc") if "doc" in table else None,
        names,
        sheet.source,
        ratings=plain(found.get("relevance")) == "rating",
    )


def frame_matrix(frame: Any, source: str) -> tuple[np.ndarray, list[str]]:
    """All the rows and columns of a data frame, and the columns' names."""
    sheet = open_table(frame, {}, name=source)
    names = {str(at): name for at, name in enumerate(_distinct(sheet.names, source))}
    arrays, place = sheet.load(list(range(len(names))))
    table = Columns(source, names, dict(zip(names, arrays, strict=True)), place)
    return _matrix(table, len(names)), sheet.names


def _distinct(names: list[str], source: str) -> list[str]:
    if not names:
        raise InputError(f"{source} has no features. Give it a column of numbers for each.")
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"{source} has the column {sample(repeated)} twice. Rename one.")
    return names


def _matrix(table: Columns, count: int) -> np.ndarray:
    """The columns whose role is their position. An empty cell is a missing value."""
    columns = np.empty((count, len(table)))
    for at, column in enumerate(columns):
        try:
            column[:] = table.numbers(str(at), missing=np.nan)
        except InputError as error:
            raise InputError(
                f"{error} If the column is no feature, drop it or name it with ignore."
            ) from None
    return columns.T
