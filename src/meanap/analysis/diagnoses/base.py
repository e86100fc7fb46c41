"""What the diagnoses of both tasks share."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from meanap.core.result import Evaluation, Result, defined
from meanap.core.table import DIGITS, Table, Tabular

WORST_SHOWN = 10
VISIBLE = 0.5 * 10.0**-DIGITS


def highest(values: np.ndarray, count: int) -> np.ndarray:
    """The indices of the highest values above 0, falling; of equal ones, the first."""
    values = np.nan_to_num(values)
    floor = np.partition(values, -count)[-count] if 0 < count < len(values) else 0
    near = np.flatnonzero((values >= floor) & (values > 1e-12))
    return near[np.argsort(-values[near], kind="stable")[:count]]


def records(table: Table) -> list[dict[str, Any]]:
    """A table's rows for JSON."""
    names = [name.replace(" ", "_") for name in table.columns]
    return [
        {n: defined(c) if isinstance(c, float) else c for n, c in zip(names, row, strict=True)}
        for row in table.rows
    ]


class Diagnosis(Tabular):
    """The `loss` of each cause, beside the `value` of the measure called `label`."""

    result: Result
    label: str
    value: float
    loss: dict[str, float]
    values: np.ndarray
    losses: dict[str, np.ndarray]

    def main_causes(self, chosen: np.ndarray) -> np.ndarray:
        """The largest loss of the lists at these positions; no text for one that loses nothing."""
        lost = np.array([each[chosen] for each in self.losses.values()])
        return np.where(lost.max(axis=0) > 0, np.array([*self.losses])[lost.argmax(axis=0)], "")

    def _rows(self, names: Iterable[str], sought: np.ndarray, chosen: np.ndarray) -> list[tuple]:
        """Name, what there was to find, AP, losses and main cause of the chosen lists."""
        columns = [each[chosen].tolist() for each in (sought, self.values, *self.losses.values())]
        return list(zip(names, *columns, self.main_causes(chosen).tolist(), strict=True))

    @property
    def findings(self) -> list[str]:
        """Sentences that say what to do, the most rewarding first."""
        raise NotImplementedError

    def loss_table(self) -> Table:
        """One row per cause."""
        raise NotImplementedError

    def list_table(self) -> Table:
        """One row per query or class, one column per cause."""
        raise NotImplementedError

    def details(self) -> dict[str, Table]:
        """The other tables, by their names in JSON."""
        raise NotImplementedError

    def tables(self) -> list[Table]:
        findings = Table(["what to do"], [[sentence] for sentence in self.findings])
        others = [*self.details().values(), findings]
        return [self.loss_table(), *(table for table in others if table.rows)]

    def to_dict(self, *, per_list: bool = True) -> dict[str, Any]:
        entry = self.result.to_dict(per_list=per_list) | {
            "diagnosed": {"measure": self.label, "value": defined(self.value)},
            "loss": {cause: defined(lost) for cause, lost in self.loss.items()},
            **{name: records(table) for name, table in self.details().items()},
            "findings": self.findings,
            "notes": self.notes,
        }
        if per_list:
            entry[f"loss_per_{self.result.unit}"] = records(self.list_table())
        return entry


class Diagnoses(Tabular):
    """The diagnoses of one or more systems, as `meanap diagnose` prints them."""

    def __init__(
        self, diagnoses: Sequence[Diagnosis], *, per_list: bool = False, first: Sequence[Table] = ()
    ) -> None:
        """`first` may give each system a table that comes before its others."""
        self.diagnoses, self.per_list, self.first = diagnoses, per_list, first
        self.names = Evaluation([each.result for each in diagnoses]).names

    def tables(self) -> list[Table]:
        by_system = [
            [
                *self.first[at : at + 1],
                *([each.list_table()] if self.per_list else []),
                *each.tables(),
            ]
            for at, each in enumerate(self.diagnoses)
        ]
        if len(by_system) == 1:
            return by_system[0]
        named = list(zip(self.names, by_system, strict=True))
        rows = [[name, *row] for name, tables in named for row in tables[0].rows]
        return [Table(["system", *by_system[0][0].columns], rows)] + [
            replace(table, title=f"{name}: {table.title}".removesuffix(": "))
            for name, tables in named
            for table in tables[1:]
        ]

    @property
    def notes(self) -> list[str]:
        own = (n for each in self.diagnoses for n in each.notes if n not in each.result.notes)
        return [*Evaluation([each.result for each in self.diagnoses]).notes, *dict.fromkeys(own)]

    def to_dict(self) -> dict[str, Any]:
        entries = [
            each.to_dict(per_list=self.per_list) | {"name": name}
            for name, each in zip(self.names, self.diagnoses, strict=True)
        ]
        return {"format": 1, "results": entries}
