"""Spark gives the numbers of one machine."""

import pyarrow as pa
import pyarrow.compute as pc
import pytest

import meanap
from meanap import InputError
from meanap.ranking.measures.registry import BUILT_IN

EVERY_FAMILY = [
    *(d.name for d in BUILT_IN if d.name not in ("IPrec", "RprecMult")),
    *("IPrec@0.5", "AP@3", "RBP(gain=linear)", "AP(norm=hits)@5", "AP(rel=2)"),
]


def test_map_by_hand(spark):
    qrels = spark.createDataFrame(
        [("q1", "a"), ("q1", "c"), ("q2", "a")], "user string, item string"
    )
    rows = [("q1", "a", 0.9), ("q1", "b", 0.7), ("q1", "c", 0.7), ("q3", "a", 0.1)]
    run = spark.createDataFrame(rows, "user string, item string, prediction double")
    result = meanap.spark.evaluate(qrels, run, "MAP")
    assert result["MAP"] == ((1 / 1 + 2 / 2) / 2 + 0) / 2
    assert result.ties["AP"] == pytest.approx(((1 / 1 + 2 / 3) / 2 / 2, 0.5))
    assert result.counts == {"scored": 2, "missing": 1, "unjudged": 1, "empty": 0}
    assert "per_query" not in result.to_dict()
    assert sorted(map(tuple, result.per_query.select("query", "AP").collect())) == [
        ("q1", 1.0),
        ("q2", 0.0),
    ]


def test_every_measure_and_note_under_any_partitioning(agree, tables, spark):
    first, local = agree(*tables(), EVERY_FAMILY, spread=lambda frame: frame.repartition(3))
    assert first.notes[0].endswith("3 judged queries ('17', '27', '7').")
    assert first.notes[1:] == local.notes[1:]
    assert len(first.notes) == 5
    spark.conf.set("spark.sql.shuffle.partitions", 1)
    try:
        second, _ = agree(*tables(), EVERY_FAMILY, spread=lambda frame: frame.coalesce(1))
    finally:
        spark.conf.set("spark.sql.shuffle.partitions", 2)
    assert second.to_dict() == first.to_dict()


def test_one_very_long_ranking(agree):
    docs = pa.arange(0, 400_000)
    run = pa.table(
        {"qid": pa.repeat("long", len(docs)), "doc": docs, "score": pc.bit_wise_and(docs, 1023)}
    )
    qrels = pa.table({"qid": ["long"] * 400 + ["lost"], "doc": [*range(7, 400_000, 1000), 1]})
    result, _ = agree(qrels, run, ["AP", "nDCG"], spread=lambda frame: frame.repartition(3))
    assert result.ties["AP"][0] < result["AP"] < result.ties["AP"][1]


@pytest.mark.parametrize(
    "options",
    [
        {"missing": "skip", "no_relevant": "skip", "rel": 2, "order": "ascending", "ties": "input"},
        {"like": "spark", "no_relevant": "one", "depth": 6, "exclude": {0: [1, 2], 4: [3, 4, 5]}},
    ],
)
def test_options(agree, tables, options):
    agree(*tables(), ["AP@5", "P(rel=1)@3"], **options)


def test_batches_in_which_nothing_is_shared_or_scored(agree):
    qrels = pa.table({"qid": range(30), "doc": ["a"] * 30})
    run = pa.table({"qid": [str(q) for q in range(29, 90)], "doc": ["a"] * 61, "rank": [1] * 61})
    result, _ = agree(qrels, run, missing="skip")
    assert result.counts == {"scored": 1, "missing": 29, "unjudged": 60, "empty": 0}


def test_groups_and_exclusions_from_frames(agree, tables):
    qrels, run = tables()
    by = pa.table({"qid": [0.0, 1.0, 2.0, 4.0], "tags": [["a", "b"], ["b"], None, ["10", "9"]]})
    result, _ = agree(qrels, run, ["AP", "NumRet"], by=by, exclude=run.slice(0, 40))
    groups = {label: group.n_queries for label, group in result.groups["tags"].items()}
    assert groups == {"9": 1, "10": 1, "a": 1, "b": 2, "(none)": 24}


@pytest.mark.parametrize("as_records", [False, True])
def test_one_table_with_unusual_names_totals_and_a_column_of_groups(agree, monkeypatch, as_records):
    if as_records:
        monkeypatch.setattr("meanap.spark.packing.LISTS_KEEP_NULLS", (99, 0))
    rows = [
        {
            "a.b": q,
            "y": (q + d) % 3 * (1 + (q > 0)),
            "p": d // 2,
            "n_relevant": 9 if d else None,
            "lang": q % 2,
        }
        for q in range(20)
        for d in range(5)
    ]
    table = pa.Table.from_pylist([*rows, dict.fromkeys(rows[0])])
    columns = {"query": "a.b", "relevance": "y", "score": "p"}
    result, _ = agree(table, None, ["AP", "nDCG"], columns=columns, by="lang")
    assert result.settings["ties"] == "expected"


