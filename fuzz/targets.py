"""What is fuzzed. A target makes one input from a random source, and checks it against an oracle.

`InputError` is a right answer to bad input; any other exception is a find.
"""

import contextlib
import io
import math
import re
from random import Random

import numpy as np
from pycocotools import mask

from meanap import InputError
from meanap.detection.masks import Masks
from meanap.io import files, lines
from meanap.ranking.formats import trec

TOKENS = [
    *(bytes([byte]) for byte in b" \t\n\r#-+.eELl09\0\x0b\x1f\x7f\xef\xff,_"),
    *(b"\r\n", b"\xef\xbb\xbf", b"\xc3\xa9", b"nan", b"inf", b"1e308", b"e-330", b"9" * 25),
]
COORDINATES = [0, -0.1, 0.5, -1e6, 999_999.9, 1e6, 2.0**31, 1e300, math.inf, math.nan]


def mutated(data: bytes, random: Random, tokens: list[bytes]) -> bytes:
    for _ in range(random.choice([0, 1, 1, 2, 8])):
        at = random.randint(0, len(data))
        start = random.randint(0, len(data))
        insert = random.choice(
            [
                b"",
                random.choice(tokens),
                random.choice(tokens) * random.randint(2, 70),
                random.randbytes(random.randint(1, 3)),
                data[start : start + random.randint(1, 60)],
            ]
        )
        data = data[:at] + insert + data[at + random.choice([0, 0, 1, 5, len(data)]) :]
    return data


def number(random: Random) -> str:
    value = random.gauss(0, 1) * 10.0 ** random.choice([0, 0, 2, random.randint(-320, 305)])
    return random.choice([repr(value), f"{value:.{random.randint(0, 24)}e}", f"{value:.4f}"])


def trec_lines(random: Random) -> bool:
    layout = random.choice([*trec.QRELS.values(), *trec.RUNS.values()])

    def field(name: str) -> str:
        if name == layout.value:
            return number(random)
        return str(random.randint(0, 3 if name == "query" else 999)) * random.choice([1, 1, 1, 9])

    clean = [" ".join(map(field, layout.fields)) for _ in range(random.choice([1, 3, 40]))]
    data = mutated(random.choice(["\n", "\r\n", "\r"]).join(clean).encode(), random, TOKENS)
    files.HEAD_BYTES, lines.BLOCK_BYTES = random.choice([(1 << 16, 1 << 12), (7, 333)])
    try:
        rows, _ = trec.read_rows(files.Input("fuzz", io.BytesIO(data), None, 0), layout)
    except InputError:
        return False

    expected: dict[bytes, list[tuple[bytes, float]]] = {}
    for line in re.split(rb"[\r\n]", data.removeprefix(b"\xef\xbb\xbf")):
        fields = re.findall(rb"[^ \t]+", line.removeprefix(b"\xef\xbb\xbf"))
        if fields and not fields[0].startswith(b"#"):
            value = fields[layout.fields.index(layout.value)]
            value = re.sub(rb"^[Ll]", b"", value) if layout.value == "grade" else value
            doc = fields[layout.fields.index("document")]
            expected.setdefault(fields[0], []).append((doc, float(value)))
    pairs = list(zip(map(str.encode, rows.docs), rows.values.tolist(), strict=True))
    assert list(map(str.encode, rows.queries)) == list(expected), data
    assert pairs == [pair for each in expected.values() for pair in each], data
    return True


def check_against_pixels(masks: Masks) -> None:
    """Areas, boxes and overlaps, read from the runs, against those counted on bitmaps."""
    areas, boxes = masks.areas, masks.boxes
    rows = np.arange(len(masks))
    overlaps = masks.iou(rows, masks, rows[::-1], np.zeros(len(masks), bool))
    if masks.sizes[0].prod() > 1 << 16:
        return
    bitmaps = [masks.bitmap(index).astype(bool) for index in rows]
    for bitmap, other, area, box, iou in zip(
        bitmaps, bitmaps[::-1], areas, boxes, overlaps, strict=True
    ):
        ys, xs = np.nonzero(bitmap)
        assert area == len(xs)
        assert not len(xs) or list(box) == [xs.min(), ys.min(), np.ptp(xs) + 1, np.ptp(ys) + 1]
        assert iou == (bitmap & other).sum() / max((bitmap | other).sum(), 1)
    assert (masks.merged().bitmap(0) == np.any(bitmaps, axis=0)).all()


def run_lengths(random: Random) -> bool:
    size = random.randint(0, 40), random.randint(0, 40)
    noise = np.random.default_rng(random.getrandbits(32)).random((2, *size))
    clean = Masks.of_bitmaps(noise < random.choice([0, 0.02, 0.5, 1]))
    tokens = [bytes([byte]) for byte in b"01O?@P_`o/p\0\xff"]
    strings = [clean.string(0), mutated(clean.string(1), random, tokens)]
    if random.random() < 0.05:
        size = random.choice([0, 1, 65_535, 10**6]), random.choice([0, 1, 65_537, -1])
    masks = None
    try:
        masks = Masks.of_strings(random.sample(strings, 2), np.array([size] * 2))
        check_against_pixels(masks)
    except InputError:
        with contextlib.suppress(InputError):
            for index in range(len(masks or ())):
                masks.edges(index)
        return False
    return True


def polygons(random: Random) -> bool:
    size = [random.choice([0, 1, 7, 40, 40, 40, 65_535]) for _ in range(2)]

    def coordinate() -> float:
        if random.random() < 0.004:
            return random.choice(COORDINATES)
        return round(random.uniform(-15, 55), random.choice([0, 1, 9]))

    def ring() -> list[float]:
        return [coordinate() for _ in range(2 * random.choice([0, 1, 2, 3, 3, 5, 20]))]

    shapes = [[ring() for _ in range(random.randint(0, 3))] for _ in range(random.randint(1, 3))]
    try:
        masks = Masks.of_polygons(shapes, np.array([size] * len(shapes)))
    except InputError:
        return False
    check_against_pixels(masks)
    for index, rings in enumerate(shapes):
        usual = rings and all(len(r) >= 6 and max(map(abs, r)) < 100 for r in rings)
        if usual and 0 < min(size) <= max(size) < 100:
            theirs = mask.merge(mask.frPyObjects(rings, *size))
            assert masks.string(index) == theirs["counts"], (rings, size)
    return True


TARGETS = {"trec": trec_lines, "runs": run_lengths, "polygons": polygons}
