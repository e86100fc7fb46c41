import io
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest

from meanap import InputError, evaluate, load_qrels, load_run
from meanap.io import columns

EXAMPLES = Path(__file__).parents[3] / "examples" / "tables"
QRELS = {"q": {"a": 1, "c": 1}}
SCORED = pd.DataFrame({"qid": "q", "doc": ["a", "b", "c"], "score": [3, 2, 1], "label": [1, 0, 1]})
RUN = SCORED.drop(columns="label")
AP = (1 / 1 + 2 / 3) / 2


def noted(result, text):
    return any(text in note for note in result.notes)


def test_beir_qrels_equal_their_trec_form(reference_data):
    tsv, trec = (reference_data / f"ranking/beir/scifact.test.{e}" for e in ("tsv", "trec.txt"))
    assert load_qrels(tsv).to_dict() == load_qrels(trec).to_dict()


def test_ids_in_text_stay_text_and_floats_meet_integers(write):
    run = write("run.csv", "query,doc,score\n1,007,2\n1,7,1\n")
    assert evaluate(pd.DataFrame({"user": [1.0], "item": [7.0]}), run)["AP"] == 1 / 2


def test_score_decides_over_rank_and_a_note_says_so():
    agreeing = evaluate(QRELS, RUN.assign(rank=[1, 2, 3]).iloc[[1, 2, 0]])
    against = RUN.assign(rank=[2, 1, 3])
    assert agreeing["AP"] == evaluate(QRELS, against)["AP"] == AP
    assert not agreeing.notes
    assert noted(evaluate(QRELS, against), "'score' and 'rank' disagree on the order of 1 query")
    assert evaluate(QRELS, against, columns="score=rank")["AP"] == (1 / 2 + 2 / 3) / 2


def test_a_chosen_distance_ranks_the_lowest_first():
    run = RUN.assign(l2=[3, 1, 2])
    assert evaluate(QRELS, run, columns={"distance": "l2"})["AP"] == (1 / 2 + 2 / 3) / 2


def test_a_chosen_id_column_may_be_in_only_one_table():
    run = RUN.rename(columns={"qid": "shopper"})
    assert evaluate(SCORED, run, columns={"user": "shopper"})["AP"] == AP
    assert evaluate(QRELS, load_run(run, columns={"query": "shopper"}))["AP"] == AP


def test_ratings_need_a_level():
    ratings = SCORED.drop(columns="label").assign(rating=[5, 2, 4])
    with pytest.raises(InputError, match=r"ratings, from 2 to 5.* --rel"):
        evaluate(ratings, RUN)
    result = evaluate(ratings, rel=4)
    assert result["AP"] == evaluate(ratings, RUN, ["AP(rel=4)", "nDCG"])["AP(rel=4)"] == AP
    assert noted(result, "own test items")


def test_scoring_only_the_test_items_is_called_meaningless():
    assert noted(evaluate(RUN[["qid", "doc"]], RUN), "MAP is meaningless")


def test_an_unknown_grade_column_is_pointed_out():
    assert noted(evaluate(RUN[["qid", "doc"]].assign(ok=0), RUN), "If one of 'ok' is the grade")


def test_one_table_says_what_r_counts():
    assert evaluate(SCORED)["AP"] == AP
    assert noted(evaluate(SCORED), "R counts only")
    totals = evaluate(SCORED.assign(n_relevant=[5, None, 5]), measures=["AP", "nDCG@3"])
    assert totals["AP"] == (1 + 2 / 3) / 5
    assert totals["nDCG@3"] == pytest.approx((1 + 1 / 2) / (1 + 1 / np.log2(3) + 1 / 2))
    assert not totals.notes
    assert totals.fingerprint != evaluate(SCORED).fingerprint


def test_n_relevant_counts_at_the_chosen_level():
    table = SCORED.assign(label=[1, 0, 2], n_relevant=2)
    assert evaluate(table, rel=2)["AP"] == (1 / 3) / 2
    with pytest.raises(InputError, match="one level"):
        evaluate(table, measures=["AP", "AP(rel=2)"])


