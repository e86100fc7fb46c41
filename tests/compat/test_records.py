"""`meanap.evaluate` on what ir_measures and ir_datasets yield."""

import ir_measures
import pytest
from ir_measures import AP, RR, nDCG

import meanap

MEASURES = [AP(rel=2), RR, nDCG @ 10]


def assert_as_ir_measures(qrels, run):
    """Both are functions, since a generator can be read only once."""
    result = meanap.evaluate(qrels(), run(), MEASURES)
    expected = ir_measures.calc_aggregate(MEASURES, qrels(), run())
    assert {measure: result[measure] for measure in MEASURES} == pytest.approx(expected)


def rows(nested):
    return ((query, *pair) for query, docs in nested.items() for pair in docs.items())


def test_records_of_ir_measures(random_task):
    qrels, run = random_task(0)
    assert_as_ir_measures(
        lambda: (ir_measures.Qrel(*row) for row in rows(qrels)),
        lambda: [ir_measures.ScoredDoc(*row) for row in rows(run)],
    )


def test_records_of_ir_datasets(random_task, monkeypatch, tmp_path):
    monkeypatch.setenv("IR_DATASETS_HOME", str(tmp_path))
    formats = pytest.importorskip("ir_datasets.formats")
    qrels, run = random_task(1)
    assert_as_ir_measures(
        lambda: (formats.TrecQrel(*row, "0") for row in rows(qrels)),
        lambda: (formats.GenericScoredDoc(*row) for row in rows(run)),
    )
