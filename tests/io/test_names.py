import pytest

from meanap import InputError
from meanap.io.names import find_columns

ROLES = {"query": ["qid", "user_id"], "doc": ["item"], "score": []}


def test_case_and_punctuation_do_not_matter():
    assert find_columns(["UserId", " ITEM", "x"], ROLES) == {"query": "UserId", "doc": " ITEM"}


def test_a_chosen_column_plays_no_other_role():
    assert find_columns(["qid", "user_id"], ROLES, {"item": "qid"}) == {
        "doc": "qid",
        "query": "user_id",
    }


def test_chosen_names_are_tried_in_turn():
    assert find_columns(["b", "c"], ROLES, "query=a|b|c") == {"query": "b"}


@pytest.mark.parametrize(
    ("names", "columns", "message"),
    [
        (["qid", "user_id"], None, "2 columns that could be the query: 'qid', 'user_id'"),
        (["qid", "qid"], None, "Remove or rename"),
        (["qid", "model_b", "score"], {"score": "modle_b"}, "Did you mean model_b"),
        (["x"], None, "no query column among 'x'"),
        (["qid"], {"sku": "doc"}, "the roles are: query, doc, score"),
        (["qid"], ["qid"], "columns cannot be"),
    ],
)
def test_errors(names, columns, message):
    with pytest.raises(InputError, match=message):
        find_columns(names, ROLES, columns, required=["query"])
