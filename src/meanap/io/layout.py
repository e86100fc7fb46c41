"""Where a table's header is and what separates its fields, told from its first rows."""

import csv
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import islice

from meanap.io.names import Choices, Roles, known_names, plain

# A space stands for any run of spaces and tabs.
SEPARATORS = "\t,;| "
SEARCHED_ROWS = 40

_LINE = re.compile(rb"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_DECLARATION = re.compile(r'"?sep=([\t -~])"?[\s,;]*', re.IGNORECASE)
_NUMBER = re.compile(r"[-+]?[\d.,]*\d(e[-+]?\d+)?", re.IGNORECASE)


@dataclass(frozen=True)
class Layout:
    """The shape of a text table. Rows start at byte `start`, below the line `header`."""

    separator: str
    names: list[str]
    start: int
    rows_above: int
    header: bytes


def roles_named(row: Sequence[str], known: Mapping[str, str]) -> int:
    """How many roles a row's cells name."""
    return len({known[name] for name in map(plain, row) if name in known})


def header_index(rows: Sequence[Sequence[str]], known: Mapping[str, str]) -> int:
    """Which row is the header: the one that names most roles, or else the first full one."""
    named = [roles_named(row, known) for row in rows]
    filled = [sum(map(bool, row)) for row in rows]
    if any(named):
        return max(range(len(rows)), key=lambda index: (named[index], filled[index] > 1))
    usual = Counter(filter(None, filled)).most_common(1)
    # The header of a saved index is empty.
    return next((i for i, n in enumerate(filled) if usual and n >= max(2, usual[0][0] - 1)), 0)


def find_layout(head: bytes, known: Mapping[str, str]) -> Layout:
    """The layout under which a text's first lines best show a header with `known` names."""
    raw = _top_lines(head)
    lines = [line.decode(errors="replace").rstrip("\r\n") for line in raw]
    separators = SEPARATORS
    if declared := _DECLARATION.fullmatch(lines[0]):
        separators, lines[0] = declared[1], ""

    def fit(separator: str) -> tuple[tuple[int, bool], Layout]:
        rows = [_fields(line, separator) for line in lines]
        index = header_index(rows, known)
        names = rows[index]
        below = next((row for row in rows[index + 1 :] if any(row)), names)
        # Either the header or the rows alone may end in a separator.
        if not any(names[len(below) :] + below[len(names) :]):
            names = (names + [""] * len(below))[: len(below)]
        # Words of a title are no header, unless rows of as many words follow.
        sound = len(names) > 1 and (separator != " " or len(names) == len(below))
        start = sum(map(len, raw[: index + 1]))
        layout = Layout(separator, names, start, index + 1, raw[index])
        return (roles_named(names, known) * (sound or separator != " "), sound), layout

    return max(map(fit, separators), key=lambda candidate: candidate[0])[1]


def has_header(head: bytes, roles: Roles, columns: Choices | str | None = None) -> bool:
    """Whether a text's first lines hold a header that names at least two of the roles.

    >>> roles = {"query": ["query_id"], "doc": ["corpus_id"]}
    >>> has_header(b"query-id corpus-id\\n1 a\\n", roles), has_header(b"query 0 doc 1\\n", roles)
    (True, False)
    """
    known = known_names(roles, columns)
    top = plain(b"".join(_top_lines(head)).decode(errors="replace"))
    if len({role for name, role in known.items() if name in top}) < 2:
        return False
    layout = find_layout(head, known)
    by_spaces = layout.separator in " \t"
    comment = by_spaces and "".join(layout.names).startswith("#")
    numbers = by_spaces and any(map(_NUMBER.fullmatch, layout.names))
    return roles_named(layout.names, known) > 1 and not (comment or numbers)


def is_plainly_table(head: bytes, extension: str) -> bool:
    """Whether a CSV or TSV file is a table even though its header, if any, has no known names."""
    if extension not in (".csv", ".tsv"):
        return False
    layout = find_layout(head, {})
    only_words = not re.search(rb"^\s*#|\d", layout.header)
    return layout.separator in ",;" or (only_words and len(layout.names) > 1)


def _top_lines(head: bytes) -> list[bytes]:
    return [line[0] for line in islice(_LINE.finditer(head), SEARCHED_ROWS)] or [b""]


def _fields(line: str, separator: str) -> list[str]:
    if separator == " ":
        line = line.replace("\t", " ").strip()
    reader = csv.reader([line], delimiter=separator, skipinitialspace=True)
    return [field.strip() for field in next(reader)]
