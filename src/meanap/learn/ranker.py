"""`meanap.learn.Ranker`."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, Literal, Self

import numpy as np

from meanap.core import lists
from meanap.core.checks import check_count, check_number, check_rel, check_seed
from meanap.core.errors import InputError, check_choice, quote, require, suggestion
from meanap.core.table import Table
from meanap.io.files import FilePath
from meanap.learn import stored
from meanap.learn.arrays import as_features
from meanap.learn.features import Features, numbered
from meanap.learn.linear import Linear, fit_linear
from meanap.learn.trees import Trees, fit_trees
from meanap.ranking.inputs import Run


class NotFittedError(InputError, AttributeError):
    """A ranker was asked for what it has only after `fit`."""


@dataclass(eq=False, repr=False)
class Ranker:
    """Learns to score documents so as to raise MAP, under scikit-learn's conventions.

    Args:
        model: `"trees"` boosts LightGBM's trees under `APObjective`. `"linear"` fits a weighted
            sum of the features by coordinate ascent on MAP itself.
        n_estimators: the most trees.
        learning_rate: how much of each tree is added.
        num_leaves: of a tree; by default one for every 1,000 rows, from 8 to 31.
        lightgbm_params: further parameters for LightGBM, which override ours.
        n_restarts: how many times the linear model climbs, each from another start.
        rel: grades from this one up are relevant; by default, those above 0.
        random_state: the seed. The same rows give the same model in any order.

    >>> X, y, qid = [[1, 5], [2, 4], [0, 9], [3, 9]], [0, 1, 0, 1], ["a", "a", "b", "b"]
    >>> Ranker(model="linear").fit(X, y, qid=qid).score(X, y, qid=qid)
    1.0
    """

    model: Literal["trees", "linear"] = "trees"
    n_estimators: int = 400
    learning_rate: float = 0.03
    num_leaves: int | None = None
    lightgbm_params: Mapping[str, Any] | None = None
    n_restarts: int = 5
    rel: float | None = None
    random_state: int | None = 0

    def fit(self, X: Any, y: Any = None, *, qid: Any = None, valid: Any = None) -> Self:
        """Learn from rows of features `X`, their grades `y` and their queries `qid`.

        `X` may be an array, a sparse matrix or a data frame, or what `load_features` gives, alone.
        `valid=(X, y, qid)` are other queries. Their MAP decides how many trees to keep, or which
        linear weights, and is kept in `validation_scores_`.
        """
        self._check_settings()
        data = as_features(X, y, qid)
        checks = None if valid is None else _validation(valid, data)
        if self.model == "linear":
            for features in filter(None, (data, checks)):
                features.check_finite()
        train = data.for_learning(self.rel)
        held = checks.for_learning(self.rel, every_query=True) if checks else None
        fitted, selection = (fit_trees if self.model == "trees" else fit_linear)(self, train, held)
        return self._keep(fitted, data.names, data.X.shape[1], selection.history if held else [])

    def _keep(
        self, fitted: Trees | Linear, names: list[str] | None, count: int, history: list[float]
    ) -> Self:
        self.model_, self._names = fitted, names
        self.n_features_in_, self.validation_scores_ = count, np.array(history)
        return self

    def _check_settings(self) -> None:
        check_choice("model", self.model, ["trees", "linear"])
        check_count("n_estimators", self.n_estimators)
        check_number("learning_rate", self.learning_rate, above=0)
        if self.num_leaves is not None:
            check_count("num_leaves", self.num_leaves, 2, 1 << 17)
        check_count("n_restarts", self.n_restarts)
        check_rel(self.rel)
        check_seed(self.seed, "random_state")

    @property
    def seed(self) -> int:
        """`random_state`, with None as 0: training always repeats."""
        return self.random_state or 0

    # Using it

    def predict(self, X: Any) -> np.ndarray:
        """A score for each row; within a query, higher is better. Named columns go by name."""
        data = self.matched(as_features(X, graded=False))
        if isinstance(self._fitted, Linear):
            data.check_finite()
        return self._fitted.predict(data.X)

    def score(self, X: Any, y: Any = None, *, qid: Any = None) -> float:
        """MAP, with ties at their expectation and a query with nothing relevant as 0."""
        data = as_features(X, y, qid)
        return float(data.average_precision(self.predict(data), self.rel).mean())

    def rank(self, data: Features, name: str = "meanap") -> Run:
        """What `load_features` gave, as a run for `meanap.evaluate`."""
        return data.run(self.predict(data), name)

    def matched(self, data: Features) -> Features:
        """The data with this model's features in this model's order, or else an error."""
        _ = self._fitted
        return data.matching(self._names, self.n_features_in_, "the model")

    # Reading it

    @property
    def _fitted(self) -> Trees | Linear:
        if not hasattr(self, "model_"):
            raise NotFittedError("This Ranker is not fitted. Call fit first, or Ranker.load.")
        return self.model_

    @property
    def coef_(self) -> np.ndarray:
        """The linear model's weights: its scores are `X @ coef_`."""
        return self._fitted.weights  # type: ignore[union-attr]

    @property
    def booster_(self) -> Any:
        """The trees, as a `lightgbm.Booster`."""
        return self._fitted.booster  # type: ignore[union-attr]

    @property
    def feature_importances_(self) -> np.ndarray:
        """Each feature's share of the trees' gain, or of the linear scores' spread."""
        importances = self._fitted.importances()
        return lists.ratio(importances, importances.sum())

    @property
    def feature_names_in_(self) -> np.ndarray:
        """The features' names, if they had any."""
        if self._names is None:
            raise AttributeError("This Ranker was fitted to features without names.")
        return np.array(self._names, object)

    def feature_table(self) -> Table:
        """The features, the most important first, with their weights if the model is linear."""
        shares = self.feature_importances_
        columns = {"feature": self._names or numbered(len(shares)), "share": shares.tolist()}
        if isinstance(self._fitted, Linear):
            columns["favours"] = ["low" if w < 0 else "high" if w else None for w in self.coef_]
            columns["weight"] = self.coef_.tolist()
        rows = sorted(zip(*columns.values(), strict=True), key=lambda row: -row[1])
        return Table(list(columns), rows)

    # Storing it

    def save(self, path: FilePath) -> None:
        """Write the model as JSON, which every later release reads."""
        fitted, trees, linear = self._fitted, None, None
        if isinstance(fitted, Trees):
            trees = stored.StoredTrees.of(fitted.booster.model_to_string())
        else:
            linear = stored.StoredLinear(fitted.weights.tolist(), fitted.spread.tolist())
        about = self.get_params(), self.n_features_in_, self._names
        history = self.validation_scores_.tolist()
        document = stored.StoredRanker(stored.VERSION, "ranker", *about, history, trees, linear)
        stored.save(document, path)

    @classmethod
    def load(cls, path: FilePath) -> Self:
        """Read what `save` wrote. No code in the file is run."""
        document = stored.load(path, stored.StoredRanker)
        fitted: Trees | Linear
        if document.linear:
            fitted = Linear(np.array(document.linear.weights), np.array(document.linear.spread))
        else:
            assert document.trees is not None
            fitted = Trees(require("lightgbm", "learn").Booster(model_str=document.trees.lightgbm))
            if fitted.booster.num_feature() != document.n_features:
                raise InputError(f"{os.fspath(path)}: the trees do not match n_features.")
        ranker = cls().set_params(**document.settings)
        return ranker._keep(fitted, document.features, document.n_features, document.validation)

    # For scikit-learn, which need not be installed

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The settings."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def set_params(self, /, **params: Any) -> Self:
        """Change settings for the next `fit`."""
        known = self.get_params()
        for name, value in params.items():
            if name not in known:
                raise InputError(f"Ranker has no setting {quote(name)}.{suggestion(name, known)}")
            setattr(self, name, value)
        return self

    def __repr__(self) -> str:
        defaults = Ranker().get_params()
        changed = (f"{n}={v!r}" for n, v in self.get_params().items() if v != defaults.get(n))
        return f"{type(self).__name__}({', '.join(changed)})"

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import InputTags, Tags, TargetTags

        inputs = InputTags(sparse=True, allow_nan=self.model == "trees")
        return Tags(estimator_type=None, target_tags=TargetTags(required=True), input_tags=inputs)

    def get_metadata_routing(self) -> Any:
        """Asks searches and pipelines to pass `qid` on to `fit` and `score`."""
        from sklearn.utils.metadata_routing import MetadataRequest

        request = MetadataRequest(owner=type(self).__name__)
        request.fit.add_request(param="qid", alias=True).add_request(param="valid", alias=True)
        request.score.add_request(param="qid", alias=True)
        # A pipeline always hands on its own `sample_weight`, if only as None.
        request.score.add_request(param="sample_weight", alias=None)
        return request


def _validation(valid: Any, data: Features) -> Features:
    if not isinstance(valid, Features):
        if not (isinstance(valid, tuple | list) and len(valid) == 3):
            raise InputError("valid has three parts. Give it as valid=(X, y, qid).")
        valid = as_features(*valid, name="valid")
    return valid.matching(data.names, data.X.shape[1], "the training data")
