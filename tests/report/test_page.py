import json
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

import meanap
from meanap import InputError, detection, report
from tests.detection.generated import HEIGHT, WIDTH, dataset

HOSTILE = '</script><b id="injected">"\'<!--<img src=x onerror=alert(1)>'


def column(page, index):
    return page.locator(f"tr.row td:nth-child({index})").all_inner_texts()


def test_the_report_on_robust03_sorts_searches_and_explains(cli, reference_data, tmp_path, visit):
    folder, out = reference_data / "ranking" / "robust03", tmp_path / "report.html"
    runs = [folder / "runs" / f"input.{name}.gz" for name in ("uic0301", "aplrob03a", "pircRBa1")]
    assert cli("report", folder / "qrels.txt.gz", *runs, "--out", out).status == 0
    page = visit(out)
    assert page.locator(".chart svg").count() == 7
    assert page.inner_text(".headline strong") == "0.3101"
    assert "input.pircRBa1 is better than input.uic0301" in page.inner_text(".verdicts")

    assert len(column(page, 1)) == 100
    for descending in (False, True):
        page.click("#explorer th:nth-child(4)")
        assert column(page, 4) == sorted(column(page, 4), reverse=descending)
    page.fill("#search", "303")
    assert column(page, 1) == ["303"]
    page.click("tr.row")
    page.click(".tabs button:nth-child(2)")
    assert "(0.1429 + 0.2000 + 0.2143 + " in page.inner_text(".explanation")
    assert page.locator(".explanation .hit").count() == 10
    page.click("tr.row")
    assert page.locator(".explanation").count() == 0


def test_the_report_on_coco_sorts_searches_and_explains(cli, reference_data, tmp_path, visit):
    folder, out = reference_data / "detection" / "coco_val2014_100", tmp_path / "report.html"
    files = "instances_val2014_100.json.gz", "instances_val2014_fakebbox100_results.json.gz"
    assert cli("detection", "report", *(folder / name for name in files), "-o", out).status == 0
    page = visit(out)
    assert page.locator(".chart svg").count() == 6
    assert page.inner_text(".headline strong") == "0.5046"
    page.click("#explorer th:nth-child(1)")
    assert column(page, 1)[:2] == ["airplane", "apple"]
    page.fill("#search", "CUP")
    page.click("tr.row")
    assert "wrong class: it is car" in page.inner_text(".explanation")


def test_users_text_stays_text(tmp_path, visit):
    qrels = {HOSTILE: {HOSTILE: 1, "__proto__": 1}, "constructor": {"a": 1}}
    runs = [{HOSTILE: ["x", HOSTILE], "constructor": ["a"]}, {HOSTILE: [HOSTILE]}]
    results = [meanap.evaluate(qrels, run, name=HOSTILE, by={HOSTILE: HOSTILE}) for run in runs]
    out, texts = tmp_path / "report.html", {HOSTILE: f"text {HOSTILE}"}
    report.write(results, out, title=HOSTILE, queries=texts, docs=texts)
    page = visit(out)
    page.locator("tr.row", has_text="</script>").click()
    page.locator(".chart .mark-symbol path").first.hover(force=True)
    page.wait_for_selector("#vg-tooltip-element.visible")
    assert page.locator("#injected, b, img").count() == 0
    assert page.inner_text("h1") == page.title() == HOSTILE
    assert f"text {HOSTILE}" in page.inner_text(".explanation")
    assert "__proto__" in page.inner_text(".explanation")


def test_it_fits_a_phone_and_searches_the_text_of_queries(searches, tmp_path, visit):
    out = tmp_path / "report.html"
    report.write(searches, out, queries="examples/search/queries.csv")
    page = visit(out, width=360)
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    page.fill("#search", "cancel my refund")
    assert len(column(page, 1)) == 1


@pytest.fixture
def photographed(tmp_path):
    truth, found = dataset(0)
    truth["categories"][0]["name"] = HOSTILE
    (tmp_path / "images" / "val").mkdir(parents=True)
    for image in truth["images"]:
        Image.new("L", (WIDTH, HEIGHT)).save(tmp_path / "images" / "val" / image["file_name"])
    return detection.evaluate(truth, found, score_cut=0.5), tmp_path / "images"


