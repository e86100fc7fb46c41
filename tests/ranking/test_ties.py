from itertools import groupby, permutations, product
from statistics import fmean

import pytest
from hypothesis import given
from sklearn.metrics import average_precision_score

import meanap
from meanap.ranking.measures.names import parse_measure
from tests.ranking import oracle

RANGED = [name for name in oracle.MEASURES if parse_measure(name).supports("range")]
EXPECTED = [name for name in oracle.MEASURES if parse_measure(name).supports("expected")]
SMALL = oracle.workloads(most=5, scores=range(3))


def over_all_orders(name, grades, scores, keep=lambda ranking, grades: ranking):
    ties = [permutations(tie) for _, tie in groupby(oracle.in_order(scores), scores.get)]
    rankings = ([doc for tie in order for doc in tie] for order in product(*ties))
    return [oracle.MEASURES[name](keep(ranking, grades), grades) for ranking in rankings]


@given(SMALL)
def test_best_and_worst_are_the_extremes_over_all_orders(workload):
    qrels, run = workload
    low, high = (meanap.evaluate(qrels, run, RANGED, ties=rule) for rule in ("worst", "best"))
    result = meanap.evaluate(qrels, run, RANGED)
    for name in RANGED:
        values = {query: over_all_orders(name, qrels[query], run[query]) for query in qrels}
        assert low.per_query[name] == pytest.approx({q: min(v) for q, v in values.items()}), name
        assert high.per_query[name] == pytest.approx({q: max(v) for q, v in values.items()}), name
        assert result.ties[name] == pytest.approx((low[name], high[name]))


@pytest.mark.parametrize("judged_only", [False, True])
@given(SMALL)
def test_expected_is_the_mean_over_all_orders(judged_only, workload):
    qrels, run = workload
    keep = [oracle.judged_only] * judged_only
    result = meanap.evaluate(qrels, run, EXPECTED, ties="expected", judged_only=judged_only)
    for name in EXPECTED:
        means = {q: fmean(over_all_orders(name, qrels[q], run[q], *keep)) for q in qrels}
        assert result.per_query[name] == pytest.approx(means, abs=1e-12), name


def test_the_usual_measures_have_an_expectation():
    assert {"AP", "AP@3", "RR", "P@3", "R@3", "nDCG@3"} <= set(EXPECTED)


@given(oracle.workloads())
def test_input_order_keeps_tied_rows_as_they_came(workload):
    qrels, run = workload
    listed = {query: sorted(docs, key=lambda doc: -docs[doc]) for query, docs in run.items()}
    assert dict(meanap.evaluate(qrels, run, ties="input")) == dict(meanap.evaluate(qrels, listed))


@given(oracle.workloads())
def test_threshold_among_the_retrieved_is_scikit_learns(workload):
    qrels, run = workload
    result = meanap.evaluate(qrels, run, "AP", ties="threshold", recall_base="retrieved")
    for query, scores in run.items():
        labels = [qrels[query].get(doc, 0) > 0 for doc in scores]
        expected = average_precision_score(labels, list(scores.values())) if any(labels) else 0
        assert result.per_query["AP"][query] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("measure", "rule"),
    [("AP(norm=hits)@3", "best"), ("infAP", "worst"), ("Bpref", "expected"), ("RR", "threshold")],
)
def test_a_measure_refuses_a_rule_that_it_lacks(measure, rule):
    with pytest.raises(meanap.InputError, match=f"refuses ties={rule}"):
        meanap.evaluate({"q": {"a"}}, {"q": ["a"]}, measure, ties=rule)


def test_a_real_run_full_of_ties(reference_data):
    folder = reference_data / "ranking/robust03"
    inputs = folder / "qrels.txt.gz", folder / "runs/input.rutcor03100.gz"
    assert meanap.evaluate(*inputs).ties["AP"] == pytest.approx((0.0416, 0.1372), abs=5e-5)
    assert meanap.evaluate(*inputs, ties="input")["AP"] == pytest.approx(0.0582, abs=5e-5)
