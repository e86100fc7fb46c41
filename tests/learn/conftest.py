from itertools import permutations
from pathlib import Path

import numpy as np
import pytest


@pytest.fixture(scope="session")
def examples():
    return Path(__file__).parents[2] / "examples" / "learning"


@pytest.fixture(scope="session")
def searches():
    """Makes (X, y, qid): grades rise with feature 1 and fall with feature 2, on another scale."""

    def make(seed=0, n_queries=30, size=15):
        random = np.random.default_rng(seed)
        X = random.normal(size=(n_queries * size, 4))
        y = np.digitize(X[:, 0] - X[:, 1] + 0.4 * random.normal(size=len(X)), [0.7, 1.8])
        return X * [1, 1000, 1, 1], y, np.repeat(np.arange(n_queries) + 100 * seed, size)

    return make


@pytest.fixture(scope="session")
def expected_ap():
    """AP averaged over every order of the rows that their scores allow."""

    def ap(relevant):
        ranks = np.flatnonzero(relevant) + 1
        return (np.arange(1, len(ranks) + 1) / ranks).mean() if len(ranks) else 0.0

    def expected(scores, relevant):
        orders = (list(order) for order in permutations(range(len(scores))))
        return np.mean([ap(relevant[o]) for o in orders if (np.diff(scores[o]) <= 0).all()])

    return expected
