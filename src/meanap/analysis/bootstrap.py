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
    kept = getattr(result, "draws", {}).get(measure, ())
    if seed == 0 and len(kept) >= resamples and len(images) == result.counts["images"]:
        return kept[:resamples]
    position = {image: index for index, image in enumerate(images)}
    own = np.array([position[image] for image in result.scope.image_ids])

    def mean_of(resample: int) -> float:
        values = result.class_values(measure, image_weights(len(images), seed, resample)[own])
        known = values[~np.isnan(values)]
        return known.mean() if len(known) else math.nan

    tasks = np.array_split(np.arange(resamples), -(-resamples // RESAMPLES_PER_TASK))
    means: list[float] = []
    with progress.track(f"Resampling {result.name}", resamples) as report:
        for part in threads.stream(lambda task: list(map(mean_of, task.tolist())), tasks):
            means += part
            report(len(means))
    return np.array(means)


def bootstrap_estimate(value: float, draws: np.ndarray, n_images: int) -> Estimate:
    """The observed value, with the spread of its resamples as the standard error."""
    draws = draws[~np.isnan(draws)]
    if n_images < 2 or len(draws) < 2:
        return Estimate(value, math.nan, n_images, n_images - 1, math.nan)
    # As for a mean, resampling understates the variance by (n - 1) / n.
    error = float(draws.std(ddof=1)) * math.sqrt(n_images / (n_images - 1))
    return Estimate(value, error, n_images, n_images - 1, error * math.sqrt(n_images))
