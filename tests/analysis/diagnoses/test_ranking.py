import numpy as np
import pytest
from hypothesis import given

from meanap import InputError, diagnose, evaluate
from tests.analysis.strategies import MEASURES, OPTIONS, QRELS, RUNS

WORKED = {"q": {"a": 1, "b": 1, "c": 1, "x": 0}}, {"q": ["x", "a", "u", "b"]}


def test_the_worked_example():
    expected = {"missed": 1 / 3, "nonrelevant": 1 / 4, "unjudged": 1 / 12, "no_relevant": 0}
    assert diagnose(evaluate(*WORKED)).loss == pytest.approx(expected)


@given(QRELS, RUNS, MEASURES, OPTIONS)
def test_ap_and_its_losses_sum_to_one(qrels, run, measure, options):
    result = evaluate(qrels, run, measure, **options)
    diagnosis = diagnose(result)
    assert result[measure] + sum(diagnosis.loss.values()) == pytest.approx(1)
    whole = result.values[measure] + sum(diagnosis.losses.values())
    np.testing.assert_allclose(whole[~np.isnan(result.values[measure])], 1)
    assert min(diagnosis.loss.values()) >= 0
    assert diagnosis.findings


def test_each_cause_takes_its_own_cases():
    qrels = {"absent": {"a": 1}, "late": {"a": 1}, "pooled": {"a": 1, "p": -1}, "empty": {"a": 0}}
    run = {"late": ["x", "y", "a"], "pooled": ["p", "a"], "empty": ["a"]}
    lost = diagnose(evaluate(qrels, run, "AP@2")).per_query
    assert lost["missed"] == {"absent": 1, "late": 1, "pooled": 0, "empty": 0}
    assert (lost["unjudged"]["pooled"], lost["no_relevant"]["empty"]) == (0.5, 1)


@pytest.mark.parametrize(
    ("measure", "ties"),
    [("AP(norm=min)@2", "id"), ("AP(interp=all)", "id"), ("AP", "expected"), ("AP", "threshold")],
)
def test_what_has_no_exact_split_is_refused(measure, ties):
    with pytest.raises(InputError, match="no exact split"):
        diagnose(evaluate(*WORKED, measure, ties=ties))


@given(QRELS, RUNS, MEASURES)
def test_a_perfect_reranker_equals_sorting_the_top_by_grade(qrels, run, measure):
    measure = measure.replace("(judged_only=true)", "")
    listed = {query: list(scores) for query, scores in run.items()}
    diagnosis = diagnose(evaluate(qrels, listed, measure))
    for depth in (2, 5, 99):
        reranked = {
            query: sorted(docs[:depth], key=lambda d: -qrels[query].get(d, 0)) + docs[depth:]
            for query, docs in listed.items()
        }
        expected = evaluate(qrels, reranked, measure)[measure]
        assert diagnosis.reranked_to(depth) == pytest.approx(expected)


@given(QRELS, RUNS, MEASURES.filter(lambda measure: "judged" not in measure))
def test_the_pool_holds_the_documents_whose_relevance_would_raise_ap_most(qrels, run, measure):
    result = evaluate(qrels, run, measure)
    gains = {}
    for query, doc in ((q, d) for q in run for d in run[q] if qrels[q].get(d, -1) < 0):
        after = evaluate({query: qrels[query] | {doc: 2}}, run, measure)[measure]
        gains[query, doc] = after - result.per_query[measure][query]
    pool = diagnose(result).pool(3).candidates
    best = sorted((gain for gain in gains.values() if gain > 1e-9), reverse=True)[:3]
    assert [each.ap_gain for each in pool] == pytest.approx(best)
    assert [gains[each.query, each.doc] for each in pool] == pytest.approx(best)


def test_groups_have_their_own_split_and_the_weakest_is_named():
    result = evaluate({1: {"a"}, 2: {"a"}}, {1: ["a"], 2: ["b"]}, by={1: "en", 2: "de"})
    diagnosis = diagnose(result)
    assert {k: lost["missed"] for k, lost in diagnosis.groups["group"].items()} == {
        "de": 1,
        "en": 0,
    }
    assert diagnosis.to_dict()["groups"]["group"]["de"]["loss"]["missed"] == 1
    assert any("group 'de'" in sentence for sentence in diagnosis.findings)


def test_the_findings_put_the_stage_with_more_to_win_first():
    qrels = {"q": {"a": 1, "b": 1, "c": 1, "x": 0}}
    assert diagnose(evaluate(qrels, {"q": ["x", "a"]})).findings[0].startswith("Improve retrieval")
    run = {"q": ["x", "u", "v", "a", "b"]}
    assert (
        "ranking first: a perfect reranker of the whole list"
        in diagnose(evaluate(qrels, run)).findings[0]
    )


def test_the_worst_queries_come_first_with_their_cause():
    qrels = {query: {"a": 1, "x": 0} for query in "123"}
    worst = diagnose(evaluate(qrels, {"1": ["a"], "2": ["x", "a"], "3": ["x"]})).worst()
    assert [(row[0], row[-1]) for row in worst.rows] == [("3", "missed"), ("2", "nonrelevant")]


def test_what_a_cutoff_leaves_no_room_for_is_not_blamed_on_retrieval():
    [finding] = diagnose(evaluate({"q": set("abcd")}, {"q": ["a", "b", "c"]}, "AP@3")).findings
    assert "costs any system 0.2500" in finding
