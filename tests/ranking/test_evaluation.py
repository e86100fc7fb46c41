import copy
import io
import json
import math
import pickle

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import meanap
from tests.ranking import oracle

QRELS = {"found": {"a": 1, "b": 0}, "absent": {"a": 1}, "hopeless": {"a": 0}}
RUN = {"found": {"a": 1.0, "b": 2.0}, "hopeless": {"a": 1.0}, "unjudged": {"a": 1.0}}


@pytest.mark.parametrize(
    ("options", "per_query"),
    [
        ({}, {"found": 0.5, "absent": 0, "hopeless": 0}),
        ({"missing": "skip"}, {"found": 0.5, "hopeless": 0}),
        ({"no_relevant": "skip"}, {"found": 0.5, "absent": 0}),
        ({"no_relevant": "one"}, {"found": 0.5, "absent": 0, "hopeless": 1}),
    ],
)
def test_which_queries_count(options, per_query):
    result = meanap.evaluate(QRELS, RUN, **options)
    assert result.per_query["AP"] == per_query
    assert result["AP"] == sum(per_query.values()) / len(per_query)
    assert result.counts == {"scored": len(per_query), "missing": 1, "unjudged": 1, "empty": 1}


def test_each_measure_skips_by_its_own_level():
    qrels, run = {"q": {"a": 2}, "r": {"b": 1}}, {"q": ["a"], "r": ["a", "b"]}
    result = meanap.evaluate(qrels, run, "AP,AP(rel=2)", no_relevant="skip")
    assert dict(result) == {"AP": 0.75, "AP(rel=2)": 1}
    assert result.to_dict()["per_query"]["AP(rel=2)"] == {"q": 1, "r": None}


def test_rel_reaches_ap_but_not_ndcg():
    qrels, run = {"q": {"a": 1, "b": 2}}, {"q": ["a", "b"]}
    result = meanap.evaluate(qrels, run, "AP,nDCG,nDCG(rel=2)", rel=2)
    assert result["AP"] == 0.5
    assert result["nDCG"] == meanap.evaluate(qrels, run, "nDCG")["nDCG"]
    assert result["nDCG(rel=2)"] == pytest.approx(1 / math.log2(3))


@pytest.mark.parametrize("run", [{}, {"q": []}, {"q": {}}])
def test_an_empty_ranking_scores_zero(run):
    result = meanap.evaluate({"q": {"a"}}, run, list(oracle.MEASURES))
    assert {name for name in result if result[name] > 1e-4} == {"NumQ", "NumRel"}


def test_nothing_left_to_score_is_an_error():
    with pytest.raises(meanap.InputError, match="left to score"):
        meanap.evaluate({"q": {"a": 0}}, {"q": ["a"]}, no_relevant="skip")
    with pytest.raises(meanap.InputError, match="no judgments"):
        meanap.evaluate({}, {"q": ["a"]})


@given(st.lists(st.tuples(st.sampled_from("abcd"), st.integers(0, 3)), min_size=1), st.booleans())
def test_a_repeated_document_keeps_its_best_place(pairs, ascending):
    in_order = sorted(pairs, key=lambda pair: pair[1] if ascending else -pair[1])
    once = list(dict.fromkeys(doc for doc, _ in in_order))
    qrels = {"q": {"a": 1, "b": 2, "c": 4}}
    order = "ascending" if ascending else "descending"
    result = meanap.evaluate(qrels, {"q": pairs}, duplicates="best", ties="input", order=order)
    assert dict(result) == dict(meanap.evaluate(qrels, {"q": once}))


@pytest.mark.parametrize(
    "options",
    [{"parent_sep": "::"}, {"parent": {"a::1": "a", "a::2": "a", "b::c::1": "b::c", "d": "d"}}],
)
def test_chunks_count_as_their_documents(options):
    run = {"q": ["a::1", "a::2", "b::c::1", "d"]}
    result = meanap.evaluate({"q": {"b::c", "d"}}, run, "AP,R@2", **options)
    assert dict(result) == pytest.approx({"AP": (1 / 2 + 2 / 3) / 2, "R@2": 1 / 2})


def test_a_chunk_without_a_parent_is_an_error():
    with pytest.raises(meanap.InputError, match="'x' of query 'q'"):
        meanap.evaluate({"q": {"a"}}, {"q": ["x"]}, parent={"y": "a"})


