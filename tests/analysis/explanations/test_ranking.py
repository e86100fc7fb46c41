import numpy as np
import pytest
from hypothesis import given

from meanap import InputError, evaluate, explain
from tests.analysis.strategies import MEASURES, OPTIONS, QRELS, RUNS


def at_hits(working, column):
    return [getattr(step, column) for step in working.steps if step.hit]


def test_typed_ranks_show_each_precision_and_the_division():
    [working] = explain(ranks=[2, 4, 5, 10]).lists
    assert at_hits(working, "precision") == [1 / 2, 2 / 4, 3 / 5, 4 / 10]
    assert [step.rank for step in working.steps] == list(range(1, 11))
    assert working.sums[0] == ("AP", 0.5, "(0.5000 + 0.5000 + 0.6000 + 0.4000) / 4")
    assert working.sums[2] == ("RR", 0.5, "1 / 2")


def test_interpolation_raises_precision_to_the_best_further_down():
    [working] = explain(ranks=[1, 3, 4], measure="AP(interp=all)").lists
    assert at_hits(working, "interpolated_precision") == [1, 0.75, 0.75]
    assert [each.value for each in working.sums[:2]] == pytest.approx([5 / 6, 29 / 36])


def test_several_lists_have_their_map_and_mrr():
    means = {each.measure: each.value for each in explain(ranks=[[2, 4, 5, 10], [1, 3, 7]]).means}
    assert (means["MAP"], means["MRR"]) == pytest.approx((151 / 252, 0.75))


@pytest.mark.parametrize(
    ("measure", "arithmetic"),
    [
        ("AP@3", "(1.0000 + 0.6667) / 6"),
        ("AP(norm=min)@3", "(1.0000 + 0.6667) / 3"),
        ("AP(norm=k)@5", "(1.0000 + 0.6667) / 5"),
        ("AP(norm=hits)@5", "(1.0000 + 0.6667) / 2"),
        ("AP(interp=11)@3", "(2 x 1.0000 + 2 x 0.6667 + 7 x 0.0000) / 11 levels of recall"),
    ],
)
def test_the_arithmetic_gives_the_value(measure, arithmetic):
    first = explain(ranks=[1, 3, 9], n_relevant=6, measure=measure).lists[0].sums[0]
    assert first.arithmetic == arithmetic
    computed = eval(arithmetic.replace("x", "*").removesuffix(" levels of recall"))
    assert first.value == pytest.approx(computed, abs=1e-4)


def test_a_long_list_folds_its_stretches_without_hits():
    steps = explain(ranks=[12, 10**12]).lists[0].steps
    stretches = [(step.rank, step.last_rank) for step in steps[10:]]
    assert stretches == [(11, 11), (12, 12), (13, 10**12 - 1), (10**12, 10**12)]
    assert len(explain(ranks=[12, 99], fold=False).lists[0].steps) == 99


def test_a_query_lists_its_documents_and_those_never_found():
    qrels = {"q": {"a": 1, "b": 1, "c": 1, "x": 0}}
    [working] = explain(evaluate(qrels, {"q": ["x", "a", "u", "b"]}, "AP@3"), "q").lists
    rows = [(step.item, step.judgment) for step in working.steps]
    assert rows == [("x", "not relevant"), ("a", "relevant"), ("u", "unjudged")]
    assert working.missed == [("b", "at rank 4, past the cutoff"), ("c", "not retrieved")]


@given(QRELS, RUNS, MEASURES, OPTIONS)
def test_the_rows_are_those_that_the_engine_scored(qrels, run, measure, options):
    result = evaluate(qrels, run, measure, **options)
    rel = 2 if "rel" in measure else 1
    for working in explain(result, result.ids).lists:
        grades = qrels[working.key]
        assert all(step.hit == (grades.get(step.item, 0) >= rel) for step in working.steps)
        np.testing.assert_equal(working.value, result.per_query[measure][working.key])
        found = at_hits(working, "item")
        relevant = {doc for doc, grade in grades.items() if grade >= rel}
        assert sorted(found + [each.item for each in working.missed]) == sorted(relevant)
        if relevant:
            assert sum(at_hits(working, "precision")) / len(relevant) == pytest.approx(
                working.value
            )


def test_a_matrix_run_is_explained_too():
    result = evaluate([[2], [0]], np.array([[0.1, 0.9, 0.5], [0.9, 0.2, 0.1]]))
    assert [step.item for step in explain(result, 0).lists[0].steps] == ["1", "2", "0"]


def test_expected_ties_are_shown_in_one_order_beside_their_expectation():
    result = evaluate({"q": {"a"}}, {"q": {"a": 1, "b": 1}}, "AP", ties="expected")
    explanation = explain(result, "q")
    assert explanation.lists[0].value == 0.5
    assert "AP is 0.7500" in explanation.notes[0]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"ranks": [0, 1]}, "cannot be a rank"),
        ({"ranks": [1, 2], "n_relevant": 1}, "from 2"),
        ({"ranks": [[1], [2], [3]], "n_relevant": [1, 2]}, "one for each"),
        ({"ranks": [1], "measure": "nDCG"}, "form of AP"),
        ({"ranks": [10**9], "fold": False}, "too long"),
        ({}, "Give a result"),
    ],
)
def test_bad_input_is_refused(arguments, message):
    with pytest.raises(InputError, match=message):
        explain(**arguments)
