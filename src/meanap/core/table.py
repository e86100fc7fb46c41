"""Plain tables: what every result shows of itself, as text and in a notebook."""

import math
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

DIGITS = 4
UNDEFINED = "-"
SHOWN_ROWS = 60

_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


@dataclass(frozen=True)
class Marked:
    """A number that a table sets off: the best of its column, or a significant difference."""

    value: float
    best: bool = False
    significant: bool = False


Cell = str | int | float | Marked | None


def printable(text: str) -> str:
    """Text with its control characters spelt out, so that it cannot steer a terminal."""
    return _CONTROLS.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def show(cell: Cell) -> str:
    """A cell as people read it.

    >>> show(0.59921), show(12), show(None), show(Marked(0.5, significant=True))
    ('0.5992', '12', '-', '0.5000*')
    """
    if isinstance(cell, Marked):
        return show(cell.value) + "*" * cell.significant
    if isinstance(cell, float):
        return UNDEFINED if math.isnan(cell) else f"{cell:z.{DIGITS}f}"
    return UNDEFINED if cell is None else printable(str(cell))


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(1 + (unicodedata.east_asian_width(character) in "WF") for character in text)


@dataclass(frozen=True)
class Table:
    """Named columns over rows of cells. NaN and None are undefined values."""

    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    title: str = ""

    def numeric(self) -> list[bool]:
        """Which columns hold numbers, and so align to the right."""
        return [
            any(isinstance(row[column], int | float | Marked) for row in self.rows)
            for column in range(len(self.columns))
        ]

    def shortened(self) -> "Table":
        """The first rows, and one that counts the rest."""
        if len(self.rows) <= SHOWN_ROWS:
            return self
        rest = [f"... {len(self.rows) - SHOWN_ROWS:,} more", *[""] * (len(self.columns) - 1)]
        return Table(self.columns, [*self.rows[:SHOWN_ROWS], rest], self.title)

    def __str__(self) -> str:
        columns = []
        for index, right in enumerate(self.numeric()):
            texts = [show(self.columns[index]), *(show(row[index]) for row in self.rows)]
            widths = [_width(text) for text in texts]
            widest = max(widths)
            pad = str.rjust if right else str.ljust
            padded = [pad(t, widest - w + len(t)) for t, w in zip(texts, widths, strict=True)]
            columns.append([padded[0], "-" * widest, *padded[1:]])
        lines = ["  ".join(line).rstrip() for line in zip(*columns, strict=True)]
        return "\n".join([show(self.title), *lines] if self.title else lines)

    def __repr__(self) -> str:
        return str(self.shortened())

    def _repr_html_(self) -> str:
        from html import escape

        sides = ["right" if right else "left" for right in self.numeric()]

        def line(tag: str, cells: Sequence[Cell]) -> str:
            parts = (
                f'<{tag} style="text-align: {side}">{escape(show(cell))}</{tag}>'
                for cell, side in zip(cells, sides, strict=True)
            )
            return f"<tr>{''.join(parts)}</tr>"

        caption = f"<caption>{escape(self.title)}</caption>" if self.title else ""
        body = "".join(line("td", row) for row in self.shortened().rows)
        head = line("th", self.columns)
        return f"<table>{caption}<thead>{head}</thead><tbody>{body}</tbody></table>"

    def to_frame(self) -> Any:
        """The table as a pandas DataFrame."""
        import pandas as pd

        rows = [[c.value if isinstance(c, Marked) else c for c in row] for row in self.rows]
        return pd.DataFrame(rows, columns=list(self.columns))


class Tabular:
    """Something that presents itself as tables with notes below, and as a dict for JSON."""

    def tables(self) -> list[Table]:
        """The tables to show, the main one first."""
        raise NotImplementedError

    def to_dict(self) -> dict[str, Any]:
        """Plain Python values, as the command line writes them in JSON."""
        raise NotImplementedError

    @property
    def notes(self) -> list[str]:
        """Sentences on what a reader of the tables should know."""
        return []

    def to_frame(self) -> Any:
        """The main table as a pandas DataFrame."""
        return self.tables()[0].to_frame()

    def __repr__(self) -> str:
        tables = "\n\n".join(map(repr, self.tables()))
        return "\n".join([tables, *map(printable, self.notes)])

    def _repr_html_(self) -> str:
        from html import escape

        notes = (f"<p>{escape(note)}</p>" for note in self.notes)
        return "".join([*(table._repr_html_() for table in self.tables()), *notes])
