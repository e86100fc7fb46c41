import gzip
import shutil
import subprocess
import sys

import pytest

PARAMETERS = (
    "-q -miprec_at_recall..10,.20,.25,.75,.50 -m P.5,7,3 -m recall.20,2000 "
    "-m Rprec_mult.5.0,0.2,0.35 -mutility.2,-1,0,0 -m 11pt_avg..25,.5,.75 -mndcg.1=3,2=9,4=4.5 "
    "-mndcg_cut.10,20,23.4 -msuccess.2,5,20"
)
EXPECTED = [
    ("out.test", "qrels.test results.test"),
    ("out.test.a", "-m all_trec qrels.test results.test"),
    ("out.test.aq", "-m all_trec -q qrels.test results.test"),
    ("out.test.aqc", "-m all_trec -q -c qrels.test results.trunc"),
    ("out.test.aqcM", "-m all_trec -q -c -M100 qrels.test results.trunc"),
    ("out.test.aql", "-m all_trec -mrelstring.20 -q -l2 qrels.rel_level results.test"),
    ("out.test.meas_params", f"{PARAMETERS} qrels.test results.test"),
]
COMMENTED = [
    ("out.test", "qrels.test.with-comments results.test"),
    ("out.comment.test", "qrels.comment.test.gz results.comment.test.gz"),
]
FLAGS = ["", "-c", "-J", "-l2", "-M100", "-c -J -l2 -M100"]
MORE_PARAMETERS = (
    "-m set_F.0.5 -m yaap -m G.1=3,2=9 -m ndcg_rel.0=1,2=0 -m Rndcg.1=7 -m ndcg.0=-1,1=2 "
    "-m utility.3,-2,-1,0.5 -N 500 -m relstring.33 -m relative_P.3,50 -m map_cut.7 -m set"
)


@pytest.fixture
def same_as_9(cli):
    """Compare with the trec_eval program, but for the NaN that it prints for an empty ranking."""
    if not shutil.which("trec_eval"):
        pytest.skip("trec_eval is not on the path")

    def check(*arguments):
        theirs = subprocess.run(["trec_eval", *arguments], capture_output=True, text=True).stdout
        ours = cli("trec_eval", "--dialect", "9", *arguments).out
        assert theirs
        pairs = zip(ours.splitlines(True), theirs.splitlines(True), strict=True)
        assert [pair for pair in pairs if pair[0] != pair[1] and "nan" not in pair[1]] == []
        assert "nan" not in ours

    return check


@pytest.fixture
def files(write):
    def save(qrels, run):
        judged = (f"{q} 0 {doc} {grade}\n" for q in qrels for doc, grade in qrels[q].items())
        ranked = (f"{q} Q0 {doc} 1 {score} tag\n" for q in run for doc, score in run[q].items())
        return write("qrels", "".join(judged)), write("run", "".join(ranked))

    return save


@pytest.fixture
def small(files):
    return files({"1": {"a": 1, "b": 0, "c": 1}}, {"1": {"a": 3, "b": 2, "x": 1.5, "c": 1}})


@pytest.mark.parametrize(
    ("dialect", "expected", "arguments"),
    [(10, *case) for case in EXPECTED + COMMENTED] + [(9, *case) for case in EXPECTED],
)
def test_prints_the_expected_files(cli, reference_data, monkeypatch, dialect, expected, arguments):
    monkeypatch.chdir(reference_data / "ranking/trec_eval_v10")
    outcome = cli("trec_eval", *["--dialect", "9"] * (dialect == 9), *arguments.split())
    assert outcome.out == (reference_data / f"ranking/trec_eval_v{dialect}" / expected).read_text()


@pytest.mark.parametrize("turn", range(len(FLAGS)), ids=FLAGS)
def test_equals_the_program_on_real_runs(same_as_9, reference_data, write, turn):
    def unpacked(path):
        return write(path.stem, gzip.decompress(path.read_bytes()))

    arguments = ["-q", "-m", "all_trec", *FLAGS[turn].split()]
    dl19, robust = reference_data / "ranking/dl19", reference_data / "ranking/robust03"
    same_as_9(*arguments, dl19 / "qrels.txt", unpacked(dl19 / "run.bm25.txt.gz"))
    for run in sorted(robust.glob("runs/*.gz"))[turn :: len(FLAGS)]:
        same_as_9(*arguments, unpacked(robust / "qrels.txt.gz"), unpacked(run))


