import numpy as np
import pytest

import meanap
from meanap import InputError
from meanap.learn import train


def table(X, y, qid):
    return {"qid": qid, "label": y} | {f"f{at}": column for at, column in enumerate(X.T)}


def test_held_out_map_is_that_of_the_held_out_run(searches):
    training = train(table(*searches()), model="linear", n_restarts=1)
    result = meanap.evaluate(training.qrels, training.run, "AP", ties="expected")
    assert training.held_out.map == pytest.approx(result["AP"])
    assert next(iter(training.held_out.gains.values())).interval[0] > 0


def test_noise_that_trees_can_memorise_earns_nothing_held_out(monkeypatch):
    monkeypatch.setenv("MEANAP_THREADS", "1")
    random = np.random.default_rng(0)
    X, y, qid = random.random((400, 10)), np.tile([1, 0, 0, 0], 100), np.arange(400) // 4
    training = train(table(X, y, qid), n_estimators=100, learning_rate=0.5, folds=2)
    chance = (1 + 1 / 2 + 1 / 3 + 1 / 4) / 4
    assert training.ranker.score(X, y, qid=qid) > 0.9
    assert training.held_out.map == pytest.approx(chance, abs=0.07)


def test_the_best_feature_is_chosen_without_the_test_queries():
    seen = {"qid": [1, 1], "label": [1, 0], "price": [1, 2], "flat": [1, 1]}
    unseen = {"qid": [2, 2], "label": [1, 0], "price": [2, 1], "flat": [2, 1]}
    means = train(seen, test=unseen, model="linear").held_out.means
    assert means == {"linear": 1 / 2, "best feature (price ascending)": 1 / 2}


def test_folds_depend_on_the_seed_and_not_on_row_order(searches):
    X, y, qid = searches()

    def held_out(order, seed):
        data = table(X[order], y[order], qid[order])
        return train(data, model="linear", n_restarts=1, random_state=seed).held_out.map

    forwards, backwards = slice(None), slice(None, None, -1)
    assert held_out(forwards, 1) == pytest.approx(held_out(backwards, 1), abs=1e-12)
    assert held_out(forwards, 1) != held_out(forwards, 2)


@pytest.mark.parametrize("role", ["valid", "test"])
def test_training_queries_are_never_held_out(searches, role):
    X, y, qid = searches()
    with pytest.raises(InputError, match="repeats 2 queries"):
        train(table(X, y, qid), **{role: table(X[29::-1], y[29::-1], qid[29::-1])})


def test_ids_that_two_files_share_are_noted(searches):
    (X, y, qid), (Xt, yt, _) = searches(), searches(1)
    training = train(table(X, y, qid), test=table(Xt, yt, qid), model="linear", n_restarts=1)
    assert "both have the query ids" in training.notes[0]


def test_one_query_cannot_be_cross_validated():
    data = {"qid": [1, 1], "label": [1, 0], "f": [1, 2]}
    with pytest.raises(InputError, match="set folds to 0"):
        train(data, model="linear")
    assert train(data, model="linear", folds=0).to_dict()["results"] == []
