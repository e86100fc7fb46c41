"""The flags that every ranking command shares."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import click
from click import Option

from meanap.cli.flags import columns_option, one_of, rel_option, shared_flags
from meanap.core.errors import InputError, quote
from meanap.io.files import system_names

if TYPE_CHECKING:
    from meanap.ranking.measures.definition import Measure
    from meanap.ranking.result import RankingResult

measure_flag = click.option(
    "--measure",
    "-m",
    "measures",
    multiple=True,
    metavar="MEASURE",
    help="A measure, such as MAP@10; repeat for more. FILE.py:NAME runs your own function.",
)

# Each is the keyword of `meanap.evaluate` with the same name.
ranking_flags = shared_flags(
    rel_option,
    Option(
        ["--missing"],
        type=one_of("zero", "skip"),
        help="A judged query that the run lacks. [default: zero]",
    ),
    Option(
        ["--no-relevant"],
        type=one_of("zero", "skip", "one"),
        help="A query with nothing relevant. [default: zero]",
    ),
    Option(
        ["--order"],
        type=one_of("descending", "ascending"),
        help="Highest or lowest first. [default: scores descend, ranks and distances ascend]",
    ),
    Option(
        ["--ties"],
        type=one_of("id", "input", "expected", "best", "worst", "threshold"),
        help="Order of tied scores. [default: id, descending as in trec_eval]",
    ),
    Option(
        ["--duplicates"],
        type=one_of("error", "best"),
        help="A document ranked twice. [default: error]",
    ),
    Option(["--judged-only"], is_flag=True, help="Remove unjudged documents; close up the ranks."),
    Option(["--drop-self-hits"], is_flag=True, help="Remove a document whose id is its query's."),
    Option(
        ["--parent-sep"], metavar="TEXT", help="Score chunks such as doc7#2 as their documents."
    ),
    Option(
        ["--parent"],
        metavar="FILE|COLUMN",
        help="The same, from a table of chunk and parent, or from a column of the run.",
    ),
    Option(["--exclude"], metavar="FILE", help="Documents to remove, in any form of qrels."),
    Option(["--depth"], type=int, metavar="RANK", help="Cut each ranking at this rank first."),
    Option(
        ["--score-bits"], type=int, metavar="[64|32]", help="32 rounds scores as pytrec_eval does."
    ),
    Option(
        ["--recall-base"],
        type=one_of("judged", "retrieved"),
        help="Which relevant documents R counts. [default: judged]",
    ),
    Option(
        ["--like"],
        metavar="TOOL",
        help="Follow another tool's conventions, such as spark; `meanap reconcile` lists them.",
    ),
    columns_option(
        "Columns with unusual names, as in query=shopper,doc=sku,score=p,relevance=bought.",
    ),
)


def score_runs(
    qrels: str,
    runs: Sequence[str],
    measures: Sequence[str] | None,
    options: dict[str, Any],
    *,
    keep_runs: bool = True,
) -> list["RankingResult"]:
    """Score each run against qrels that are read once. A run may be the qrels' own table."""
    from meanap.ranking.evaluation import evaluate, shared_inputs

    if [qrels, *runs].count("-") > 1:
        raise InputError("Standard input can be read only once. Give - for one file at most.")
    chosen = chosen_measures(measures)
    judgments, options = shared_inputs(qrels, options)
    results = []
    for run, name in zip(runs or [qrels], system_names(runs or [qrels]), strict=True):
        own = run == qrels and (judgments.sheet or not runs)
        results.append(evaluate(judgments, None if own else run, chosen, name=name, **options))
        if not keep_runs:
            results[-1].drop_run()
    return results


def chosen_measures(measures: Sequence[str] | None) -> list["Measure"]:
    """What the `--measure` flags name."""
    from meanap.ranking.measures.names import parse_measures

    return parse_measures(list(map(_with_own_function, measures)) if measures else None)


def _with_own_function(measure: str) -> str:
    """Register the function of `FILE.py:NAME@10`, and give the measure's name."""
    script, found, name = measure.partition(".py:")
    if not found:
        return measure
    from runpy import run_path

    from meanap.ranking.measures.registry import register_measure

    family = name.partition("(")[0].partition("@")[0]
    function = run_path(f"{script}.py").get(family)
    if not callable(function):
        raise InputError(f"{script}.py defines no function {quote(family)}. Check the name.")
    register_measure(function, name=family)
    return name
