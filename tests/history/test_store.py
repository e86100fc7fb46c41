import json
import subprocess
from datetime import UTC, datetime

import pytest

import meanap


def test_an_entry_holds_the_result_and_where_it_came_from(store, ranked, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.org"]
    subprocess.run([*git, "init", "-q"], check=True)
    assert store.track(ranked(1)).commit is None
    subprocess.run([*git, "commit", "-qm", "First", "--allow-empty"], check=True)
    result = ranked(1, 2, rel=1)
    store.track(result, "it's; DROP", tags={"model": "bm25"})
    (entry,) = store.entries("it's; DROP")
    assert entry.commit == subprocess.check_output([*git, "rev-parse", "HEAD"], text=True).strip()
    assert (entry.tags, entry.summary) == (["model=bm25"], {"AP": 0.75, "P@1": 0.5})
    assert (entry.fingerprint, entry.settings) == (result.fingerprint, result.settings)
    assert datetime.fromisoformat(entry.time).tzinfo == UTC
    assert entry.load().per_query["AP"] == result.per_query["AP"]


def test_the_trend_marks_significant_changes_and_new_judgments_per_name(store, ranked):
    store.track(ranked(2, 2, 3, 2), "search")
    store.track(ranked(5), "other")
    store.track(ranked(1, 1, 1, 1), "search")
    store.track(ranked(1, 1, 1, 2), "search")
    store.track(ranked(1, 1, 1, 2, grade=2), "search", reset=True)
    points = store.trend().points
    assert [p.change and p.change.significant for p in points] == [None, None, True, False, None]
    assert [p.rupture for p in points] == [None] * 4 + ["judgments"]
    assert "0.5417*" in repr(store.trend("search"))
    assert "reset, new judgments" in repr(store.trend("search"))


def test_the_trend_follows_a_measure_that_only_some_entries_have(store, ranked):
    for measures in ("AP", "AP,RR", "RR"):
        store.track(ranked(1, 2, measures=measures))
    points = store.trend(measure="mrr").points
    assert [(p.value, bool(p.change)) for p in points] == [(None, 0), (0.75, 0), (0.75, 1)]
    with pytest.raises(meanap.InputError, match="No entry has 'P@3'"):
        store.trend(measure="P@3")


def test_export_writes_every_result(store, ranked, tmp_path):
    store.track(ranked(1, 4), tags="first")
    store.trend().export(tmp_path / "out")
    assert json.loads((tmp_path / "out/history.json").read_text())["entries"][0]["tags"] == [
        "first"
    ]
    assert meanap.load_result(tmp_path / "out/result-1.json").per_query["AP"] == {"0": 1, "1": 0.25}


def test_what_cannot_be_tracked_leaves_no_file(store, ranked):
    with pytest.raises(meanap.InputError, match="No document of 'run' is judged"):
        store.track(meanap.evaluate([["a"]], [["A"]]))
    with pytest.raises(meanap.InputError, match="name cannot be"):
        store.track(ranked(1), " ")
    with pytest.raises(meanap.InputError, match="There is no history"):
        store.trend()
    assert not store.path.parent.exists()
