"""What an evaluation returns, whatever the task."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any, ClassVar, TypeVar

import numpy as np

from meanap.core.errors import InputError, UnknownKeyError, quote, sample, suggestion
from meanap.core.table import Cell, Table, Tabular, show

V = TypeVar("V")


class ByMeasure(dict[str, V]):
    """A dict by canonical measure names that also answers to their other spellings."""

    def __init__(self, values: Mapping[str, V], canonical: Callable[[Any], str]) -> None:
        super().__init__(values)
        self._canonical = canonical

    def __missing__(self, key: Any) -> V:
        with suppress(InputError):
            if (name := self._canonical(key)) in self.keys():
                return self[name]
        raise UnknownKeyError(
            f"There is no {quote(key)} among the measures {sample(self, 20)}."
            + suggestion(str(key), self)
        )

    def get(self, key: Any, default: Any = None) -> Any:
        try:
            return self[key]
        except UnknownKeyError:
            return default

    def __contains__(self, key: Any) -> bool:
        return self.get(key, self) is not self


class Result(Tabular):
    """The scores of one system.

    `result["AP"]` is a mean, and `result.ties["AP"]` the lowest and highest mean that another
    order of tied scores would give. A list is a query or a class: `ids` names the lists, and
    `values["AP"]` holds their scores in that order. `counts` says what was scored and `settings`
    how. An undefined value is NaN here and None in `to_dict`.
    """

    task: ClassVar[str]
    unit: ClassVar[str]

    name: str
    counts: dict[str, int]
    settings: dict[str, Any]

    def __init__(self, name: str, means: dict[str, float]) -> None:
        self.name = name
        self._means = means

    @property
    def ids(self) -> Sequence[str]:
        """The names of the lists."""
        raise NotImplementedError

    @property
    def values(self) -> Mapping[str, np.ndarray]:
        """For each measure, an array with the value of each list."""
        raise NotImplementedError

    @property
    def ties(self) -> Mapping[str, tuple[float, float]]:
        """For each measure that has one, the range of its mean over the orders of tied scores."""
        raise NotImplementedError

    @property
    def fingerprint(self) -> str:
        """A digest of the judgments that is the same for any order of rows and any file format."""
        raise NotImplementedError

    def canonical(self, measure: Any) -> str:
        """The one name of a measure, from any of its spellings."""
        raise NotImplementedError

    def label(self, measure: str) -> str:
        """What tables call the mean of a measure."""
        return measure

    @property
    def summary(self) -> Mapping[str, float]:
        """The mean of each measure."""
        return ByMeasure(self._means, self.canonical)

    @cached_property
    def per_list(self) -> Mapping[str, dict[str, float]]:
        """For each measure, the value of each list by its name."""
        return self.by_id(self.values)

    def by_id(self, arrays: Mapping[str, np.ndarray]) -> Mapping[str, dict[str, Any]]:
        """Arrays with a value for each list, as dicts by the lists' names."""
        named = {key: dict(zip(self.ids, a.tolist(), strict=True)) for key, a in arrays.items()}
        return ByMeasure(named, self.canonical)

    def keys(self) -> Iterable[str]:
        """The names of the measures, so that `dict(result)` gives the means."""
        return self._means.keys()

    def __getitem__(self, measure: Any) -> float:
        return self.summary[measure]

    def __contains__(self, measure: Any) -> bool:
        return measure in self.summary

    def __iter__(self) -> Iterator[str]:
        return iter(self._means)

    def tables(self) -> list[Table]:
        return [summary_table([self])]

    def list_table(self) -> Table:
        """One row per list, one column per measure."""
        columns = [
            [int(v) if v.is_integer() else v for v in values.tolist()]
            if isinstance(self._means.get(name), int)
            else values.tolist()
            for name, values in self.values.items()
        ]
        return Table([self.unit, *self.values], list(zip(self.ids, *columns, strict=True)))

    def tie_note(self, *measures: str) -> list[str]:
        """A sentence on the tie ranges of these measures, if any changes a printed digit."""
        ends = {name: tuple(map(show, self.ties.get(name, (0.0, 0.0)))) for name in measures}
        ranges = [
            f"{self.label(n)} {low} to {high}" for n, (low, high) in ends.items() if low != high
        ]
        return [f"Other orders of tied scores give {', '.join(ranges)}."] if ranges else []

    def to_frame(self) -> Any:
        """A pandas DataFrame with one row per list and one column per measure."""
        return self.list_table().to_frame().set_index(self.unit)

    def to_dict(self, *, per_list: bool = True) -> dict[str, Any]:
        entry: dict[str, Any] = {
            "name": self.name,
            "summary": {name: defined(mean) for name, mean in self._means.items()},
            "ties": {name: list(map(defined, ends)) for name, ends in self.ties.items()},
        }
        if per_list:
            entry[f"per_{self.unit}"] = {
                name: {key: defined(value) for key, value in values.items()}
                for name, values in self.per_list.items()
            }
        return entry | {"counts": self.counts, "settings": self.settings, "notes": self.notes}


def defined(value: float) -> float | None:
    """The value, or None for NaN."""
    return None if math.isnan(value) else value


def distinct_names(results: Sequence[Result]) -> list[str]:
    """The results' names, numbered where several share one."""
    names: list[str] = []
    for result in results:
        name, copy = result.name, 1
        while name in names:
            copy += 1
            name = f"{result.name} ({copy})"
        names.append(name)
    return names


def summary_table(results: Sequence[Result]) -> Table:
    """One row per system, one column per measure."""
    first = results[0]
    rows: list[list[Cell]] = [
        [name, *(result[measure] for measure in first)]
        for name, result in zip(distinct_names(results), results, strict=True)
    ]
    return Table(["system", *map(first.label, first)], rows)


class Evaluation(Tabular):
    """The results of one or more systems on the same judgments, as `meanap eval` prints them."""

    def __init__(self, results: Sequence[Result], *, per_list: bool = False) -> None:
        self.results = results
        self.names = distinct_names(results)
        self.per_list = per_list

    def tables(self) -> list[Table]:
        summary = summary_table(self.results)
        if not self.per_list:
            return [summary]
        tables = [result.list_table() for result in self.results]
        rows = [(n, *row) for n, t in zip(self.names, tables, strict=True) for row in t.rows]
        return [Table(["system", *tables[0].columns], rows), summary]

    @property
    def notes(self) -> list[str]:
        if len(self.results) == 1:
            return self.results[0].notes
        systems_by_note: dict[str, list[str]] = {}
        for name, result in zip(self.names, self.results, strict=True):
            for note in result.notes:
                systems_by_note.setdefault(note, []).append(name)
        return [
            note if systems == self.names else f"{', '.join(systems)}: {note}"
            for note, systems in systems_by_note.items()
        ]

    def to_dict(self) -> dict[str, Any]:
        entries = [
            result.to_dict(per_list=self.per_list) | {"name": name}
            for name, result in zip(self.names, self.results, strict=True)
        ]
        return {"format": 1, "results": entries}
