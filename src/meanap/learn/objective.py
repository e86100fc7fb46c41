"""The AP objective for gradient boosting, in meanap's own ranker or in LightGBM and XGBoost."""

from typing import Any

import numpy as np

from meanap.core import lists, threads
from meanap.core.checks import check_count, check_number, check_rel, check_seed
from meanap.core.errors import InputError
from meanap.learn import _objective
from meanap.learn.judge import Judge
from meanap.ranking.hits import is_relevant
from meanap.ranking.order import sort_lists

CHUNK_ROWS = 1 << 16
Gradients = tuple[np.ndarray, np.ndarray]


class APObjective:
    """Gradients that raise AP: a logistic loss on pairs, each weighted by its change in AP.

    A pair is a relevant and a non-relevant row of one query. Its weight is the AP that swapping
    the two would gain or lose in a ranking drawn anew on each call: the scores plus Gumbel noise.
    So near misses count as well, and tied scores favour no order of rows.

    Pass it to `lightgbm.train` as `{"objective": objective}`, to `LGBMRanker` as `objective=`, or
    to `xgboost.train` as `obj=`. The noise goes on from call to call: a new objective with the
    same seed repeats a training.

    Args:
        rel: grades from this one up are relevant; by default, those above 0.
        graded: add the AP of the rows above the lowest relevant grade, where there are any.
        window: pair rows up to this many ranks apart, so that time grows in step with the rows.
            Where under a quarter of a query's rows are relevant, it widens in proportion.
        noise: the scale of the noise.
    """

    def __init__(
        self,
        *,
        rel: float | None = None,
        graded: bool = True,
        window: int = 16,
        noise: float = 1.0,
        seed: int = 0,
    ) -> None:
        check_rel(rel)
        check_count("window", window)
        check_number("noise", noise, at_least=0)
        check_seed(seed)
        self.rel, self.graded, self.window, self.noise, self.seed = rel, graded, window, noise, seed
        self._calls = 0

    def __call__(self, first: Any, second: Any, weight: Any = None, group: Any = None) -> Gradients:
        """Takes `(scores, dataset)`, or `(grades, scores, weight, group)` from `LGBMRanker`."""
        if isinstance(second, np.ndarray):
            grades, scores = first, second
        else:
            scores, grades = first, second.get_label()
            weight, group = second.get_weight(), second.get_group()
        gradient, hessian = self.gradients(scores, grades, group)
        if weight is not None and len(weight):
            # XGBoost weighs queries, and LightGBM rows.
            weight = weight if len(weight) == len(gradient) else np.repeat(weight, group)
            return gradient * weight, hessian * weight
        return gradient, hessian

    def gradients(self, scores: Any, grades: Any, group: Any) -> Gradients:
        """The loss's first and second derivatives; `group` has the number of rows of each query."""
        scores, grades = np.ascontiguousarray(scores, np.float64), np.asarray(grades)
        offsets = _offsets(group, scores, grades)
        levels = self._levels(grades)
        gradient, hessian = np.zeros((2, len(scores)), np.float32)
        self._calls += 1

        def differentiate(span: tuple[int, int]) -> None:
            rows, part = lists.pick(offsets, slice(*span))
            random = np.random.default_rng([self.seed, self._calls, span[0]])
            waits = random.standard_exponential(part[-1], np.float32).clip(min=1e-30)
            order = sort_lists(scores[rows] - self.noise * np.log(waits), part)
            ranking = _objective.Ranking(np.empty((6, lists.lengths_of(part).max())))
            for relevant in levels:
                flags = relevant[rows].view(np.uint8)
                ranking.add_gradients(
                    part, order, scores[rows], flags, self.window, gradient[rows], hessian[rows]
                )

        threads.parallel(differentiate, threads.spans(offsets, CHUNK_ROWS))
        return gradient, hessian

    def _levels(self, grades: np.ndarray) -> list[np.ndarray]:
        relevant = is_relevant(grades, self.rel)
        if not (self.graded and relevant.any()):
            return [relevant]
        higher = grades > grades.compress(relevant).min()
        return [relevant, higher] if higher.any() else [relevant]

    def metric(self, scores: np.ndarray, dataset: Any) -> tuple[Any, ...]:
        """MAP with ties at their expectation: LightGBM's `feval`, XGBoost's `custom_metric`."""
        grades = np.asarray(dataset.get_label())
        offsets = _offsets(dataset.get_group(), scores, grades)
        value = Judge.of(offsets, is_relevant(grades, self.rel)).mean(scores)
        from_xgboost = hasattr(dataset, "num_row")
        return ("MAP", value) if from_xgboost else ("MAP", value, True)


def _offsets(group: Any, scores: np.ndarray, grades: np.ndarray) -> np.ndarray:
    sizes = np.asarray([] if group is None else group, np.int64)
    if not len(sizes) or sizes.min() < 0 or not (sizes.sum(),) == scores.shape == grades.shape:
        raise InputError(
            f"The queries have {sizes.sum():,} rows in all, for {scores.size:,} scores and "
            f"{grades.size:,} grades. Give the data set the size of each query with group=."
        )
    return lists.offsets_of(sizes)
