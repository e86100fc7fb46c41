import pytest

import meanap
from meanap.ranking.measures.names import parse_measure, parse_measures


@pytest.mark.parametrize(
    ("canonical", "spellings"),
    {
        "AP": ["map", "MAP", "mAP", "average_precision", "AP(norm=all)", "AP()"],
        "AP@10": ["MAP@10", "map_cut.10", "map_cut_10", "map_at_10", " ap @ 10 "],
        "AP(rel=2)": ["map-l2", "AP(REL=2.0)"],
        "AP(norm=min,rel=2)@5": ["MAP(rel=2, norm='MIN')@5"],
        "RR@10": ["mrr@10", "recip_rank@10"],
        "nDCG@10": ["ndcg_cut.10", "NDCG@10"],
        "nDCG(gain=exp)@10": ["ndcg_burges@10"],
        "P@5": ["P_5", "p.5", "precision@5"],
        "R@100": ["recall_100", "Recall@100"],
        "Rprec": ["r-precision"],
        "Success@1": ["success_1", "hit_rate@1"],
        "IPrec@0.1": ["iprec_at_recall_0.10"],
        "RBP(p=0.95)": ["rbp.95"],
        "NumRelRet": ["num_rel_ret"],
    }.items(),
)
def test_spellings_resolve_to_one_name(canonical, spellings):
    assert {parse_measure(spelling) for spelling in spellings} == {parse_measure(canonical)}
    assert str(parse_measure(canonical)) == canonical


def test_lists_of_cutoffs_expand_and_repeats_merge():
    assert list(map(str, parse_measures(["P.5,10", "AP(rel=2,norm=min),p@5"]))) == [
        "P@5",
        "P@10",
        "AP(norm=min,rel=2)",
    ]


@pytest.mark.parametrize(
    ("spelling", "words"),
    [
        ("ndgc@10", "Did you mean nDCG@10"),
        ("mpa", "Did you mean MAP"),
        ("AP(nrom=min)", "Did you mean norm"),
        ("AP(norm=most)", "all, min, k, hits"),
        ("AP(norm=k)", "needs a cutoff"),
        ("AP(rel)", "Write a measure as"),
        ("AP(rel=high)", "Give a number"),
        ("AP@0", "1 or more"),
        ("AP@2.5", "whole number"),
        ("AP@1e99", "Give a number"),
        ("NumRel@3", "no cutoff"),
        ("IPrec", "needs a level"),
        ("IPrec@10", "between 0 and 1"),
        ("RBP(p=1)", "below 1"),
        ("", "no measure"),
    ],
)
def test_a_bad_name_says_what_to_write(spelling, words):
    with pytest.raises(meanap.InputError, match=words):
        parse_measure(spelling)
