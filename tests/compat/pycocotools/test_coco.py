import os
import pickle
from copy import deepcopy

import numpy as np
import pytest

from meanap import InputError

INDEX = ("dataset", "anns", "imgs", "cats", "imgToAnns", "catToImgs")


def test_index(both, scene):
    both(lambda api: [getattr(api.COCO(scene.path), name) for name in INDEX])
    both(lambda api: [getattr(api.COCO(), name) for name in INDEX])


@pytest.mark.parametrize("first", INDEX)
def test_the_index_shares_the_dicts_of_the_dataset(ours, scene, first):
    truth = ours.COCO(scene.path)
    for coco in (truth.loadRes(scene.results("bbox")), truth):
        getattr(coco, first)
        annotation = coco.dataset["annotations"][0]
        assert (
            coco.anns[annotation["id"]] is annotation is coco.imgToAnns[annotation["image_id"]][0]
        )
        assert coco.imgs[7] is coco.dataset["images"][0]
        assert coco.cats[5] is coco.dataset["categories"][0]


def test_queries(both, scene):
    def use(api):
        coco = api.COCO(scene.path)
        return [
            *(coco.getImgIds(), coco.getCatIds(), coco.getAnnIds(), coco.getAnnIds(30)),
            coco.getAnnIds(imgIds=np.array([100, 7, 404]), catIds={1, 5}, iscrowd=False),
            coco.getAnnIds(catIds=3, areaRng=[1024, 9216]),
            *(coco.getCatIds(catNms=["c3", "c5"]), coco.getCatIds(supNms=["s1"], catIds=[1, 8])),
            *(coco.getImgIds(catIds=[1, 3]), coco.getImgIds([7, 9, 2], 5), coco.getImgIds([9, 2])),
            *(
                coco.loadAnns(1000),
                coco.loadAnns([997, 1000]),
                coco.loadCats(3),
                coco.loadImgs([9]),
            ),
            [coco.annToRLE(each) for each in coco.anns.values()],
            [coco.annToMask(each) for each in coco.anns.values()],
            coco.loadNumpyAnnotations(np.arange(14.0).reshape(2, 7)),
        ]

    both(use)


@pytest.mark.parametrize("fields", ["bbox", "segmentation", "bbox segmentation"])
@pytest.mark.parametrize("from_file", [False, True])
def test_results_as_a_dataset(both, scene, fields, from_file):
    def use(api):
        results = scene.results(*fields.split())
        found = api.COCO(scene.path).loadRes(
            scene.save("r.json", results) if from_file else results
        )
        return [getattr(found, name) for name in INDEX]

    both(use)


def test_captions(both, scene, capsys):
    def use(api):
        path = scene.save("r.json", [{"image_id": 2, "caption": "A cat."}])
        found = api.COCO(scene.path).loadRes(path)
        capsys.readouterr()
        found.showAnns(found.loadAnns(1))
        return [found.anns, found.getImgIds(), capsys.readouterr().out]

    both(use)


def test_a_new_dataset_counts_once_it_is_indexed(both, scene):
    def use(api):
        coco = api.COCO(scene.path)
        coco.dataset = {key: value[:2] for key, value in scene.truth.items() if key != "info"}
        before = [coco.getImgIds(), coco.getCatIds(), len(coco.anns)]
        coco.createIndex()
        return [before, coco.getImgIds(), len(coco.anns)]

    both(use)


def test_copies_are_independent_and_outlive_the_file(ours, scene):
    coco = ours.COCO(scene.path)
    os.remove(scene.path)
    for copy in (deepcopy(coco), pickle.loads(pickle.dumps(coco))):
        assert copy.dataset == scene.truth
        copy.anns[1000]["area"] = copy.imgs[7]["width"] = -1
    assert coco.dataset == scene.truth


def test_show_draws_on_the_current_axes(ours, scene):
    pytest.importorskip("matplotlib").use("agg")
    from matplotlib import pyplot

    coco = ours.COCO(scene.path)
    annotations = list(coco.anns.values())
    coco.showAnns(annotations, draw_bbox=True)
    n_crowds, axes = len(coco.getAnnIds(iscrowd=1)), pyplot.gca()
    assert (len(axes.images), len(axes.patches)) == (n_crowds, 2 * len(annotations) - n_crowds)
    pyplot.close()


def test_mistakes_are_named(ours, scene, write):
    truth, results = ours.COCO(scene.path), scene.results("bbox")
    with pytest.raises(InputError, match="For results, use loadRes"):
        ours.COCO(scene.save("r.json", results))
    with pytest.raises(InputError, match="not a list of results"):
        truth.loadRes(scene.path)
    with pytest.raises(InputError, match="is empty"):
        truth.loadRes(write("empty.json", ""))
    results[3]["image_id"] = 404
    for given in (results, scene.save("r.json", results)):
        with pytest.raises(AssertionError, match=r"image 404, but the truth has \[7, 30"):
            truth.loadRes(given)
