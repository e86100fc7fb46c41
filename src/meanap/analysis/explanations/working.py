"""The worked steps of one list, and their tables."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from meanap.core import lists
from meanap.core.curves import RECALL_LEVELS, TRAPEZOIDS, Curves
from meanap.core.errors import InputError
from meanap.core.result import defined
from meanap.core.table import Cell, Table, Tabular, show

SHORT_LIST = 30
TOP_SHOWN = 10
MAX_UNFOLDED = 1_000_000
TERMS_SHOWN = 12
MISSED_SHOWN = 20

# From ranks to the item and the judgment at each.
Describe = Callable[[np.ndarray], tuple[Sequence[str], Sequence[str]]]


class Step(NamedTuple):
    """One rank, or a folded stretch without hits that ends at `last_rank`."""

    rank: int
    last_rank: int
    item: str
    judgment: str
    hit: bool
    hits: int
    precision: float
    recall: float
    interpolated_precision: float

    def cells(self) -> list[Cell]:
        rank = self.rank if self.rank == self.last_rank else f"{self.rank}-{self.last_rank}"
        return [rank, self.item, self.judgment, *self[5:]]


class Sum(NamedTuple):
    """A measure's value and the arithmetic that gives it."""

    measure: str
    value: float
    arithmetic: str


class Missed(NamedTuple):
    """A relevant item that earned nothing."""

    item: str
    reason: str


@dataclass(frozen=True)
class Working:
    """One list: its `steps`, its `sums` with the AP asked for first, and what it `missed`."""

    key: str
    n_relevant: int
    steps: list[Step]
    sums: list[Sum]
    missed: list[Missed]

    @property
    def value(self) -> float:
        """The list's AP."""
        return self.sums[0].value

    def to_dict(self) -> dict[str, Any]:
        return {
            "id": self.key,
            "n_relevant": self.n_relevant,
            "values": {each.measure: defined(each.value) for each in self.sums},
            "arithmetic": {each.measure: each.arithmetic for each in self.sums},
            "steps": [step._asdict() for step in self.steps],
            "missed": [missed._asdict() for missed in self.missed],
        }


def steps_of(curve: Curves, length: int, describe: Describe, fold: bool) -> list[Step]:
    """The rows of a list of `length` items whose hits are the points of one curve."""
    hit_ranks = curve.seen.astype(np.int64)
    first = _first_ranks(hit_ranks, length, fold)
    last = np.append(first[1:] - 1, length)[: len(first)]
    hits = np.searchsorted(hit_ranks, last, "right")
    # Between hits recall stands still, and with it the interpolated precision.
    best = np.append(curve.interpolated_precision, 0)[np.maximum(hits - 1, 0)]
    is_hit, recall = np.isin(first, hit_ranks), lists.ratio(hits, curve.n_relevant[0])
    columns = (each.tolist() for each in (is_hit, hits, hits / last, recall, best))
    return [
        Step(
            rank, end, *(words if rank == end else ("...", f"no hit in {end - rank + 1:,}")), *rest
        )
        for rank, end, words, *rest in zip(
            first.tolist(), last.tolist(), zip(*describe(first), strict=True), *columns, strict=True
        )
    ]


def _first_ranks(hit_ranks: np.ndarray, length: int, fold: bool) -> np.ndarray:
    if not fold and length > MAX_UNFOLDED:
        raise InputError(f"A list of {length:,} is too long to show whole. Let it fold.")
    shown = length if not fold or length <= SHORT_LIST else TOP_SHOWN
    ranks = np.union1d(np.arange(1, shown + 2), np.append(hit_ranks, hit_ranks + 1))
    return ranks[ranks <= length]


def added(terms: Sequence[str]) -> str:
    """A sum in brackets, shortened in the middle where it is long.

    >>> added(["1", "2"]), added([])
    ('(1 + 2)', '0')
    """
    if len(terms) > TERMS_SHOWN:
        terms = [*terms[:4], f"... {len(terms) - 5:,} more", terms[-1]]
    return f"({' + '.join(terms)})" if len(terms) > 1 else "".join(terms) or "0"


def ap_arithmetic(curve: Curves, interpolation: str) -> str:
    """The sum and the division that give one curve's AP."""
    divisor = int(curve.n_relevant[0])
    if not divisor:
        return "nothing to divide by"
    if interpolation in TRAPEZOIDS:
        return "the area of 100 trapezoids under the interpolated precision"
    if interpolation in RECALL_LEVELS:
        at_levels = curve.precision_at(RECALL_LEVELS[interpolation])[0].tolist()
        terms = [f"{len(list(run))} x {show(value)}" for value, run in groupby(at_levels)]
        return f"{added(terms)} / {interpolation} levels of recall"
    values = curve.precision if interpolation == "none" else curve.interpolated_precision
    total = f" = {show(float(values.sum()))} / {divisor}" * (len(values) > TERMS_SHOWN)
    return f"{added(list(map(show, values.tolist())))} / {divisor}{total}"


@dataclass(frozen=True, repr=False)
class Explanation(Tabular):
    """The `lists` that were worked out and, where there are several, their `means`."""

    unit: str
    lists: list[Working]
    means: list[Sum]
    remarks: Sequence[str] = ()

    def tables(self) -> list[Table]:
        several = len(self.lists) > 1

        def table(columns: list[str], rows_of: Callable[[Working], Any], title: str) -> Table:
            rows = [[each.key] * several + [*row] for each in self.lists for row in rows_of(each)]
            return Table([self.unit] * several + columns, rows, title)

        steps = ["rank", "item", "judgment", "hits", "precision", "recall", "interpolated"]
        named = "" if several or not self.lists[0].key else f"{self.unit} {self.lists[0].key}"
        main = table(steps, lambda each: map(Step.cells, each.steps), named[:1].upper() + named[1:])
        others = [
            table(list(Sum._fields), lambda each: each.sums, ""),
            table(list(Missed._fields), _first_missed, "Relevant, but never found"),
            Table(Sum._fields, self.means, "Means"),
        ]
        return [main, *(each for each in others if each.rows)]

    @property
    def notes(self) -> list[str]:
        return list(self.remarks)

    def to_dict(self) -> dict[str, Any]:
        return {
            "format": 1,
            "explanations": [each.to_dict() for each in self.lists],
            "summary": {each.measure: defined(each.value) for each in self.means},
            "notes": self.notes,
        }


def _first_missed(working: Working) -> list[Missed]:
    rest = len(working.missed) - MISSED_SHOWN
    return working.missed[:MISSED_SHOWN] + [Missed(f"... {rest:,} more", "")] * (rest > 0)


def mean_sums(workings: Sequence[Working], labels: Sequence[str]) -> list[Sum]:
    """For several lists, the mean of each of their sums, under these names."""
    if len(workings) == 1:
        return []
    means = []
    for index, label in enumerate(labels):
        values = [v for each in workings if not np.isnan(v := each.sums[index].value)]
        mean = float(np.mean(values)) if values else np.nan
        means.append(Sum(label, mean, f"{added(list(map(show, values)))} / {len(values)}"))
    return means