def test_the_worst_images_have_their_boxes(photographed, tmp_path, visit):
    (result, images), out = photographed, tmp_path / "report.html"
    report.write(result, out, images=images)
    page = visit(out)
    first = page.locator(".picture").first
    _, *counts = meanap.diagnose(result).worst_images().rows[0]
    assert [first.locator(f".{role}").count() for role in ("hit", "alarm", "unfound")] == counts
    assert first.locator("img").evaluate("(image) => image.naturalWidth") == WIDTH
    assert page.locator("#injected").count() == 0


def test_a_folder_without_the_images_or_with_a_broken_one_is_refused(photographed, tmp_path):
    (result, images), out = photographed, tmp_path / "report.html"
    with pytest.raises(InputError, match="none of the truth's images"):
        report.write(result, out, images="examples")
    for path in images.rglob("*.jpg"):
        path.write_text("not an image")
    with pytest.raises(InputError, match="Cannot read the image"):
        report.write(result, out, images=images)
    assert not out.exists()


def test_a_report_on_200_000_queries_is_small_and_says_what_it_sampled(tmp_path):
    rng, out = np.random.default_rng(0), tmp_path / "report.html"
    liked = rng.integers(0, 40, (200_000, 1))
    top = [(rng.integers(0, 40, (200_000, 1)) + np.arange(20)) % 40 for _ in range(2)]
    texts = dict.fromkeys(range(200000), "é" * 1000)
    report.write([meanap.evaluate(liked, each) for each in top], out, queries=texts, docs=texts)
    assert out.stat().st_size < 10_000_000
    assert "of the 200,000 queries: the worst" in out.read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "options",
    [
        {"measures": "nDCG@5"},
        {"measures": "AP(norm=min)@5"},
        {"measures": "AP", "ties": "threshold"},
        {"measures": ["NumRet", "GMAP"]},
        {"no_relevant": "skip", "missing": "skip"},
    ],
)
def test_any_measures_and_options_make_a_report(options, tmp_path, visit):
    qrels, out = {"1": {"a": 1}, "2": {"a": 0}, "3": {"b": 2}}, tmp_path / "report.html"
    result = meanap.evaluate(qrels, {"1": {"a": 1, "b": 1}, "2": {"a": 1}}, **options)
    report.write([result, result], out)
    page = visit(out)
    page.locator("tr.row").first.click()
    assert "Arithmetic" in page.inner_text(".explanation")


def test_a_detector_that_finds_nothing_has_a_report(tmp_path):
    report.write(detection.evaluate(dataset(0)[0], []), tmp_path / "report.html")
    assert "Finding the missed objects" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_a_report_never_replaces_a_file_that_is_no_page(cli, write):
    run = write("run.txt", "q1 Q0 doc02 1 1.0 run\n")
    outcome = cli("report", "examples/qrels.txt", run, "--out", run)
    assert (outcome.status, run.read_text()) == (2, "q1 Q0 doc02 1 1.0 run\n")
    assert ".html" in outcome.err


def test_results_on_other_judgments_are_refused(searches, tmp_path):
    other = meanap.evaluate("examples/qrels.txt", "examples/run.txt")
    with pytest.raises(InputError, match="judgments"):
        report.write([searches[0], other], tmp_path / "report.html")


def test_without_the_extra_the_error_says_how_to_install_it(tmp_path):
    arguments = ["report", "examples/qrels.txt", "examples/run.txt", "-o", str(tmp_path / "r.html")]
    code = (
        "import sys; sys.modules['altair'] = None; from meanap.cli.app import run; "
        f"sys.exit(run({json.dumps(arguments)}))"
    )
    outcome = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert outcome.returncode == 2
    assert 'pip install ".[report]"' in outcome.stderr


def test_a_history_draws_as_a_page_and_as_an_image(searches, tmp_path, visit):
    store = meanap.history.Store(tmp_path / "history.db")
    for result in [*searches, meanap.evaluate("examples/qrels.txt", "examples/run.txt")]:
        store.track(result, name=HOSTILE)
    for name in ("trend.html", "trend.svg"):
        report.write_trend(store.trend(), tmp_path / name)
    page = visit(tmp_path / "trend.html")
    for drawn in (
        page.text_content(".chart"),
        (tmp_path / "trend.svg").read_text(encoding="utf-8"),
    ):
        assert "Significant rise" in drawn
        assert "New judgments" in drawn
    assert page.locator("#injected").count() == 0
