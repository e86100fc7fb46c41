"""Resamples the images of detection results, reusing their matches."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from meanap.analysis.statistics import Estimate
from meanap.core import progress, threads

RESAMPLES = 1000
RESAMPLES_PER_TASK = 10


def image_weights(n_images: int, seed: int, resample: int) -> np.ndarray:
    """How often each image is drawn in one resample. Raw bits are the same in every NumPy."""
    draws = np.random.PCG64([seed, resample]).random_raw(n_images) % np.uint64(n_images)
    return np.bincount(draws.astype(np.intp), minlength=n_images).astype(np.float64)


def all_images(results: Sequence[Any]) -> list[str]:
    """The images that any result has: a truth may not list those without objects."""
    return sorted({image for result in results for image in result.scope.image_ids})


def resampled(
    result: Any, measure: str, images: Sequence[str], resamples: int, seed: int
) -> np.ndarray:
    """A result's mean on each resample of `images`; NaN where none of its objects was drawn."""
    if seed or len(images) != result.counts["images"]:
        return _resampled(result, measure, images, resamples, seed)
    # The usual draws stay with the result, and a tracked result brings its own.
    kept = result.draws = getattr(result, "draws", {})
    if len(kept.get(measure, ())) < resamples:
        kept[measure] = _resampled(result, measure, images, resamples, seed)
    return kept[measure][:resamples]


def _resampled(
    result: Any, measure: str, images: Sequence[str], resamples: int, seed: int
) -> np.ndarray:
    from meanap.detection.result import CONTENDERS_WORTH_THREADS, mean

    whole = getattr(result, "rebuilt", result)
    position = {image: index for index, image in enumerate(images)}
    own = np.array([position[image] for image in result.scope.image_ids])

    def mean_of(resample: int) -> float:
        return mean(whole.class_values(measure, image_weights(len(images), seed, resample)[own]))

    tasks = np.array_split(np.arange(resamples), -(-resamples // RESAMPLES_PER_TASK))
    each = threads.stream if len(whole.matches.contenders) > CONTENDERS_WORTH_THREADS else map
    means: list[float] = []
    with progress.track(f"Resampling {result.name}", resamples) as report:
        for part in each(lambda task: list(map(mean_of, task.tolist())), tasks):
            means += part
            report(len(means))
    return np.array(means)


def images_per_class(result: Any, measure: str) -> np.ndarray:
    """For each class in a measure's mean, the number of images that hold an object of it."""
    whole = getattr(result, "rebuilt", result)
    objects, n_images = whole.matches.objects, whole.matches.n_images
    counted = objects.sizes >> whole.measures[measure].size & 1 > 0
    cells = np.unique(objects.labels[counted].astype(np.int64) * n_images + objects.images[counted])
    counts = np.bincount(cells // n_images, minlength=len(result.ids))
    return counts[(counts > 0) & ~np.isnan(result.values[measure])]


def understatement(per_class: np.ndarray, n_images: int) -> float:
    """The true variance over that of the resamples, if each class were a mean over its images.

    Resampling shows too little spread for a class in few images, and none for a class in one.

    >>> round(understatement(np.array([10, 10]), 10), 6)  # n / (n - 1), as for a plain mean
    1.111111
    """
    from scipy.special import bdtr

    sizes, classes = np.unique(per_class, return_counts=True)
    # How often the images of a class are drawn is binomial, and stays far below this.
    drawn = np.arange(min(n_images, 2 * sizes.max() + 30) + 1)
    up_to = bdtr(drawn, n_images, sizes[:, None] / n_images)
    present = 1 - up_to[:, 0]
    within = (sizes - 1) * (np.diff(up_to) / drawn[1:]).sum(axis=1)
    resampled = (within + present * (1 - present)) / np.average(present, weights=classes) ** 2
    return float((classes / sizes).sum() / (classes * resampled / sizes).sum())


def bootstrap_estimate(
    value: float, draws: np.ndarray, per_class: np.ndarray, n_images: int
) -> Estimate:
    """The observed value, with a standard error from the spread of its resamples."""
    draws = draws[~np.isnan(draws)]
    if per_class.sum() < 2 or n_images < 2 or len(draws) < 2:
        return Estimate(value, math.nan, n_images, math.nan, math.nan)
    error = math.sqrt(draws.var(ddof=1) * understatement(per_class, n_images))
    freedom = 1 / (1 / (min(n_images, int(per_class.sum())) - 1) + 1 / (len(draws) - 1))
    return Estimate(value, error, n_images, freedom, error * math.sqrt(n_images))
