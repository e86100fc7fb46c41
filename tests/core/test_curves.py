import numpy as np
import pytest

from meanap.core.curves import Curves

# Hits at 1, 3 and 4 of three; none of two; one at rank 2 of two.
CURVES = Curves.of_ranks(np.array([1, 3, 4, 2]), np.array([0, 3, 3, 4]), [3, 2, 2])


def test_points():
    assert CURVES.precision == pytest.approx([1, 2 / 3, 3 / 4, 1 / 2])
    assert CURVES.interpolated_precision == pytest.approx([1, 3 / 4, 3 / 4, 1 / 2])
    assert CURVES.recall == pytest.approx([1 / 3, 2 / 3, 1, 1 / 2])


def test_each_interpolation():
    assert CURVES.average_precision() == pytest.approx([29 / 36, 0, 1 / 4])
    assert CURVES.average_precision("all") == pytest.approx([5 / 6, 0, 1 / 4])
    assert CURVES.average_precision("11") == pytest.approx([9.25 / 11, 0, 3 / 11])
    assert CURVES.average_precision("101")[2] == pytest.approx(51 / 2 / 101)


def test_a_point_counts_as_much_as_it_finds():
    weighted = Curves(np.array([0, 2]), np.array([2, 2.5]), np.array([4, 10.0]), np.array([5.0]))
    assert weighted.average_precision() == pytest.approx([(2 * 2 / 4 + 0.5 * 2.5 / 10) / 5])
