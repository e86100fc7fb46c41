import json
import uuid
from collections import OrderedDict, defaultdict

import numpy as np
import pandas as pd
import pytest

import meanap
from meanap.ranking.formats import nested


@pytest.mark.parametrize(
    "relevant",
    [
        {"7": 1, "8": 0},
        {7},
        ["7", 7],
        7,
        "7",
        np.array([7]),
        {np.int64(7): np.int8(1)},
        [(7, True)],
    ],
)
@pytest.mark.parametrize(
    "ranking",
    [
        {"7": 0.5, "007": 0.9},
        defaultdict(float, {7: 1, 8: np.float32(2)}),
        OrderedDict({np.str_("8"): 2, 7.0: 1}),
        pd.Series([2, 1], index=[8, 7]),
        [-7, 7],
        np.array([8, 7]),
        [("7", 0.5), ("8", 0.9)],
    ],
)
def test_every_form_of_one_query(relevant, ranking):
    assert meanap.evaluate({1: relevant}, {"1": ranking}).per_query["AP"] == {"1": 0.5}


def test_ids_become_their_text():
    ids = [0, -12, 2**29, -(2**70), b"bytes", "", "é" * 50, uuid.UUID(int=1)]
    texts = [each.decode() if isinstance(each, bytes) else str(each) for each in ids]
    assert list(meanap.load_run({"q": ids}).to_dict()["q"]) == texts


def test_a_list_is_never_reversed():
    assert meanap.evaluate([{"a"}], [["a", "b"]], order="descending")["RR"] == 1


@pytest.mark.parametrize(
    ("run", "words"),
    [
        ({"q": {"a": 1, "b": float("nan")}}, "'b' for query 'q' is 'nan'"),
        ({"p": {}, "q": {"a": "high"}}, "'a' for query 'q' is 'high'"),
        ({"q": {"a": None}}, "is 'None'"),
        ({"q": ["a", None]}, "query 'q': 'None' cannot be an id"),
        ({"q": ["\ud800"]}, "not UTF-8"),
        ({"q": {"a", "b"}}, "no order"),
        ({"q": 0.5}, "for its documents"),
        ({"q": ["a"], "r": {"a": 1}}, "one form"),
        ({"q": {7: 1, "7": 2}}, "'7' is ranked twice"),
        ({"q": [("a", 1), ("a", 2)]}, "'a' is ranked twice"),
        (3, "cannot be"),
    ],
)
def test_bad_runs(run, words):
    with pytest.raises(meanap.InputError, match=words):
        meanap.evaluate({"q": {"a"}}, run)


@pytest.mark.parametrize("indent", [None, 2])
def test_json_in_many_batches(write, monkeypatch, indent):
    monkeypatch.setattr(nested, "JSON_BATCH_BYTES", 50)
    run = {f"q:{n}": {f"é:{n}:{m}": m / 7 for m in range(n % 5)} for n in range(40)}
    assert meanap.load_run(write("run.json", json.dumps(run, indent=indent))).to_dict() == run


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('{"q": {"a": 1, "a": 2}}', "'a' is ranked twice"),
        ('{"q": {"a": 1}, "q": {"a": 2}}', "'a' is ranked twice"),
        ('{"q":\n{"a": NaN}}', "line 2.*NaN"),
        ('{"q": {"a": 1', "truncated"),
        pytest.param('{"q": ' + "[" * 100_000, "nested too deeply", id="deep"),
    ],
)
def test_bad_json(write, text, words):
    with pytest.raises(meanap.InputError, match=f"run.json.*{words}"):
        meanap.evaluate({"q": {"a"}}, write("run.json", text))
