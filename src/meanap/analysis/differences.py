"""What a comparison returns: each pair's difference, its verdict, and their tables."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from meanap.analysis.statistics import ALPHA, ROUNDING, Estimate
from meanap.core.errors import plural
from meanap.core.result import defined
from meanap.core.table import DIGITS, Cell, Marked, Table, Tabular, show

WANTED = 0.01
LEAST_WANTED = 1e-9
MOVES_SHOWN = 3
PLURALS = {"query": "queries", "class": "classes"}


def counted(count: int, unit: str) -> str:
    """A number of queries, classes, images or users."""
    return plural(count, unit, PLURALS.get(unit, ""))


def show_p(p: float) -> str:
    """A p-value in a sentence.

    >>> show_p(0.03141), show_p(1e-9)
    ('p = 0.0314', 'p < 0.0001')
    """
    return f"p < {show(10.0**-DIGITS)}" if p < 10.0**-DIGITS else f"p = {show(p)}"


class Move(NamedTuple):
    """The value of one query or class under both systems."""

    id: str
    baseline: float
    candidate: float

    @property
    def change(self) -> float:
        return self.candidate - self.baseline


@dataclass(frozen=True)
class Difference:
    """A candidate against a baseline on one measure. `difference` is candidate minus baseline.

    `estimate` rests on independent units of the kind `sampled`: queries, images or users. `wins`,
    `ties` and `losses` count the queries or classes, and `gained` and `lost` are those that moved
    most. `p_adjusted` allows for the other pairs compared on the same measure. `doubt` is any
    reason to distrust the data.
    """

    baseline: str
    candidate: str
    measure: str
    label: str
    baseline_value: float
    candidate_value: float
    estimate: Estimate
    p: float
    p_adjusted: float
    sampled: str = "query"
    wanted: float = WANTED
    wins: int | None = None
    ties: int | None = None
    losses: int | None = None
    gained: Sequence[Move] = ()
    lost: Sequence[Move] = ()
    doubt: str = ""

    @property
    def difference(self) -> float:
        return self.estimate.value

    @property
    def interval(self) -> tuple[float, float]:
        """The 95% confidence interval of the difference, not adjusted for other pairs."""
        return self.estimate.interval

    @property
    def effect_size(self) -> float:
        """The difference in standard deviations."""
        return self.estimate.effect_size

    @property
    def significant(self) -> bool:
        """Whether the adjusted p is below 0.05."""
        return self.p_adjusted < ALPHA

    @property
    def detectable(self) -> float:
        """The smallest true difference that this much data finds with 80% power."""
        return self.estimate.detectable

    @property
    def needed(self) -> int | None:
        """How many queries, images or users find a true difference of `wanted` with 80% power."""
        return self.estimate.needed(self.wanted)

    @property
    def verdict(self) -> str:
        """One plain sentence."""
        return "; ".join(filter(None, [self._finding(), self.doubt])) + "."

    def _finding(self) -> str:
        candidate, baseline, label = self.candidate, self.baseline, self.label
        if abs(self.difference) < ROUNDING and not self.estimate.standard_error > ROUNDING:
            return f"{candidate} and {baseline} score the same on {label}"
        size = show(abs(self.difference))
        p = "adjusted " * (self.p_adjusted != self.p) + show_p(self.p_adjusted)
        if self.significant:
            word = "better" if self.difference > 0 else "worse"
            return f"{candidate} is {word} than {baseline} on {label}, by {size} ({p})"
        side = "below" if self.difference < 0 else "above"
        return f"{candidate} is {size} {side} {baseline} on {label}, which may be chance ({p})"

    def to_dict(self) -> dict[str, Any]:
        """Plain Python values, with None for what is undefined."""
        return {
            "baseline": self.baseline,
            "candidate": self.candidate,
            "measure": self.measure,
            "difference": self.difference,
            "interval": list(map(defined, self.interval)),
            "p": self.p,
            "p_adjusted": self.p_adjusted,
            "significant": self.significant,
            "baseline_value": self.baseline_value,
            "candidate_value": self.candidate_value,
            "standard_error": defined(self.estimate.standard_error),
            "effect_size": defined(self.effect_size),
            "wins": self.wins,
            "ties": self.ties,
            "losses": self.losses,
            "gained": [move._asdict() for move in self.gained],
            "lost": [move._asdict() for move in self.lost],
            "sampled": self.sampled,
            "count": self.estimate.count,
            "detectable": defined(self.detectable),
            "wanted": float(self.wanted),
            "needed": self.needed,
            "verdict": self.verdict,
        }


@dataclass(frozen=True, repr=False)
class Comparison(Tabular):
    """The `comparisons`, measure by measure; iterating and indexing give them too.

    `method` names the test in a sentence, `unit` is what wins and losses count, and `settings`
    holds the options as plain values.
    """

    comparisons: Sequence[Difference]
    method: str = "Paired t-test."
    unit: str = "query"
    settings: Mapping[str, Any] = field(default_factory=dict)
    remarks: Sequence[str] = ()

    def __iter__(self) -> Iterator[Difference]:
        return iter(self.comparisons)

    def __len__(self) -> int:
        return len(self.comparisons)

    def __getitem__(self, index: int) -> Difference:
        return self.comparisons[index]

    def tables(self) -> list[Table]:
        verdicts = Table(["verdict"], [[each.verdict] for each in self])
        tables = [self.pair_table(), self.system_table(), self.move_table(), verdicts]
        return [table for table in tables if table.rows]

    def pair_table(self) -> Table:
        """One row per pair and measure."""
        counts = ["wins", "ties", "losses"] * (self[0].wins is not None)
        rows: list[list[Cell]] = [
            [
                *(each.label, each.baseline, each.candidate),
                Marked(each.difference, significant=each.significant),
                *(*each.interval, each.effect_size, each.p, each.p_adjusted),
                *(getattr(each, count) for count in counts),
            ]
            for each in self
        ]
        statistics = ["difference", "95% low", "95% high", "effect", "p", "p adjusted"]
        return Table(["measure", "baseline", "candidate", *statistics, *counts], rows)

    def system_table(self) -> Table:
        """Each system's means; marked are the best, and those that differ from the first's."""
        columns: dict[str, dict[str, float]] = {}
        for each in self:
            means = {each.baseline: each.baseline_value, each.candidate: each.candidate_value}
            columns.setdefault(each.label, {}).update(means)
        first = self[0].baseline
        starred = {(d.label, d.candidate) for d in self if d.significant and d.baseline == first}

        def cell(label: str, system: str) -> Cell:
            value = columns[label][system]
            best = value > max(columns[label].values()) - ROUNDING
            return Marked(value, best, (label, system) in starred)

        rows = [[s, *(cell(label, s) for label in columns)] for s in columns[self[0].label]]
        return Table(["system", *columns], rows)

    def move_table(self) -> Table:
        """The queries or classes that moved most from the first system, on the first measure."""
        first = self[0]
        rows: list[list[Cell]] = [
            [each.candidate, *move, move.change]
            for each in self
            if (each.measure, each.baseline) == (first.measure, first.baseline)
            for move in [*each.gained[:MOVES_SHOWN], *each.lost[:MOVES_SHOWN][::-1]]
        ]
        columns = ["candidate", self.unit, "before", "after", "change"]
        return Table(columns, rows, f"Moved most from {first.baseline} in {first.measure}")

    @property
    def notes(self) -> list[str]:
        star = " * marks an adjusted p below 0.05." * any(each.significant for each in self)
        return [self.method + star, *self._power(), *self.remarks]

    def _power(self) -> Iterator[str]:
        for measure in dict.fromkeys(each.measure for each in self):
            known = [each for each in self if each.measure == measure and each.needed]
            if known:
                hardest = max(known, key=lambda each: each.detectable)
                have = counted(hardest.estimate.count, hardest.sampled)
                yield (
                    f"{have} can detect a difference of {show(hardest.detectable)} in "
                    f"{hardest.label} with 80% power; {hardest.wanted:g} needs {hardest.needed:,}"
                    + " (in the noisiest pair)" * (len(known) > 1)
                    + "."
                )
        if any(math.isnan(each.estimate.standard_error) for each in self):
            yield f"One {self[0].sampled} alone allows no test and no interval."

    def to_dict(self) -> dict[str, Any]:
        return {
            "format": 1,
            "comparisons": [each.to_dict() for each in self],
            "settings": dict(self.settings),
            "notes": self.notes,
        }
