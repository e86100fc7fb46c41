from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from meanap import InputError, evaluate

EXAMPLES = Path(__file__).parents[2] / "examples" / "tables"
QRELS = [["a"], ["a"], ["a"]]
RUN = [["a"], ["b", "a"], ["b"]]


def means(by, attribute="group"):
    groups = evaluate(QRELS, RUN, by=by).groups[attribute]
    return [(value, group.n_queries, group["MAP"]) for value, group in groups.items()]


def test_groups_in_any_form(write):
    expected = [("de", 1, 0), ("en", 2, (1 + 1 / 2) / 2)]
    frame = pd.DataFrame({"qid": [2, 1, 0, 9], "group": ["de", "en", "en", "fr"]})
    for by in [
        frame,
        frame.set_index("qid").group,
        {0: "en", "1": "en", 2: "de"},
        {0: {"group": "en"}, 1: {"group": "en"}, 2: {"group": "de"}},
        np.array(["en", "en", "de"]),
        write("by.csv", "Segments\n\nQuery;group\n0;EN\n1;en\n2;de\n"),
        write("by.json", '{"0": "en", "1": "en", "2": "de"}'),
    ]:
        assert means(by) == expected


def test_a_query_may_be_in_several_groups_or_in_none():
    expected = [("9", 2, 0.75), ("10", 1, 1), ("(none)", 1, 0)]
    assert means({0: [10, 9, 9], 1: 9}) == expected
    assert means(pd.DataFrame({"user": [0, 1, 2], "group": [[10, 9], [9], []]})) == expected
    assert means(pd.DataFrame({"user": [0, 0, 1, 2], "group": [10, 9, 9, None]})) == expected


def test_a_column_of_the_qrels_equals_a_file_of_segments(cli):
    files = [EXAMPLES / name for name in ("labels.csv", "results.csv")]
    for arguments in (
        [*files, "--by", EXAMPLES / "segments.csv"],
        [EXAMPLES / "rag-log.jsonl", "--by", "Language"],
    ):
        groups = cli("eval", *arguments, "-m", "AP", "-f", "json").json["results"][0]["groups"]
        assert groups["language"] == {
            "de": {"queries": 1, "summary": {"AP": (1 / 2) / 2}},
            "en": {"queries": 2, "summary": {"AP": ((1 + 2 / 3) / 2 + 1) / 2}},
        }


@pytest.mark.parametrize(
    ("by", "message"),
    [
        ({"x": "en"}, "No query of by was scored"),
        (["en", "de"], "one value for each row"),
        (pd.DataFrame({"query": [0]}), "Add a column"),
        (pd.DataFrame({"language": ["en"]}), "no query column"),
    ],
)
def test_bad_input(by, message):
    with pytest.raises(InputError, match=message):
        evaluate(QRELS, RUN, by=by)
