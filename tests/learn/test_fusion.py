import numpy as np
import pytest

import meanap
from meanap import InputError
from meanap.learn import Fusion, fuse

A = {"q": {"a": 10.0, "b": 6.0, "c": 2.0}, "only a": {"x": 5.0}}
B = {"q": {"b": -1.0, "d": -3.0}}
DEVIATION = np.std([10, 6, 2])


@pytest.mark.parametrize(
    ("fusion", "expected", "alone"),
    [
        (Fusion("rrf"), [1 / 61, 1 / 62 + 1 / 61, 1 / 63, 1 / 62], 1 / 61),
        (Fusion("rrf", k=0), [1, 1 / 2 + 1, 1 / 3, 1 / 2], 1),
        (Fusion("combsum"), [1, 0.5 + 1, 0, 0], 1),
        (Fusion("combmnz"), [1, (0.5 + 1) * 2, 0, 0], 1),
        (Fusion("combsum", norm="zscore"), [8 / DEVIATION, 4 / DEVIATION + 2, 0, 0], 1),
        (Fusion("combsum", norm="none"), [10, 6 + 2, 2, 0], 5),
        (Fusion(weights={"A": 0.25, "B": 0.75}), [0.25, 0.125 + 0.75, 0, 0], 0.25),
    ],
)
def test_scores_by_hand(fusion, expected, alone):
    fused = fusion.apply([A, B]).to_dict()
    assert fused["q"] == pytest.approx(dict(zip("abcd", expected, strict=True)))
    assert fused["only a"] == pytest.approx({"x": alone})


def test_lists_and_distances_rank_as_they_should():
    listed, distances = {"q": ["a", "b", "c"], "none": []}, {"q": {"a": 0.1, "b": 0.5, "c": 0.9}}
    fused = Fusion("combsum").apply([listed, distances], order=[None, "ascending"])
    assert fused.to_dict() == {"q": {"a": 2, "b": 1, "c": 0}, "none": {}}


def test_rrf_ranks_ties_as_eval_does():
    tied = {"q": {"a": 1.0, "b": 1.0}}
    assert Fusion("rrf", k=0).apply([tied, tied]).to_dict() == {"q": {"a": 1, "b": 2}}


def test_depth_cuts_the_fused_lists():
    assert list(Fusion("rrf").apply([A, B], depth=1).to_dict()["q"]) == ["b"]


def test_weights_go_by_name_or_else_in_order():
    fusion = Fusion(weights={"bm25": 0.2, "dense": 0.8})
    assert fusion.weights_of(["dense", "bm25"]) == [0.8, 0.2]
    assert fusion.weights_of(["new-bm25", "new-dense"]) == [0.2, 0.8]
    for names in (["dense", "other"], ["a", "b", "c"]):
        with pytest.raises(InputError, match="The weights are for 'bm25', 'dense'"):
            fusion.weights_of(names)


def systems(noises, n_queries=40, scales=(1, 1, 1)):
    """Qrels, and runs that each see the documents' merit through noise and keep the best 20."""
    random = np.random.default_rng(0)
    merit = random.normal(size=(n_queries, 30))
    qrels = {q: dict.fromkeys(np.flatnonzero(row > 1), 1) for q, row in enumerate(merit)}
    runs = []
    for noise, scale in zip(noises, scales, strict=False):
        scores = scale * (merit + noise * random.normal(size=merit.shape))
        runs.append({q: {d: s[d] for d in np.argsort(-s)[:20]} for q, s in enumerate(scores)})
    return qrels, runs


