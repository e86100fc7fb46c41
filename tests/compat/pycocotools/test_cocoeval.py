import gzip
import json
import pickle
from copy import deepcopy
from pathlib import Path

import numpy as np
import pytest

from meanap import InputError

IOU_TYPES = ["bbox", "segm", "keypoints"]
CASES = json.loads((Path(__file__).parents[2] / "cases/detection.json").read_text())
SETTINGS = [
    {"imgIds": [100, 2, 2, 9, 12345], "catIds": [5, 1, 77]},
    {"useCats": 0},
    {"maxDets": [100, 2, 3]},
    {"iouThrs": np.array([0.75, 0.1, 1.0, 0.0]), "recThrs": np.array([0, 0.33, 0.5, 1])},
    {"areaRng": [[0, 1e10], [100, 3600]], "areaRngLbl": ["all", "medium"]},
    {"useSegm": 1},
    {"imgIds": [9]},
    {"imgIds": []},
    {"catIds": []},
]


@pytest.mark.parametrize("iou_type", IOU_TYPES)
def test_default_params(both, iou_type):
    both(lambda api: vars(api.Params(iou_type)))


@pytest.mark.parametrize("from_file", [False, True])
@pytest.mark.parametrize(
    ("iou_type", "fields"),
    [
        ("bbox", "bbox"),
        ("bbox", "segmentation"),
        ("bbox", "keypoints"),
        ("bbox", "bbox segmentation"),
        ("segm", "segmentation"),
        ("segm", "bbox segmentation"),
        ("segm", "bbox"),
        ("keypoints", "keypoints"),
        ("keypoints", "bbox keypoints"),
    ],
)
def test_usual_sequence(both, scene, scored, iou_type, fields, from_file):
    def use(api):
        truth, results = api.COCO(scene.path), scene.results(*fields.split())
        found = truth.loadRes(scene.save("results.json", results) if from_file else results)
        return scored(api.COCOeval(truth, found, iou_type))

    assert 0 < both(use)["stats"][0] < 1


def test_results_as_an_array(both, scene, scored):
    rows = [[d["image_id"], *d["bbox"], d["score"], d["category_id"]] for d in scene.detections]

    def use(api):
        truth = api.COCO(scene.path)
        found = truth.loadRes(np.array(rows))
        return [scored(api.COCOeval(truth, found, "bbox")), found.dataset]

    both(use)


@pytest.mark.parametrize("iou_type", IOU_TYPES)
def test_details_on_request(both, scene, scored, iou_type):
    def use(api):
        evaluation = scene.evaluation(api, iou_type)
        evaluation.evaluate()
        groups = [
            {cell: [each["id"] for each in group] for cell, group in groups.items() if group}
            for groups in (evaluation._gts, evaluation._dts)
        ]
        entries = [each and dict(each) for each in evaluation.evalImgs]
        return [entries, evaluation.ious, groups, scored(evaluation, evaluate=False)]

    both(use)


@pytest.mark.parametrize("settings", SETTINGS, ids=lambda settings: next(iter(settings)))
@pytest.mark.parametrize("by_steps", [False, True])
def test_params_are_honoured(both, scene, scored, settings, by_steps):
    def use(api):
        class Stepwise(api.COCOeval):
            def _prepare(self):
                super()._prepare()

        evaluation = scene.evaluation(api, "bbox", Stepwise if by_steps else None)
        vars(evaluation.params).update(deepcopy(settings))
        direct = scored(evaluation)
        details = [list(evaluation.evalImgs), evaluation.ious]
        return [direct, details, scored(evaluation, evaluate=False)]

    both(use)


