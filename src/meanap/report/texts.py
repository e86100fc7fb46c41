"""Looks up the text of some queries or documents."""

import os
from collections.abc import Collection, Iterator, Mapping
from itertools import chain
from typing import Any

from meanap.core.errors import InputError, sample
from meanap.core.ids import id_text
from meanap.io.files import Input, decode, is_path, open_input
from meanap.io.names import named
from meanap.io.tables import holds_table, is_frame, open_table
from meanap.ranking.formats.roles import ROLES

TEXTS = ["text", "contents", "content", "body", "passage", "description", "query", "question"]
TITLES = ["title", "name"]
MAX_LENGTH = 160


def read_texts(source: Any, role: str, wanted: Collection[str]) -> dict[str, str]:
    """The start of the text of each `wanted` id that the source has; `role` is `query` or `doc`.

    The source is a mapping, a table, or a file with an id, a tab and the text on each line.
    """
    if source is None or not wanted:
        return {}
    ids = [f"{role}_id", "id", *ROLES[role], role]
    texts = {key: clipped(text) for key, text in _pairs(source, ids, wanted) if key in wanted}
    if not texts:
        name = os.fspath(source) if is_path(source) else f"The {role} texts"
        raise InputError(
            f"{name} has no text for any {role} shown, such as {sample(wanted)}. Give a table with "
            "the columns id and text, or lines of an id, a tab and the text."
        )
    return texts


def clipped(text: str) -> str:
    """On one line, and no longer than a table can show."""
    line = " ".join(text[: 4 * MAX_LENGTH].split())
    return line if len(line) <= MAX_LENGTH else line[: MAX_LENGTH - 1] + "…"


def _pairs(source: Any, ids: list[str], wanted: Collection[str]) -> Iterator[tuple[str, str]]:
    roles = {"id": ids, "text": [name for name in TEXTS + TITLES if name not in ids]}
    if is_path(source) and not os.path.isdir(source):
        with open_input(source) as file:
            if holds_table(file, roles) or file.extension == ".csv":
                yield from _of_table(file, roles, wanted)
            elif file.head.lstrip().startswith(b"{"):
                yield from _of_mapping(file.json(dict))
            else:
                yield from _of_lines(file)
    elif hasattr(source, "items") and not is_frame(source):
        yield from _of_mapping(source)
    else:
        yield from _of_table(source, roles, wanted)


def _of_mapping(texts: Mapping[Any, Any]) -> Iterator[tuple[str, str]]:
    """A text may be a record with a title, as in BEIR."""
    for key, text in texts.items():
        parts = map(text.get, TITLES + TEXTS) if isinstance(text, Mapping) else [text]
        yield id_text(key), ": ".join(str(part) for part in parts if part)


def _of_lines(file: Input) -> Iterator[tuple[str, str]]:
    rest = b""
    for chunk in chain(file.chunks(1 << 24), [b"\n"]):
        whole, _, rest = (rest + chunk).replace(b"\r", b"\n").rpartition(b"\n")
        for line in decode(whole, file.name).split("\n"):
            key, _, text = line.strip().partition("\t" if "\t" in line else " ")
            yield _unquoted(key.strip()), _unquoted(text)


def _unquoted(cell: str) -> str:
    return cell[1:-1].replace('""', '"') if cell[:1] == cell[-1:] == '"' else cell


def _of_table(
    source: Any, roles: dict[str, list[str]], wanted: Collection[str]
) -> Iterator[tuple[str, str]]:
    import pyarrow as pa
    import pyarrow.compute as pc

    sheet = open_table(source, roles, name="The texts")

    def first(names: list[str], taken: str | None = None) -> list[str]:
        found = (column for name in names for column in named(sheet.names, [name]))
        return [column for column in found if column != taken][:1]

    [key] = first(roles["id"]) or [name for name in sheet.names if name][:1] or [""]
    others = [name for name in sheet.names if name and name != key]
    columns = first(TITLES, key) + first(TEXTS, key) or others[:1]
    if columns:
        yield key, columns[0]  # Without a header, the first row was taken for one.
        table = sheet.read({"": key} | {name: name for name in columns})
        shown = pc.is_in(table.text(""), pa.array([*wanted], pa.large_string()))
        table = table.take(pc.indices_nonzero(shown).to_numpy())
        cells = (table.text(name, missing="").to_pylist() for name in ["", *columns])
        for own, *parts in zip(*cells, strict=True):
            yield own, ": ".join(filter(None, parts))
