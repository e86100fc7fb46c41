"""Walks from a result's conventions to each tool's, one at a time, and lists what moved."""

import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

from meanap.core.conventions import Preset
from meanap.core.errors import InputError, quote
from meanap.core.result import defined
from meanap.core.table import DIGITS, Cell, Table, Tabular, show

SAME = 1e-12
# Tools that compute in 32 bits are no closer than this, whatever they print.
FINEST = 1e-7
_NUMBER = re.compile(r"(?=[.,]?\d)(\d{0,3})(?:[.,](\d{0,30}))?(?:e-(\d{1,2}))? ?(%?)", re.ASCII)

Rules = Mapping[str, Any]


class Target(NamedTuple):
    """A number as it was typed, and how far off its rounding may leave it."""

    typed: str
    value: float
    tolerance: float

    @classmethod
    def of(cls, value: Any) -> "Target":
        """A number above 1 is a percentage.

        >>> Target.of("43.10")[1:]
        (0.431, 5e-05)
        """
        typed = str(value).strip().lower()
        if parts := _NUMBER.fullmatch(typed):
            whole, decimals, exponent, percent = parts.groups("")
            units, places = int(whole + decimals), len(decimals) + int(exponent or 0)
            places += 2 * bool(percent or units > 10**places)
            if units <= 10**places:
                return cls(typed, units / 10**places, max(0.5 / 10**places, FINEST))
        raise InputError(f"The value is {quote(value)}. Give a number such as 0.43 or 43.1%.")

    def fits(self, value: float) -> bool:
        """Whether a value prints as this number."""
        return abs(value - self.value) <= self.tolerance + SAME


class Scorer(Protocol):
    """One input under any conventions. `rules` are the result's, in the order to change them."""

    label: str
    rules: Rules

    def presets(self) -> Iterable[tuple[Preset, Rules]]:
        """Each number that a tool reports, as the rules that give it."""

    def score(self, rules: Rules) -> float:
        """The mean under these rules."""

    def describe(self, rule: str, setting: Any) -> tuple[str, str]:
        """A convention as an option, and in words."""

    def hints(self, target: Target) -> Iterable[str]:
        """Sentences on what else would give a number that no tool gives."""


class Change(NamedTuple):
    """How far one convention moves the number, after those before it."""

    convention: str
    meaning: str
    amount: float

    @property
    def size(self) -> str:
        """The amount with its sign, however small."""
        digits = f"{self.amount:+.{DIGITS}f}"
        return digits if float(digits) else f"{self.amount:+.0e}"

    def __str__(self) -> str:
        return f"{self.convention}: {self.meaning} ({self.size})"


@dataclass(frozen=True)
class Match:
    """Tools that give one `value` for the same reasons. The `changes` sum to the gap."""

    presets: list[Preset]
    value: float
    changes: tuple[Change, ...]

    @property
    def tools(self) -> list[str]:
        return [preset.name for preset in self.presets]

    @property
    def differences(self) -> list[str]:
        """The conventions that account for the gap, in words."""
        return list(map(str, self.changes))

    def to_dict(self) -> dict[str, Any]:
        return {
            "tools": self.tools,
            "value": defined(self.value),
            "differences": self.differences,
            "amounts": [change.amount for change in self.changes],
        }


def _walk(scorer: Scorer, goal: Rules) -> tuple[float, tuple[Change, ...]]:
    rules, changes = dict(scorer.rules), []
    value = scorer.score(rules)
    for rule in scorer.rules:
        if goal[rule] != rules[rule]:
            rules[rule] = goal[rule]
            moved = scorer.score(rules)
            if abs(moved - value) > SAME:
                changes.append(Change(*scorer.describe(rule, goal[rule]), moved - value))
            value = value if math.isnan(moved) and rules != goal else moved
    return value, tuple(changes)


class Reconciliation(Tabular):
    """The `matches` for a value among `every` tool's number, beside the result's `own`."""

    def __init__(self, scorer: Scorer, target: Target | None) -> None:
        self.label, self.target, self.own = scorer.label, target, scorer.score(scorer.rules)
        by_reasons: dict[tuple[str, ...], Match] = {}
        for preset, rules in scorer.presets():
            value, changes = _walk(scorer, rules)
            if not math.isnan(value):
                match = by_reasons.setdefault(tuple(map(str, changes)), Match([], value, changes))
                match.presets.extend([preset] * (preset not in match.presets))
        self.every = sorted(
            by_reasons.values(), key=lambda m: (round(abs(m.value - self.own), 12), len(m.changes))
        )
        self.matches = [match for match in self.every if not target or target.fits(match.value)]
        self.hints = list(scorer.hints(target)) if target and not self.matches else []

    @property
    def verdict(self) -> str:
        """What gives the value and why, in a sentence; nothing without a value."""
        if self.target is None:
            return ""
        typed = self.target.typed
        if not self.matches:
            return f"No match: no tool's conventions give {typed} on this input."
        if not self.matches[0].changes:
            return f"There is no gap: {show(self.own)} is {typed} to the digits typed."
        largest = max(self.matches[0].changes, key=lambda change: abs(change.amount))
        mostly = "mostly " * (len(self.matches[0].changes) > 1)
        return f"The gap from {show(self.own)} to {typed} is {mostly}because {largest.meaning}."

    def tables(self) -> list[Table]:
        listed = self.matches or self.every
        rows: list[list[Cell]] = [
            [match.value, match.value - self.own, ", ".join(match.tools), why or "no difference"]
            for match in listed
            for why in [", ".join(f"{each.convention} {each.size}" for each in match.changes)]
        ]
        meanings = {each.convention: each.meaning for match in listed for each in match.changes}
        sentences = [[sentence] for sentence in (self.verdict, *self.hints) if sentence]
        title = f"{self.label} is {show(self.own)} here. Under each tool's conventions"
        tables = [
            Table(["convention", "meaning"], list(meanings.items())),
            Table(["verdict"], sentences),
        ]
        main = Table(["value", "gap", "tools", "why"], rows, title)
        return [main, *(table for table in tables if table.rows)]

    @property
    def notes(self) -> list[str]:
        presets = (preset for match in self.matches or self.every for preset in match.presets)
        return list(dict.fromkeys(note for preset in presets for note in preset.notes))

    def to_dict(self) -> dict[str, Any]:
        return {
            "format": 1,
            "measure": self.label,
            "own": defined(self.own),
            "matches": [match.to_dict() for match in self.matches],
            "verdict": self.verdict,
            "hints": self.hints,
            "notes": self.notes,
        }