@pytest.mark.parametrize("labels", [[1, 0], [0, 1]])
def test_ties_among_rows_without_ids_ignore_their_order(labels):
    table = {"qid": [1, 1], "score": [0.5, 0.5], "label": labels}
    assert evaluate(table)["AP"] == (1 + 1 / 2) / 2


def test_a_log_without_query_ids_keeps_its_rows_together(write):
    log = write("log.csv", "retrieved,relevant\na1|b1,\n,\nc1|d1,d1\n")
    assert evaluate(log).per_query["AP"] == {"0": 0, "1": 1 / 2}


def test_lists_of_records_and_a_parent_among_their_fields():
    chunks = [{"id": n, "source": doc, "distance": n} for n, doc in enumerate("aabc")][::-1]
    log = [{"question": "q", "retrieved": chunks, "relevant": {"a": 2, "c": 1}, "label": "so so"}]
    assert evaluate(log, parent="source")["AP"] == AP


def test_a_parent_list_beside_the_retrieved_list():
    log = [{"query": "q", "retrieved": [1, 2, 3, 4], "files": list("aabc"), "relevant": ["a", "c"]}]
    assert evaluate(log, parent="files")["AP"] == AP


def test_the_list_columns_of_spark():
    assert evaluate(pl.DataFrame({"prediction": [[1.0, 2, 3]], "label": [[1.0, 3]]}))["AP"] == AP


def test_parents_as_a_column_a_table_or_json(cli, write):
    chunks = pd.read_csv(EXAMPLES / "chunks.csv")
    pairs = chunks[["chunk_id", "source"]].rename(columns={"source": "doc_id"})
    for parent in [
        "source",
        write("parents.csv", pd.concat([pairs, pairs]).to_csv(index=False)),
        write("parents.json", pairs.set_index("chunk_id").doc_id.to_json()),
    ]:
        files = EXAMPLES / "labels.csv", EXAMPLES / "chunks.csv"
        outcome = cli("eval", *files, "--parent", parent, "-f", "json")
        assert outcome.json["results"][0]["summary"]["AP"] == (1 + 1 + 1 / 2) / 3


def test_exclusions_may_be_empty_or_rated_twice():
    seen = pd.DataFrame({"user": "q", "item": "b", "rating": [1, 5], "rank": 1})
    assert evaluate(QRELS, RUN, exclude=seen)["AP"] == 1
    assert evaluate(QRELS, RUN, exclude=seen[:0])["AP"] == evaluate(QRELS, RUN, exclude={})["AP"]
    assert noted(evaluate(QRELS, RUN, exclude={"other": ["b"]}), "Nothing was excluded")


def test_accents_that_are_composed_on_one_side_only():
    result = evaluate({"q": ["caf\u00e9", "\u00fc"], "r": ["x"]}, {"q": ["\u00fc", "cafe\u0301"]})
    assert noted(result, "Not matched: 1 id")


def test_a_run_without_rows_scores_zero(write):
    for run in (write("run.json", "[]"), write("run.csv", "query,doc,score\n"), RUN[:0], []):
        assert evaluate(QRELS, run)["AP"] == 0


def test_one_table_through_a_pipe_with_flags(cli, monkeypatch):
    data = (EXAMPLES / "scored.csv").read_bytes()
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
    flags = "--columns", "query=search,doc=product", "--columns", "score=bm25,label=bought"
    outcome = cli("eval", "-", *flags, "-f", "json")
    assert outcome.json["results"][0]["summary"]["AP"] == ((1 / 2) / 2 + 1) / 2


def test_an_id_in_our_csv_is_no_formula(cli, write):
    log = write("log.csv", "query,retrieved,relevant,topic\n=1+1,a,a,=2+2\n")
    assert "'=1+1" in cli("eval", log, "-q", "-f", "csv").out
    assert "'=2+2" in cli("eval", log, "--by", "topic", "-f", "csv").out


