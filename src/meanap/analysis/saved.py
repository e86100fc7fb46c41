"""Results that were read from a file or a history."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from meanap.analysis.stored import StoredResult
from meanap.core.result import ByMeasure, Result
from meanap.ranking.conventions import find_tool
from meanap.ranking.measures.names import parse_measure


def _number(value: float | None) -> float:
    return np.nan if value is None else value


class SavedResult(Result):
    """A result as it was saved: its numbers are read, never computed again."""

    def __init__(self, stored: StoredResult, source: str) -> None:
        self.stored, self.source = stored, source
        self.counts, self.settings = stored.counts, stored.settings
        self.averaging = {name: measure.averaging for name, measure in stored.measures.items()}
        super().__init__(stored.name, {n: _number(m.summary) for n, m in stored.measures.items()})

    @property
    def ids(self) -> Sequence[str]:
        return self.stored.ids

    @cached_property
    def values(self) -> Mapping[str, np.ndarray]:
        arrays = {name: np.array(m.values, float) for name, m in self.stored.measures.items()}
        return ByMeasure(arrays, self.canonical)

    @cached_property
    def ties(self) -> Mapping[str, tuple[float, float]]:
        ranges = {
            name: (_number(measure.ties[0]), _number(measure.ties[1]))
            for name, measure in self.stored.measures.items()
            if measure.ties
        }
        return ByMeasure(ranges, self.canonical)

    @property
    def fingerprint(self) -> str:
        return self.stored.fingerprint

    @property
    def notes(self) -> list[str]:
        return self.stored.notes

    def label(self, measure: str) -> str:
        return self.stored.measures[measure].label


class SavedRanking(SavedResult):
    """The saved scores of one run."""

    task = "ranking"
    unit = "query"

    @property
    def per_query(self) -> Mapping[str, dict[str, float]]:
        """For each measure, the value of each query by its id."""
        return self.per_list

    def canonical(self, measure: Any) -> str:
        return str(find_tool(self.settings.get("like")).measure(parse_measure(measure)))
