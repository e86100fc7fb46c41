"""One scene in every format. Of two cats, one is found, behind a false alarm on an empty image."""

import json

import pytest
from PIL import Image

from meanap import InputError
from meanap.detection import evaluate

AP = (51 / 101 / 2 + 1) / 2
OBJECTS = [("a", 0, 20, 10, 60, 50), ("a", 1, 100, 50, 200, 100), ("b", 0, 0, 0, 40, 20)]
FOUND = [("c", 0, 0, 0, 40, 20, 0.9), (*OBJECTS[0], 0.8), (*OBJECTS[1], 0.01)]
NAMES = ["cat", "traffic light"]


def shares(left, top, right, bottom):
    width, height = (right - left) / 200, (bottom - top) / 100
    return f"{(left + right) / 400} {(top + bottom) / 200} {width} {height}"


def xywh(left, top, right, bottom):
    return [left, top, right - left, bottom - top]


@pytest.fixture
def scene(write, tmp_path):
    def folder(name, rows, line, stems="abc", around="{}", extension="txt"):
        for stem in stems:
            text = "\n".join(line(*row[1:]) for row in rows if row[0] == stem)
            write(f"{name}/{stem}.{extension}", around.format(text))

    def xml(label, *box):
        corners = zip(["xmin", "ymin", "xmax", "ymax"], box, strict=True)
        inner = "".join(f"<{tag}>{value}</{tag}>" for tag, value in corners)
        return f"<object><name>{NAMES[label]}</name><bndbox>{inner}</bndbox></object>"

    size = "<size><width>200</width><height>100</height></size>"
    folder("voc", OBJECTS, xml, around=f"<annotation>{size}{{}}</annotation>", extension="xml")
    folder("text", OBJECTS, lambda c, *box: f"{NAMES[c]} {' '.join(map(str, box))}")
    folder("yolo/labels/val", OBJECTS, lambda c, *box: f"{c} {shares(*box)}", "a")
    write("yolo/labels/val/b.txt", "0 0 0 0.2 0 0.2 0.2 0 0.2\n")
    write("yolo/data.yaml", f"val: images/val\nnames: {NAMES}\n")
    for stem in "abc":
        Image.new("L", (200, 100)).save(write(f"yolo/images/val/{stem}.png", b""))
    images = [
        {"id": i, "file_name": f"x/{s}.jpg", "width": 200, "height": 100}
        for i, s in enumerate("abc")
    ]
    objects = [
        {"image_id": "abc".index(s), "category_id": c + 1, "bbox": xywh(*b)} for s, c, *b in OBJECTS
    ]
    categories = [{"id": number, "name": name} for number, name in enumerate(NAMES, 1)]
    write(
        "coco.json",
        json.dumps({"images": images, "annotations": objects, "categories": categories}),
    )

    folder(
        "found-text", FOUND, lambda c, *r: f"{NAMES[c]} {r[4]} {' '.join(map(str, r[:4]))}", "ac"
    )
    folder("found-yolo/labels", FOUND, lambda c, *r: f"{c} {shares(*r[:4])} {r[4]}", "ac")
    for number, name in enumerate(NAMES):
        lines = [f"{s} {r[4]} {' '.join(map(str, r[:4]))}\n" for s, c, *r in FOUND if c == number]
        write(f"found-devkit/comp4_det_test_{name}.txt", "".join(lines))
    records = [
        {"image_id": s, "category_id": c + 1, "bbox": xywh(*r[:4]), "score": r[4]}
        for s, c, *r in FOUND
    ]
    write("predictions.json", json.dumps(records))
    write("names.txt", "\n".join(NAMES))
    write("sizes.csv", "stem,width,height\na,200,100\nb.jpg,200,100\nc,200,100\n")
    return tmp_path


@pytest.mark.parametrize(
    "truth", ["voc", "text", "yolo/data.yaml", "yolo", "yolo/labels/val", "coco.json"]
)
@pytest.mark.parametrize("found", ["found-text", "found-yolo", "found-devkit", "predictions.json"])
def test_any_truth_pairs_with_any_detections(scene, truth, found):
    options = {"image_sizes": scene / "sizes.csv"} if truth == "text" else {}
    if truth in ("voc", "text") and found in ("found-yolo", "predictions.json"):
        options["class_map"] = scene / "names.txt"
    result = evaluate(scene / truth, scene / found, protocol="coco", **options)
    assert result["AP"] == pytest.approx(AP)
    assert (result.ids, result.counts["images"]) == (NAMES, 3)


