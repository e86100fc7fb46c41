"""One recorded result."""

from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from meanap.analysis.saved import SavedResult
from meanap.analysis.saving import decode
from meanap.core.table import Cell, Table, Tabular
from meanap.history import database

SHORT_COMMIT = 9


@dataclass(frozen=True, repr=False)
class Entry(Tabular):
    """What a history holds of one result. `time` is UTC, and `fingerprint` names the judgments.

    `summary` has None for an undefined mean. An entry with `reset` starts a new baseline.
    """

    store: Path = field(compare=False)
    id: int
    name: str
    time: str
    commit: str | None
    tags: list[str]
    reset: bool
    task: str
    summary: dict[str, float | None]
    fingerprint: str
    settings: dict[str, Any]
    counts: dict[str, int]

    def load(self) -> SavedResult:
        """The whole result, which can be compared, gated or saved to a file."""
        result = decode(database.result(self.store, self.id), f"Entry {self.id} of {self.store}")
        result.name = f"{self.name} (entry {self.id})"
        return result

    def heading(self) -> dict[str, Cell]:
        """The cells that tell entries apart in a table."""
        commit = self.commit and self.commit[:SHORT_COMMIT]
        return {"id": self.id, "name": self.name, "time": self.time, "commit": commit}

    def tables(self) -> list[Table]:
        cells = {**self.heading(), **self.summary}
        return [Table(list(cells), [list(cells.values())])]

    @property
    def notes(self) -> list[str]:
        return [f"Recorded in {self.store}" + " as a new baseline" * self.reset + "."]

    def values(self) -> dict[str, Any]:
        """The fields as plain Python values."""
        return {each.name: getattr(self, each.name) for each in fields(self)[1:]}

    def to_dict(self) -> dict[str, Any]:
        return {"format": 1, "entries": [self.values()]}