@pytest.mark.parametrize("flags", ["", "-c", "-J", "-l2", "-l0", "-M5", "-cJ -l3 -M20", "-n"])
@pytest.mark.parametrize("measures", ["-m all_trec", MORE_PARAMETERS])
def test_equals_the_program_on_odd_queries(same_as_9, files, random_task, flags, measures):
    for seed in range(3):
        same_as_9("-q", *measures.split(), *flags.split(), *files(*random_task(seed)))


def test_line_layout(cli, small):
    assert cli("trec_eval", "-q", "-m", "map", "-m", "num_ret", "-m", "relstring", *small).out == (
        "num_ret               \t1\t4\n"
        "map                   \t1\t0.7500\n"
        "relstring             \t1\t'10-1'\n"
        "num_ret               \tall\t4\n"
        "map                   \tall\t0.7500\n"
    )


def test_close_scores_tie_only_in_dialect_9(cli, files):
    paths = files({"1": {"a": 1}}, {"1": {"a": 1.00000001, "b": 1}})
    assert cli("trec_eval", "-m", "map", *paths).out.split()[-1] == "1.0000"
    assert cli("trec_eval", "-m", "map", "--dialect", "9", *paths).out.split()[-1] == "0.5000"


def test_missing_query_is_an_error_in_dialect_10(cli, files):
    paths = files({"1": {"a": 1}, "2": {"a": 1}}, {"1": {"a": 1}})
    outcome = cli("trec_eval", *paths)
    assert (outcome.status, outcome.out) == (2, "")
    assert "lacks 1 judged query: '2'" in outcome.err
    assert cli("trec_eval", "-c", "-m", "map", *paths).out.split()[-1] == "0.5000"


def test_a_measure_given_twice_prints_both(cli, small):
    arguments = ["-m", "P.2", "-m", "P.1", "-m", "rbp.p=0.5", "-m", "rbp.p=0"]
    printed = cli("trec_eval", *arguments, *small).out.split()
    assert printed[::3] == ["P_1", "P_2", "rbp_p=0.5", "rbp_p=0"]
    assert printed[2::3] == ["1.0000", "0.5000", "0.5625", "1.0000"]


def test_an_ignored_parameter_is_pointed_out(cli, small):
    outcome = cli("trec_eval", "-m", "map.1", *small)
    assert outcome.out.split() == ["map", "all", "0.7500"]
    assert "map takes no parameter" in outcome.err


def test_long_options(cli, small):
    long = ["--query_eval_wanted", "--measure=set", "--Judged_docs_only", "--level_for_rel", "1"]
    formats = ["-R", "qrels", "-T", "trec_results"]
    assert cli("trec_eval", *small, *long, *formats) == cli("trec_eval", "-qJmset", *small)


def test_run_on_standard_input(small):
    command = [sys.executable, "-m", "meanap", "trec_eval", "-m", "map", small[0], "-"]
    done = subprocess.run(command, input=small[1].read_bytes(), capture_output=True, check=True)
    assert done.stdout.split() == [b"map", b"all", b"0.7500"]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("-R prefs", "preference judgments"),
        ("-m all_prefs", "preference judgments"),
        ("-R qrels_jg", "judgment groups"),
        ("-m map_avgjg", "judgment groups"),
        ("-Z means", "z-scores"),
        ("-m ndcg@10", "Did you mean ndcg_cut.10?"),
        ("-m P_5", "Did you mean P.5?"),
        ("-m recip_rnak", "Did you mean recip_rank?"),
        ("-m ndcg.10", "For a cutoff, use ndcg_cut.10"),
        ("-m P.0", "1 or more"),
        ("-m P.five", "'five'"),
        ("-m utility.1,2", "four numbers"),
        ("-m rbp.0.8", "rbp.p=0.8"),
        ("-q -m relstring.x", "'x'"),
        ("-m iprec_at_recall.2", "between 0 and 1"),
    ],
)
def test_refusals_name_their_cause(cli, small, arguments, words):
    outcome = cli("trec_eval", *arguments.split(), *small)
    assert (outcome.status, outcome.out) == (2, "")
    assert words in outcome.err
