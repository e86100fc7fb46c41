from itertools import permutations

import numpy as np
import pytest
from numpy.testing import assert_allclose

from meanap.detection import evaluate
from meanap.detection.accumulate import Matches
from tests.detection.generated import dataset, one_image


@pytest.mark.parametrize("seed", range(3))
def test_weights_equal_scoring_the_resampled_images(seed):
    truth, found = dataset(seed)
    rng = np.random.default_rng(seed)
    found = [each | {"score": rng.random()} for each in found]
    result = evaluate(truth, found)
    weights = rng.integers(0, 4, len(truth["images"]))
    copies = dict(zip(map(int, result.scope.image_ids), weights.tolist(), strict=True))

    def repeated(records, key):
        return [r | {key: 10 * r[key] + n} for r in records for n in range(copies[r[key]])]

    truth["images"] = repeated(truth["images"], "id")
    truth["annotations"] = repeated(truth["annotations"], "image_id")
    resampled = evaluate(truth, repeated(found, "image_id"))
    for measure in result:
        assert_allclose(
            result.class_values(measure, weights), resampled.values[measure], atol=1e-12
        )


def test_outside_matches_score_as_our_own():
    own = evaluate(*dataset(3)).matches
    hit, alarm = np.moveaxis(
        [[own.outcomes(t, size) for t in range(10)] for size in range(4)], 2, 0
    )
    labels = np.repeat(np.arange(own.n_classes), np.diff(own.offsets))
    columns = labels, own.images, own.scores, own.places, hit, ~hit & ~alarm
    outside = Matches.of_outcomes((own.n_images, own.n_classes), own.objects, *columns)
    for size in range(4):
        assert_allclose(outside.average_precision("101", size), own.average_precision("101", size))


@pytest.mark.parametrize("seed", range(25))
def test_the_tie_range_is_that_of_all_orders_that_keep_the_matches(seed):
    rng = np.random.default_rng(seed)
    boxes = [[20 * place, 0, 10, 10] for place in range(4)]
    found = [(int(rng.integers(2)), boxes[rng.integers(4)]) for _ in range(5)]
    options = {"iou_thresholds": 0.5, "interpolation": "none"}
    values = set()
    for order in permutations(found):
        ranked = [box for _, box in sorted(order, key=lambda each: -each[0])]
        ranks = sorted(ranked.index(box) + 1 for box in boxes[:3] if box in ranked)
        values.add(sum(hits / rank for hits, rank in enumerate(ranks, 1)) / 3)
    ties = evaluate(*one_image(boxes[:3], found), **options).ties["AP"]
    assert ties == pytest.approx((min(values), max(values)))


def test_the_tie_range_covers_any_order_of_the_images():
    truth, found = dataset(5)
    low, high = evaluate(truth, found).ties["AP"]
    for factor in (3, 7, 11):

        def renamed(records, key, factor=factor):
            return [each | {key: each[key] * factor % 1009} for each in records]

        other = truth | {"images": renamed(truth["images"], "id")}
        other["annotations"] = renamed(truth["annotations"], "image_id")
        assert low < evaluate(other, renamed(found, "image_id"))["AP"] < high
