"""`parent=`: the document that each chunk belongs to."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from meanap.core.errors import InputError, quote
from meanap.core.strings import Strings
from meanap.io.files import is_path, open_input
from meanap.io.tables import holds_table, is_frame, read_table
from meanap.ranking.formats.roles import USUAL
from meanap.ranking.rows import Rows

COLUMNS = {
    "chunk": ["chunk_id", "id"],
    "parent": ["parent_id", "doc", "document_id", *USUAL["doc"]],
}


class Parents(NamedTuple):
    """Distinct chunks, and the document of each."""

    chunks: Strings
    documents: Strings

    def of(self, rows: Rows, source: str) -> Strings:
        """The document of each row's chunk."""
        index = rows.docs.index_in(self.chunks)
        if (index < 0).any():
            query, chunk = map(quote, rows.name_row(int(index.argmin())))
            raise InputError(
                f"{source}: chunk {chunk} of query {query} is not in parent. Add its document."
            )
        return self.documents.take(index)


def load_parents(source: Any) -> Parents:
    """From a mapping, a JSON object, or a table with the columns `chunk` and `parent`."""
    if isinstance(source, Parents):
        return source
    if is_path(source):
        with open_input(source) as file:
            is_mapping = file.head.lstrip().startswith(b"{") and not holds_table(file, COLUMNS)
            return load_parents(file.json(dict)) if is_mapping else _of_table(file)
    if is_frame(source):
        return _of_table(source)
    if not hasattr(source, "items"):
        raise InputError("parent must map each chunk's id to its document's id.")
    pairs = source if isinstance(source, Mapping) else dict(source.items())
    return _distinct(Strings.of(pairs), Strings.of(pairs.values()))


def _of_table(source: Any) -> Parents:
    table = read_table(source, COLUMNS, name="parent")
    return _distinct(table.strings("chunk"), table.strings("parent"))


def _distinct(chunks: Strings, documents: Strings) -> Parents:
    codes, distinct = chunks.factorize()
    if len(distinct) == len(chunks):
        return Parents(chunks, documents)
    document, names = documents.factorize()
    its_document = document[: len(distinct)].copy()
    its_document[codes] = document
    if (clash := its_document[codes] != document).any():
        chunk = quote(chunks[int(clash.argmax())])
        raise InputError(f"parent names the chunk {chunk} twice, with two documents. Keep one.")
    return Parents(distinct, names.take(its_document))
