import inspect
import json
from pathlib import Path

import pytest

from meanap.cli.detection.eval import command
from meanap.detection import evaluate

EXAMPLE = Path(__file__).parents[2] / "examples" / "detection"
CASES = json.loads((Path(__file__).parents[1] / "cases" / "detection.json").read_text())


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_case(case, cli, write):
    paths = [write(f"{side}.json", json.dumps(case[side])) for side in ("truth", "detections")]
    outcome = cli("detection", "eval", *paths, *case.get("flags", []), "--format", "json")
    if "error_mentions" in case:
        assert outcome.status == 2
        assert all(word.lower() in outcome.err.lower() for word in case["error_mentions"])
        return
    result = outcome.json["results"][0]
    for part, expected in [("summary", case["expected"]), ("ties", case.get("ties", {}))]:
        for name, value in expected.items():
            assert result[part][name] == pytest.approx(value, abs=1e-12)


def test_several_systems_share_one_table(cli):
    paths = [EXAMPLE / f"{name}.json" for name in ("truth", "baseline", "candidate")]
    outcome = cli("detection", "eval", *paths, "--per-class", "--score-cut", "0.5")
    assert outcome.out.splitlines()[0].split()[:4] == ["system", "class", "objects", "detections"]
    assert "mAP@0.5:0.95" in outcome.out and "candidate" in outcome.out
    assert "Protocol coco" in outcome.err
    results = cli("detection", "eval", *paths, "--per-class", "-f", "json").json["results"]
    assert [each["name"] for each in results] == ["baseline", "candidate"]
    assert list(results[0]["per_class"]["AP50"]) == ["person", "car", "bicycle"]


def test_every_flag_is_a_keyword_of_evaluate():
    own = {"per_class", "interval", "save", "format"}
    flags = {flag.name for flag in command.params} - own
    assert flags == set(inspect.signature(evaluate).parameters) - {"name"}
