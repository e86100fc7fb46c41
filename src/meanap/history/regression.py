"""The regression gate."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from meanap.analysis import pairing
from meanap.analysis.comparison import compare, largest
from meanap.analysis.differences import Comparison, Difference, Move, counted
from meanap.analysis.saving import as_result, n_judged
from meanap.analysis.statistics import ROUNDING
from meanap.core.checks import check_number
from meanap.core.errors import InputError, check_choice, quote
from meanap.core.result import Result
from meanap.core.table import Cell, Marked, Table, Tabular, show
from meanap.history.entries import Entry

MARGIN = 0.005
ZEROED_KEPT = 50
RULES = ("margin", "significant")


def check_judged(result: Result) -> None:
    """Refuse a result that scores 0 only because there was nothing to judge."""
    if n_judged(result):
        return
    if result.task == "detection":
        raise InputError(f"{quote(result.name)} has no detections. Check how they were written.")
    raise InputError(
        f"No document of {quote(result.name)} is judged for its query. Check that the run is "
        "whole, and that it uses the same document ids as the qrels."
    )


def check_unchanged(entry: Entry, result: Result) -> None:
    """Refuse to rank an entry against a result that was scored on something else."""
    if problem := pairing.other_terms(entry, result):
        raise InputError(
            f"Entry {entry.id} of {quote(entry.name)} and {quote(result.name)} were scored on "
            f"different {problem}. If that is intended, score the current system anew with "
            "track --reset, or gate against it with --baseline."
        )


@dataclass(frozen=True)
class Check:
    """The outcome on one measure. `zeroed` has the largest of the `n_zeroed` falls to zero."""

    change: Difference
    passed: bool
    n_zeroed: int
    zeroed: Sequence[Move]


@dataclass(frozen=True, repr=False)
class Gate(Tabular):
    """Whether a candidate `passed`, which is also its truth value, and a check per measure."""

    checks: Sequence[Check]
    margin: float
    rule: str
    comparison: Comparison

    @property
    def passed(self) -> bool:
        return all(check.passed for check in self.checks)

    def __bool__(self) -> bool:
        return self.passed

    @property
    def comparisons(self) -> Sequence[Difference]:
        """The difference on each measure."""
        return self.comparison.comparisons

    @property
    def verdict(self) -> str:
        """One sentence, on the measure that did worst."""
        check = min(self.checks, key=lambda check: (check.passed, check.change.difference))
        label, drop = check.change.label, -check.change.difference
        if drop < ROUNDING:
            return f"Gate passed: {', '.join(d.label for d in self.comparisons)} did not fall."
        fall = f"{label} fell by {show(drop)}"
        if not check.passed:
            return f"Gate failed: {fall}, more than the margin of {self.margin:g}."
        if drop > self.margin + ROUNDING:
            return f"Gate passed: {fall}, but its 95% interval reaches zero."
        return f"Gate passed: {fall}, within the margin of {self.margin:g}."

    def tables(self) -> list[Table]:
        rows: list[list[Cell]] = [
            [
                *(d.label, d.baseline, d.candidate, d.baseline_value, d.candidate_value),
                Marked(d.difference, significant=d.significant),
                *(*d.interval, d.p, "passed" if check.passed else "FAILED"),
            ]
            for check, d in zip(self.checks, self.comparisons, strict=True)
        ]
        columns = ["measure", "baseline", "candidate", "before", "after", "difference"]
        tables = [Table([*columns, "95% low", "95% high", "p", "gate"], rows, self.verdict)]
        for check in self.checks:
            change = check.change
            tables += self._falls(f"Fell most in {change.measure}", change.lost, change.losses or 0)
            tables += self._falls(f"Fell to zero in {change.measure}", check.zeroed, check.n_zeroed)
        return tables

    def _falls(self, title: str, moves: Sequence[Move], count: int) -> list[Table]:
        unit = self.comparison.unit
        share = f"{len(moves)} of " * (len(moves) < count) + counted(count, unit)
        rows: list[list[Cell]] = [[*move, move.change] for move in moves]
        return [Table([unit, "before", "after", "change"], rows, f"{title} ({share})")] * bool(rows)

    @property
    def notes(self) -> list[str]:
        return self.comparison.notes

    def to_dict(self) -> dict[str, Any]:
        whole = self.comparison.to_dict()
        for entry, check in zip(whole["comparisons"], self.checks, strict=True):
            zeroed = [move._asdict() for move in check.zeroed]
            entry |= {"passed": check.passed, "n_zeroed": check.n_zeroed, "zeroed": zeroed}
        outcome = {"passed": self.passed, "margin": self.margin, "rule": self.rule}
        return whole | outcome | {"verdict": self.verdict}


def gate(result: Any, baseline: Any, measures: Any = None, **options: Any) -> Gate:
    """Check that a result is no worse than a baseline; either may be the path of a saved one.

    Args:
        measures: by default AP, or else the result's first. A drop in any of them fails.

    Keyword Args:
        margin: the largest drop that passes, 0.005 by default.
        rule: with `"significant"`, a larger drop fails only if its 95% interval lies below zero.
        resamples, seed: for detection, as in `meanap.compare`.

    >>> from meanap import evaluate
    >>> gate(evaluate([["a"]], [["b", "a"]]), evaluate([["a"]], [["a"]])).verdict
    'Gate failed: MAP fell by 0.5000, more than the margin of 0.005.'
    """
    baseline = as_result(baseline)
    return gate_against(as_result(result), lambda _: baseline, measures, **options)


def gate_against(
    result: Result,
    baseline_for: Callable[[str], Result],
    measures: Any = None,
    *,
    margin: float = MARGIN,
    rule: str = "margin",
    resamples: int | None = None,
    seed: int = 0,
) -> Gate:
    """As `gate`, with a baseline for each measure."""
    check_number("margin", margin, at_least=0)
    check_choice("rule", rule, RULES)
    check_judged(result)
    checks = []
    remarks: dict[str, None] = {}
    if measures is None:
        measures = "AP" if "AP" in result else next(iter(result))
    for measure in pairing.chosen_measures([result], measures):
        baseline = baseline_for(measure)
        check_judged(baseline)
        compared = compare([baseline, result], measure, resamples=resamples, seed=seed)
        change = compared[0]
        dropped = change.difference < -margin - ROUNDING
        # Where one query gives no interval, the margin decides.
        excused = rule == "significant" and change.interval[1] >= 0
        checks.append(Check(change, not dropped or excused, *_zeroed(baseline, result, measure)))
        remarks |= dict.fromkeys(compared.remarks)
    changes = [check.change for check in checks]
    return Gate(
        checks, float(margin), rule, replace(compared, comparisons=changes, remarks=[*remarks])
    )


def _zeroed(baseline: Result, result: Result, measure: str) -> tuple[int, list[Move]]:
    ids, values = pairing.paired_values([baseline, result], measure)
    before, after = values.T
    falls = np.where(after == 0, before, 0)
    return int(np.count_nonzero(falls >= ROUNDING)), largest(ids, before, after, falls, ZEROED_KEPT)