@pytest.mark.parametrize(
    ("folder", "truth", "results", "iou_type"),
    [
        (
            "coco_val2014_100",
            "instances_val2014_100",
            "instances_val2014_fakebbox100_results",
            "bbox",
        ),
        (
            "coco_val2014_100",
            "instances_val2014_100",
            "instances_val2014_fakesegm100_results",
            "segm",
        ),
        ("keypoints_xtcoco", "example_coco_val", "example_coco_preds", "keypoints"),
    ],
)
def test_real_data_to_the_last_bit(
    ours, original, scored, reference_data, write, folder, truth, results, iou_type
):
    packed = [reference_data / "detection" / folder / f"{n}.json.gz" for n in (truth, results)]
    paths = [str(write(path.stem, gzip.decompress(path.read_bytes()))) for path in packed]

    def use(api):
        truth = api.COCO(paths[0])
        return scored(api.COCOeval(truth, truth.loadRes(paths[1]), iou_type))

    np.testing.assert_equal(use(ours), use(original))


@pytest.mark.filterwarnings("ignore:Results of the category")
@pytest.mark.parametrize("route", ["direct", "entries", "dicts"])
@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_cases_where_pycocotools_may_be_wrong(ours, scored, write, case, route):
    def run():
        truth = ours.COCO(write("truth.json", json.dumps(case["truth"])))
        found = truth.loadRes(write("results.json", json.dumps(case["detections"])))
        flags = case.get("flags", [])
        evaluation = ours.COCOeval(truth, found, "segm" if "mask" in flags else "bbox")
        if "300" in flags:
            evaluation.params.maxDets = [1, 10, 300]
        if route == "dicts":
            assert len(truth.anns) + len(found.anns)
        evaluation.evaluate()
        if route != "direct":
            evaluation.evalImgs = [each and dict(each) for each in evaluation.evalImgs]
        return dict(
            zip(["AP", "AP50", "AP75", "APs"], scored(evaluation, False)["stats"], strict=False)
        )

    kept = ("an object marked ignore", "a mask is sized by its pixels", "class ids off by one")
    if case["name"] in kept:
        assert f"{run()[next(iter(case.get('expected', ['AP'])))]:.4f}" == case["pycocotools"]
    elif "expected" in case:
        stats = run()
        assert {key: stats[key] for key in case["expected"]} == pytest.approx(case["expected"])
    else:
        with pytest.raises(InputError, match=case["error_mentions"][0]):
            run()


def test_dicts_are_built_only_on_request(ours, scene, scored):
    evaluation = scene.evaluation(ours)
    scored(evaluation)
    for each in (evaluation, evaluation.cocoGt, evaluation.cocoDt):
        assert not {"evalImgs", "ious", "_gts", "dataset", "anns"} & vars(each).keys()


def test_edits_to_annotations_are_honoured(both, scene, scored):
    def use(api):
        evaluation = scene.evaluation(api)
        before, truth = scored(evaluation), evaluation.cocoGt
        truth.dataset["annotations"][0]["iscrowd"] = 1
        truth.anns[997] = truth.anns[997] | {"bbox": [1, 1, 50, 50]}
        del truth.imgToAnns[30][:3]
        for result in evaluation.cocoDt.dataset["annotations"][::2]:
            result.update(area=5, score=1 - result["score"])
        return [before, scored(evaluation)]

    before, after = both(use)
    assert before["stats"][0] != after["stats"][0]


def test_edits_to_the_list_of_results_are_honoured(both, scene, scored):
    def use(api):
        truth, results = api.COCO(scene.path), scene.results("bbox")
        evaluation = api.COCOeval(truth, truth.loadRes(results), "bbox")
        for result in results:
            result["score"] *= -1
        results.clear()
        return scored(evaluation)

    both(use)


def test_edits_to_entries_are_honoured(both, scene, scored):
    def use(api):
        evaluation = scene.evaluation(api)
        evaluation.evaluate()
        entries = evaluation.evalImgs
        for each in filter(None, entries[::3]):
            each["dtIgnore"][:, ::2] = True
        for each in filter(None, entries[1::5]):
            each["dtScores"] = [score / 2 for score in each["dtScores"]]
        entries[2::7] = [None] * len(entries[2::7])
        return scored(evaluation, evaluate=False)

    both(use)


