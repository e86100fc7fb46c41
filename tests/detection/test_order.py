import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from meanap.detection.order import best_first

NEIGHBOURS = [0.0, -0.0, 1.0, np.nextafter(1, 0), np.nextafter(1, 2), -1.0, np.inf, 5e-324]


@given(
    st.lists(st.tuples(st.integers(0, 2), st.sampled_from(NEIGHBOURS) | st.floats(allow_nan=False)))
)
def test_the_order_is_that_of_a_stable_sort(rows):
    groups, scores = np.array(rows).reshape(-1, 2).T
    ranked = best_first(np.arange(len(rows)), groups, 3, scores)
    assert ranked.rows.tolist() == sorted(range(len(rows)), key=lambda i: (groups[i], -scores[i]))
    assert np.diff(ranked.offsets).tolist() == [(groups == group).sum() for group in range(3)]