@pytest.mark.parametrize("norm", ["minmax", "zscore", "rank", "none"])
def test_learned_weights_are_as_good_as_the_best_on_a_grid(norm):
    qrels, runs = systems([0.7, 1.2], scales=[1, 1000])

    def mean_ap(fusion):
        return meanap.evaluate(qrels, fusion.apply(runs), "AP", ties="expected")["AP"]

    unit = 1e-3 if norm == "none" else 1
    grid = (Fusion(norm=norm, weights={"a": w, "b": (1 - w) * unit}) for w in np.linspace(0, 1, 11))
    fusion = Fusion(norm=norm).fit(qrels, runs)
    assert sum(fusion.weights.values()) == pytest.approx(1)
    assert mean_ap(fusion) >= max(map(mean_ap, grid)) - 0.003


def test_the_report_is_what_eval_gives_for_the_run_and_for_its_baselines():
    qrels, runs = systems([0.8, 1, 50])
    qrels["missing"] = {"a": 1}
    fused = fuse(qrels, dict(zip(["good", "fair", "noise"], runs, strict=True)))
    compared = fused.run, runs[0], Fusion("rrf").apply(runs)
    expected = [meanap.evaluate(qrels, run, "AP")["AP"] for run in compared]
    assert list(fused.standing.means) == ["learned", "best run (good)", "rrf"]
    assert list(fused.standing.means.values()) == pytest.approx(expected)
    assert expected[0] > max(expected[1:]) and fused.weights["noise"] < 0.15


def test_a_querys_own_judgments_never_shape_its_scores():
    # Each query wants the run that the other does not, so held-out weights are always wrong.
    first, second = {"a": 1.0, "b": 0.0}, {"a": 0.0, "b": 1.0}
    runs = [{"1": first, "2": first, "new": first}, {"1": second, "2": second, "new": second}]
    fused = fuse({"1": {"a": 1}, "2": {"b": 1}}, runs)
    assert fused.standing.map == 1 / 2
    assert fused.run.to_dict()["new"] == fused.fusion.apply(runs).to_dict()["new"]


def test_map_on_training_queries_is_not_called_held_out():
    qrels, runs = systems([1, 1])
    fitted = fuse(qrels, runs, folds=0)
    assert fitted.standing is None
    again = fuse(qrels, runs, weights=fitted.fusion)
    assert "Held out" not in again.standing.title and "only if" in again.notes[0]


def test_odd_runs_are_noted():
    rising, other_ids = {"q": {"a": 1.0, "b": 2.0}}, {"q": {"D1": 2.0, "D2": 1.0}}
    notes = fuse(None, {"A": A, "up": rising, "ids": other_ids}, method="rrf").notes
    assert "rise down every list of up" in notes[0] and "No document of ids" in notes[1]


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        ((None, [A, B]), {}, "needs judgments"),
        ((None, [A]), {"method": "rrf"}, "two runs or more"),
        ((None, [A, B]), {"method": "rrf", "norm": "minmax"}, "norm cannot be"),
        ((None, [A, B]), {"method": "rrf", "depth": 0}, "depth cannot be"),
        ((None, [A, {"q": ["a", "a"]}]), {"method": "rrf"}, "'a' twice for query 'q'"),
        ((None, [A, {"q": {"a": np.inf}}]), {"method": "combsum"}, "infinite score"),
        ((None, [A, B]), {"weights": Fusion(), "norm": "rank"}, "bring their own norm"),
        (({"other": ["a"]}, [A, B]), {}, "No query of the runs is judged"),
        (({"q": ["z"]}, [A, B]), {}, "all weights are as good"),
        (({"q": ["a"]}, [A, B]), {}, "two queries or more"),
    ],
)
def test_bad_input_is_named(arguments, options, message):
    with pytest.raises(InputError, match=message):
        fuse(*arguments, **options)


def test_held_out_fusion_beats_the_best_robust03_run_and_rrf(reference_data):
    folder = reference_data / "ranking" / "robust03"
    fused = fuse(folder / "qrels.txt.gz", sorted((folder / "runs").iterdir()), folds=2, depth=1000)
    learned, best, rrf = fused.standing.means.values()
    assert round(best, 4) == 0.3101
    assert learned > max(best, rrf)
