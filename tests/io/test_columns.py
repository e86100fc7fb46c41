import uuid
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from meanap import InputError
from meanap.io.tables import read_table


def table(values):
    return read_table(pd.DataFrame({"x": values, "y": 1}), {"x": [], "y": []})


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([7.0, 1e15], ["7", "1000000000000000"]),
        ([7.0, 7.5], ["7", "7.5"]),
        ([7, "007", 8.0, 2**70], ["7", "007", "8", str(2**70)]),
        (np.array([2**64 - 1], np.uint64), [str(2**64 - 1)]),
        (pd.Categorical([7, "a", 7]), ["7", "a", "7"]),
        ([b"a"], ["a"]),
        ([uuid.UUID(int=1)], [str(uuid.UUID(int=1))]),
    ],
)
def test_ids_are_text(values, expected):
    assert table(values).text("x").to_pylist() == expected


@pytest.mark.parametrize("values", [[1.0, 2.0**53], np.array([1, 2**24], np.float32)])
def test_a_float_that_lost_digits_is_no_id(values):
    with pytest.raises(InputError, match=r"row 1 .*too large"):
        table(values).text("x")


@pytest.mark.parametrize("values", [[1.0, np.nan], ["1", None], pd.array([1, pd.NA])])
def test_missing_cells(values):
    for read in (table(values).text, table(values).numbers):
        with pytest.raises(InputError, match=r"row 1 \(counting from 0\): 'x' is empty"):
            read("x")
    assert table(values).text("x", missing="-").to_pylist() == ["1", "-"]
    assert table(values).numbers("x", missing=0).tolist() == [1, 0]


@pytest.mark.parametrize(
    "values", [[True, False], ["TRUE", "false"], ["yes", "No"], [Decimal(1), Decimal(0)], ["1", 0]]
)
def test_numbers(values):
    assert table(values).numbers("x").tolist() == [1, 0]


@given(st.lists(st.floats(allow_nan=False), min_size=1))
def test_text_is_rounded_as_float_rounds_it(values):
    assert table(list(map(repr, values))).numbers("x").tolist() == values
