from itertools import pairwise

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from meanap import InputError
from meanap.io.nested import explode
from meanap.io.tables import read_table


def exploded(cells):
    return explode(
        read_table({"x": cells, "row": np.arange(len(cells))}, {"x": [], "row": []}), "x"
    )


def lists_of(cells, field="x"):
    offsets, items = exploded(cells)
    texts = items.text(field).to_pylist()
    return [texts[start:stop] for start, stop in pairwise(offsets)]


@pytest.mark.parametrize(
    "cells",
    [
        [["a1", "7"], [], ["c3"]],
        [("a1", 7), None, "c3"],
        pd.Series([np.array(["a1", "7"]), np.nan, {"c3"}]),
        pl.Series([["a1", "7"], None, ["c3"]]),
        pl.Series([["a1", "7"], None, ["c3"]], dtype=pl.List(pl.Categorical)),
        pa.array([["z"], ["a1", "7"], None, ["c3"]])[1:],
        ['["a1", 7]', None, '["c3"]'],
        ["['a1', '7']", "[]", "['c3']"],
        ["['a1'\n '7']", "set()", "{'c3'}"],
        ["[np.str_('a1'), np.int64(7)]", "()", "('c3',)"],
        ["[a1, 7]", "[ ]", "c3"],
        ["a1|7", "", "c3"],
        ["a1; 7;", "", "c3"],
        ["a1\r\n7", "", "c3"],
        ["a1  7", " ", "c3"],
    ],
)
def test_lists_however_they_are_held(cells):
    assert lists_of(cells) == [["a1", "7"], [], ["c3"]]


def test_quoted_ids_keep_their_separators_and_escapes():
    ids = ["a, b", "it's", "back\\slash", "[x]"]
    assert lists_of([repr(ids)]) == [ids]


@pytest.mark.parametrize(
    "cells",
    [
        [{"a": 2, "b": 1}, {"c": 3}],
        [[("a", 2), ("b", 1)], [["c", 3]]],
        [
            [{"key": "a", "value": 2, "more": {}}, {"key": "b", "value": 1}],
            [{"key": "c", "value": 3}],
        ],
        pa.array([{"a": 2, "b": 1}, {"c": 3}]),
        pa.array([{"a": 2, "b": 1}, {"c": 3}], pa.map_(pa.string(), pa.int8())),
        ['{"a": 2, "b": 1}', '{"c": 3}'],
        ["{'a': 2, 'b': 1}", "{'c': 3}"],
    ],
)
def test_mappings_pairs_and_records(cells):
    assert lists_of(cells, "key") == [["a", "b"], ["c"]]
    assert lists_of(cells, "value") == [["2", "1"], ["3"]]


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ([["a"], ["b", None]], r"row 1 .*, item 2: 'x' is empty"),
        (["a", "annual report"], "row 1 .* one id or several"),
        (["a|b", "c,d"], "may be separated by"),
        (["[1 2 ... 8 9]"], "cut short"),
        (["['a', 'b"], "cut short"),
        (["[('a', 1)]"], "no plain list"),
    ],
)
def test_what_is_unclear_is_refused(cells, message):
    with pytest.raises(InputError, match=message):
        lists_of(cells)