def test_row_groups_and_pieces_that_split_a_query(tmp_path, monkeypatch):
    monkeypatch.setattr(columns, "PIECE_ROWS", 70)
    run = pd.DataFrame({"query": np.repeat(list("abac"), 400), "doc": range(1600)})
    run = run.assign(score=run.doc % 7)
    run.to_parquet(tmp_path / "run.parquet", row_group_size=500)
    expected = {
        q: dict(zip(rows.doc.map(str), rows.score, strict=True)) for q, rows in run.groupby("query")
    }
    assert load_run(tmp_path / "run.parquet").to_dict() == load_run(run).to_dict() == expected


def test_queries_that_are_called_like_columns():
    qrels = {"user": {"a": 1}, "item": {"b": 1}, "label": {"c": 1}}
    assert evaluate(qrels, qrels).counts["scored"] == 3


@pytest.mark.parametrize(
    ("name", "text"), [("run.csv", "q,a,3\nq,b,2\n"), ("run.tsv", "search\tsku\tp\nq\ta\t0.5\n")]
)
def test_a_file_without_known_names_asks_for_them(write, name, text):
    with pytest.raises(InputError, match=r"no query column .* columns"):
        evaluate(QRELS, write(name, text))


def test_loaded_tables_can_be_pickled():
    assert evaluate(*pickle.loads(pickle.dumps((load_qrels(SCORED), load_run(RUN)))))["AP"] == AP


def test_files_are_read_without_pandas():
    files = [str(EXAMPLES / name) for name in ("labels.csv", "results.csv")]
    code = f"import sys, meanap; meanap.evaluate(*{files}); sys.exit('pandas' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize(
    ("qrels", "run", "options", "message"),
    [
        (RUN.assign(score=0.5), SCORED, {}, "looks like a run"),
        (RUN.assign(rank=1), RUN, {}, "looks like a run"),
        (QRELS, SCORED.drop(columns="score"), {}, "looks like qrels"),
        (QRELS, RUN[["qid", "doc"]], {}, "no score column"),
        (QRELS, RUN.assign(prediction=1), {}, "could be the score: 'score', 'prediction'"),
        (SCORED.assign(relevant=1), RUN, {}, "could be the relevance: 'label', 'relevant'"),
        (SCORED, RUN, {"columns": {"doc": "sku"}}, "no table has that column"),
        (QRELS, {"q": ["a"]}, {"columns": {"score": "s"}}, "no table has that column"),
        (SCORED.drop(columns="doc"), RUN, {}, "no doc column"),
        (RUN, None, {}, "no relevance column"),
        (QRELS, None, {}, "no run to score"),
        (QRELS, RUN, {"parent": "source"}, "neither a file nor a column"),
        (QRELS, RUN.assign(qid=["q", "q", None]).astype({"qid": "category"}), {}, "row 2 .* empty"),
        (SCORED.assign(n_relevant=1), None, {}, "is 1, but it has 2 relevant rows"),
        (SCORED.assign(n_relevant=[2, 3, 3]), None, {}, "row 0 .* one whole number"),
        (SCORED.assign(n_relevant=1e12), None, {}, "adds more than"),
        (QRELS, [{"query": "q", "retrieved": ["a"]}] * 2, {}, "record 2: .* a second ranking"),
        (
            QRELS,
            [{"query": "q", "retrieved": ["a", "b"], "scores": [1, 2, 3]}],
            {},
            "one number for",
        ),
        (QRELS, pd.DataFrame({"retrieved": [["a"]]}), {}, "no query column"),
        ([{"query": "q", "retrieved": ["a"]}], None, {}, "no relevant column"),
    ],
)
def test_bad_input(qrels, run, options, message):
    with pytest.raises(InputError, match=message):
        evaluate(qrels, run, **options)
