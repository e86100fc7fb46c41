"""Tables as text, JSON, CSV, Markdown or LaTeX. Users' text stays text in each."""

import csv
import io
import json
import math
import re
from collections.abc import Callable, Sequence

from meanap.core.errors import check_choice
from meanap.core.table import Cell, Marked, Table, Tabular, printable, show

_MARKDOWN_SYNTAX = re.compile(r"[\\`*\[\]<>|&~$]|(?<![^\W_])[_@#]|_(?![^\W_])")
_LATEX_TEXT = str.maketrans(
    {character: "\\" + character for character in "&%$#_{}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "[": "{[}",
        "*": "{*}",
    }
)


def _csv_cell(cell: Cell) -> str | float | None:
    if isinstance(cell, Marked):
        return _csv_cell(cell.value)
    if isinstance(cell, str):
        text = printable(cell)
        # A spreadsheet would run these as formulas.
        return "'" + text if text.lstrip().startswith(("=", "+", "-", "@")) else text
    return None if isinstance(cell, float) and math.isnan(cell) else cell


def as_csv(table: Table) -> str:
    """CSV with numbers at full precision."""
    out = io.StringIO()
    writer = csv.writer(out, lineterminator="\n")
    writer.writerows(map(_csv_cell, row) for row in [table.columns, *table.rows])
    return out.getvalue().removesuffix("\n")


def _markdown_cell(cell: Cell) -> str:
    text = _MARKDOWN_SYNTAX.sub(r"\\\g<0>", show(cell))
    return f"**{text}**" if isinstance(cell, Marked) and cell.best else text


def as_markdown(table: Table) -> str:
    """A pipe table, with the best values in bold and a star on the significant."""
    rule = ["---:" if right else ":---" for right in table.numeric()]
    header, *body = (list(map(_markdown_cell, row)) for row in [table.columns, *table.rows])
    lines = [f"| {' | '.join(cells)} |" for cells in [header, rule, *body]]
    return "\n".join([f"**{_markdown_cell(table.title)}**", "", *lines] if table.title else lines)


def _latex_cell(cell: Cell) -> str:
    if not isinstance(cell, Marked):
        return show(cell).translate(_LATEX_TEXT)
    text = rf"\textbf{{{show(cell.value)}}}" if cell.best else show(cell.value)
    return text + "$^{*}$" * cell.significant


def as_latex(table: Table) -> str:
    """A booktabs tabular, with the best values in bold and a star on the significant."""

    def line(cells: Sequence[Cell]) -> str:
        return " & ".join(map(_latex_cell, cells)) + r" \\"

    alignment = "".join("r" if right else "l" for right in table.numeric())
    title = [f"% {show(table.title)}"] if table.title else []
    head = [rf"\begin{{tabular}}{{{alignment}}}", r"\toprule", line(table.columns), r"\midrule"]
    return "\n".join([*title, *head, *map(line, table.rows), r"\bottomrule", r"\end{tabular}"])


_WRITERS: dict[str, Callable[[Table], str]] = {
    "table": str,
    "markdown": as_markdown,
    "latex": as_latex,
}


def render(result: Tabular, format: str = "table") -> str:
    """A result as `table`, `json`, `csv`, `markdown` or `latex`. CSV holds the main table alone."""
    check_choice("format", format, ["json", "csv", *_WRITERS])
    if format == "json":
        return json.dumps(result.to_dict(), allow_nan=False)
    if format == "csv":
        return as_csv(result.tables()[0])
    return "\n\n".join(map(_WRITERS[format], result.tables()))
