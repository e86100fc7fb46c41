import pytest

import meanap
from meanap.history import gate


@pytest.mark.parametrize(("margin", "passed"), [(0.049, False), (0.05, True), (0, False)])
def test_only_a_drop_of_more_than_the_margin_fails(margin, passed, ranked):
    assert bool(gate(ranked(*[1] * 9, 2), ranked(*[1] * 10), margin=margin)) is passed


def test_a_gain_passes_and_any_measure_can_fail(ranked):
    old, new = ranked(1, 0, 0), ranked(2, 2, 2)
    assert gate(new, old).verdict == "Gate passed: MAP did not fall."
    assert gate(new, old, ["AP", "P@1"]).verdict.startswith("Gate failed: P@1 fell by 0.3333")


def test_the_significant_rule_needs_an_interval_below_zero(ranked):
    old = ranked(1, 1, 1, 1)
    assert (
        "its 95% interval reaches zero" in gate(ranked(1, 1, 1, 2), old, rule="significant").verdict
    )
    assert not gate(ranked(2, 2, 2, 3), old, rule="significant")
    assert gate(ranked(2, 2, 2, 3), old, rule="significant", margin=0.6)
    assert not gate(ranked(2), ranked(1), rule="significant")


def test_the_queries_that_fell_most_and_to_zero(ranked):
    (check,) = gate(ranked(4, 0, 0, 1), ranked(1, 2, 0, 3)).checks
    assert (check.change.lost, check.zeroed) == ([("0", 1, 0.25), ("1", 0.5, 0)], [("1", 0.5, 0)])


def test_small_losses_add_up_against_the_best_entry_until_a_reset(store, ranked):
    for rank in (12, 10, 11):
        store.track(ranked(1, rank), "search")
    store.track(ranked(1, 1), "other")
    before = store.path.read_bytes()
    assert store.gate(ranked(1, 11), "search")
    failed = store.gate(ranked(1, 12), "search")
    assert (failed.passed, failed.comparisons[0].baseline) == (False, "search (entry 2)")
    assert store.path.read_bytes() == before
    store.track(ranked(1, 12), "search", reset=True)
    assert store.gate(ranked(1, 12), "search")


def test_each_measure_has_its_own_best_entry(store, ranked):
    store.track(ranked(1, 0, 0))
    store.track(ranked(2, 2, 2))
    found = store.gate(ranked(1, 1, 1), "run", ["AP", "P@1"])
    assert [each.baseline for each in found.comparisons] == ["run (entry 2)", "run (entry 1)"]


def test_what_cannot_be_checked_is_an_error(store, ranked):
    def refused(message, *given, **named):
        with pytest.raises(meanap.InputError, match=message):
            store.gate(*given, **named)

    refused("There is no history", ranked(1), "search")
    assert not store.path.parent.exists()
    store.track(ranked(2), "search")
    refused("Did you mean search", ranked(1), "serach")
    refused("different judgments.*--reset", ranked(1, grade=2), "search")
    refused("different settings", ranked(1, depth=5), "search")
    refused("No entry of 'search' has RR", ranked(1, measures="RR"), "search")
    refused("No document of 'run' is judged", meanap.evaluate([["hit"]], [["HIT"]]), "search")
    refused("margin cannot be", ranked(1), "search", margin=float("nan"))
    store.track(ranked(1, grade=2), "search")
    refused("Entry 1 .*different judgments", ranked(1, grade=2), "search")


def test_a_baseline_without_a_judged_document_passes_nothing():
    good, broken = (meanap.evaluate([["a"]], [[doc]], name=doc) for doc in "aZ")
    with pytest.raises(meanap.InputError, match="No document of 'Z'"):
        gate(good, broken)
