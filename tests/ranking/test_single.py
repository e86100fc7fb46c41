import numpy as np
import pytest

from meanap import InputError, average_precision


def test_hits_and_ranks():
    assert average_precision([0, 1, 0, 1, 1]) == pytest.approx((1 / 2 + 2 / 4 + 3 / 5) / 3)
    assert average_precision(np.array([False, True]), n_relevant=4) == 1 / 2 / 4
    assert average_precision(ranks={10, 5, 4, 2}) == 0.5
    assert average_precision(ranks=[1, 3, 4], interp="all") == pytest.approx(5 / 6)
    assert average_precision(ranks=[1, 3], n_relevant=9, k=2, norm="min") == 1 / 2
    assert average_precision(ranks=[10**12]) == 1e-12


@pytest.mark.parametrize("given", [{"labels": []}, {"labels": [0, 0]}, {"ranks": []}])
def test_nothing_relevant_is_zero(given):
    assert average_precision(**given) == 0


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"labels": [2, 4, 5]}, "use ranks="),
        ({"labels": [0, float("nan")]}, "Item 2"),
        ({"labels": ["a", "b"]}, "meanap.evaluate"),
        ({"labels": [[1], [0, 1]]}, "flat list"),
        ({"labels": [1, 1], "n_relevant": 1}, "2 hits"),
        ({"ranks": [0, 1]}, "from 1"),
        ({"ranks": [2, 2]}, "twice"),
        ({}, "either"),
        ({"labels": [1], "sample_weight": [2]}, "needs scores"),
        ({"labels": [1], "scores": [2], "k": 1}, "ranked list"),
    ],
)
def test_bad_input(given, words):
    with pytest.raises(InputError, match=words):
        average_precision(**given)
