import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
import sklearn
from scipy import sparse
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import meanap
from meanap import InputError
from meanap.learn import Ranker, load_features


@pytest.fixture(autouse=True)
def one_thread(monkeypatch):
    monkeypatch.setenv("MEANAP_THREADS", "1")


@pytest.fixture(params=["trees", "linear"])
def ranker(request):
    return Ranker(request.param, n_estimators=60, learning_rate=0.1, n_restarts=2)


def test_it_beats_every_single_feature_on_new_queries(ranker, searches):
    (X, y, qid), (Xt, yt, qt) = searches(), searches(1)
    alone = Ranker("linear").fit(X[:, :1], y, qid=qid).score(Xt[:, :1], yt, qid=qt)
    assert ranker.fit(X, y, qid=qid).score(Xt, yt, qid=qt) > alone + 0.1


def test_score_is_the_engines_map(ranker, searches):
    X, y, qid = searches()
    scores = ranker.set_params(rel=2).fit(X, y, qid=qid).predict(X)
    table = {"qid": qid, "doc_id": np.arange(len(y)), "label": y, "score": scores}
    result = meanap.evaluate(pd.DataFrame(table), measures="AP", ties="expected", rel=2)
    assert ranker.score(X, y, qid=qid) == pytest.approx(result["AP"], abs=1e-12)


def test_the_order_of_rows_and_the_type_of_ids_change_nothing(ranker, searches):
    X, y, qid = searches()
    expected = ranker.fit(X, y, qid=qid).predict(X).tolist()
    order = np.random.default_rng(0).permutation(len(y))
    shuffled = ranker.fit(X[order], y[order], qid=[str(q) for q in qid[order]])
    assert shuffled.predict(X).tolist() == expected


def test_the_seed_decides_the_model_and_threads_do_not(ranker, searches, monkeypatch):
    X, y, qid = searches()

    def scores(seed, threads):
        monkeypatch.setenv("MEANAP_THREADS", threads)
        return ranker.set_params(random_state=seed).fit(X, y, qid=qid).predict(X).tolist()

    assert scores(1, "1") == scores(1, "2") != scores(2, "1")


def test_a_constant_model_earns_nothing_from_row_order(ranker):
    X, y, qid = np.ones((40, 2)), np.tile([1, 0], 20), np.repeat(np.arange(20), 2)
    ranker.fit(X, y, qid=qid, valid=(X, y, qid))
    assert ranker.score(X, y, qid=qid) == (1 + 1 / 2) / 2
    assert set(ranker.validation_scores_) <= {0.75}


def test_a_handful_of_rows_is_enough(ranker):
    X, y, qid = [[0], [1], [0], [1]], [0, 1, 0, 1], ["a", "a", "b", "b"]
    assert ranker.fit(X, y, qid=qid).score(X, y, qid=qid) == 1


