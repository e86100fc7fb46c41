import json
import tarfile

import pytest

from meanap.detection import evaluate

VOC = "data/database/"
TOY, TOY_TRUTH = "toyexample/", "toyexample/gts_vocpascal_format"
CARTUCHO = "input/ground-truth", "input/detection-results"
COCO = "coco_val2014_100/instances_val2014_"


@pytest.fixture(scope="module")
def check(reference_data, tmp_path_factory):
    """Score files in their original formats, and compare with the published or reference values."""
    home, folder = reference_data / "detection", tmp_path_factory.mktemp("detection")
    for path in home.glob("*/*.tar.gz"):
        with tarfile.open(path) as archive:
            archive.extractall(folder, filter="data")
    expected = json.loads((home / "expected.json").read_text())

    def run(name, truth, found, options):
        paths = [(home if each.endswith(".gz") else folder) / each for each in (truth, found)]
        options = {
            k: folder / v if k in ("class_map", "image_sizes") else v for k, v in options.items()
        }
        if "stats" in expected[name]:
            values = [-1 if v != v else v for v in evaluate(*paths, **options).summary.values()]
            assert values == pytest.approx(expected[name]["stats"], abs=1e-12)
            return
        result = evaluate(*paths, **options, protocol="voc")
        assert result["AP"] == pytest.approx(expected[name]["all_point"], abs=1e-12)
        for label, value in expected[name]["per_class_all_point"].items():
            assert result.per_class["AP"][label] == pytest.approx(value, abs=1e-12)
        eleven = evaluate(*paths, **options, protocol="voc07")["AP"]
        assert eleven == pytest.approx(expected[name]["eleven_point_exact_tenths"], abs=1e-12)

    return run


XML, NAMES = VOC + "gts/pascalvoc_format", {"class_map": VOC + "voc.names"}
CASES = [
    ("coco_val2014_100/bbox", COCO + "100.json.gz", COCO + "fakebbox100_results.json.gz", {}),
    (
        "coco_val2014_100/segm",
        COCO + "100.json.gz",
        COCO + "fakesegm100_results.json.gz",
        {"kind": "mask"},
    ),
    (
        "keypoints_xtcoco/coco",
        "keypoints_xtcoco/example_coco_val.json.gz",
        "keypoints_xtcoco/example_coco_preds.json.gz",
        {"kind": "keypoints"},
    ),
    ("cartucho/voc", *CARTUCHO, {}),
    ("cartucho/coco", *CARTUCHO, {}),
    ("padilla_voc100/voc", XML, VOC + "dets/abs_xyx2y2", NAMES),
    ("padilla_voc100/voc", XML, VOC + "dets/abs_xywh", NAMES | {"box_format": "xywh"}),
    ("padilla_voc100/voc", XML, VOC + "dets/coco_format/coco_dets.json", {}),
    (
        "padilla_voc100/voc_difficult_counted",
        XML,
        VOC + "dets/abs_xyx2y2",
        NAMES | {"difficult": "count"},
    ),
    (
        "padilla_voc100/coco_difficult_counted",
        VOC + "gts/coco_format_v1/instances_default.json",
        VOC + "dets/coco_format/coco_dets.json",
        {},
    ),
    ("padilla_toy/cats@.5", TOY_TRUTH, TOY + "dets_classname_abs_xyx2y2", {}),
    ("padilla_toy/cats@.5", TOY_TRUTH, TOY + "dets_classname_rel_xcycwh", {"box_format": "cxcywh"}),
    (
        "padilla_toy/cats@.5",
        TOY_TRUTH,
        TOY + "dets_classid_rel_xcycwh",
        {"class_map": TOY + "voc.names"},
    ),
    (
        "padilla_toy/cats@.75",
        TOY_TRUTH,
        TOY + "dets_coco_format/coco_dets.json",
        {"iou_thresholds": 0.75},
    ),
    (
        "padilla_toy/case1@.3",
        "tests/test_case_1/gts",
        "tests/test_case_1/dets",
        {"iou_thresholds": 0.3, "box_format": "xywh"},
    ),
    ("deeplabscan_yolo", "labels", "predictions.json", {"image_sizes": "image_sizes.csv"}),
]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case[0])
def test_public_data_gives_the_expected_values(check, case):
    check(*case)
