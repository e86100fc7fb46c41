"""The command as a process: start-up, interruption, and output that cannot be written."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from meanap.cli import app, detection

EXAMPLES = Path(__file__).parents[2] / "examples"
MEANAP = [sys.executable, "-m", "meanap"]
EVAL = [*MEANAP, "eval", EXAMPLES / "qrels.txt", EXAMPLES / "run.txt"]
HEAVY = {"numpy", "pyarrow", "scipy", "pandas", "rich", "altair", "lightgbm", "torch", "pyspark"}
posix_only = pytest.mark.skipif(os.name == "nt", reason="needs signals, limits and devices")


def imported_by(*arguments):
    command = [sys.executable, "-X", "importtime", *arguments]
    log = subprocess.run(command, capture_output=True, check=True, text=True).stderr
    return {line.rpartition("|")[2].strip().partition(".")[0] for line in log.splitlines()}


@pytest.mark.parametrize(
    "arguments",
    [("-c", "import meanap"), ("-m", "meanap", "--help"), ("-m", "meanap", "detection", "--help")],
)
def test_importing_and_help_load_no_heavy_library(arguments):
    modules = imported_by(*arguments)
    assert "meanap" in modules
    assert not modules & HEAVY


def test_scoring_trec_files_loads_numpy_alone():
    assert imported_by(*EVAL[1:]) & HEAVY == {"numpy"}


@pytest.mark.parametrize(
    "command", [*app.COMMANDS, *(f"detection {name}" for name in detection.COMMANDS)]
)
def test_every_help_has_examples(cli, command):
    outcome = cli(*command.split(), "--help")
    assert outcome.status == 0
    assert f"  meanap {command}" in outcome.out.partition("Examples:")[2]


def test_a_mistyped_command_gets_a_suggestion(cli):
    outcome = cli("evl")
    assert outcome.status == 2
    assert "Did you mean eval?" in outcome.err


@posix_only
def test_a_closed_pipe_is_silent():
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run(EVAL, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_a_full_disk_gets_one_line():
    with open("/dev/full", "wb") as full:
        done = subprocess.run(EVAL, stdout=full, stderr=subprocess.PIPE)
    assert done.returncode == 2
    assert done.stderr == b"meanap: Cannot write the results: No space left on device.\n"


@posix_only
@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("eval qrels.txt run.txt --save", "out.json"),
        ("track qrels.txt run.txt --name search --store", "out.db"),
        ("fuse run.txt reranked.txt --method rrf --out", "out.txt"),
        ("diagnose search/qrels.txt search/hybrid.txt --pool", "out.csv"),
        ("train learning/train.txt --model linear --folds 0 --out", "out.json"),
    ],
)
def test_a_write_that_fails_leaves_the_earlier_file(command, output, tmp_path):
    import resource

    command, path = [*MEANAP, *command.split(), tmp_path / output], tmp_path / output
    subprocess.run(command, cwd=EXAMPLES, capture_output=True, check=True)
    before = path.read_bytes()
    done = subprocess.run(
        command,
        cwd=EXAMPLES,
        capture_output=True,
        env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)),
    )
    assert (done.returncode, done.stderr.count(b"\n")) == (2, 1), done.stderr
    assert (path.read_bytes(), list(tmp_path.iterdir())) == (before, [path])


@posix_only
def test_ctrl_c_stops_a_run_that_never_ends():
    command = [*EVAL[:-1], "-"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdin.write(b"q1 Q0 a 1 1 s\n" * 1_000_000)
        process.stdin.flush()
        time.sleep(0.1)
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 130
        assert not process.stderr.read().strip()
