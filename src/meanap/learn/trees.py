"""LightGBM's trees under the AP objective."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from meanap.core import lists, progress, threads
from meanap.core.errors import InputError, quote, require
from meanap.learn.features import Queries
from meanap.learn.objective import APObjective
from meanap.learn.selection import Selection

if TYPE_CHECKING:
    from meanap.learn.ranker import Ranker

ROUNDS_PER_CHECK = 10
PATIENCE_CHECKS = 10


@dataclass(frozen=True, eq=False)
class Trees:
    """A fitted `lightgbm.Booster`."""

    booster: Any

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.booster.predict(X, num_threads=threads.thread_count())

    def importances(self) -> np.ndarray:
        """Each feature's gain over all its splits."""
        return self.booster.feature_importance("gain")


def _parameters(settings: "Ranker", n_rows: int, n_features: int) -> dict[str, Any]:
    """Small, random trees: AP's gradient is noisy, and a greedy split follows the noise."""
    return {
        "objective": "none",
        "metric": "none",
        "learning_rate": settings.learning_rate,
        "num_leaves": settings.num_leaves or min(max(n_rows // 1000, 8), 31),
        "extra_trees": True,
        "feature_fraction": min(max(20 / n_features, 0.5), 1),
        "min_data_in_leaf": min(n_rows // 50, 20),
        "lambda_l2": 1,
        "max_bin": 63,
        "min_data_in_bin": 1,
        "feature_pre_filter": False,
        "seed": settings.seed % 2**31,
        "deterministic": True,
        "force_col_wise": True,
        "num_threads": threads.thread_count(),
        "verbosity": -1,
    } | dict(settings.lightgbm_params or {})


def fit_trees(settings: "Ranker", train: Queries, valid: Queries | None) -> tuple[Trees, Selection]:
    """Boost for `n_estimators` rounds, or for as many as the validation queries favour."""
    lightgbm = require("lightgbm", "learn")
    parameters = _parameters(settings, *train.X.shape)
    try:
        dataset = lightgbm.Dataset(train.X, params=parameters)
        booster = lightgbm.Booster(parameters, dataset)
        if valid:
            booster.add_valid(dataset.create_valid(valid.X, params=parameters), "valid")
        selection = _boost(booster, settings, train, valid)
    except lightgbm.basic.LightGBMError as error:
        raise InputError(f"LightGBM cannot train on this: {quote(error, 200)}.") from None
    rounds = (selection.chosen + 1) * ROUNDS_PER_CHECK if valid else -1
    return Trees(lightgbm.Booster(model_str=booster.model_to_string(rounds))), selection


def _boost(booster: Any, settings: "Ranker", train: Queries, valid: Queries | None) -> Selection:
    objective = APObjective(rel=settings.rel, seed=settings.seed)
    sizes, selection = lists.lengths_of(train.judge.offsets), Selection()

    def check(scores: np.ndarray, _: Any) -> list:
        assert valid is not None
        selection.offer(valid.judge.average_precision(scores))
        return []

    with progress.track("Boosting", settings.n_estimators) as report:
        for done in range(1, settings.n_estimators + 1):
            booster.update(fobj=lambda scores, _: objective.gradients(scores, train.y, sizes))
            report(done)
            if valid and (done % ROUNDS_PER_CHECK == 0 or done == settings.n_estimators):
                booster.eval_valid(check)
                if len(selection.history) - selection.chosen > PATIENCE_CHECKS:
                    break
    return selection
