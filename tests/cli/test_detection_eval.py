import json
from pathlib import Path

import pytest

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
