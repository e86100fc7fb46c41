import json
import math

import numpy as np
import pytest
from scipy import stats

import meanap
from meanap.report.formats import render

QRELS = {f"q{query}": {"a": 1, "b": 2} for query in range(30)}


def system(seed, name=None, lift=0.0, qrels=QRELS, measures=("AP", "RR"), **options):
    rng = np.random.default_rng(seed)
    run = {
        query: dict(zip("abcdefgh", rng.normal(size=8) + lift * (np.arange(8) < 2), strict=True))
        for query in QRELS
    }
    return meanap.evaluate(qrels, run, measures, name=name or f"s{seed}", **options)


def test_t_test_and_interval_equal_scipy():
    old, new = system(1), system(2, lift=1)
    for each in meanap.compare([old, new]):
        before, after = old.values[each.measure], new.values[each.measure]
        expected = stats.ttest_rel(after, before)
        assert each.difference == pytest.approx(new[each.measure] - old[each.measure])
        assert each.p == each.p_adjusted == pytest.approx(expected.pvalue, rel=1e-9)
        assert each.interval == pytest.approx(tuple(expected.confidence_interval()), rel=1e-9)
        assert each.effect_size == pytest.approx(expected.statistic / math.sqrt(30))
        assert (each.wins, each.losses) == ((after > before).sum(), (after < before).sum())
        assert each.wins + each.ties + each.losses == 30


def test_holm_adjusts_over_the_candidates_of_each_measure():
    found = meanap.compare([system(1), system(2, lift=2), system(3, lift=0.1)])
    assert [(each.measure, each.candidate) for each in found] == [
        *(("AP", "s2"), ("AP", "s3"), ("RR", "s2"), ("RR", "s3"))
    ]
    assert found[0].p_adjusted == pytest.approx(2 * found[0].p)
    assert found[1].p_adjusted == found[1].p


@pytest.mark.parametrize("options", [{}, {"test": "randomization"}, {"all_pairs": True}])
def test_identical_systems_of_one_name_stay_two_and_give_p_of_one(options):
    found = meanap.compare([system(1), system(1)], "MAP", **options)
    (only,) = json.loads(render(found, "json"))["comparisons"]
    assert (only["baseline"], only["candidate"]) == ("s1", "s1 (2)")
    assert (only["p"], only["p_adjusted"], only["interval"], only["ties"]) == (1, 1, [0, 0], 30)
    assert only["verdict"] == "s1 (2) and s1 score the same on MAP."


def test_queries_are_paired_by_id_in_any_order():
    backwards = dict(reversed(QRELS.items()))
    plain, turned = (
        meanap.compare([system(1, qrels=first), system(2)], "AP", test="randomization")[0]
        for first in (QRELS, backwards)
    )
    assert turned.p == plain.p
    assert turned.interval == pytest.approx(plain.interval)


def test_the_queries_that_moved_most():
    qrels = {query: ["a"] for query in "xyz"}
    old = meanap.evaluate(qrels, {"x": ["a"], "y": ["b", "a"], "z": ["a"]}, "AP")
    new = meanap.evaluate(qrels, {"x": ["b", "a"], "y": ["a"], "z": ["b"]}, "AP")
    only = meanap.compare({"old": old, "new": new})[0]
    assert (only.gained, only.lost) == ([("y", 0.5, 1)], [("z", 1, 0), ("x", 1, 0.5)])
    assert only.verdict.startswith("new is 0.3333 below old on MAP, which may be chance")


def test_one_query_gives_no_interval_and_no_finding():
    old, new = (meanap.evaluate([["a"]], [run], "AP") for run in (["a"], ["b", "a"]))
    found = meanap.compare([old, new]).to_dict()
    assert (found["comparisons"][0]["p"], found["comparisons"][0]["interval"]) == (1, [None, None])
    assert "One query alone" in found["notes"][1]


def test_geometric_means_are_tested_on_logarithms_and_totals_are_totals():
    old, new = (system(seed, measures=["GMAP", "NumRelRet@2"]) for seed in (1, 2))
    geometric, total = meanap.compare([old, new])
    logs = (np.log(result.values["GMAP"]) for result in (old, new))
    assert geometric.p == pytest.approx(stats.ttest_rel(*logs).pvalue)
    assert geometric.difference == pytest.approx(new["GMAP"] - old["GMAP"])
    assert total.difference == pytest.approx(new["NumRelRet@2"] - old["NumRelRet@2"])


def test_skipped_queries_stay_out_of_the_test():
    qrels = QRELS | {"q0": {"a": 1}}
    options = {"measures": ["AP", "AP(rel=2)"], "no_relevant": "skip", "qrels": qrels}
    found = meanap.compare([system(1, **options), system(2, **options)])
    assert [each.estimate.count for each in found] == [30, 29]


def test_tables_mark_the_best_and_the_significant():
    old, new = system(1, "old"), system(2, "new", lift=2)
    found = meanap.compare([old, new], "AP")
    assert f"| new | **{new['AP']:.4f}\\*** |" in render(found, "markdown")
    assert f"new & \\textbf{{{new['AP']:.4f}}}$^{{*}}$" in render(found, "latex")
    assert f"| old | {old['AP']:.4f} |" in render(found, "markdown")
    assert "new is better than old on MAP" in repr(found)


@pytest.mark.parametrize(
    ("other", "message"),
    [
        ({"qrels": QRELS | {"q0": {"a": 1}}}, "different judgments"),
        ({"rel": 2}, r"different settings \(rel is None and 2\)"),
        ({"measures": "P@5"}, "no measure that all"),
    ],
)
def test_results_that_answer_different_questions_are_refused(other, message):
    with pytest.raises(meanap.InputError, match=message):
        meanap.compare([system(1), system(2, **other)])


def test_results_on_different_queries_are_refused():
    runs = ({"q1": ["a"], other: ["a"]} for other in ("q2", "q3"))
    with pytest.raises(meanap.InputError, match=r"different queries \(only one has 'q2', 'q3'\)"):
        meanap.compare([meanap.evaluate(QRELS, run, missing="skip") for run in runs])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"test": "wilcoxon"}, "t, randomization"),
        ({"trials": 0}, "trials cannot be"),
        ({"seed": -1}, "seed cannot be"),
        ({"wanted": 0}, "wanted cannot be"),
        ({"measures": "P@5"}, "has no P@5"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(meanap.InputError, match=message):
        meanap.compare([system(1), system(2)], **options)


@pytest.mark.parametrize("results", [[], [1, 2], system(1), None])
def test_bad_results(results):
    with pytest.raises(meanap.InputError, match=r"takes 2 to|is not a result"):
        meanap.compare(results)


def test_one_system_interval_equals_scipy():
    result = system(1)
    expected = stats.ttest_1samp(result.values["AP"], 0).confidence_interval()
    assert meanap.confidence_intervals(result)["map"] == pytest.approx(tuple(expected))


def test_other_exclusions_are_refused_also_once_saved(tmp_path):
    qrels, run = meanap.load_qrels([["a"], ["a"]]), [["b", "c", "a"], ["b", "a"]]
    first, same, other = (meanap.evaluate(qrels, run, exclude=[[x], []]) for x in "bbc")
    meanap.save_result(first, tmp_path / "first.json")
    for baseline in (first, tmp_path / "first.json"):
        assert meanap.compare([baseline, same])[0].p == 1
        with pytest.raises(meanap.InputError, match="different judgments or exclusions"):
            meanap.compare([baseline, other])
