import numpy as np
import pytest

import meanap
from meanap.ranking.formats import writing
from meanap.ranking.formats.writing import write_qrels, write_run


def test_a_run_is_written_in_the_order_that_it_is_scored_in(tmp_path):
    run = meanap.load_run({"q": {"a": 0.5, "é": 2, "b": 0.5}, "none": {}})
    write_run(run, tmp_path / "run.txt")
    lines = (tmp_path / "run.txt").read_text("utf-8").splitlines()
    assert lines == ["q Q0 é 1 2 run", "q Q0 b 2 0.5 run", "q Q0 a 3 0.5 run"]


@pytest.mark.parametrize("name", ["out.txt", "out.txt.gz", "out.json"])
def test_every_bit_reads_back(tmp_path, monkeypatch, name):
    monkeypatch.setattr(writing, "CHUNK_ROWS", 7)
    values = np.random.default_rng(0).normal(size=(5, 10)) * 10.0 ** np.arange(-45, 45, 9)
    nested = {f"q{q}": {f"d{d}": v for d, v in enumerate(row)} for q, row in enumerate(values)}
    for load, write in ((meanap.load_run, write_run), (meanap.load_qrels, write_qrels)):
        write(load(nested), tmp_path / name)
        assert load(tmp_path / name).to_dict() == nested


@pytest.mark.parametrize("name", ["run.txt", "run.json"])
def test_a_listed_run_keeps_its_order(tmp_path, name):
    write_run(meanap.load_run({"q": ["a", "b"]}), tmp_path / name)
    assert meanap.evaluate({"q": ["a"]}, tmp_path / name, "AP")["AP"] == 1


@pytest.mark.parametrize("ids", [("red shoes", "a"), ("q", "a\nb"), ("q", ""), ("#1", "a")])
def test_ids_that_trec_lines_cannot_hold_need_json(tmp_path, ids):
    run = meanap.load_run({"fine": {"x": 1.0}, ids[0]: {ids[1]: 1.0}})
    with pytest.raises(meanap.InputError, match=r"ends in \.json"):
        write_run(run, tmp_path / "run.txt")
    assert not list(tmp_path.iterdir())
    write_run(run, tmp_path / "run.json")
    assert meanap.load_run(tmp_path / "run.json").to_dict() == run.to_dict()
