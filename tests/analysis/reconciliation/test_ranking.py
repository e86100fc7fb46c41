import pytest
from hypothesis import given, settings

from meanap import InputError, evaluate, reconcile
from meanap.analysis.reconciliation.gaps import Target
from meanap.ranking.conventions import TOOLS
from tests.analysis.strategies import OPTIONS, QRELS, RUNS

JUDGED = {"q": {"a", "b", "c", "d", "e", "f"}, "r": {"a"}}
RANKED = {"q": ["a", "x", "b", "c"], "r": ["x", "a"]}


@pytest.fixture
def result():
    return evaluate(JUDGED, RANKED, "AP@3")


def test_a_value_finds_its_tools_and_the_convention_behind_it(result):
    match = reconcile(result, "0.528").matches[0]  # ((1 + 2/3) / 3 + 1/2) / 2
    assert {"spark", "kaggle"} <= set(match.tools)
    assert match.differences == ["norm=min: AP divides by min(R, k) (+0.1389)"]


def test_a_value_must_match_to_the_digits_typed(result):
    assert reconcile(result, 0.53).matches
    assert not reconcile(result, "0.530").matches


def test_without_a_match_it_says_so_and_tries_other_measures(result):
    reconciliation = reconcile(result, "0.4514")  # ((1 + 2/3 + 3/4) / 6 + 1/2) / 2
    assert reconciliation.to_dict()["matches"] == []
    assert reconciliation.verdict.startswith("No match")
    assert "-m 'AP' gives 0.4514" in reconciliation.hints[0]


def test_ties_are_named_where_they_could_explain_a_value():
    result = evaluate({"q": {"b"}}, {"q": {"a": 1, "b": 1, "c": 1}})
    assert "0.3333 to 1.0000" in reconcile(result, 0.77).hints[0]


@settings(max_examples=15)
@given(QRELS, RUNS, OPTIONS)
def test_every_tool_is_listed_with_its_value_and_changes_that_sum_to_the_gap(qrels, run, options):
    result = evaluate(qrels, run, **options)
    kept = {name: options[name] for name in options.keys() & {"order", "judged_only", "depth"}}
    matches = reconcile(result).matches
    assert sorted(tool for match in matches for tool in match.tools) == sorted(
        t.name for t in TOOLS
    )
    for match in matches:
        gap = sum(change.amount for change in match.changes)
        assert result["AP"] + gap == pytest.approx(match.value)
        for tool in match.tools:
            assert evaluate(qrels, run, "AP", like=tool, **kept)["AP"] == pytest.approx(match.value)


def test_a_result_scored_like_a_tool_has_no_gap_to_it():
    result = evaluate(JUDGED, RANKED, "AP@3", like="spark")
    first, second = reconcile(result).matches[:2]
    assert "spark" in first.tools
    assert not first.changes
    assert second.changes


def test_other_measures_are_compared_among_the_tools_that_have_them(result):
    [match] = reconcile(result, measure="nDCG@3").matches
    assert "trec_eval" in match.tools
    assert "spark" not in match.tools


@pytest.mark.parametrize("typed", ["0.431", ".431", "0,431", "43.1", "43.1 %", "4.31e-1", 0.431])
def test_a_value_is_read_as_people_write_it(typed):
    assert Target.of(typed)[1:] == pytest.approx((0.431, 0.0005))


@pytest.mark.parametrize("typed", ["high", "nan", "-0.3", "431", ""])
def test_other_values_are_refused(typed):
    with pytest.raises(InputError, match="Give a number"):
        Target.of(typed)