def test_the_protocol_split_and_offset_are_told(scene):
    assert "Protocol voc" in repr(evaluate(scene / "voc", scene / "found-devkit"))
    shown = repr(evaluate(scene / "yolo", scene / "predictions.json"))
    assert "Split: val" in shown and "Class offset -1" in shown
    with pytest.raises(InputError, match=r"no split 'test'\. Choose from 'val'"):
        evaluate(scene / "yolo", [], split="test")


def test_several_offsets_that_fit_are_asked_about(scene, write):
    path = write("few.json", json.dumps(json.loads((scene / "predictions.json").read_text())[:2]))
    with pytest.raises(InputError, match=r"offsets 0 and -1 fit.*--class-offset"):
        evaluate(scene / "yolo", path)
    assert evaluate(scene / "yolo", path, class_offset=-1).per_class["AR100"]["cat"] == 0.5


def test_no_offset_is_guessed_for_the_truths_own_image_ids(scene):
    found = [{"image_id": 0, "category_id": 0, "bbox": [20, 10, 40, 40], "score": 1}]
    with pytest.raises(InputError, match=r"class '0' is not in the truth.*--class-offset 1"):
        evaluate(scene / "coco.json", found)
    assert "Left out: 1 detection" in repr(evaluate(scene / "coco.json", found, unknown="ignore"))


def test_a_numeric_stem_follows_its_file_name_and_not_another_images_id():
    images = [{"id": 1, "file_name": "0002.jpg"}, {"id": 2, "file_name": "0001.jpg"}]
    box = {"category_id": 1, "bbox": [0, 0, 9, 9]}
    truth = {"images": images, "annotations": [box | {"image_id": 2}]}
    assert evaluate(truth, [box | {"image_id": 1, "file_name": "0001.jpg", "score": 1}])["AP"] == 1


def test_a_numeric_stem_without_its_zeros_finds_its_labels(write):
    labels = write("labels/000139.txt", "0 0.5 0.5 1 1").parent
    found = [{"image_id": 139, "category_id": 0, "bbox": [0, 0, 8, 6], "score": 1}]
    assert evaluate(labels, found, image_sizes={"000139": (8, 6)})["AP"] == 1


@pytest.mark.parametrize("content", ["from;to\r\n0;cat\r\n1;traffic light", '{"0": 1, "1": 2}'])
def test_a_class_map_is_a_table_or_json(scene, write, content):
    path = write("map.json" if "{" in content else "map.csv", content)
    assert evaluate(scene / "coco.json", scene / "found-yolo", class_map=path)[
        "AP"
    ] == pytest.approx(AP)


def test_coco80_closes_the_gaps():
    box = {"image_id": 1, "bbox": [0, 0, 9, 9]}
    truth, found = [box | {"category_id": 90}], [box | {"category_id": 79, "score": 1}]
    assert evaluate(truth, found, class_map="coco80")["AP"] == 1


def test_yolo_needs_no_image_sizes_against_yolo(scene):
    (scene / "yolo/images").rename(scene / "elsewhere")
    result = evaluate(scene / "yolo", scene / "found-yolo")
    assert result["AP"] == pytest.approx(AP) and "APs" not in result
    with pytest.raises(InputError, match="--image-sizes"):
        evaluate(scene / "yolo", scene / "predictions.json")


def test_yolo_polygons_are_masks(scene, write):
    found = write("masks/b.txt", "0 0 0 0.2 0 0.2 0.2 0.9\n").parent
    result = evaluate(scene / "yolo", found, kind="mask", iou_thresholds=[0.4, 0.6], classes="cat")
    assert result.ap_by_threshold.tolist() == [[pytest.approx(51 / 101), 0]]
    assert "a confidence cut has lowered mAP" in repr(result)


def test_a_photo_on_its_side_has_the_size_at_which_it_is_shown(scene):
    exif = Image.Exif()
    exif[274] = 6
    (scene / "yolo/images/val/a.png").unlink()
    Image.new("L", (100, 200)).save(scene / "yolo/images/val/a.jpg", exif=exif)
    assert evaluate(scene / "yolo", scene / "predictions.json")["AP"] == pytest.approx(AP)


