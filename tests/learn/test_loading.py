import gzip

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_svmlight_file

from meanap import InputError
from meanap.io import lines
from meanap.learn import load_features

CLEAN = "2 qid:7 1:0.5 3:-1e2 #docid = a inc = 1\n0 qid:x 2:4 # b\n1 qid:7 1:1 2:2 3:3 #c\n"
X = [[0.5, 0, -100], [0, 4, 0], [1, 2, 3]]


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.rstrip(),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(" ", " \t"),
        CLEAN.replace("qid", "QID").replace("docid = ", "DocID:"),
        CLEAN.replace("1:1 2:2 3:3", "3:3 1:+1 2:2.").replace("2 qid", "+2.0 qid"),
        "\ufeff# my features\n\n" + CLEAN.replace("\n", "\n \n"),
    ],
)
def test_letor_as_people_save_it(write, text):
    data = load_features(write("a.txt", text))
    assert data.X.tolist() == X and data.names == ["1", "2", "3"]
    assert data.qid.tolist() == ["7", "x", "7"]
    assert data.qrels().to_dict() == {"7": {"a": 2, "c": 1}, "x": {"b": 0}}


@pytest.mark.parametrize("name", ["mq2008/S4.txt.gz", "lightgbm-lambdarank/rank.train.gz"])
def test_public_files_read_as_in_scikit_learn(reference_data, monkeypatch, name):
    monkeypatch.setattr(lines, "BLOCK_BYTES", 1 << 18)
    path = reference_data / "learning" / name
    data, (matrix, y) = load_features(path), load_svmlight_file(path)
    assert np.array_equal(data.X, matrix.toarray()) and np.array_equal(data.y, y)
    assert len(data.queries) in (157, 201)


def test_features_may_count_from_0_and_be_missing(write):
    data = load_features(write("a.txt", "1 qid:1 0:5 1:NaN\n"))
    assert data.names == ["0", "1"] and np.isnan(data.X[0, 1])


def test_comments_that_repeat_are_no_ids(write):
    data = load_features(write("a.txt", "1 qid:1 1:1 # shoes\n0 qid:1 1:2 # shoes\n"))
    assert data.qrels().to_dict() == {"1": {"1": 1, "2": 0}}
    assert "row's number" in data.notes[0]


@pytest.mark.parametrize(
    ("name", "groups"), [("a", "a.query"), ("a.gz", "a.group"), ("a.gz", "a.query.gz")]
)
def test_a_group_file_is_found_beside_the_data(write, name, groups):
    for path, content in ((name, b"1 1:1\n0 1:2\n1 1:3\n"), (groups, b"2\r\n1\r\n")):
        saved = write(path, gzip.compress(content) if path.endswith(".gz") else content)
    assert load_features(saved.with_name(name)).qid.tolist() == ["1", "1", "2"]
    assert load_features([saved.with_name(name)] * 2).qid.tolist()[3:] == ["3", "3", "4"]


@pytest.mark.parametrize(
    ("sizes", "message"), [("1\n", "1 row in all, but .* has 2"), ("1\nx\n", "'x' is no number")]
)
def test_a_group_file_must_fit(write, sizes, message):
    with pytest.raises(InputError, match=message):
        load_features(write("a.txt", "1 1:1\n0 1:2\n"), groups=write("sizes", sizes))


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("1 qid:1 1:abc", "line 2: '1:abc'"),
        ("1 qid:1 1:", "line 2: '1:'"),
        ("1 qid:1 1:0,5", "decimals with a point"),
        ("good qid:1 1:1", "line 2: 'good'"),
        ("inf qid:1 1:1", "line 2: 'inf'"),
        ("1 qid:1 2:1 1:1 2:3", "'2:3' repeats a feature"),
        ("1 qid:1 4000000000:1", "past feature 100,000"),
        ("1 1:1", "data row 2 has no qid"),
        ("1 qid:1 100000:1\n" * 1000, "without gaps"),
    ],
)
def test_a_bad_line_is_named(write, line, message):
    with pytest.raises(InputError, match=message):
        load_features(write("a.txt", f"1 qid:1 1:1\n{line}\n"))


def test_rows_need_queries(write):
    with pytest.raises(InputError, match=r"a\.txt\.query"):
        load_features(write("a.txt", "1 1:1\n"))


def test_files_join_unless_they_share_a_query(write):
    first, second = write("a.txt", CLEAN), write("b.txt", "1 qid:9 2:8\n")
    assert load_features([first, second]).X.tolist() == [*X, [0, 8, 0]]
    with pytest.raises(InputError, match=r"Query '7' is in both .*a\.txt and .*c\.txt"):
        load_features([first, second, write("c.txt", "1 qid:7 3:1\n")])


def test_only_a_sparse_file_may_stop_short_of_the_last_feature(write):
    sparse = load_features(write("a.txt", "1 qid:1 2:1\n")).matching(None, 3, "the model")
    assert sparse.X.tolist() == [[0, 1, 0]] and "feature '3'" in sparse.notes[0]
    with pytest.raises(InputError, match="lacks 1 feature of the model: '3'"):
        load_features(write("a.txt", "1 qid:1 1:0 2:1\n")).matching(["1", "2", "3"], 3, "the model")


def test_ignore_takes_a_letor_files_numbers(write):
    data = load_features(write("a.txt", CLEAN), ignore=["2"])
    assert data.names == ["1", "3"] and data.X[2].tolist() == [1, 3]


@pytest.mark.parametrize(
    "text",
    [
        "qid,doc_id,label,score,rank\n7,a,2,0.5,\nx,b,0,1,2\n",
        ",Query ID,Doc ID,Relevance,score,rank\n0,7,a,2,0.5,\n1,x,b,0,1,2\n",
        "Features, March\nqid;docno;y;score;rank\n7;a;2;0,5;\n\nx;b;0;1;2\n",
    ],
)
def test_tables_as_people_save_them(write, text):
    data = load_features(write("a.csv", text))
    assert data.names == ["score", "rank"]
    assert np.array_equal(data.X, [[0.5, np.nan], [1, 2]], equal_nan=True)
    assert data.qrels().to_dict() == {"7": {"a": 2}, "x": {"b": 0}}


def test_columns_and_ignore_say_what_is_no_feature():
    frame = pd.DataFrame({"search": [1, 1], "bought": [1, 0], "title": ["a", "b"], "f": [3, 4]})
    options = {"columns": "query=search,relevance=bought"}
    assert load_features(frame, ignore="Title", **options).X.tolist() == [[3], [4]]
    with pytest.raises(InputError, match=r"'a' under 'title' is not a number.*ignore"):
        load_features(frame, **options)
    with pytest.raises(InputError, match="Did you mean title"):
        load_features(frame, ignore="titel", **options)
    with pytest.raises(InputError, match="no query column"):
        load_features(frame)


def test_a_document_has_one_row_per_query(write):
    with pytest.raises(InputError, match="document 'a' has two rows for query '1'"):
        load_features(write("a.csv", "qid,doc,f\n1,a,1\n2,a,1\n1,a,2\n"))


def test_ratings_need_rel(write):
    data = load_features(write("a.csv", "user,item,rating,f\n1,a,5,1\n1,b,2,1\n"))
    assert data.judge(4).n_relevant.tolist() == [1]
    with pytest.raises(InputError, match="--rel"):
        data.judge(None)
