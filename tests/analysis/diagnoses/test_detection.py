import gzip
import json

import numpy as np
import pytest

from meanap import InputError, diagnose
from meanap.core.curves import RECALL_LEVELS
from meanap.detection import Evaluator, evaluate
from tests.detection.generated import dataset

TIDE_NAMES = ["Cls", "Loc", "Both", "Dupe", "Bkg", "Miss"]


def box(label, x, width=10, **more):
    return {"image_id": 1, "category_id": label, "bbox": [x, 0, width, 10], **more}


@pytest.fixture
def one_of_each():
    truth = [box("cat", 0), box("cat", 20), box("cat", 40), box("cat", 60), box("dog", 80)]
    found = [
        box("cat", 200, score=0.9),  # background
        box("cat", 80, 3, score=0.8),  # both
        box("cat", 0, score=0.7),
        box("cat", 0, score=0.6),  # duplicate
        box("cat", 20, 3, score=0.5),  # localisation
        box("dog", 40, score=0.4),  # wrong class
        box("dog", 80, score=0.3),
    ]
    return diagnose(evaluate(truth, found, interpolation="none", score_cut=0))


def test_each_mistake_costs_what_fixing_it_wins(one_of_each):
    cat, dog = 1 / 3 / 4, 1 / 2
    fixed = {
        "wrong_class": (1 / 3 + 2 / 6) / 4 + 1,
        "localisation": (1 / 3 + 2 / 5) / 4 + dog,
        "both": 1 / 2 / 4 + dog,
        "duplicate": cat + dog,
        "background": 1 / 2 / 4 + dog,
        "missed": 1 / 3 / 3 + dog,
    }
    assert one_of_each.counts == dict.fromkeys(fixed, 1)
    assert one_of_each.loss == pytest.approx({k: (v - cat - dog) / 2 for k, v in fixed.items()})
    assert one_of_each.findings[0].startswith("Correcting classes would win 0.2917 mAP@0.5, most")


def test_the_confusion_matrix_has_a_row_per_true_class(one_of_each):
    assert one_of_each.confusion.rows == [["cat", 1, 1, 2], ["dog", 0, 1, 0], ["(none)", 4, 0, 0]]
    assert one_of_each.worst_images().rows == [["1", 2, 5, 3]]


@pytest.mark.parametrize("kind", ["box", "mask", "keypoints"])
@pytest.mark.parametrize("options", [{}, {"protocol": "voc"}, {"classes": "c1,c3"}])
def test_the_counts_agree_with_the_operating_point(kind, options):
    result = evaluate(*dataset(3, kind), kind=kind, max_detections=5, **options)
    diagnosis, point = diagnose(result), result.operating_point
    matrix = np.array([row[1:] for row in diagnosis.confusion.rows])
    assert matrix.trace() == point.tp
    assert matrix[:, :-1].sum() - point.tp == point.fp
    assert matrix[:-1].sum(axis=1).tolist() == result.n_objects.tolist()
    assert diagnosis.image_counts.sum(axis=1).tolist() == [point.tp, point.fp, point.fn]
    json.dumps(diagnosis.to_dict(), allow_nan=False)


def test_without_detections_everything_is_missed():
    diagnosis = diagnose(evaluate([box("cat", 0)], []))
    assert {cause for cause, lost in diagnosis.loss.items() if lost} == {"missed"}
    json.dumps(diagnosis.to_dict(), allow_nan=False)


def test_a_result_without_boxes_is_refused():
    evaluator, boxes = Evaluator(), {"boxes": np.array([[0, 0, 9, 9.0]]), "labels": np.array([1])}
    evaluator.update([boxes | {"scores": np.array([0.5])}], [boxes])
    with pytest.raises(InputError, match="only outcomes"):
        diagnose(evaluator.compute())


@pytest.fixture
def tide(monkeypatch, write):
    """tidecv's costs, as shares, when it averages only the classes that have objects."""
    tidecv = pytest.importorskip("tidecv")

    def over_classes_with_objects(data):
        return np.mean([each.get_ap() for each in data.objs.values() if each.num_gt_positives])

    monkeypatch.setattr(tidecv.ap.ClassedAPDataObject, "get_mAP", over_classes_with_objects)

    def costs(truth, found, mode="bbox"):
        paths = write("truth.json", json.dumps(truth)), write("found.json", json.dumps(found))
        data = tidecv.datasets.COCO(str(paths[0])), tidecv.datasets.COCOResult(str(paths[1]))
        run = tidecv.TIDE().evaluate(*data, mode=mode)
        by_name = {kind.short_name: cost for kind, cost in run.fix_main_errors().items()}
        return [by_name[name] / 100 for name in TIDE_NAMES]

    return costs


def untied(found):
    return [each | {"score": each["score"] - index * 1e-9} for index, each in enumerate(found)]


def load(reference_data, results):
    folder = reference_data / "detection" / "coco_val2014_100"
    names = "instances_val2014_100", f"instances_val2014_fake{results}100_results"
    return (json.loads(gzip.decompress((folder / f"{n}.json.gz").read_bytes())) for n in names)


@pytest.mark.parametrize(
    ("kind", "mode", "results"), [("box", "bbox", "bbox"), ("mask", "mask", "segm")]
)
def test_costs_agree_with_tidecv_on_coco(reference_data, tide, monkeypatch, kind, mode, results):
    truth, found = load(reference_data, results)
    ours = list(diagnose(evaluate(truth, found, kind=kind)).loss.values())
    assert ours == pytest.approx(tide(truth, found, mode), abs=5e-4)

    # What remains comes from tidecv's grid of recall and its order of ties.
    monkeypatch.setitem(RECALL_LEVELS, "101", np.arange(101) / 100)
    ours = list(diagnose(evaluate(truth, untied(found), kind=kind)).loss.values())
    assert ours == pytest.approx(tide(truth, untied(found), mode), abs=1e-12)


@pytest.mark.parametrize("seed", range(4))
def test_costs_equal_tidecv_where_every_mistake_occurs(tide, monkeypatch, seed):
    monkeypatch.setitem(RECALL_LEVELS, "101", np.arange(101) / 100)
    truth, found = dataset(seed, images=40)
    rng = np.random.default_rng(seed)
    found = [d | {"bbox": (d["bbox"] + rng.random(4)).tolist()} for d in untied(found)]
    for each in truth["annotations"]:
        each["bbox"] = (each["bbox"] + rng.random(4)).tolist()
        each["segmentation"] = [[0, 0, 5, 0, 5, 5]]
    diagnosis = diagnose(evaluate(truth, found))
    assert all(diagnosis.counts.values())
    assert list(diagnosis.loss.values()) == pytest.approx(tide(truth, found), abs=1e-12)