@pytest.mark.parametrize(
    "line",
    [
        "\ufeffcat\t0.8\t20\t10\t60\t50\r\n\r\n",
        "# class score box\nCat,0.8,20,10,60,50",
        "cat;0,8;20;10;60;50",
        '"cat", 8e-1, 20, 10, 60, 50',
    ],
)
def test_text_as_people_save_it(scene, write, line):
    assert evaluate(scene / "voc", write("typed/a.txt", line).parent).per_class["AP"]["cat"] == 0.5


@pytest.mark.parametrize(
    ("box_format", "box"),
    [("xywh", "20 10 40 40"), ("cxcywh", "40 30 40 40"), ("xyxy", "0.1 0.1 0.3 0.5")],
)
def test_box_formats(scene, write, box_format, box):
    found = write("typed/a.txt", f"cat 0.8 {box}\ndog 0.9 {box}").parent
    result = evaluate(scene / "voc", found, box_format=box_format, iou_thresholds=1)
    assert result.per_class["AP"]["cat"] == 0.5 and result.per_class["objects"]["dog"] == 0


def test_a_text_label_may_be_difficult(scene, write):
    write("text/b.txt", "cat 0 0 40 20 difficult")
    assert evaluate(scene / "text", scene / "found-text").counts["objects"] == 2


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("found/a.txt", "0 0.5 0.5 0.2 0.2", "a.txt, line 1: .*save_conf=True"),
        ("found/a.txt", "\ncat 0.8 20 10 60", "a.txt, line 2: it has 5 fields"),
        ("found/a.txt", "cat 0.8 20 10 6O 50", "a.txt, line 1: '6O'"),
        ("found/a.txt", "cat nan 20 10 60 50", "a.txt, line 1: 'nan'"),
        ("found/a.txt", "cat 0.8 20 10 5 5", "negative size.*--box-format"),
        ("found/a.txt", "cat 0.8 0.1 0.1 0.3 0.5", "shares.*--box-format"),
        ("found/a.txt", "0 0.8 20 10 60 50", "--class-map"),
        ("found/z.txt", "cat 0.8 20 10 60 50", "the image 'z' is not in the truth"),
        ("voc/a.xml", "<annotation><object>", "a.xml is not plain, valid XML"),
        ("voc/a.xml", '<!DOCTYPE a [<!ENTITY b "c">]><annotation/>', "a.xml is not plain"),
        ("voc/a.xml", "<annotation><object><name>x</name></object></annotation>", "no <xmin>"),
    ],
)
def test_bad_files_name_the_place(scene, write, name, content, words):
    (scene / "found").mkdir()
    write(name, content)
    with pytest.raises(InputError, match=words):
        evaluate(scene / "voc", scene / "found")


@pytest.mark.parametrize("name", ["Café cat", "cafe\u0301 cat", "café\xa0cat"])
def test_a_class_is_found_under_any_spelling(name):
    truth = [{"image_id": 1, "category_id": "café cat", "bbox": [0, 0, 5, 5]}]
    found = [truth[0] | {"category_id": name, "score": 1}]
    assert evaluate(truth, found, classes=[name]).per_class["AP"] == {"café cat": 1}


def test_files_read_in_batches_give_the_same_result(write, tmp_path, monkeypatch):
    for index, name in enumerate(["cat", "traffic light", "cat", "dog"]):
        write(f"truth/{index}.txt", f"{name} 100 10.125 200.125 300\n")
        write(f"found/{index}.txt", f"dog 0.9 0 0 9 9\n{name} 0.{index + 1} 100 10 200 300\n")
    monkeypatch.setattr("meanap.detection.formats.lines.BATCH_CHARACTERS", 30)
    result = evaluate(tmp_path / "truth", tmp_path / "found")
    assert result.per_class["AP50"] == pytest.approx({"cat": 1, "dog": 1 / 5, "traffic light": 1})
    write("found/3.txt", "\ndog 0.9 0 0 -9 9\n")
    with pytest.raises(InputError, match=r"3\.txt, line 2: its box has a negative size"):
        evaluate(tmp_path / "truth", tmp_path / "found")
