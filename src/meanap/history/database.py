"""The SQLite file of a history: its schema, and transactions that never harm another file."""

import sqlite3
import threading
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from meanap.core.errors import InputError

VERSION = 1
APPLICATION_ID = int.from_bytes(b"mnap")
WAIT_SECONDS = 120

SCHEMA = """CREATE TABLE entries (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    time TEXT NOT NULL,
    details TEXT NOT NULL,
    checksum INTEGER NOT NULL,
    result BLOB NOT NULL
)"""

# Closing any handle of a file drops all of a process's locks on it, so threads take turns.
_TURN = threading.Lock()


class Row(NamedTuple):
    """An entry without its result. `details` is JSON."""

    id: int
    name: str
    time: str
    details: str


def _checksum(name: str, time: str, details: str, result: bytes) -> int:
    return zlib.crc32(result, zlib.crc32(f"{name}\n{time}\n{details}".encode()))


def damaged(path: Path, cause: object) -> InputError:
    """The error for a history that cannot be trusted."""
    return InputError(
        f"{path} is damaged ({cause}) and was left as it is. "
        "Restore it from a copy, or choose another file with --store."
    )


def _check_identity(path: Path, application: int, version: int) -> None:
    if application != APPLICATION_ID:
        raise InputError(
            f"{path} is not a meanap history and was left as it is. "
            "Choose another file with --store."
        )
    if version > VERSION:
        raise InputError(
            f"{path} was written by a newer meanap (schema {version}) and was left as it is. "
            "Upgrade meanap to use it."
        )


def _check_header(path: Path) -> None:
    """Look before SQLite does, which would recover or checkpoint another program's database."""
    if not path.is_file():
        raise InputError(f"{path} is not a file. Give a history's file, such as history.db.")
    with open(path, "rb") as file:
        if header := file.read(100):
            _check_identity(path, int.from_bytes(header[68:72]), int.from_bytes(header[60:64]))


@contextmanager
def _transaction(path: Path, *, write: bool = False) -> Iterator[sqlite3.Connection]:
    # Readers open it for writing too, so that they can undo what a killed writer left half done.
    address = f"{path.resolve().as_uri()}?mode={'rwc' if write else 'rw'}"
    try:
        with _TURN:
            if path.exists():
                _check_header(path)
            elif write:
                path.parent.mkdir(parents=True, exist_ok=True)
            with closing(sqlite3.connect(address, WAIT_SECONDS, uri=True)) as connection:
                connection.execute("PRAGMA synchronous = EXTRA")
                connection.execute("BEGIN IMMEDIATE" if write else "BEGIN")
                yield connection
                connection.commit()
    except (sqlite3.Error, OSError, UnicodeDecodeError) as error:
        kind = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_ERROR) & 0xFF
        faults = sqlite3.SQLITE_ERROR, sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB
        if kind in faults and not isinstance(error, OSError):
            raise damaged(path, error) from None
        raise InputError(
            f"Cannot use {path}: {getattr(error, 'strerror', error)}. "
            "Check its permissions, its disk's room, and that no other program holds it."
        ) from None


def _is_new(connection: sqlite3.Connection, path: Path) -> bool:
    application, version, changes = (
        connection.execute(f"PRAGMA {name}").fetchone()[0]
        for name in ("application_id", "user_version", "schema_version")
    )
    if changes:
        _check_identity(path, application, version)
    return not changes


def _sound_rows(connection: sqlite3.Connection, path: Path) -> list[Row]:
    if (verdict := connection.execute("PRAGMA quick_check(1)").fetchone()[0]) != "ok":
        raise damaged(path, verdict.splitlines()[-1])
    rows = []
    query = (
        "SELECT id, name, time, details, checksum, CAST(result AS BLOB) FROM entries ORDER BY id"
    )
    for id, name, time, details, checksum, result in connection.execute(query):
        if checksum != _checksum(name, time, details, result):
            raise damaged(path, f"entry {id} fails its checksum")
        rows.append(Row(id, name, time, details))
    return rows


def rows(path: Path) -> list[Row]:
    """Every entry, oldest first, once the whole file has proved sound."""
    if not path.exists():
        return []
    with _transaction(path) as connection:
        return [] if _is_new(connection, path) else _sound_rows(connection, path)


def result(path: Path, id: int) -> bytes:
    """The saved result of an entry."""
    with _transaction(path) as connection:
        found = connection.execute("SELECT result FROM entries WHERE id = ?", [id]).fetchone()
    try:
        return zlib.decompress(found[0] if found else b"")
    except zlib.error:
        raise damaged(path, f"entry {id} cannot be read") from None


def append(path: Path, name: str, details: str, result: bytes) -> Row:
    """Add an entry, which is on disk when this returns. A missing file is created."""
    packed = zlib.compress(result, 1)
    if not rows(path):
        # On its own, so that the header is the first thing that reaches a new file.
        with _transaction(path, write=True) as connection:
            if _is_new(connection, path):
                connection.execute(f"PRAGMA application_id = {APPLICATION_ID}")
                connection.execute(f"PRAGMA user_version = {VERSION}")
                connection.execute(SCHEMA)
    with _transaction(path, write=True) as connection:
        (time,) = connection.execute("SELECT strftime('%Y-%m-%dT%H:%M:%SZ', 'now')").fetchone()
        added = connection.execute(
            "INSERT INTO entries VALUES (NULL, ?, ?, ?, ?, ?)",
            [name, time, details, _checksum(name, time, details, packed), packed],
        )
    return Row(added.lastrowid or 0, name, time, details)
