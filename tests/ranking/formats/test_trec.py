import math
import random
import struct
from decimal import Decimal

import pyarrow as pa
import pytest

import meanap
from meanap.io import lines

RUN = "q1 Q0 a 1 2.5 sys\nq1 Q0 d#1 2 -1e-3 sys\nq10 Q0 é 1 7 sys\n"
SCORES = {"q1": {"a": 2.5, "d#1": -0.001}, "q10": {"é": 7}}


@pytest.mark.parametrize(
    "text",
    [
        RUN,
        RUN.rstrip(),
        RUN.replace(" ", " \t "),
        RUN.replace("\n", "\r\n"),
        RUN.replace("\n", "\r"),
        RUN.replace("\n", "  \n\n# a comment\n\t"),
        RUN.replace(" sys", ""),
        RUN.replace("sys", "sys and more"),
        "\ufeff" + RUN.replace("q10", "\ufeffq10"),
        "".join(RUN.splitlines(keepends=True)[index] for index in (1, 2, 0)),
        "q1\ta\t2.5\nq1\td#1\t-1e-3\nq10\té\t7\n",
    ],
)
def test_runs_as_they_occur(write, text):
    assert meanap.load_run(write("run", text)).to_dict() == SCORES


@pytest.mark.parametrize(
    "text", ["q 0 a 2\nq 0 b 0\n", "q a L2\nq b L0\n", "q Q0 a 2.0\nq 4.5 b -0"]
)
def test_qrels_as_they_occur(write, text):
    assert meanap.load_qrels(write("qrels", text)).to_dict() == {"q": {"a": 2, "b": 0}}


@pytest.mark.parametrize(("suffix", "codec"), [("gz", "gzip"), ("BZ2", "bz2"), ("zst", "zstd")])
def test_archives_whole_joined_and_cut_short(write, suffix, codec):
    def packed(text):
        with pa.CompressedOutputStream(sink := pa.BufferOutputStream(), codec) as stream:
            stream.write(text.encode())
        return sink.getvalue().to_pybytes()

    name = f"run.{suffix}"
    assert meanap.load_run(write(name, packed(RUN[:9]) + packed(RUN[9:]))).to_dict() == SCORES
    for damaged in (packed(RUN)[:-6], RUN):
        with pytest.raises(meanap.InputError, match=f"{name}.*cut short"):
            meanap.load_run(write(name, damaged))


def test_numbers_round_as_float_does(write):
    rng = random.Random(0)
    texts = ["inf", "-Infinity", "+3", ".5", "5.", "-0", "1E+5", "1e400", "4.9e-324", "0e999999"]
    texts += ["9007199254740993", "0." + "0" * 400 + "1", "1" * 400, "00000000000000000000001.5"]
    for _ in range(6000):
        value = rng.choice([struct.unpack("d", rng.randbytes(8))[0], rng.gauss(0, 30)])
        if math.isfinite(value):
            halfway = (Decimal(value) + Decimal(math.nextafter(value, 0))) / 2
            texts += [repr(value), f"{value:.{rng.randrange(25)}e}", f"{value:.6f}"]
            texts += [f"{halfway:.{digits}e}" for digits in (16, 18, 19, 27)]
    path = write("run", "".join(f"q Q0 {i} 1 {text} s\n" for i, text in enumerate(texts)))
    assert [v.hex() for v in meanap.load_run(path).rows.values] == [float(t).hex() for t in texts]


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_shuffled_lines_across_blocks(write, monkeypatch, end):
    monkeypatch.setattr(lines, "BLOCK_BYTES", 1501)
    rows = [(f"q{n % 37}", "d" * (n % 23) + str(n), n / 8) for n in range(5000)]
    text = "".join(f"{query} Q0 {doc} 0 {score} s{end}" for query, doc, score in rows)
    loaded = meanap.load_run(write("run", text)).to_dict()
    assert sorted((q, *pair) for q in loaded for pair in loaded[q].items()) == sorted(rows)
    with pytest.raises(meanap.InputError, match="line 5001:"):
        meanap.load_run(write("run", text + "q Q0"))


def test_three_columns_of_whole_numbers(write):
    qrels = {"q": {"a"}}
    assert meanap.evaluate(qrels, write("ranks", "q a 1\nq c 3\nq b 2\n"))["RR"] == 1
    for text in ("q a 2\nq b 1\n", "q b 17\nq a 40\n"):
        with pytest.raises(meanap.InputError, match="ranks or scores"):
            meanap.evaluate(qrels, write("unclear", text))
        assert meanap.evaluate(qrels, write("unclear", text), order="descending")["RR"] == 1


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("q Q0 b", "3 of 6 fields"),
        ("q Q0 b 2 0.", "5 of 6 fields"),
        ("q Q0 b 2 NaN sys", "'NaN' is not a number"),
        ("q Q0 b 2 1.5x sys", "'1.5x' is not a number"),
        ("q Q0 b 2 1e+_6 sys", "_6' is not a number"),
        ("q Q0 b 2 1,5 sys", "decimals with a point"),
        ("q Q0 part 7 2 1.5 sys", "hold spaces"),
        ("q Q0 my long name 2 1.5 sys", "hold spaces"),
        ("q Q0 \x1b[2J 2 1.5 sys", r"control character '\\x1b'"),
    ],
)
def test_a_bad_line_is_named(write, line, words):
    with pytest.raises(meanap.InputError, match=f"run.txt, line 5: .*{words}"):
        meanap.load_run(write("run.txt", f"# note\n{RUN}{line}\n{RUN}"))


@pytest.mark.parametrize(
    ("load", "content", "words"),
    [
        (meanap.load_qrels, RUN, "looks like a run"),
        (meanap.load_qrels, "".join(f"q d{n} {n}\n" for n in range(1, 20)), "looks like a run"),
        (meanap.load_qrels, "q 0 a 1\nq 0 b 1 extra\nq 0 c 1\n", "line 2.*instead of 4"),
        (meanap.load_qrels, "q 0 a yes\n", "line 1: the grade 'yes'"),
        (meanap.load_qrels, "q 0 a inf\n", "finite"),
        (meanap.load_qrels, "q 0 a 1\nr 0 a 0\nq 0 a 2\n", "'a' is judged twice.*'q', as 1 and 2"),
        (meanap.load_qrels, "", "empty"),
        (meanap.load_run, "q 0 a 1\n", "looks like qrels"),
        (meanap.load_run, "q a L1\n", "looks like qrels"),
        (meanap.load_run, "\n# nothing\n", "empty"),
        (meanap.load_run, RUN.encode("utf-16"), "not UTF-8"),
        (meanap.load_run, RUN.encode("latin-1"), "not UTF-8"),
        pytest.param(meanap.load_run, "x" * (5 << 20), "line of more than", id="endless line"),
    ],
)
def test_a_bad_file_is_named(write, load, content, words):
    with pytest.raises(meanap.InputError, match=f"input.txt.*{words}"):
        load(write("input.txt", content))
