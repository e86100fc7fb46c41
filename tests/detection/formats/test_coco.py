import gzip
import json

import numpy as np
import pytest

from meanap import InputError
from meanap.detection import evaluate, load_truth
from tests.detection.generated import dataset


@pytest.mark.parametrize("kind", ["box", "mask", "keypoints"])
@pytest.mark.parametrize("indent", [None, 2])
def test_files_in_any_slices_equal_dicts(kind, indent, write, monkeypatch):
    monkeypatch.setattr("meanap.detection.formats.json_files.SLICE_BYTES", 700)
    truth, found = dataset(0, kind, images=60)
    found = [
        each | {"extra": [{"a": "}, {"}, {"b": float("nan")}]} for each in found[:400]
    ] + found[400:]
    paths = (
        write("truth.json.gz", gzip.compress(json.dumps(truth).encode())),
        write("detections.json", "\ufeff" + json.dumps(found, indent=indent)),
    )
    assert evaluate(*paths, kind=kind).to_dict() == evaluate(truth, found, kind=kind).to_dict()


def test_an_array_text_ids_and_numpy_values_equal_dicts():
    truth, found = dataset(1)
    array = np.array([[d["image_id"], *d["bbox"], d["score"], d["category_id"]] for d in found])
    as_text = [
        d | {"image_id": str(d["image_id"]), "category_id": str(d["category_id"])} for d in found
    ]
    as_numpy = [
        {"image_id": r[0], "bbox": r[1:5], "score": r[5], "category_id": r[6]} for r in array
    ]
    as_text = [d | {"score": repr(d["score"]), "bbox": list(map(str, d["bbox"]))} for d in as_text]
    loaded, expected = load_truth(truth), evaluate(truth, found).to_dict()
    for each in (array, np.asfortranarray(array), array.tolist(), as_text, as_numpy):
        assert evaluate(loaded, each).to_dict() == expected


def test_a_missing_area_is_that_of_the_box():
    truth, found = dataset(1)
    bare = [{k: v for k, v in each.items() if k != "area"} for each in truth["annotations"]]
    assert (
        evaluate(truth | {"annotations": bare}, found).to_dict() == evaluate(truth, found).to_dict()
    )


def test_masks_scored_as_boxes_say_so():
    assert "--kind mask" in repr(evaluate(*dataset(0, "mask")))


@pytest.mark.parametrize(
    ("kind", "change", "words"),
    [
        ("box", {"score": float("nan")}, "its score is NaN"),
        ("box", {"score": None}, "it has no score"),
        ("box", {"score": "high"}, "its score is 'high'"),
        ("box", {"bbox": [0, 0, -1, 5]}, "its box has a negative size"),
        ("box", {"bbox": [0, 0, float("inf"), 5]}, "its box has a NaN or infinite"),
        ("box", {"bbox": [0, 0, 5]}, "its bbox is .* Give four numbers"),
        ("box", {"image_id": [1]}, "its image_id is"),
        ("box", {"category_id": 9}, "the class '9' is not in the truth"),
        ("mask", {"segmentation": {"size": [2, 3], "counts": "6"}}, "its mask is 3 wide"),
        ("mask", {"segmentation": {"size": [150, 200], "counts": "ooo"}}, "its run-length counts"),
        ("mask", {"segmentation": {"size": [150, 200], "counts": [5, 10**12]}}, "its segmentation"),
        ("mask", {"segmentation": {"size": [10**9, 10**9], "counts": "0"}}, "its mask would be"),
        ("mask", {"segmentation": [[0, 0, 1e15, 0, 5, 5]]}, "its polygon has the point"),
        ("mask", {"segmentation": [[0, 0, 5]]}, "its segmentation is"),
        ("mask", {"segmentation": None}, "it has no segmentation"),
        ("keypoints", {"keypoints": [1, 2, 1]}, "its keypoints is"),
        ("keypoints", {"keypoints": [float("nan")] * 51}, "it has a NaN or infinite keypoint"),
    ],
)
def test_a_bad_detection_is_named(kind, change, words, write):
    truth, found = dataset(0, kind)
    found[40] |= change
    for source in (found, write("found.json", json.dumps(found))):
        with pytest.raises(InputError, match=f"detection 41: {words}"):
            evaluate(truth, source, kind=kind)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("", "is empty"),
        ('[{"image_id": 1', "not valid JSON"),
        ("[" * 100_000, "nested too deeply"),
        ("[]".encode("utf-16"), "not UTF-8"),
        ('{"a": 1}', "neither a list of detections"),
        ("[1]", "detection 1: it has no image_id"),
    ],
    ids=range(6),
)
def test_a_bad_file_is_named(content, words, write):
    with pytest.raises(InputError, match=f"found.json.*{words}"):
        evaluate(dataset(0)[0], write("found.json", content))


def test_faults_in_the_truth_are_named():
    truth, found = dataset(0)
    with pytest.raises(InputError, match=r"annotation \d+: its image .* is not among"):
        load_truth(truth | {"images": truth["images"][6:]})
    with pytest.raises(InputError, match="category 2: its id '1' is also that of 'a'"):
        load_truth(truth | {"categories": [{"id": 1, "name": "a"}, {"id": 1, "name": "b"}]})
    with pytest.raises(InputError, match="truth first"):
        evaluate(found, truth)
    truth["annotations"][2]["segmentation"] = []
    with pytest.raises(InputError, match="annotation 3: it has no mask"):
        evaluate(truth, [], kind="mask")


def test_float32_cannot_hold_large_image_ids():
    with pytest.raises(InputError, match="row 1: its image id is too large"):
        evaluate(dataset(0)[0], np.array([[20180000001, 0, 0, 1, 1, 0.5, 1]], np.float32))
