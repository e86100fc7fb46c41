import random

import pytest


@pytest.fixture
def random_task():
    """Qrels and a run with graded and negative judgments, ties, and queries on one side only."""

    def make(seed, n_queries=60):
        rng = random.Random(seed)
        docs = [f"d{number}" for number in range(70)]
        qrels, run = {}, {}
        for query in map(str, rng.sample(range(1000), n_queries)):
            grades = rng.choice([[0, 1], [0, 0, 1, 2, 3], [-1, 0, 1, 2], [0], [1, 4, 12]])
            if rng.random() < 0.95:
                judged = rng.sample(docs, rng.choice([1, 3, 10, 40]))
                qrels[query] = {doc: rng.choice(grades) for doc in judged} | {"unranked": 0}
            if rng.random() < 0.95:
                ranked = rng.sample(docs, rng.choice([1, 2, 4, 8, 32, 64]))
                run[query] = {doc: rng.randrange(-8, 40) / 4 for doc in ranked}
        return qrels, run

    return make
