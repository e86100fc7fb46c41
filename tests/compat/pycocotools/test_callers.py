"""The ways in which frameworks drive pycocotools."""

import pickle
from copy import deepcopy

import numpy as np
import pytest

IOU_TYPES = ["bbox", "segm", "keypoints"]
BATCHES = [[7, 30], [9], [100, 2, 11], [64], [5, 7]]


def in_one_call(evaluation):
    evaluation.evaluate()
    return evaluation.evalImgs


def step_by_step(evaluation):
    """As DETR does."""
    params = evaluation.params
    params.imgIds = list(np.unique(params.imgIds))
    evaluation._prepare()
    overlap = evaluation.computeOks if params.iouType == "keypoints" else evaluation.computeIoU
    evaluation.ious = {(i, c): overlap(i, c) for i in params.imgIds for c in params.catIds}
    return [
        evaluation.evaluateImg(image, category, bounds, params.maxDets[-1])
        for category in params.catIds
        for bounds in params.areaRng
        for image in params.imgIds
    ]


@pytest.mark.parametrize("iou_type", IOU_TYPES)
@pytest.mark.parametrize("entries_of", [in_one_call, step_by_step], ids=["torchvision", "DETR"])
def test_batches_merged_across_processes(both, scene, scored, iou_type, entries_of):
    def worker(api, truth, batches):
        evaluation, blocks, images = api.COCOeval(truth, iouType=iou_type), [], []
        for batch in batches:
            results = [each for each in scene.results_for(iou_type) if each["image_id"] in batch]
            evaluation.cocoDt = api.COCO.loadRes(truth, results) if results else api.COCO()
            evaluation.params.imgIds = list(batch)
            shape = -1, len(evaluation.params.areaRng), len(batch)
            blocks.append(np.asarray(entries_of(evaluation)).reshape(shape))
            images += evaluation.params.imgIds
        return evaluation, pickle.dumps((images, np.concatenate(blocks, 2)))

    def use(api):
        truth = deepcopy(api.COCO(scene.path))
        (evaluation, first), (_, second) = (
            worker(api, truth, BATCHES[:3]),
            worker(api, truth, BATCHES[3:]),
        )
        images, blocks = zip(*map(pickle.loads, (first, second)), strict=True)
        images, firsts = np.unique(np.concatenate(images), return_index=True)
        evaluation.evalImgs = list(np.concatenate(blocks, 2)[..., firsts].flatten())
        evaluation.params.imgIds = list(images)
        evaluation._paramsEval = deepcopy(evaluation.params)
        return [scored(evaluation, evaluate=False), evaluation.evalImgs]

    assert both(use)[0]["stats"][0] > 0


@pytest.mark.parametrize("method", ["_prepare", "computeIoU", "evaluateImg"])
@pytest.mark.parametrize("how", ["subclass", "instance", "class"])
def test_replaced_steps_are_called(both, ours, scene, scored, monkeypatch, method, how):
    def use(api):
        inherited = getattr(api.COCOeval, method)

        def replacement(self, *arguments):
            value = inherited(self, *arguments)
            if method == "_prepare":
                for group in self._gts.values():
                    group[0]["ignore"] = 1
                del self._dts[7, 1][::2]
            if method == "computeIoU" and len(value):
                value = np.sqrt(value)
            return None if method == "evaluateImg" and arguments[0] == 30 else value

        subclass = type("Custom", (api.COCOeval,), {method: replacement})
        evaluation = scene.evaluation(api, "segm", subclass if how == "subclass" else None)
        with monkeypatch.context() as patch:
            if how == "instance":
                setattr(evaluation, method, replacement.__get__(evaluation))
            elif how == "class":
                patch.setattr(api.COCOeval, method, replacement)
            return scored(evaluation)

    assert both(use)["stats"][0] != scored(scene.evaluation(ours, "segm"))["stats"][0]


@pytest.mark.parametrize("method", ["createIndex", "getAnnIds", "loadAnns", "annToRLE"])
def test_replaced_methods_of_the_dataset_are_called(both, ours, scene, scored, method):
    def use(api):
        def replacement(self, *arguments, **keywords):
            if method == "createIndex":
                self.dataset["annotations"] = self.dataset["annotations"][::2]
            value = getattr(api.COCO, method)(self, *arguments, **keywords)
            if method == "annToRLE":
                square = api.mask.frPyObjects(np.array([[0.0, 0, 40, 40]]), *value["size"])[0]
                return api.mask.merge([value, square])
            return value and [each for each in value if not is_dropped(each)]

        truth = type("Custom", (api.COCO,), {method: replacement})(scene.path)
        return scored(api.COCOeval(truth, truth.loadRes(scene.results_for("segm")), "segm"))

    def is_dropped(each):
        return (each["id"] if isinstance(each, dict) else each) % 2

    assert both(use)["stats"][0] != scored(scene.evaluation(ours, "segm"))["stats"][0]


def test_subclass_with_aliases_and_its_own_summary(both, scene):
    """As mmdetection and detectron2 have."""

    def use(api):
        class Dataset(api.COCO):
            def __init__(self, annotation_file=None):
                super().__init__(annotation_file=annotation_file)
                self.by_image = self.imgToAnns

        class Evaluation(api.COCOeval):
            def summarize(self):
                self.stats = self.eval["precision"][:, :, :, 0, -1].mean(axis=(0, 1))

        truth = Dataset(scene.path)
        evaluation = Evaluation(truth, truth.loadRes(scene.results("bbox")), "bbox")
        evaluation.params.catIds = truth.getCatIds(catNms=["c1", "c5"])
        evaluation.params.maxDets = [100, 300, 1000]
        evaluation.evaluate()
        evaluation.accumulate()
        api.COCOeval.summarize(evaluation)
        standard = evaluation.stats
        evaluation.summarize()
        return [standard, evaluation.stats, len(truth.by_image)]

    both(use)


@pytest.mark.parametrize("from_file", [False, True])
def test_subclass_for_rotated_boxes(both, scene, scored, from_file):
    """detectron2 gives boxes an angle, and works out their overlaps itself."""

    def use(api):
        class Rotated(api.COCOeval):
            def computeIoU(self, image, category):
                found = sorted(self._dts[image, category], key=lambda each: -each["score"])
                objects = self._gts[image, category]
                boxes = ([each["bbox"][:4] for each in side] for side in (found, objects))
                return api.mask.iou(*boxes, [0] * len(objects))

        truth, results = api.COCO(scene.path), scene.results("bbox")
        for result in results:
            result["bbox"].append(90)
        found = truth.loadRes(scene.save("r.json", results) if from_file else results)
        return scored(Rotated(truth, found, "bbox"))

    both(use)


def test_datasets_built_in_memory(both, scene, scored):
    def use(api):
        results = [each | {"id": n, "area": 50} for n, each in enumerate(scene.results("bbox"), 1)]
        truth, found = api.COCO(), api.COCO()
        truth.dataset, found.dataset = deepcopy(scene.truth), scene.truth | {"annotations": results}
        truth.createIndex()
        found.createIndex()
        return scored(api.COCOeval(truth, found, iouType="bbox"))

    both(use)
