"""The measures that come from trec_eval's `all_trec`, and the spellings of ir_measures."""

import pickle
from itertools import permutations
from math import log, log2
from statistics import fmean

import ir_measures
import pytest
from ir_measures import AP, ERR, RR, IPrec, NumRet, P, R, SetAP, SetF, SetP, SetR, nDCG

import meanap
from meanap.ranking.measures.names import parse_measure

QRELS = {"q": {"a": 2, "b": 0, "c": 1, "d": 1, "p": -1}}
RUN = {"q": ["c", "x", "b", "p", "a"]}
BEST_DCG = [2, 2 + 1 / log2(3), 2 + 1 / log2(3) + 1 / 2]
OWN_DCG = 1 + 2 / log2(6)

BY_HAND = {
    "RelP@2": 1 / 2,
    "RelP": 2 / 3,
    "SetAP": (2 / 5) * (2 / 3),
    "F1(weight=4)": 5 * 2 / (4 * 3 + 5),
    "Rprec(mult=2)": 2 / 6,
    "Rprec(mult=0.2)": 1,
    "IPrec(rule=trec9)@0.35": 1,
    "IPrec(rule=trec9)@0.4": 2 / 5,
    "IPrec(rule=trec10)@0.4": 1,
    "IPrec(rule=trec10)@0.5": 2 / 5,
    "NumNonrelRet": 1,
    "NumNonrelRet(rel=2)": 2,
    "Utility": 2 - 3,
    "Utility(hit=3,miss=-2,rejection=0.5,n_docs=10)": 3 * 2 - 3 - 2 * 1 + 0.5 * 4,
    "GMBpref": (1 + 0) / 3,
    "Unjudged@10": 2 / 10,
    "Unjudged": 2 / 5,
    "RBP(gain=query,p=0.5)": 0.5 * (1 / 2 + 0.5**4),
    "RBP(gain=linear,max=4,p=0.5)": 0.5 * (1 / 4 + 0.5**4 * 2 / 4),
    "RBP_resid(p=0.5)": 0.5 * (0.5 + 0.5**3) + 0.5**5,
    "DCG(gains={0:-1,2:5})": 1 - 1 / 2 + 5 / log2(6),
    "nDCG(gains={1:3})": (3 + 2 / log2(6)) / (3 + 3 / log2(3) + 2 / 2),
    "nDCG_rel": (1 / BEST_DCG[0] + 2 * OWN_DCG / BEST_DCG[2]) / 3,
    "RnDCG": (1 / BEST_DCG[0] + 1 / BEST_DCG[2] + OWN_DCG / BEST_DCG[2]) / 3,
    "G": (1 / log2(2 + 2 - 1) + 2 / log2(2 + 6 - 3)) / 4,
    "BinG": (1 + 1 / log2(2 + 3)) / 3,
    "YAAP": log((1 + 1.4) / (1 + 3 - 1.4)),
}


@pytest.mark.parametrize(("measure", "expected"), BY_HAND.items())
def test_by_hand(measure, expected):
    assert meanap.evaluate(QRELS, RUN, [measure])[measure] == pytest.approx(expected)


@pytest.mark.parametrize("name", BY_HAND)
def test_claims_about_ties_hold_over_every_order(name):
    tied = {"q": {"x": 2, "c": 2, "b": 1, "p": 1, "a": 1}}
    orders = [[*top, *rest] for top in permutations("xc") for rest in permutations("bpa")]
    result = meanap.evaluate([QRELS["q"]] * len(orders), orders, [name])
    values, measure = result.values[name], parse_measure(name)
    assert len(values) == 12
    if measure.supports("range"):
        ends = meanap.evaluate(QRELS, tied, [name]).ties[name]
        assert ends == pytest.approx((values.min(), values.max()))
    if measure.supports("expected"):
        mean = meanap.evaluate(QRELS, tied, [name], ties="expected")[name]
        assert mean == pytest.approx(fmean(values))


@pytest.mark.parametrize(
    ("spelling", "name"),
    [
        ("relative_P.5", "RelP@5"),
        ("iprec_at_recall_0.10", "IPrec@0.1"),
        ("set_map", "SetAP"),
        ("Rprec_mult_0.20", "Rprec(mult=0.2)"),
        ("set_F.0.5", "F1(weight=0.5)"),
        ("unj_10", "Unjudged@10"),
        ("gm_bpref", "GMBpref"),
        ("num_nonrel_judged_ret", "NumNonrelRet"),
        (
            "nDCG(gains={2: 9.0, 0: 0, 1: 3}, judged_only=true)",
            "nDCG(gains={1:3,2:9},judged_only=True)",
        ),
        (nDCG(dcg="exp-log2") @ 10, "nDCG(gain=exp)@10"),
        (nDCG(gains={0: 0, 1: 1}), "nDCG"),
        (NumRet(rel=2), "NumRelRet(rel=2)"),
        (SetP(relative=True), "RelP"),
        (SetF, "F1"),
        (ERR @ 20, "ERR(max=4)@20"),
    ],
    ids=str,
)
def test_spellings(spelling, name):
    assert str(parse_measure(spelling)) == name


@pytest.mark.parametrize(
    "spelling",
    ["nDCG(gains=3)", "nDCG(gains={1:x})", "nDCG(gain=exp,gains={1:3})", "F1(beta=2,weight=2)"],
)
def test_unclear_parameters_are_refused(spelling):
    with pytest.raises(meanap.InputError):
        parse_measure(spelling)


def test_measures_come_back_equal_from_a_pickle():
    measures = list(map(parse_measure, BY_HAND))
    assert pickle.loads(pickle.dumps(measures)) == measures


def test_objects_of_ir_measures_give_its_values():
    measures = [
        *(AP, AP(rel=2) @ 3, AP(judged_only=True), RR, P @ 3, R @ 3, IPrec @ 0.35, nDCG @ 3),
        *(nDCG(gains={0: 0, 1: 3, 2: 9}) @ 5, nDCG(judged_only=True), NumRet, NumRet(rel=1)),
        *(SetP, SetP(relative=True), SetR, SetF, SetF(beta=0.5), SetAP(rel=2)),
        *(ir_measures.Bpref, ir_measures.infAP, ir_measures.Rprec, ir_measures.Success @ 1),
    ]
    run = {"q": {doc: -float(rank) for rank, doc in enumerate(RUN["q"])}}
    result = meanap.evaluate(QRELS, run, measures)
    for measure in measures:
        expected = measure.calc_aggregate(QRELS, run)
        assert result[measure] == result.per_query[measure]["q"] == pytest.approx(expected), measure
