import os
import signal
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

import meanap

WRITER = """
import sys
from pathlib import Path
from meanap.history import database
print("ready", flush=True)
input()
for index in range(10):
    print(database.append(Path(sys.argv[1]), sys.argv[2], str(index), b"result").id)
"""
# Dies with part of a large entry in the file, and the journal that can undo it.
KILLED = """
import os, signal, sqlite3, sys
from pathlib import Path
from meanap.history import database

class Dying(sqlite3.Connection):
    def commit(self):
        os.kill(os.getpid(), signal.SIGKILL) if self.total_changes else super().commit()

connect = sqlite3.connect
sqlite3.connect = lambda *given, **named: connect(*given, **named, factory=Dying)
database.append(Path(sys.argv[1]), "lost", "{}", os.urandom(8 << 20))
"""


def start(script, *arguments):
    return subprocess.Popen(
        [sys.executable, "-c", script, *arguments],
        env=os.environ | {"PYTHONPATH": str(Path(meanap.__file__).parents[1])},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    )


def test_eight_processes_that_create_one_history_lose_nothing(store):
    writers = {name: start(WRITER, store.path, name) for name in "abcdefgh"}
    for writer in writers.values():
        assert writer.stdout.readline() == "ready\n"
    for writer in writers.values():
        print(file=writer.stdin, flush=True)
    acknowledged = {
        (int(id), name, str(index))
        for name, writer in writers.items()
        for index, id in enumerate(writer.communicate()[0].split())
    }
    rows = meanap.history.database.rows(store.path)
    assert {(row.id, row.name, row.details) for row in rows} == acknowledged
    assert len(acknowledged) == 80


def test_eight_threads_lose_nothing(store, ranked):
    with ThreadPoolExecutor(8) as pool:
        added = list(pool.map(lambda rank: store.track(ranked(rank), commit=""), range(1, 25)))
    assert store.entries() == sorted(added, key=lambda entry: entry.id)


@pytest.mark.skipif(os.name == "nt", reason="needs SIGKILL")
@pytest.mark.parametrize("earlier", [0, 2])
def test_a_writer_killed_mid_write_costs_only_its_own_entry(earlier, store, ranked):
    kept = [store.track(ranked(1)) for _ in range(earlier)]
    writer = start(KILLED, store.path)
    writer.communicate()
    assert writer.returncode == -signal.SIGKILL
    assert store.path.stat().st_size > 1 << 20
    assert store.entries() == kept
    assert store.track(ranked(2)).load()["AP"] == 0.5


def execute(path, script):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(script)


def foreign(path):
    path.unlink()
    execute(path, "PRAGMA journal_mode = WAL; CREATE TABLE entries (x); PRAGMA user_version = 1")


def overwrite(path, start, data):
    content = path.read_bytes()
    path.write_bytes(content[:start] + data + content[start + len(data) :])


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (foreign, "not a meanap history"),
        (lambda path: path.write_text("q1 0 d1 1\n"), "not a meanap history"),
        (lambda path: execute(path, "PRAGMA user_version = 2"), r"newer meanap \(schema 2\)"),
        (lambda path: execute(path, "DROP TABLE entries"), "damaged"),
        (lambda path: execute(path, "UPDATE entries SET name = 'other'"), "checksum"),
        (lambda path: os.truncate(path, 5000), "damaged"),
        (lambda path: overwrite(path, 0, b"not SQLite"), "damaged"),
        (lambda path: overwrite(path, 4096, b"\xff" * 64), "damaged"),
        (lambda path: overwrite(path, 8150, b"\xff" * 8), "checksum"),
    ],
)
def test_a_foreign_newer_or_damaged_file_is_refused_and_untouched(spoil, message, store, ranked):
    store.track(ranked(1))
    spoil(store.path)
    before = {path: path.read_bytes() for path in store.path.parent.iterdir()}
    for use in (
        store.entries,
        lambda: store.track(ranked(1)),
        lambda: store.gate(ranked(1), "run"),
    ):
        with pytest.raises(meanap.InputError, match=message):
            use()
    assert {path: path.read_bytes() for path in store.path.parent.iterdir()} == before


def test_a_folder_is_no_history(store):
    store.path.mkdir(parents=True)
    with pytest.raises(meanap.InputError, match="is not a file"):
        store.entries()
