"""Input past a stated limit is refused, in a process that has too little memory to take it in."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pyarrow as pa
import pytest

resource = pytest.importorskip("resource")

EXAMPLES = Path(__file__).parents[1] / "examples"
RUN = ["eval", EXAMPLES / "qrels.txt"]
FOUND = ["detection", "eval", EXAMPLES / "detection/truth.json"]
MASKS = ["detection", "eval", "--kind", "mask"]
CAP = 1 << 30
BOX = b'{"image_id":1,"category_id":1,"bbox":[0,0,1,1],"score":1},'


def archive(head, unit):
    """Four times the cap, as zstd frames end to end."""
    return (
        pa.compress(head, "zstd", True)
        + pa.compress(unit * (2**24 // len(unit)), "zstd", True) * 256
    )


def nested(depth=1_000_000):
    return b"[" * depth + b"]" * depth


def masked(side, polygon):
    annotation = {"image_id": 1, "category_id": 1, "bbox": [0, 0, 1, 1], "segmentation": [polygon]}
    return json.dumps(
        {"images": [{"id": 1, "height": side, "width": side}], "annotations": [annotation]}
    )


CASES = {
    "lines.txt.zst": (RUN, lambda: archive(b"", b"q Q0 a 1 1 s\n"), "300 times its size"),
    "rows.csv.zst": (RUN, lambda: archive(b"query,doc,score\n", b"q,a,1\n"), "300 times its size"),
    "blank.json.zst": (RUN, lambda: archive(b"{", b" "), "300 times its size"),
    "boxes.json.zst": (FOUND, lambda: archive(b"[", BOX), "300 times its size"),
    "id.txt.zst": (RUN, lambda: archive(b"q Q0 ", b"a"), "a line of more than"),
    "id.csv": (RUN, lambda: "query,doc,score\nq," + "a" * 10_000_000 + ",1\n", "more than 4 MB"),
    "deep.json": (RUN, lambda: b'{"q":%b}' % nested(), "nested too deeply"),
    "deep-boxes.json": (FOUND, nested, "nested too deeply"),
    "vast.json": (MASKS, lambda: masked(10**6, [0, 0, 9e5, 0, 9e5, 9e5]), "A mask has at most"),
    "far.json": (MASKS, lambda: masked(9, [0, 0, 1e12, 0, 5, 5]), "within 1,000,000 pixels"),
    "zigzag.json": (MASKS, lambda: masked(60_000, [0, 0, 59_999, 1] * 9999), "Simplify"),
}


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")
@pytest.mark.parametrize("name", CASES)
def test_refused_under_a_memory_cap(name, write):
    command, content, words = CASES[name]
    files = [write(name, content()), *[write("none.json", "[]")] * (command is MASKS)]
    done = subprocess.run(
        [sys.executable, "-m", "meanap", *command, *files],
        capture_output=True,
        text=True,
        env=os.environ | {"MEANAP_THREADS": "2", "ARROW_DEFAULT_MEMORY_POOL": "system"},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (CAP, CAP)),
    )
    assert (done.returncode, done.stderr.count("\n")) == (2, 1), done.stderr
    assert name in done.stderr
    assert words in done.stderr