def test_validation_stops_trees_that_only_make_it_worse(searches):
    (X, y, qid), (Xv, _, qv) = searches(), searches(1)
    reversed_grades = Xv[:, 0] - Xv[:, 1] / 1000 < -0.7
    ranker = Ranker().fit(X, y, qid=qid, valid=(Xv, reversed_grades, qv))
    kept = ranker.booster_.num_trees()
    assert kept < 400 and len(ranker.validation_scores_) < 40
    assert ranker.score(Xv, reversed_grades, qid=qv) == pytest.approx(
        ranker.validation_scores_[kept // 10 - 1]
    )


def test_linear_weights_are_in_the_features_own_units(searches):
    X, y, qid = searches(n_queries=100)
    X[:, 3] = qid
    ranker = Ranker("linear").fit(X, y, qid=qid)
    assert ranker.predict(X) == pytest.approx(X @ ranker.coef_)
    assert ranker.coef_[1] / ranker.coef_[0] == pytest.approx(-1 / 1000, rel=0.2)
    assert ranker.coef_[3] == 0
    assert ranker.feature_importances_[:2].sum() > 0.9
    assert {row[::2] for row in ranker.feature_table().rows[:2]} == {("1", "high"), ("2", "low")}


@pytest.mark.parametrize("form", [sparse.csr_array, np.ndarray.tolist, pd.DataFrame, pl.DataFrame])
def test_any_form_of_matrix_gives_the_same_model(ranker, searches, form):
    X, y, qid = searches(n_queries=8)
    expected = ranker.fit(X, y, qid=qid).predict(X).tolist()
    assert ranker.fit(form(X), pd.Series(y), qid=pd.Series(qid)).predict(X).tolist() == expected


def test_named_features_go_by_name_and_must_match(ranker, searches):
    X, y, qid = searches()
    frame = pd.DataFrame(X, columns=list("abcd"))
    ranker.fit(frame, y, qid=qid)
    assert ranker.feature_names_in_.tolist() == list("abcd")
    assert ranker.predict(frame[list("dcba")]).tolist() == ranker.predict(X).tolist()
    for wrong, message in [
        (frame.drop(columns="b"), "lacks 1 feature of the model: 'b'"),
        (frame.assign(e=1), "the model lacks: 'e'"),
        (frame.assign(a="x"), "'x' under 'a' is not a number"),
        (X[:, :3], "has 3 features, but the model has 4"),
    ]:
        with pytest.raises(InputError, match=message):
            ranker.predict(wrong)


def test_trees_take_missing_values_and_the_linear_model_names_them(searches):
    X, y, qid = searches()
    X[y == 0, 2], X[0, 3] = np.nan, np.inf
    assert Ranker(n_estimators=50).fit(X, y, qid=qid).score(X, y, qid=qid) > 0.95
    with pytest.raises(InputError, match="missing or infinite in data row 1"):
        Ranker("linear").fit(X, y, qid=qid)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"qid": None}, "a grade and a query for each row"),
        ({"qid": [1, 1, 2]}, r"qid has shape \(3,\), but X has 4 rows"),
        ({"qid": [1, 1, 2, np.nan]}, "cannot be an id"),
        ({"qid": ["a", "a", "b", np.nan]}, "cannot be an id"),
        ({"qid": [1, 2, 3, 4]}, "both a relevant row and one that is not"),
        ({"y": [0, 1, np.nan, 1]}, r"y\[2\] is nan"),
        ({"X": [1, 2, 3, 4]}, r"shape \(4,\)"),
        ({"X": "train.txt"}, "load_features"),
        ({"valid": ([[1]], [1])}, r"valid=\(X, y, qid\)"),
        ({"valid": ([[1, 2]], [1], [1])}, "valid has 2 features"),
    ],
)
def test_bad_data_is_named(change, message):
    given = {"X": [[0], [1], [0], [1]], "y": [0, 1, 0, 1], "qid": [1, 1, 2, 2]}
    with pytest.raises(InputError, match=message):
        Ranker().fit(**given | change)


@pytest.mark.parametrize(
    "setting",
    [{"model": "forest"}, {"n_estimators": 0}, {"learning_rate": -1}, {"random_state": -1}],
)
def test_bad_settings_are_named(setting, searches):
    X, y, qid = searches()
    with pytest.raises(InputError, match=f"{next(iter(setting))} cannot be"):
        Ranker(**setting).fit(X, y, qid=qid)


def test_it_clones_pickles_and_knows_when_it_is_fitted(ranker, searches):
    X, y, qid = searches()
    clone = sklearn.clone(ranker.fit(X, y, qid=qid))
    assert clone.get_params() == ranker.get_params()
    with pytest.raises(InputError, match="not fitted"):
        clone.predict(X)
    with pytest.raises(sklearn.exceptions.NotFittedError):
        sklearn.utils.validation.check_is_fitted(clone)
    assert pickle.loads(pickle.dumps(ranker)).predict(X).tolist() == ranker.predict(X).tolist()


def test_searches_and_pipelines_route_the_queries(searches):
    X, y, qid = searches()
    pipeline = make_pipeline(StandardScaler(), Ranker(learning_rate=0.1))
    with sklearn.config_context(enable_metadata_routing=True):
        search = GridSearchCV(pipeline, {"ranker__n_estimators": [1, 50]}, cv=GroupKFold(2))
        search.fit(X, y, qid=qid, groups=qid)
    assert search.best_params_ == {"ranker__n_estimators": 50}


@pytest.mark.parametrize(("model", "least"), [("trees", 0.475), ("linear", 0.467)])
def test_map_on_mq2008(reference_data, model, least):
    parts = [reference_data / f"learning/mq2008/S{n}.txt.gz" for n in range(1, 6)] * 2
    folds = [map(load_features, (parts[k : k + 3], parts[k + 3], parts[k + 4])) for k in range(5)]
    ranker = Ranker(model, n_restarts=2)
    assert np.mean([ranker.fit(a, valid=b).score(c) for a, b, c in folds]) >= least