def test_dropped_documents_close_up_the_ranks():
    qrels, run = {"q": {"a"}, "r": {"a"}}, {"q": ["q", "x", "a"], "r": ["q", "x", "a"]}
    assert meanap.evaluate(qrels, run, drop_self_hits=True).per_query["RR"] == {
        "q": 1 / 2,
        "r": 1 / 3,
    }
    assert meanap.evaluate(qrels, run, exclude={"r": {"q", "x"}}).per_query["RR"] == {
        "q": 1 / 3,
        "r": 1,
    }


def test_inputs_are_not_changed_and_can_be_used_again():
    before = copy.deepcopy((QRELS, RUN))
    qrels, run = meanap.load_qrels(QRELS), meanap.load_run(RUN)
    first = meanap.evaluate(qrels, run).to_dict()
    meanap.evaluate(qrels, run, judged_only=True, ties="best", order="ascending", parent_sep="a")
    assert meanap.evaluate(qrels, run).to_dict() == first
    assert before == (QRELS, RUN) == (qrels.to_dict(), run.to_dict())


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"tie": "best"}, "Did you mean ties"),
        ({"ties": "random"}, "expected"),
        ({"rel": "high"}, "number"),
        ({"depth": 0}, "1 or more"),
        ({"judged_only": "no"}, "True"),
        ({"parent_sep": ""}, "such as"),
    ],
)
def test_a_bad_option_says_what_to_give(options, words):
    with pytest.raises(meanap.InputError, match=words):
        meanap.evaluate(QRELS, RUN, **options)


def test_a_result_answers_to_any_spelling():
    result = meanap.evaluate(QRELS, RUN)
    assert result["map"] == result["AP"]
    assert result.per_query["ndcg_cut.10"] == result.per_query["nDCG@10"]
    assert result.ties["mrr"] == (result["RR"], result["RR"])
    assert "map" in result and "Bpref" not in result and "nonsense" not in result
    with pytest.raises(KeyError, match="among the measures 'AP'"):
        result["P@5"]


def test_a_result_prints_and_converts():
    result = meanap.evaluate(QRELS, RUN, "AP,NumRet", name="<b>")
    assert repr(result).splitlines()[2].split() == ["<b>", "0.1667", "3"]
    assert "&lt;b&gt;" in result._repr_html_() and "'absent'" in repr(result)
    assert result.to_frame().loc["found"].to_dict() == {"AP": 0.5, "NumRet": 2}


def test_a_result_can_go_to_another_process():
    result = meanap.evaluate(QRELS, RUN, "AP,RR@5", judged_only=True)
    restored = pickle.loads(pickle.dumps(result))
    assert restored.to_dict() == result.to_dict()
    assert list(restored.score("nDCG")) == list(result.score("nDCG"))


def test_the_fingerprint_is_fixed_and_follows_every_judgment():
    def fingerprint(qrels):
        return meanap.load_qrels(qrels).fingerprint

    assert fingerprint(QRELS) == "c31ac0f316ddafa0d6e35eb742723572"
    variants = [{"q": {"ab": 1}}, {"q": {"ab": 2}}, {"qa": {"b": 1}}, {"q": {"a": 1, "b": 1}}]
    assert len(set(map(fingerprint, variants))) == len(variants)


def test_the_parts_of_a_result_serve_as_dicts():
    result = meanap.evaluate({"q": {"a"}, "r": {"b"}}, {"q": ["a"], "r": ["a", "b"]}, "AP,P@1")
    per_query = {"AP": {"q": 1, "r": 0.5}, "P@1": {"q": 1, "r": 0}}
    assert pd.DataFrame(result.per_query).to_dict() == per_query
    assert json.loads(json.dumps(result.per_query, indent=1)) == per_query
    assert json.dumps(result.summary) == '{"AP": 0.75, "P@1": 0.5}'
    assert pd.Series(result.summary).tolist() == [0.75, 0.5]
    assert (result.summary.get("map"), "mrr" in result.summary) == (0.75, False)


def test_open_files():
    qrels, run = io.StringIO("q 0 a 1\n"), io.BytesIO(b"query,doc,score\nq,a,1\nq,b,2\n")
    assert meanap.evaluate(qrels, run)["AP"] == 1 / 2
