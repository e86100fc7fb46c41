import numpy as np
import pytest

from meanap import InputError
from meanap.detection import evaluate
from meanap.detection.protocols import COCO_THRESHOLDS, choose_protocol
from tests.detection.generated import dataset, one_image

A, B, C, FAR = [0, 0, 10, 10], [20, 0, 10, 10], [40, 0, 10, 10], [90, 90, 10, 10]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"protocol": "voc"}, (1 + 3 / 4 + 3 / 4) / 3),
        ({"protocol": "voc07"}, (4 * 1 + 7 * 3 / 4) / 11),
        ({"protocol": "coco"}, (34 * 1 + 67 * 3 / 4) / 101),
        ({"interpolation": "none"}, (1 + 2 / 3 + 3 / 4) / 3),
    ],
)
def test_hits_at_ranks_1_3_and_4(options, expected):
    ranking = zip([5, 4, 3, 2, 1], [A, FAR, B, C, FAR], strict=True)
    assert evaluate(*one_image([A, B, C], ranking), **options)["AP"] == pytest.approx(expected)


def test_voc_gives_no_second_choice():
    inputs = one_image([A, [2, 0, 10, 10]], [(0.9, A), (0.8, A)])
    assert evaluate(*inputs, protocol="voc")["AP"] == 0.5
    assert evaluate(*inputs, protocol="coco")["AP50"] == 1


def test_voc_counts_pixels_inclusively():
    inputs = one_image([[0, 0, 9, 9]], [(0.9, [0, 0, 9, 4])])
    assert evaluate(*inputs, protocol="voc")["AP"] == 1
    assert evaluate(*inputs, protocol="coco")["AP50"] == 0


def test_a_difficult_object_counts_neither_way_however_often_it_is_found():
    inputs = one_image([A, {"bbox": B, "ignore": 1}], [(0.9, B), (0.8, B), (0.7, A)])
    assert evaluate(*inputs, protocol="voc")["AP"] == 1
    assert evaluate(*inputs, protocol="voc", difficult="count")["AP"] == (1 + 2 / 3) / 2


def devkit_ap(objects, found):
    def iou(a, b):
        sides = [min(a[i] + a[i + 2], b[i] + b[i + 2]) - max(a[i], b[i]) + 1 for i in (0, 1)]
        shared = max(sides[0], 0) * max(sides[1], 0)
        return shared / ((a[2] + 1) * (a[3] + 1) + (b[2] + 1) * (b[3] + 1) - shared)

    taken, hits = set(), []
    for each in sorted(found, key=lambda each: (-each["score"], each["image_id"])):
        near = [o for o in objects if o["image_id"] == each["image_id"]]
        best = max(near, key=lambda o: iou(o["bbox"], each["bbox"]), default=None)
        if best is None or iou(best["bbox"], each["bbox"]) < 0.5:
            hits.append(False)
        elif not best["iscrowd"]:
            hits.append(best["id"] not in taken)
            taken.add(best["id"])
    precision = np.cumsum(hits) / np.arange(1, len(hits) + 1)
    return sum(precision[i:].max() for i in np.flatnonzero(hits)) / sum(
        not o["iscrowd"] for o in objects
    )


@pytest.mark.parametrize("seed", range(6))
def test_voc_equals_a_plain_loop_over_the_devkits_rules(seed):
    truth, found = dataset(seed, classes=2)
    expected = devkit_ap(truth["annotations"], [each for each in found if each["category_id"] == 1])
    assert evaluate(truth, found, protocol="voc")["AP"] == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("typed", ["0.5:0.95", "0.5:0.95:0.05", ".5:.05:.95"])
def test_a_range_of_thresholds_gives_cocos_very_floats(typed):
    assert choose_protocol(iou_thresholds=typed).iou_thresholds == COCO_THRESHOLDS


def test_size_ranges_and_the_cap_name_their_measures():
    result = evaluate(
        *one_image([A], [(1, A)]), size_ranges="tiny=0:64,big=64:inf", max_detections=5
    )
    assert " ".join(result) == "AP AP50 AP75 APtiny APbig AR1 AR5 ARtiny ARbig"
    assert np.isnan(result["APtiny"]) and result["APbig"] == result["AR"] == 1


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"iou_thresholds": 50}, "between 0 and 1"),
        ({"iou_thresholds": "0.5:0.9:0"}, "LOW:HIGH"),
        ({"iou_thresholds": "half"}, "Give numbers"),
        ({"size_ranges": "small"}, "names and areas"),
        ({"size_ranges": {"small": 5}}, "names and areas"),
        ({"max_detections": [1, 10]}, "one whole number"),
        ({"protocol": "kitti"}, "coco, voc, voc07, lvis"),
        ({"protocol": "lvis"}, "neg_category_ids"),
        ({"kind": "segm"}, "box, mask, keypoints"),
        ({"sigmas": [0.1]}, "need the kind keypoints"),
        ({"classes": "cta"}, "Did you mean cat"),
    ],
)
def test_bad_options_name_the_remedy(options, words):
    with pytest.raises(InputError, match=words):
        evaluate(*one_image([A], [(1, A)]), **options)
