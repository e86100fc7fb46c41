"""`meanap.history.Store`."""

import json
import subprocess
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from meanap.analysis import bootstrap
from meanap.analysis.saving import as_result, encode, stored_form
from meanap.core.errors import InputError, quote, sample, suggestion
from meanap.core.result import Result, defined
from meanap.core.table import printable
from meanap.history import database, regression
from meanap.history.entries import Entry
from meanap.history.trends import Trend
from meanap.io.files import FilePath

DEFAULT_PATH = ".meanap/history.db"


def current_commit() -> str | None:
    """The commit that is checked out in the working directory, if git knows one."""
    try:
        asked = subprocess.run(["git", "rev-parse", "HEAD"], capture_output=True, check=True)
    except (OSError, subprocess.CalledProcessError):
        return None
    return asked.stdout.decode().strip()


class Store:
    """A history of results in one SQLite file, which the first `track` creates.

    Many processes may write to it at once. A file that is not a sound history of this or an
    earlier release is refused and never changed.
    """

    def __init__(self, path: FilePath = DEFAULT_PATH) -> None:
        self.path = Path(path)

    def __repr__(self) -> str:
        return f"Store({str(self.path)!r})"

    def track(
        self,
        result: Any,
        name: str | None = None,
        *,
        tags: Iterable[str] = (),
        commit: str | None = None,
        reset: bool = False,
    ) -> Entry:
        """Record a result, or the one saved at a path, under a name: by default its own.

        `commit` defaults to git's HEAD. With `reset`, the gate forgets the name's earlier entries.
        """
        result = as_result(result)
        name = result.name if name is None else name
        if not isinstance(name, str) or not name.strip() or printable(name) != name:
            raise InputError(f"name cannot be {quote(name)}. Give plain text, such as search.")
        regression.check_judged(result)
        stored = stored_form(result)
        if result.task == "detection":
            # Kept, so that trends and gates need not resample every earlier entry.
            images = bootstrap.all_images([result])
            draws = bootstrap.resampled(result, "AP", images, bootstrap.RESAMPLES, 0)
            stored.measures["AP"].draws = draws.tolist()
        details = {
            "commit": current_commit() if commit is None else str(commit),
            "tags": _tag_list(tags),
            "reset": bool(reset),
            "task": result.task,
            "summary": {measure: defined(result[measure]) for measure in result},
            "fingerprint": result.fingerprint,
            "settings": result.settings,
            "counts": result.counts,
        }
        return self._entry(database.append(self.path, name, json.dumps(details), encode(stored)))

    def _entry(self, row: database.Row) -> Entry:
        return Entry(self.path, row.id, row.name, row.time, **json.loads(row.details))

    def entries(self, name: str | None = None) -> list[Entry]:
        """The entries of one name or of all, oldest first."""
        return [self._entry(row) for row in database.rows(self.path) if name in (None, row.name)]

    def _existing(self, name: str | None) -> list[Entry]:
        if entries := self.entries(name):
            return entries
        if names := list(dict.fromkeys(entry.name for entry in self.entries())):
            raise InputError(
                f"{self.path} has no entry named {quote(name)}, only {sample(names, 10)}."
                + (suggestion(str(name), names) or " Record one with meanap track.")
            )
        raise InputError(
            f"There is no history in {self.path}. Record a result with meanap track, "
            "or give the right file with --store."
        )

    def trend(self, name: str | None = None, measure: Any = None) -> Trend:
        """The entries, each tested against the one before it; by default on its first measure."""
        return Trend.of(self._existing(name), measure)

    def gate(self, result: Any, name: str, measures: Any = None, **options: Any) -> regression.Gate:
        """As `meanap.history.gate`, against the name's best entry since its last reset."""
        result, entries = as_result(result), self._existing(name)
        start = max((index for index, entry in enumerate(entries) if entry.reset), default=0)
        regression.check_judged(result)
        for entry in entries[start:]:
            regression.check_unchanged(entry, result)

        def best(measure: str) -> Result:
            rivals = [entry for entry in entries[start:] if entry.summary.get(measure) is not None]
            if not rivals:
                raise InputError(
                    f"No entry of {quote(name)} has {measure}. Track a run with -m '{measure}'."
                )
            return max(reversed(rivals), key=lambda entry: entry.summary[measure] or 0).load()

        return regression.gate_against(result, best, measures, **options)


def _tag_list(tags: Any) -> list[str]:
    if hasattr(tags, "items"):
        return [f"{key}={value}" for key, value in tags.items()]
    return [tags] if isinstance(tags, str) else list(map(str, tags or ()))
