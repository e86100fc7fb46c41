import lightgbm
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit

import meanap
from meanap.learn import APObjective, objective


def swap_weights(scores, relevant, window):
    """Each (relevant, other) pair near enough in rank, with the AP that swapping it moves."""
    order = np.argsort(-scores, kind="stable")
    hits = relevant[order].astype(int)
    for a in np.flatnonzero(hits):
        for b in np.flatnonzero(hits == 0):
            swapped = hits.copy()
            swapped[[a, b]] = 0, 1
            if abs(a - b) <= window * max(len(hits) / (4 * hits.sum()), 1):
                change = meanap.average_precision(swapped) - meanap.average_precision(hits)
                yield order[a], order[b], abs(change)


def slow_gradients(scores, relevant, window):
    gradient, hessian = np.zeros((2, len(scores)))
    for good, bad, weight in swap_weights(scores, relevant, window):
        wrong = expit(scores[bad] - scores[good])
        gradient[[good, bad]] += weight * wrong * np.array([-1, 1])
        hessian[[good, bad]] += weight * wrong * (1 - wrong)
    return np.array([gradient, hessian])


def test_one_pair_by_hand():
    # The swap takes AP from 1/2 to 1, and equal scores are wrong by half.
    gradient, hessian = APObjective(noise=0).gradients([0.0, 0.0], [0, 1], [2])
    assert gradient.tolist() == [0.5 * 0.5, -0.5 * 0.5]
    assert hessian.tolist() == [0.5 * 0.25, 0.5 * 0.25]


ROWS = st.lists(st.tuples(st.floats(-5, 5), st.integers(0, 3)), min_size=1, max_size=9)


@given(st.lists(ROWS, min_size=1, max_size=3), st.sampled_from([1, 3, 100]), st.booleans())
def test_gradients_match_the_slow_oracle(queries, window, graded):
    queries = [np.array(rows).T for rows in queries]
    scores, grades = np.hstack(queries)
    lowest = grades[grades > 0].min(initial=9)
    expected = sum(
        np.hstack([slow_gradients(s, g > level, window) for s, g in queries])
        for level in ([0, lowest] if graded else [0])
    )
    ours = APObjective(noise=0, window=window, graded=graded)
    found = ours.gradients(scores, grades, [len(s) for s, _ in queries])
    assert np.array(found) == pytest.approx(expected, abs=1e-6)


def test_the_gradient_is_the_slope_of_the_loss():
    scores, relevant = np.array([0.3, -1.0, 2.0, 0.1, 0.9]), np.array([1, 1, 0, 0, 1]) > 0
    pairs = list(swap_weights(scores, relevant, 5))

    def loss(at):
        return sum(weight * np.logaddexp(0, at[bad] - at[good]) for good, bad, weight in pairs)

    slopes = [(loss(scores + step) - loss(scores - step)) / 2e-6 for step in 1e-6 * np.eye(5)]
    assert APObjective(noise=0).gradients(scores, relevant, [5])[0] == pytest.approx(slopes)


def test_noise_treats_tied_rows_alike_wherever_they_stand():
    grades = np.tile([1, 0, 0, 0, 1], 20_000)
    gradient, _ = APObjective().gradients(np.zeros(len(grades)), grades, [5] * 20_000)
    first, second, _, fourth, last = gradient.reshape(-1, 5).mean(axis=0)
    assert first == pytest.approx(last, rel=0.02) and first < 0
    assert second == pytest.approx(fourth, rel=0.02)


def test_the_seed_decides_the_noise_and_threads_do_not(monkeypatch, searches):
    X, y, _ = searches()
    monkeypatch.setattr(objective, "CHUNK_ROWS", 100)

    def gradient(seed, threads):
        monkeypatch.setenv("MEANAP_THREADS", threads)
        return APObjective(seed=seed).gradients(X[:, 0], y, [15] * 30)[0].tolist()

    assert gradient(1, "1") == gradient(1, "3") != gradient(2, "1")


def test_extreme_scores_give_finite_gradients():
    found = APObjective().gradients([1e9, -1e9, 0, -2e9], [0, 1, 1, 0], [4])
    assert np.isfinite(found).all() and found[0][0] > 0


def test_rel_says_which_grades_are_relevant():
    gradient, _ = APObjective(rel=2).gradients([0, 0], [1, 2], [2])
    assert gradient[0] > 0 > gradient[1]
    assert not APObjective(rel=3).gradients([0, 0], [1, 2], [2])[0].any()


@pytest.mark.parametrize("group", [None, [3], [3, -1]])
def test_groups_must_cover_the_rows(group):
    with pytest.raises(meanap.InputError, match="group="):
        APObjective().gradients([0, 0], [0, 1], group)


def test_plain_lightgbm_learns_from_it(searches):
    (X, y, _), (Xt, yt, _), ours = searches(), searches(1), APObjective()
    data, held_out = (lightgbm.Dataset(*pair, group=[15] * 30) for pair in ((X, y), (Xt, yt)))
    log, settings = {}, {"objective": ours, "verbosity": -1, "num_threads": 1}
    record = [lightgbm.record_evaluation(log)]
    booster = lightgbm.train(settings, data, 30, [held_out], feval=ours.metric, callbacks=record)
    assert log["valid_0"]["MAP"][-1] > 0.85
    model = lightgbm.LGBMRanker(n_estimators=30, **settings).fit(X, y, group=[15] * 30)
    assert model.predict(Xt) == pytest.approx(booster.predict(Xt))


def test_plain_xgboost_learns_from_it(searches):
    xgboost = pytest.importorskip("xgboost")
    data, held_out = (xgboost.DMatrix(X, y, qid=qid) for X, y, qid in (searches(), searches(1)))
    data.set_weight(np.full(30, 2.0))
    log, ours = {}, APObjective()
    checks = {"evals": [(held_out, "held")], "evals_result": log, "verbose_eval": False}
    xgboost.train({"nthread": 1}, data, 30, obj=ours, custom_metric=ours.metric, **checks)
    assert log["held"]["MAP"][-1] > 0.85