def test_accumulating_a_subset_picks_it_by_id(ours, scene, scored):
    whole, part = scene.evaluation(ours), scene.evaluation(ours)
    whole.evaluate()
    for evaluation in (whole, part):
        evaluation.params.imgIds, evaluation.params.catIds = [7, 100], [3, 5]
    np.testing.assert_equal(scored(whole, evaluate=False), scored(part))


def test_an_entry_is_a_dict_to_all_who_ask(ours, scene):
    def fresh():
        evaluation = scene.evaluation(ours)
        evaluation.evaluate()
        return evaluation.evalImgs[0]

    def as_json(entry):
        return json.dumps(entry, default=np.ndarray.tolist)

    expected = as_json(dict(fresh().items()))
    assert len(json.loads(expected)) == len(fresh()) == 11
    ways = [dict, deepcopy, dict.copy, lambda e: {**e}, lambda e: {} | e, lambda e: e]
    for way in [*ways, lambda entry: pickle.loads(pickle.dumps(entry))]:
        assert as_json(way(fresh())) == expected
    assert "dtIds" in fresh() and fresh().get("maxDet") == 100


def test_an_evaluation_can_be_copied_and_pickled(ours, scene, scored):
    evaluation = scene.evaluation(ours, "segm")
    evaluation.cocoDt = evaluation.cocoGt.loadRes(scene.save("r.json", scene.results_for("segm")))
    expected = scored(evaluation)
    for copy in (deepcopy(evaluation), pickle.loads(pickle.dumps(evaluation))):
        np.testing.assert_equal(scored(copy, evaluate=False), expected)
        np.testing.assert_equal(scored(copy), expected)


def test_datasets_of_either_implementation(ours, original, scene, scored):
    expected = scored(scene.evaluation(original, "segm"))
    np.testing.assert_equal(scored(scene.evaluation(original, "segm", ours.COCOeval)), expected)
    np.testing.assert_equal(scored(scene.evaluation(ours, "segm", original.COCOeval)), expected)


def test_repeated_annotation_ids_do_no_harm(ours, scene, scored):
    expected = scored(scene.evaluation(ours))
    for annotation in scene.truth["annotations"]:
        annotation["id"] = 1
    scene.save("truth.json", scene.truth)
    evaluation = scene.evaluation(ours)
    assert len(evaluation.cocoGt.anns) == 1
    np.testing.assert_equal(scored(evaluation), expected)


def test_an_unknown_category_is_pointed_out(ours, scene):
    scene.detections[5]["category_id"] = 0
    with pytest.warns(UserWarning, match="category '0'") as caught:
        scene.evaluation(ours).evaluate()
    assert caught[0].filename == __file__


def test_mistakes_are_named(ours, scene):
    evaluation = scene.evaluation(ours, "segm")
    with pytest.raises(InputError, match=r"Call evaluate\(\) first"):
        evaluation.accumulate()
    with pytest.raises(InputError, match=r"Call accumulate\(\) first"):
        evaluation.summarize()
    evaluation.evaluate()
    evaluation.evalImgs.pop()
    with pytest.raises(InputError, match="evalImgs has 127 entries"):
        evaluation.accumulate()
    evaluation.cocoDt.anns[3]["score"] = float("nan")
    with pytest.raises(InputError, match=r"result '3' of image .* its score is NaN"):
        evaluation.evaluate()
    evaluation.cocoDt.anns[3].update(score=1, segmentation={"size": [1, 2], "counts": [1, 1]})
    with pytest.raises(InputError, match="its mask is 2 wide"):
        evaluation.evaluate()
    for image in evaluation.cocoGt.imgs.values():
        image.clear()
    with pytest.raises(InputError, match="needs the size of its image"):
        evaluation.evaluate()
