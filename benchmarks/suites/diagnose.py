"""Diagnosis beside tidecv, and what diagnosis and reports cost beside plain scoring."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

from benchmarks.harness import CACHE, Process, Row, first_ap, generated, meanap, workload

RANKING = ("qrels.txt", "run.txt", "--format", "json")
DETECTION = ("truth.json", "detections.json", "--format", "json")
TIDECV = """
import sys

sys.path.append(sys.argv[1])
from tidecv import TIDE, datasets

run = TIDE().evaluate(datasets.COCO("truth.json"), datasets.COCOResult("detections.json"))
print(next(cost for kind, cost in run.fix_main_errors().items() if kind.short_name == "Loc") / 100)
"""


def tidecv() -> str:
    """Its folder. It is installed alone, since the OpenCV that it asks for needs a display."""
    home = CACHE / "tidecv"
    if not home.exists():
        pip = [sys.executable, "-m", "pip", "install", "-q", "--no-deps"]
        subprocess.run([*pip, "--target", home, "tidecv"], check=True)
    return str(home)


def untied_boxes(folder: Path, base: Path) -> None:
    """tidecv reorders tied scores as it fixes mistakes, which would move the value checked."""
    found = json.loads((base / "detections.json").read_text())
    for index, each in enumerate(found):
        each["score"] = round(each["score"] + index * 1e-11, 11)
    (folder / "detections.json").write_text(json.dumps(found))
    shutil.copy(base / "truth.json", folder)


def localisation(output: str) -> float:
    return json.loads(output)["results"][0]["loss"]["localisation"]


def beside_eval(name: str, must: float | None = None) -> Row:
    return Row(
        f"`diagnose` on `{name}`, whole process",
        workload(name),
        Process(meanap("diagnose", *RANKING), first_ap),
        {"meanap eval": Process(meanap("eval", *RANKING), first_ap)},
        must=must,
    )


def report(name: str, *command: str) -> Row:
    process = Process(meanap(*command, "--out", str(CACHE / "report.html")), lambda _: None)
    return Row(f"`report` on `{name}`, whole process", workload(name), process)


ROWS = [
    beside_eval("marco", must=0.5),
    beside_eval("recsys"),
    beside_eval("trec-deep"),
    Row(
        "`detection diagnose` on `coco-bbox`, whole process",
        generated(untied_boxes, workload("coco-bbox")),
        Process(meanap("detection", "diagnose", *DETECTION), localisation),
        {"tidecv": Process([sys.executable, "-c", TIDECV, tidecv])},
        must=10,
        tolerance=5e-4,
    ),
    report("recsys", "report", *RANKING[:2]),
    report("coco-bbox", "detection", "report", *DETECTION[:2]),
]
