"""How each name's results moved from entry to entry."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from meanap.analysis import pairing
from meanap.analysis.comparison import compare
from meanap.analysis.differences import Difference
from meanap.analysis.saving import save_result
from meanap.core.errors import InputError, quote, sample
from meanap.core.result import Result, defined
from meanap.core.table import Cell, Marked, Table, Tabular
from meanap.history.entries import Entry
from meanap.io.atomic import write_file
from meanap.io.files import FilePath

CHANGE_KEYS = ("baseline", "measure", "difference", "interval", "p", "significant")


@dataclass(frozen=True)
class Point:
    """An entry's `value` of one measure, and its `change` from the name's previous entry.

    There is no change for a first entry, nor where `rupture` says what differs between the two:
    their judgments, settings or queries. `value` is None if the entry lacks the measure.
    """

    entry: Entry
    label: str | None
    value: float | None
    change: Difference | None = None
    rupture: str | None = None

    def to_dict(self) -> dict[str, Any]:
        """Plain Python values."""
        change = self.change and self.change.to_dict()
        return self.entry.values() | {
            "change": change and {key: change[key] for key in CHANGE_KEYS},
            "changed": self.rupture,
        }


def _point(entry: Entry, result: Result, previous: Result | None, measure: Any) -> Point:
    rupture = None if previous is None else pairing.obstacle(previous, result)
    measure = next(iter(result)) if measure is None else measure
    if measure not in result or defined(result[measure]) is None:
        return Point(entry, None, None, rupture=rupture)
    (name,) = pairing.chosen_measures([result], measure)
    testable = previous is not None and not rupture and name in previous
    change = compare([previous, result], name)[0] if testable else None
    return Point(entry, result.label(name), result[name], change, rupture)


@dataclass(frozen=True, repr=False)
class Trend(Tabular):
    """The `points` of a history, oldest first."""

    points: Sequence[Point]

    @classmethod
    def of(cls, entries: Sequence[Entry], measure: Any = None) -> "Trend":
        """Test each entry against the previous one of its name."""
        points: list[Point] = []
        previous = None
        for entry in sorted(entries, key=lambda entry: entry.name):
            result, follows = entry.load(), bool(points) and points[-1].entry.name == entry.name
            points.append(_point(entry, result, previous if follows else None, measure))
            previous = result
        if all(point.label is None for point in points) and measure is not None:
            known = dict.fromkeys(name for entry in entries for name in entry.summary)
            raise InputError(f"No entry has {quote(measure)}. Choose one of {sample(known, 20)}.")
        return cls(sorted(points, key=lambda point: point.entry.id))

    def export(self, folder: FilePath) -> None:
        """Write `history.json`, and each entry's whole result as `result-ID.json`."""
        Path(folder).mkdir(parents=True, exist_ok=True)
        for point in self.points:
            save_result(point.entry.load(), Path(folder, f"result-{point.entry.id}.json"))
        write_file(Path(folder, "history.json"), json.dumps(self.to_dict()))

    def tables(self) -> list[Table]:
        rows = []
        for point in sorted(self.points, key=lambda point: point.entry.name):
            entry, change = point.entry, point.change
            remarks = ["reset"] * entry.reset + [f"new {point.rupture}"] * bool(point.rupture)
            cells: dict[str, Cell] = entry.heading() | {
                "measure": point.label,
                "value": point.value,
                "change": None
                if change is None
                else Marked(change.difference, significant=change.significant),
                "p": None if change is None else change.p,
                "note": ", ".join(remarks),
                "tags": ", ".join(entry.tags),
            }
            rows.append(list(cells.values()))
        return [Table(list(cells), rows)]

    @property
    def notes(self) -> list[str]:
        notes = []
        if any(point.change and point.change.significant for point in self.points):
            notes.append("* marks a significant change from the name's previous entry (p < 0.05).")
        if any(point.rupture for point in self.points):
            notes.append("Values before and after new judgments or settings do not compare.")
        return notes

    def to_dict(self) -> dict[str, Any]:
        return {"format": 1, "entries": [point.to_dict() for point in self.points]}
