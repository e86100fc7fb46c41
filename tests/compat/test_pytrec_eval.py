import io
import math
import pickle

import pytest
import pytrec_eval as original

from meanap import InputError
from meanap.compat import pytrec_eval

SPELLINGS = {"P", "P_7", "ndcg_cut.3,1", "set_F_0.5", "11pt_avg.0.2,0.5", "iprec_at_recall_0.35"}


def assert_same(ours, theirs):
    assert list(ours) == list(theirs)
    for query, values in theirs.items():
        assert list(ours[query]) == list(values)
        defined = {key: value for key, value in values.items() if not math.isnan(value)}
        assert {key: ours[query][key] for key in defined} == pytest.approx(defined, abs=1e-12)
        assert {type(value) for value in ours[query].values()} <= {float}


@pytest.mark.parametrize("measures", [{"all_trec"}, ["official", "set"], SPELLINGS])
@pytest.mark.parametrize("options", [(), (2,), (1, True)])
def test_same_keys_and_values(random_task, measures, options):
    for seed in range(3):
        qrels, run = random_task(seed)
        ours, theirs = (
            tool.RelevanceEvaluator(qrels, measures, *options).evaluate(run)
            for tool in (pytrec_eval, original)
        )
        assert_same(ours, theirs)


@pytest.mark.parametrize(
    ("qrels", "run"),
    [
        ({"a": {"x": 1}, "b": {}, "c": {"x": 1}}, {"c": {}, "b": {"x": 1.0}, "a": {"x": 1.0}}),
        ({"a": {"x": 1}}, {"other": {"x": 1.0}}),
        ({"a": {"x": 1}}, {}),
        ({}, {"a": {"x": 1.0}}),
    ],
)
def test_empty_inputs(qrels, run):
    ours, theirs = (t.RelevanceEvaluator(qrels, {"all_trec"}) for t in (pytrec_eval, original))
    assert_same(ours.evaluate(run), theirs.evaluate(run))


def test_same_lists_of_measures():
    assert pytrec_eval.supported_measures == original.supported_measures
    assert pytrec_eval.supported_nicknames.items() <= original.supported_nicknames.items()


def test_scores_have_64_bits():
    evaluator = pytrec_eval.RelevanceEvaluator({"q": {"a": 1}}, {"map"})
    assert evaluator.evaluate({"q": {"a": 1.00000001, "b": 1.0}}) == {"q": {"map": 1.0}}


def test_evaluator_keeps_its_own_judgments_and_pickles():
    qrels = {"q": {"a": 1}}
    evaluator = pytrec_eval.RelevanceEvaluator(qrels, {"all_trec"})
    qrels["q"]["b"] = 1
    assert pickle.loads(pickle.dumps(evaluator)).evaluate({"q": {"a": 1.0}})["q"]["map"] == 1


@pytest.mark.parametrize("measure", ["map", "num_rel", "gm_map"])
def test_aggregates(measure):
    values = [-0.25, -1.5, -3.0]
    expected = original.compute_aggregated_measure(measure, values)
    assert pytrec_eval.compute_aggregated_measure(measure, values) == pytest.approx(expected)


@pytest.mark.parametrize(
    "form", [io.StringIO, str.splitlines, lambda text: iter(io.StringIO(text))]
)
@pytest.mark.parametrize(
    ("parser", "text"),
    [
        ("parse_run", "2 Q0 b 1 2.5 t\n1 Q0 é 1 -1e-3 t\n2\tQ0\ta\t2\t1\tt"),
        ("parse_qrel", "2 0 b 1\n1 0 a -1\n2 0 a 0\n"),
        ("parse_run", ""),
        ("parse_qrel", ""),
    ],
)
def test_parsers(parser, text, form):
    ours, theirs = (getattr(tool, parser)(form(text)) for tool in (pytrec_eval, original))
    assert repr(ours) == repr(theirs)


def test_bad_input_is_named():
    with pytest.raises(InputError, match="document 'a' twice"):
        pytrec_eval.parse_run(["1 Q0 a 1 2 t", "1 Q0 a 2 1 t"])
    with pytest.raises(InputError, match="has no scores"):
        pytrec_eval.parse_run(["1 a 1", "1 b 2"])
    with pytest.raises(ValueError, match="Did you mean map"):
        pytrec_eval.RelevanceEvaluator({}, {"mapp"})
    with pytest.warns(UserWarning, match="recip_rank takes no parameter"):
        pytrec_eval.RelevanceEvaluator({}, {"recip_rank_10"})
