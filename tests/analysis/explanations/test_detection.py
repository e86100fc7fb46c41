import numpy as np
import pytest

from meanap import explain
from meanap.detection import Evaluator, evaluate
from tests.detection.generated import dataset, one_image

A, B, C, FAR = [0, 0, 9, 9], [20, 0, 9, 9], [40, 0, 9, 9], [90, 90, 9, 9]


def test_the_worked_example_has_five_sixths():
    found = [(0.9, A), (0.8, FAR), (0.7, B), (0.6, C), (0.5, C)]
    [working] = explain(evaluate(*one_image([A, B, C], found), protocol="voc"), "cat").lists
    words = ["hit", "background", "hit", "hit", "duplicate"]
    assert [step.judgment for step in working.steps] == words
    assert working.value == pytest.approx(5 / 6)
    assert working.sums[0].arithmetic == "(1.0000 + 0.7500 + 0.7500) / 3"


def test_unfound_objects_say_how_near_a_detection_came():
    [working] = explain(evaluate(*one_image([A, B], [(0.9, [0, 0, 9, 3])])), "cat").lists
    assert working.missed == [
        ("image 1, box 0 0 9 9", "poor localisation"),
        ("image 1, box 20 0 9 9", "not detected"),
    ]


@pytest.mark.parametrize("iou", [0.5, 0.75])
def test_the_rows_are_the_engines_curve(iou):
    result = evaluate(*dataset(1))
    for working in explain(result, ["c1", "c2", "c3"], iou=iou).lists:
        curve = result.curve(working.key, iou)
        assert [step.precision for step in working.steps if step.hit] == curve.precision.tolist()
        assert working.value == result.per_class[f"mAP@{iou}"][working.key]
        assert len(curve.precision) + len(working.missed) == working.n_relevant


def test_a_class_without_objects_is_undefined():
    assert np.isnan(explain(evaluate(*dataset(1)), "c4").lists[0].value)


def test_an_evaluators_result_has_hits_and_false_alarms():
    evaluator, boxes = Evaluator(), np.array([[0, 0, 9, 9], [50, 50, 60, 60.0]])
    found = {"boxes": boxes, "scores": np.array([0.5, 0.9]), "labels": np.array([1, 1])}
    evaluator.update([found], [{"boxes": boxes[:1], "labels": np.array([1])}])
    steps = explain(evaluator.compute(), 1).lists[0].steps
    assert [step.judgment for step in steps] == ["false alarm", "hit"]
