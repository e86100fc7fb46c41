from itertools import permutations, product

import numpy as np
import pytest
from scipy import stats

from meanap.analysis import randomization
from meanap.analysis.randomization import tukey_p


def scores(seed, queries, systems):
    """With many ties, as P@10 has."""
    return np.random.default_rng(seed).integers(0, 6, (queries, systems)) / 10


@pytest.mark.parametrize("seed", range(5))
def test_two_systems_equal_scipys_exact_test(seed):
    values = scores(seed, 11, 2)
    expected = stats.permutation_test(
        values.T,
        lambda a, b, axis: np.abs(np.round(10 * (a - b)).sum(axis)),
        permutation_type="samples",
        alternative="greater",
        n_resamples=np.inf,
    )
    assert tukey_p(values, 10, 0)[0, 1] == pytest.approx(expected.pvalue)


@pytest.mark.parametrize("seed", range(3))
def test_tukey_equals_enumeration(seed):
    values = scores(seed, 4, 3)
    tenths = np.round(values * 10)
    ranges = np.array(
        [np.ptp(np.sum(deal, axis=0)) for deal in product(*map(permutations, tenths))]
    )
    totals = tenths.sum(axis=0)
    expected = [[np.mean(ranges >= abs(a - b)) for a in totals] for b in totals]
    assert tukey_p(values, 10, 0) == pytest.approx(np.array(expected))


@pytest.mark.parametrize("shape", [(18, 2), (7, 3), (5, 4), (3, 5)])
def test_random_deals_approach_the_exact_value(shape, monkeypatch):
    values = scores(0, *shape)
    exact = tukey_p(values, 10, 0)
    monkeypatch.setattr(randomization, "MAX_ENUMERATED", 1)
    assert tukey_p(values, 100_000, 0) == pytest.approx(exact, abs=0.006)


def test_many_queries_approach_the_t_test():
    values = np.random.default_rng(2).random((1000, 2))
    expected = stats.ttest_rel(*values.T).pvalue
    assert tukey_p(values, 40_000, 0)[0, 1] == pytest.approx(expected, abs=0.01)


def test_a_random_p_is_never_zero():
    assert tukey_p(np.tile([0.0, 1.0], (100, 1)), 999, 0)[0, 1] == 1 / 1000


@pytest.mark.parametrize("systems", [2, 4])
def test_only_the_seed_changes_the_result(systems, monkeypatch):
    values = scores(0, 80, systems)
    first = tukey_p(values, 6000, 1)
    monkeypatch.setenv("MEANAP_THREADS", "1")
    assert (tukey_p(values[::-1], 6000, 1) == first).all()
    assert (tukey_p(values, 6000, 2) != first).any()


@pytest.mark.parametrize("systems", [2, 5])
def test_equal_systems_differ_in_one_experiment_of_twenty(systems):
    rng = np.random.default_rng(3)
    experiments = rng.beta(1, 3, (1500, 30, 1)) * rng.random((1500, 30, systems))
    rejected = [tukey_p(values, 399, seed).min() <= 0.05 for seed, values in enumerate(experiments)]
    assert np.mean(rejected) == pytest.approx(0.05, abs=0.015)
