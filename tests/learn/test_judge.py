import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from meanap.learn import judge
from meanap.learn.judge import Judge
from meanap.learn.selection import Selection

ROWS = st.lists(st.tuples(st.integers(0, 2), st.booleans()), min_size=1, max_size=5)


@given(queries=st.lists(ROWS, min_size=1, max_size=3))
def test_ties_count_as_the_mean_over_their_orders(expected_ap, queries):
    scores, relevant = map(np.array, zip(*(row for rows in queries for row in rows), strict=True))
    offsets = np.cumsum([0, *map(len, queries)])
    expected = [expected_ap(*map(np.array, zip(*rows, strict=True))) for rows in queries]
    assert Judge.of(offsets, relevant).average_precision(scores) == pytest.approx(expected)


def test_relevant_documents_outside_the_candidates_count():
    one_of_four = Judge(np.array([0, 2]), np.array([False, True]), np.array([4]))
    assert one_of_four.mean(np.array([2.0, 1.0])) == (1 / 2) / 4


def test_chunks_and_repeats_change_nothing(monkeypatch):
    random = np.random.default_rng(0)
    whole = Judge.of(np.arange(0, 201, 10), random.random(200) < 0.3)
    scores = random.integers(0, 5, 200)
    expected = whole.average_precision(scores).tolist()
    monkeypatch.setattr(judge, "CHUNK_ROWS", 25)
    assert whole.repeated(2).average_precision(np.tile(scores, 2)).tolist() == 2 * expected


@pytest.mark.parametrize(
    ("later", "chosen"), [([0.9, 0.1, 0.4], 1), ([0.45, 0.44, 0.46], 0), ([0.5, 0.5, 0.5], 1)]
)
def test_an_earlier_model_is_kept_only_if_clearly_better(later, chosen):
    selection = Selection()
    selection.offer(np.full(3, 0.5))
    selection.offer(np.array(later))
    assert selection.chosen == chosen
