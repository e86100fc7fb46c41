import numpy as np
import pytest
from scipy import sparse
from sklearn.metrics import label_ranking_average_precision_score

from meanap import InputError, evaluate, load_run
from meanap.ranking import join

LIKED = sparse.csr_array([[0, 1, 0, 1], [1, 0, 0, 0]])
TOP = np.array([[1, 0, 3], [2, 0, -1]])
SCORES = np.array([[0.2, 0.9, -np.inf, 0.1], [0.5, 0.1, 0.7, 0.0]])
PER_USER = {"0": (1 + 2 / 3) / 2, "1": 1 / 2}


@pytest.mark.parametrize("run", [TOP, TOP.tolist(), SCORES, np.array([[1, 0, 3], [2, 0, None]])])
def test_top_ids_and_dense_scores(run):
    assert evaluate(LIKED, run).per_query["AP"] == PER_USER


def test_tensors():
    torch = pytest.importorskip("torch")
    for run in (torch.tensor(TOP), torch.tensor(SCORES, requires_grad=True)):
        assert evaluate(torch.tensor(LIKED.toarray()), run).per_query["AP"] == PER_USER


def test_padded_lists_of_test_items():
    assert evaluate([[1, 3], [0, -1]], TOP).per_query["AP"] == PER_USER


def test_one_held_out_item_for_each_user():
    assert evaluate(np.array([0, 2]), TOP).per_query["AP"] == {"0": 1 / 2, "1": 1}


def test_padding_is_not_retrieved():
    assert evaluate(LIKED, TOP, "NumRet").values["NumRet"].tolist() == [3, 2]


def test_a_user_without_test_items_counts_as_zero_unless_skipped():
    liked = sparse.csr_array([[0, 1], [0, 0]])
    top = np.array([[1, 0], [1, 0]])
    assert evaluate(liked, top)["AP"] == 1 / 2
    assert "no_relevant='skip'" in evaluate(liked, top).notes[0]
    assert evaluate(liked, top, no_relevant="skip")["AP"] == 1


def test_dense_scores_in_many_pieces_equal_scikit_learn(monkeypatch):
    monkeypatch.setattr(join, "CHUNK_ROWS", 100)
    rng = np.random.default_rng(0)
    scores = rng.random((60, 30))
    liked = (
        (rng.random(scores.shape) < 0.2)
        | np.eye(60, 30, dtype=bool)
        | (scores == scores.min(1, keepdims=True))
    )
    seen = (rng.random(scores.shape) < 0.3) & ~liked
    expected = label_ranking_average_precision_score(liked, scores - seen)
    result = evaluate(sparse.csr_array(liked), scores, exclude=sparse.csr_array(seen))
    assert result["AP"] == pytest.approx(expected, abs=1e-12)
    assert result.notes == []
    assert "whole" not in vars(result.run.rows) | vars(result.ranked.rows)
    assert len(result.ranked.rows.docs) == (~seen).sum()


def test_a_matrix_against_judgments_of_some_users_and_of_others():
    result = evaluate({"x": [0], 1: [0]}, TOP)
    assert result.per_query["AP"] == {"x": 0, "1": 1 / 2}
    assert result.counts == {"scored": 2, "missing": 1, "unjudged": 1, "empty": 0}


def test_a_loaded_matrix_shows_its_rows():
    assert load_run(TOP).to_dict() == {"0": {"1": 1, "0": 2, "3": 3}, "1": {"2": 1, "0": 2}}


@pytest.mark.parametrize(
    ("qrels", "run", "message"),
    [
        (LIKED, TOP[:1], "2 queries in the qrels and 1 in the run"),
        ([["a"], ["b"]], [["a"]], "paired by position"),
        (LIKED, TOP.astype(float), "4 documents .* top ids as integers"),
        ([[3], [0]], TOP.astype(float), "'3' of query '0' is not among the columns 0 to 2"),
        (LIKED, TOP - 1, "row 1 holds -2"),
        (LIKED, np.array([[1, 0, 0], [2, 0, 0]]), "ranked twice .* padded with -1"),
        (LIKED, np.where(SCORES == 0.7, np.nan, SCORES), "row 1, column 2 is NaN"),
        (np.array([[0, 2, 0, 1], [1, 0, 0, 0]]), SCORES, "Give grades as floats"),
        ([[0, 2, 3, 1], [1, 0, 2, 3]], SCORES, "If they are grades"),
        (np.array([0, 1]), np.array([0.2, 0.8]), "use average_precision"),
    ],
)
def test_bad_input(qrels, run, message):
    with pytest.raises(InputError, match=message):
        evaluate(qrels, run)
