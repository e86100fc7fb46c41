import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score, make_scorer
from sklearn.model_selection import cross_val_score

from meanap import InputError
from meanap.ranking import classifiers
from meanap.ranking.classifiers import classifier_average_precision as ap

pytestmark = pytest.mark.filterwarnings("ignore:No (label is positive|positive class)")


def test_a_tie_is_one_threshold():
    assert ap([1, 1, 0, 0], [3, 2, 2, 1]) == ap([1, 0, 1, 0], [3, 2, 2, 1]) == (1 + 2 / 3) / 2


def test_a_weight_counts_as_copies():
    assert ap([0, 1, 1], [3, 2, 1], sample_weight=[2, 0, 3]) == 3 / 5


@given(
    seed=st.integers(0, 1 << 30),
    task=st.sampled_from(["binary", "multi-class", "multi-label"]),
    average=st.sampled_from(classifiers.AVERAGES),
    weighted=st.booleans(),
    dtype=st.sampled_from([np.float64, np.float32, np.float16, np.int32]),
)
def test_equals_scikit_learn(seed, task, average, weighted, dtype):
    rng = np.random.default_rng(seed)
    n, k = rng.integers(5, 30), rng.integers(3, 6)
    scores = (rng.normal(size=n if task == "binary" else (n, k)) * 3).round(seed % 3).astype(dtype)
    labels = rng.permutation(n) % k if task == "multi-class" else rng.random(scores.shape) < 0.2
    weights = np.append(rng.random(n - 1) * rng.integers(0, 3, n - 1), 1) if weighted else None
    options = {"average": average, "sample_weight": weights}
    # Some releases of scikit-learn compute in the precision of the scores.
    expected = average_precision_score(labels, scores.astype(np.float64), **options)
    assert ap(labels, scores, **options) == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("average", ["micro", None])
def test_blocks_and_threads_change_nothing(average, monkeypatch):
    rng = np.random.default_rng(0)
    labels, scores = rng.random((50, 7)) < 0.3, rng.random((50, 7))
    whole = ap(labels, scores, average=average)
    monkeypatch.setattr(classifiers, "BLOCK_SCORES", 100)
    assert np.array_equal(ap(labels, scores, average=average), whole)


def test_labels_of_other_kinds():
    scores = [0.9, 0.8, -np.inf]
    expected = (1 + 2 / 3) / 2
    assert ap(pd.Series(["spam", "ham", "spam"]), scores, pos_label="spam") == expected
    assert ap([[1], [-1], [1]], pd.DataFrame(scores)) == expected
    assert ap(sparse.csr_array([[1, 0], [0, 1], [1, 0]]), np.c_[scores, [0, 1, 0]]) == (
        (expected + 1) / 2
    )


def test_classes_name_the_columns():
    scores = [[0.1, 0.9, 0], [0.2, 0.3, 0], [0.7, 0.4, 0]]
    with pytest.warns(UserWarning, match="No label is positive in 1 of 3"):
        values = ap(["a", "a", "b"], scores, classes=["b", "a", "c"], average=None)
    assert values.tolist() == [1, (1 + 2 / 3) / 2, 0]


def test_tensors():
    torch = pytest.importorskip("torch")
    scores = torch.tensor([0.5, 0.25, 0.75], dtype=torch.bfloat16, requires_grad=True)
    assert ap(torch.tensor([1, 0, 0]), scores) == 0.5


@pytest.mark.parametrize("n_classes", [2, 3])
def test_as_a_scorer(n_classes):
    rng = np.random.default_rng(0)
    labels = np.arange(60) % n_classes
    features = rng.normal(size=(60, 2)) + labels[:, None]
    ours, theirs = (
        cross_val_score(LogisticRegression(), features, labels, scoring=scoring, cv=2)
        for metric in (ap, average_precision_score)
        for scoring in [make_scorer(metric, response_method="predict_proba")]
    )
    assert ours == pytest.approx(theirs, abs=1e-12)


@pytest.mark.parametrize(
    ("labels", "scores", "options", "message"),
    [
        ([0, 1], [1, np.nan], {}, r"scores\[1\] is NaN"),
        ([0, 1], ["high", 1], {}, "numbers only"),
        ([0.3, 0.7], [0, 1], {}, "labels first"),
        ([1, np.nan], [0, 1], {}, r"labels\[1\] is nan"),
        ([1, None, 0], [0, 1, 2], {}, "missing values"),
        ([0, 1, 2], [1, 2, 3], {}, "more than two values"),
        (["a", "b"], [1, 2], {}, "pos_label"),
        (["1", "1"], [1, 2], {}, "pos_label"),
        ([0, 1], [1, 2, 3], {}, r"shape \(2,\) and scores \(3,\)"),
        ([], [], {}, "shape"),
        ([[0, 1], [1]], [1, 2], {}, "labels"),
        ([0, 1], [[1, 2], [3, 4]], {}, r"scores\[:, 1\]"),
        ([0, 1], [[1, 2, 3], [3, 4, 5]], {}, "3 columns, for 2 classes"),
        ([0, 5], [[1, 2], [3, 4]], {"classes": [0, 1]}, r"labels\[1\] is '5'"),
        ([[0, 2], [1, 0]], [[1, 2], [3, 4]], {}, r"labels\[0, 1\] is '2'"),
        ([[0, 1], [1, 0]], [[1, 2], [3, 4]], {"pos_label": 0}, "pos_label needs"),
        ([0, 1], [1, 2], {"classes": [0, 1]}, "classes needs"),
        ([0, 1], [1, 2], {"sample_weight": [1, -1]}, "below 0"),
        ([0, 1], [1, 2], {"sample_weight": [1]}, "one weight for each"),
        ([0, 1], [1, 2], {"average": "mean"}, "macro"),
    ],
)
def test_bad_input(labels, scores, options, message):
    with pytest.raises(InputError, match=message):
        ap(labels, scores, **options)
