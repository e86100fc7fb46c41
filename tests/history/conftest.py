import pytest

import meanap
from meanap.history import Store


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path / "new folder?" / "history.db")


@pytest.fixture
def ranked():
    """A result from the rank of each query's one relevant document; 0 where it is not found."""

    def score(*ranks, grade=1, measures="AP,P@1", **options):
        qrels = [{"hit": grade, "miss": 0}] * len(ranks)
        run = [[*range(rank - 1), "hit"] if rank else ["miss"] for rank in ranks]
        return meanap.evaluate(qrels, run, measures, **options)

    return score
