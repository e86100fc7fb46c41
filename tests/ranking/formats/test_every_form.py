"""One evaluation gives one result, whatever form its qrels and run are in."""

import json

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

import meanap

MEASURES = ["AP", "AP@3", "RR", "nDCG@5", "P@2"]
N_DOCS = 12


def case(seed):
    """Grades and tied scores for every query and document; a grade of 0 is not relevant."""
    rng = np.random.default_rng(seed)
    shape = rng.integers(1, 6), N_DOCS
    grades = rng.integers(1, 4, shape) * (rng.random(shape) < 0.3)
    grades[np.arange(shape[0]), rng.integers(0, N_DOCS, shape[0])] = 1
    return grades, rng.integers(-4, 8, shape) / 4, rng.random(shape) < 0.2


def long(matrix, name, keep=None):
    queries, docs = np.nonzero(np.ones(matrix.shape) if keep is None else keep)
    frame = pd.DataFrame({"user_id": queries, "item_id": docs, name: matrix[queries, docs]})
    return frame.sample(frac=1, random_state=0)


def ranked(scores):
    return [sorted(range(N_DOCS), key=lambda d: (row[d], str(d)), reverse=True) for row in scores]


def saved(path, save):
    save(path)
    return path


def table_forms(frame, folder):
    folder.mkdir()
    as_floats = frame.astype({"user_id": float, "item_id": float})
    records = frame.to_dict("records")
    yield from [frame, as_floats, frame.astype({"user_id": "category", "item_id": str})]
    yield from [pl.from_pandas(frame), pa.Table.from_pandas(frame), records, frame.to_dict("list")]
    yield frame.set_index(["user_id", "item_id"]).iloc[:, 0]
    yield frame.itertuples(index=False)
    yield saved(folder / "t.csv", lambda p: frame.to_csv(p, index=False))
    yield saved(folder / "t.tsv.gz", lambda p: frame.to_csv(p, sep="\t"))
    yield saved(folder / "eu.csv", lambda p: frame.to_csv(p, sep=";", decimal=","))
    yield saved(folder / "t.parquet", as_floats.to_parquet)
    yield saved(folder / "parts", lambda p: frame.to_parquet(p, partition_cols=["user_id"]))
    yield saved(folder / "t.jsonl", lambda p: frame.to_json(p, orient="records", lines=True))
    yield saved(folder / "t.json", lambda p: p.write_text(json.dumps(records)))
    yield saved(folder / "columns.json", frame.to_json)
    yield saved(folder / "t.xlsx", lambda p: frame.to_excel(p, startrow=2))


def list_forms(columns, folder):
    folder.mkdir()
    frame = pd.DataFrame(columns).rename_axis("query").reset_index()
    yield from [frame, pl.from_pandas(frame)]
    yield saved(folder / "t.csv", frame.to_csv)
    yield saved(folder / "t.parquet", frame.to_parquet)
    yield saved(folder / "t.jsonl", lambda p: frame.to_json(p, orient="records", lines=True))


def as_dicts(matrix, keep):
    return {q: {d: v for d, v in enumerate(row) if keep[q, d]} for q, row in enumerate(matrix)}


def values(*inputs, **options):
    per_query = meanap.evaluate(*inputs, measures=MEASURES, **options).per_query
    return {measure: per_query[measure] for measure in MEASURES}


@settings(max_examples=12)
@given(seed=st.integers(0, 1 << 30), excluding=st.booleans())
def test_every_form_gives_one_result(tmp_path_factory, seed, excluding):
    folder = tmp_path_factory.mktemp("forms")
    grades, scores, seen = case(seed)
    seen &= excluding
    options = {"exclude": sparse.csr_array(seen)} if excluding else {}
    qrels = as_dicts(grades, grades > 0)
    expected = values(qrels, as_dicts(scores, ~seen))

    top = ranked(scores)
    positions = np.argsort(top, axis=1) + 1
    padded = np.pad(top, ((0, 0), (0, 2)), constant_values=-1)
    for run in [
        *table_forms(long(scores, "score"), folder / "run"),
        *list_forms({"retrieved": top}, folder / "ranked"),
        *list_forms(
            {"retrieved": [list(range(N_DOCS))] * len(top), "scores": scores.tolist()},
            folder / "scored",
        ),
        long(-scores, "distance"),
        long(positions, "rank"),
        [(q, d, float(s)) for (q, d), s in np.ndenumerate(scores)],
        *(top, padded, padded.astype(np.int16), np.array(top).astype(str), pd.Series(top)),
        *(
            scores,
            np.asfortranarray(scores, np.float32),
            scores.tolist(),
            sparse.coo_array(scores + 2),
        ),
    ]:
        assert values(qrels, run, **options) == expected, run

    relevant = {"relevant": [list(q) for q in qrels.values()]}
    relevant["relevance"] = [list(map(int, q.values())) for q in qrels.values()]
    for truth in [
        *table_forms(long(grades, "label", grades > 0), folder / "qrels"),
        *list_forms(relevant, folder / "relevant"),
        *(sparse.csr_matrix(grades), sparse.csc_array(grades), grades.astype(float)),
    ]:
        assert values(truth, padded, **options) == expected, truth

    both = long(scores, "score").merge(long(grades, "relevance"))
    for table in [both, *list_forms(relevant | {"retrieved": top}, folder / "log")]:
        assert values(table, **options) == values(table, table, **options) == expected, table


@given(seed=st.integers(0, 1 << 30))
def test_every_form_of_ungraded_truth_and_of_exclusions(seed):
    grades, scores, _ = case(seed)
    flags = grades > 0
    ids = [np.flatnonzero(row) for row in flags]
    padded = np.array([np.pad(row, (0, N_DOCS + 1 - len(row)), constant_values=-1) for row in ids])
    pairs = long(grades, "timestamp", flags)
    forms = [flags, flags.astype(int), flags.astype(int).tolist(), ids, padded, pairs]
    forms += [pairs.groupby("user_id").item_id.apply(set), pairs.groupby("user_id").agg(list)]
    everything = np.ones(flags.shape)
    expected = values(as_dicts(flags, flags), scores), values(everything, as_dicts(scores, ~flags))
    for form in forms:
        assert (values(form, scores), values(everything, scores, exclude=form)) == expected, form


def test_the_records_of_ir_measures():
    ir_measures = pytest.importorskip("ir_measures")
    qrels = (ir_measures.Qrel("q", doc, 1) for doc in "ab")
    run = (ir_measures.ScoredDoc("q", doc, score) for doc, score in [("a", 1), ("x", 2)])
    assert meanap.evaluate(qrels, run)["AP"] == (1 / 2) / 2
