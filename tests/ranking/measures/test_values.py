import math
import random

import pytest
from hypothesis import given

import meanap
from tests.ranking import oracle

NAMES = list(oracle.MEASURES)


def ranked(*relevant_ranks, depth=20):
    qrels = {f"q{i}": {f"d{rank}" for rank in ranks} for i, ranks in enumerate(relevant_ranks)}
    return qrels, {query: [f"d{rank}" for rank in range(1, depth + 1)] for query in qrels}


@pytest.mark.parametrize(
    ("ranks", "ap", "rr"),
    [
        ([2, 4, 5, 10], 1 / 2, 1 / 2),
        ([1, 3, 7], 44 / 63, 1),
        ([1, 3, 5, 8], 83 / 120, 1),
        ([1, 10, 20], 0.45, 1),
        ([5, 6, 7], 101 / 315, 1 / 5),
        ([2, 3, 4], 23 / 36, 1 / 2),
        ([1, 3, 4], 29 / 36, 1),
    ],
)
def test_worked_examples(ranks, ap, rr):
    assert dict(meanap.evaluate(*ranked(ranks), "AP,RR")) == pytest.approx({"AP": ap, "RR": rr})
    assert meanap.average_precision(ranks=ranks) == pytest.approx(ap)


def test_means_of_the_worked_examples():
    result = meanap.evaluate(*ranked([2, 4, 5, 10], [1, 3, 7]), "AP,RR,GMAP,NumRelRet")
    assert result["MAP"] == pytest.approx(151 / 252)
    assert result["MRR"] == 0.75
    assert result["GMAP"] == pytest.approx(math.sqrt(1 / 2 * 44 / 63))
    assert result["NumRelRet"] == 7


def test_interpolations():
    result = meanap.evaluate(*ranked([1, 3, 4]), [f"AP(interp={n})" for n in ("all", 11, 101)])
    assert list(result.summary.values()) == pytest.approx(
        [(1 + 3 / 4 + 3 / 4) / 3, (4 + 7 * 3 / 4) / 11, (34 + 67 * 3 / 4) / 101]
    )


def test_gmap_has_a_floor():
    result = meanap.evaluate(*ranked([1], [99]), "GMAP")
    assert result["GMAP"] == pytest.approx(math.sqrt(1e-5))


def test_graded_measures_by_hand():
    names = ["DCG", "ERR", "Q", "RBP(gain=linear,p=0.5)", "F1(beta=2)@2"]
    result = meanap.evaluate({"q": {"a": 1, "c": 2}}, {"q": ["a", "b", "c"]}, names)
    assert list(result.summary.values()) == pytest.approx(
        [
            1 + 2 / 2,
            1 / 4 + 3 / 4 * 3 / 4 / 3,
            ((1 + 1) / (1 + 2) + (2 + 3) / (3 + 3)) / 2,
            1 / 2 * (1 / 2 + 1 / 4),
            5 * 1 / (4 * 2 + 2),
        ]
    )


@given(oracle.workloads())
def test_every_measure_equals_its_oracle(workload):
    qrels, run = workload
    result = meanap.evaluate(qrels, run, NAMES)
    for name, slow in oracle.MEASURES.items():
        expected = {query: slow(oracle.in_order(run[query]), qrels[query]) for query in qrels}
        assert result.per_query[name] == pytest.approx(expected, abs=1e-12), name


@given(oracle.workloads())
def test_row_order_and_a_rising_map_of_scores_change_no_bit(workload):
    def shuffled(nested, change):
        pairs = {q: random.Random(1).sample(list(d.items()), len(d)) for q, d in nested.items()}
        return {q: {doc: change(value) for doc, value in pairs[q]} for q in reversed(pairs)}

    qrels, run = workload
    plain = meanap.evaluate(qrels, run, NAMES)
    other = meanap.evaluate(shuffled(qrels, float), shuffled(run, math.exp), NAMES)
    assert (other.summary, other.ties) == (plain.summary, plain.ties)
    assert other.per_query == plain.per_query
    assert other.fingerprint == plain.fingerprint


@given(oracle.workloads())
def test_negated_scores_in_ascending_order_are_the_same_run(workload):
    qrels, run = workload
    distances = {q: {doc: -score for doc, score in docs.items()} for q, docs in run.items()}
    result = meanap.evaluate(qrels, distances, NAMES, order="ascending")
    assert result.per_query == meanap.evaluate(qrels, run, NAMES).per_query


@given(oracle.workloads())
def test_depth_cuts_before_judged_only_closes_up(workload):
    qrels, run = workload
    cut = {q: oracle.judged_only(oracle.in_order(run[q])[:5], qrels[q]) for q in run}
    result = meanap.evaluate(qrels, run, NAMES, depth=5, judged_only=True)
    assert result.per_query == meanap.evaluate(qrels, cut, NAMES).per_query


def test_a_function_is_a_measure():
    def last_hit(hits):
        relevant = hits.relevant()
        return relevant.sum(
            relevant.rank * (relevant.so_far() == relevant.spread(relevant.count()))
        )

    result = meanap.evaluate(*ranked([2, 5], [7]), ["AP", last_hit])
    assert result.per_query["last_hit"] == {"q0": 5, "q1": 7}
    assert result[last_hit] == 6
    assert list(result.ties) == ["AP"]


def test_a_function_must_give_one_value_per_query():
    def per_hit(hits):
        return hits.rank

    with pytest.raises(meanap.InputError, match="one value per query"):
        meanap.evaluate(*ranked([2, 5]), per_hit)


def test_grades_that_a_measure_cannot_take_are_refused():
    with pytest.raises(meanap.InputError, match="gain=linear"):
        meanap.evaluate({"q": {"a": 5000}}, {"q": ["a"]}, "nDCG(gain=exp)")
    with pytest.raises(meanap.InputError, match="max=2"):
        meanap.evaluate({"q": {"a": 3}}, {"q": ["a"]}, "ERR(max=2)")
