"""A table of gains, such as `{1:3,2:9}`, that replaces some grades with other numbers."""

from collections.abc import Mapping
from typing import Annotated, Any

import numpy as np

from meanap.core.errors import InputError, quote
from meanap.ranking.hits import Hits, Judgments
from meanap.ranking.measures.definition import any_number

NO_GAINS = "{}"


def _pairs(what: str, table: Any) -> dict[float, float]:
    if isinstance(table, Mapping):
        entries = list(table.items())
    else:
        entries = [tuple(entry.split(":")) for entry in str(table).strip("{}").split(",") if entry]
    if any(len(entry) != 2 for entry in entries):
        raise InputError(f"{what} is {quote(table)}. Write each grade and its gain: {{1:3,2:9}}.")
    return {any_number(what, grade): any_number(what, gain) for grade, gain in entries}


def _spelt(what: str, table: Any) -> str:
    changes = [pair for pair in sorted(_pairs(what, table).items()) if pair[0] != pair[1]]
    return "{" + ",".join(f"{grade}:{gain}" for grade, gain in changes) + "}"


GainTable = Annotated[str, _spelt]


def regraded(hits: Hits, gains: str) -> Hits:
    """The hits and judgments with gains for grades. Other grades stay, but not below 0."""
    if gains == NO_GAINS:
        return hits

    def gain_of(grades: np.ndarray) -> np.ndarray:
        values = np.maximum(grades, 0.0)
        for grade, gain in _pairs("gains", gains).items():
            values[grades == grade] = gain
        return values

    changed, grades = hits.replaced(grade=gain_of(hits.grade)), gain_of(hits.judgments.grades)
    changed.judgments = Judgments(hits.judgments.offsets, grades, grades.max(initial=0))
    return changed


def gainful(hits: Hits, gains: str, rel: float | None = None) -> Hits:
    """The hits that add to a sum of gains, or with a negative one take from it."""
    return hits.relevant(rel) if gains == NO_GAINS else regraded(hits, gains)