def test_list_columns_and_a_measure_of_ones_own(agree):
    def Deepest(hits):
        return hits.sum(hits.rank) / hits.judgments.top_grade

    grades = pa.array([{"a": 1, "b": 3}, {"a": 1}, {"c": 1}], pa.map_(pa.string(), pa.int64()))
    qrels = pa.table({"user": [1, 2, 3], "relevant": grades})
    item = lambda name, rating: {"item": name, "score": rating}  # noqa: E731
    lists = [[item("b#1", 0.1), item("a#1", 0.5), item("b#2", 0.9)], [item("a#1", 0.5)], None]
    run = pa.table({"user": [1, 2, 3], "recommendations": lists})
    result, _ = agree(qrels, run, ["AP", Deepest], parent_sep="#")
    assert result["AP"] == (1 + 1 + 0) / 3


def test_the_table_of_sparks_own_evaluator(spark):
    rows = [([1.0, 6.0, 2.0], [1.0, 2.0, 3.0]), ([4.0, 1.0], [1.0]), ([], [1.0])]
    frame = spark.createDataFrame(rows, "prediction array<double>, label array<double>")
    result = meanap.spark.evaluate(frame, measures="AP")
    assert sorted(result.values["AP"]) == [0, 1 / 2, (1 + 2 / 3) / 3]
    assert len(set(result.ids)) == 3
    with pytest.raises(InputError, match="Add a column query_id"):
        meanap.compare([result, result])


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([("q", "a", 1.0), ("q", "a", 2.0)], "document 'a' is ranked twice for query 'q'"),
        ([("q", "a", 1.0), ("r", "b", None)], "^the run, query 'r': 'score' is empty"),
        ([("q", "a", 1.0), (None, "b", 1.0)], "^the run, a row: 'qid' is empty"),
        ([("q", "a", float("nan"))], "^the run, query 'q': 'nan' under 'score' is not a number"),
        ([("r", "a", 1.0)], "The run has 'r'; the qrels have 'q'"),
    ],
)
def test_bad_rows_get_the_usual_message(spark, rows, message):
    qrels = spark.createDataFrame([("q", "a")], "qid string, doc string")
    run = spark.createDataFrame(rows, "qid string, doc string, score double")
    with pytest.raises(InputError, match=message) as caught:
        meanap.spark.evaluate(qrels, run)
    assert len(str(caught.value)) < 200


def test_mistakes_that_the_columns_show(frame, tables):
    qrels, run = map(frame, tables())
    for arguments, options, message in [
        ((qrels, run.drop("score")), {}, "has no score column"),
        ((run, qrels), {}, "Give the qrels first"),
        (({"q": ["a"]}, run), {}, "cannot be a dict here"),
        ((qrels, run), {"by": "lang"}, "neither a file nor a column"),
        ((qrels, run), {"parent": run}, "Join it to the run"),
        ((qrels, run, "Bpref"), {"ties": "threshold"}, "refuses ties=threshold"),
        ((qrels.withColumnRenamed("relevance", "rating"), run), {}, "ratings, from 0 to 4"),
        ((qrels.limit(0), run), {}, "There are no judgments"),
    ]:
        with pytest.raises(InputError, match=message):
            meanap.spark.evaluate(*arguments, **options)


def test_comparison_in_the_cluster(frame, tables):
    (qrels, old), (_, new) = tables(), tables(seed=1)
    measures = ["AP", "GMAP", "NumRelRet"]
    local = meanap.compare([meanap.evaluate(qrels, run, measures) for run in (old, new)])
    old, new = (meanap.spark.evaluate(frame(qrels), frame(run), measures) for run in (old, new))
    for ours, theirs in zip(meanap.compare([old, new]), local, strict=True):
        assert ours.verdict == theirs.verdict
        assert (ours.wins, ours.ties, ours.losses) == (theirs.wins, theirs.ties, theirs.losses)
        assert [move.change for move in ours.lost] == [move.change for move in theirs.lost]
        assert (*ours.interval, ours.p) == pytest.approx((*theirs.interval, theirs.p), rel=1e-10)
    assert "_fetched" not in vars(old)
    with pytest.raises(InputError, match="paired t-test"):
        meanap.compare([old, new], test="randomization")

    regraded = frame(qrels).replace(4, 3, "relevance")
    other = meanap.spark.evaluate(regraded, frame(tables()[1]), "AP")
    with pytest.raises(InputError, match=r"different judgments or exclusions \(as for query '0'\)"):
        meanap.compare([old, other])


def test_other_exclusions_are_refused(agree, tables):
    qrels, run = tables()
    (first, local), (other, _) = (agree(qrels, run, exclude=run.slice(at, 9)) for at in (0, 9))
    assert meanap.compare([first, first])[0].p == 1
    assert meanap.compare([first, local])[0].p == 1
    for pair in ([first, other], [local, other]):
        with pytest.raises(InputError, match="different judgments or exclusions"):
            meanap.compare(pair)
