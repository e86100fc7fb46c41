import numpy as np
import pytest
from scipy import stats

from meanap.analysis.statistics import clustered_mean, holm, mean_estimate, paired_t, welch


def test_holm_steps_down_keeps_order_and_stops_at_one():
    assert holm([0.01, 0.04, 0.03, 0.9]) == pytest.approx([4 * 0.01, 3 * 0.03, 3 * 0.03, 0.9])
    assert holm([0.6, 0.7]) == [1, 1]


def test_a_constant_difference_is_certain():
    estimate = mean_estimate(np.full(4, 0.25))
    assert (estimate.p, estimate.interval, estimate.needed(0.01)) == (0, (0.25, 0.25), None)


def power(count, difference, deviation):
    critical = stats.t.ppf(0.975, count - 1)
    return stats.nct.sf(critical, count - 1, difference / deviation * count**0.5)


@pytest.mark.parametrize("count", [10, 50, 5000])
def test_the_detectable_difference_has_80_percent_power(count):
    assert power(count, paired_t(count, 0, 0.04).detectable, 0.2) == pytest.approx(0.8, abs=0.002)


@pytest.mark.parametrize("wanted", [0.1, 0.05, 0.01])
def test_the_queries_needed_are_the_fewest_with_that_power(wanted):
    needed = paired_t(50, 0, 0.04).needed(wanted)
    assert power(needed - 1, wanted, 0.2) < 0.8 <= power(needed, wanted, 0.2)


def test_clusters_of_one_value_give_welchs_test():
    rng = np.random.default_rng(0)
    first, second = rng.random(9), 3 * rng.random(20)
    found = welch(*(clustered_mean(each, np.ones(len(each))) for each in (first, second)))
    expected = stats.ttest_ind(second, first, equal_var=False)
    assert (found.p, found.freedom) == pytest.approx((expected.pvalue, expected.df))
    assert found.interval == pytest.approx(tuple(expected.confidence_interval()))


def test_uneven_clusters_equal_the_matrix_form():
    sizes = np.array([1, 2, 7, 3, 1])
    cluster, values = np.repeat(range(5), sizes), np.random.default_rng(0).random(14)
    residual = np.eye(14) - 1 / 14
    columns = []
    for own in cluster == np.arange(5)[:, None]:
        roots, vectors = np.linalg.eigh(residual[np.ix_(own, own)])
        columns.append(residual[:, own] @ (vectors / roots**0.5 @ vectors.T).sum(axis=1) / 14)
    scores = np.array(columns)
    spectrum = np.linalg.eigvalsh(scores @ scores.T)
    found = clustered_mean(np.bincount(cluster, values), sizes)
    assert found.standard_error == pytest.approx(np.linalg.norm(scores @ values))
    assert found.freedom == pytest.approx(spectrum.sum() ** 2 / (spectrum**2).sum())


def test_the_t_test_holds_its_error_rate_on_skewed_scores():
    rng = np.random.default_rng(1)
    topics = rng.beta(1, 3, (2000, 50))
    first, second = rng.beta(8 * topics + 0.1, 8 - 8 * topics, (2, 2000, 50))
    rejected = [mean_estimate(each).p < 0.05 for each in second - first]
    covered = [low <= 0.25 <= high for low, high in (mean_estimate(t).interval for t in topics)]
    assert np.mean(rejected) == pytest.approx(0.05, abs=0.015)
    assert np.mean(covered) == pytest.approx(0.95, abs=0.015)
