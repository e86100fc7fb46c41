"""The arguments and flags that every ranking command shares."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from meanap.core.errors import InputError, quote
from meanap.io.files import system_names

if TYPE_CHECKING:
    from meanap.ranking.result import RankingResult

QrelsPath = Annotated[str, typer.Argument(metavar="QRELS", help="Relevance judgments.")]
RunPath = Annotated[str, typer.Argument(metavar="RUN", help="Rankings; - reads standard input.")]
RunPaths = Annotated[
    list[str], typer.Argument(metavar="RUN", help="Rankings; - reads standard input.")
]
Measures = Annotated[
    list[str] | None,
    typer.Option(
        "--measure",
        "-m",
        metavar="MEASURE",
        help="A measure, such as MAP@10; repeat for more. FILE.py:NAME runs your own function.",
    ),
]


def _flag(help: str, metavar: str | None = None) -> Any:
    return typer.Option(help=help, metavar=metavar, case_sensitive=False, show_default=False)


def _switch(name: str, help: str) -> Any:
    return typer.Option(name, help=help, show_default=False)


def ranking_flags(
    *,
    rel: Annotated[
        float | None, _flag("Lowest relevant grade. [default: any above 0]", "GRADE")
    ] = None,
    missing: Annotated[
        Literal["zero", "skip"] | None, _flag("A judged query that the run lacks. [default: zero]")
    ] = None,
    no_relevant: Annotated[
        Literal["zero", "skip", "one"] | None,
        _flag("A query with nothing relevant. [default: zero]"),
    ] = None,
    order: Annotated[
        Literal["descending", "ascending"] | None,
        _flag("Highest or lowest first. [default: scores descend, ranks and distances ascend]"),
    ] = None,
    ties: Annotated[
        Literal["id", "input", "expected", "best", "worst", "threshold"] | None,
        _flag("Order of tied scores. [default: id, descending as in trec_eval]"),
    ] = None,
    duplicates: Annotated[
        Literal["error", "best"] | None, _flag("A document ranked twice. [default: error]")
    ] = None,
    judged_only: Annotated[
        bool, _switch("--judged-only", "Remove unjudged documents and close up the ranks.")
    ] = False,
    drop_self_hits: Annotated[
        bool, _switch("--drop-self-hits", "Remove a document whose id is its query's.")
    ] = False,
    parent_sep: Annotated[
        str | None, _flag("Score chunks such as doc7#2 as their documents.", "SEPARATOR")
    ] = None,
    exclude: Annotated[
        str | None, _flag("Documents to remove from each ranking, in any form of qrels.", "FILE")
    ] = None,
    depth: Annotated[int | None, _flag("Cut each ranking at this rank first.", "RANK")] = None,
    score_bits: Annotated[
        int | None, _flag("32 rounds scores as pytrec_eval does. [default: 64]", "BITS")
    ] = None,
    recall_base: Annotated[
        Literal["judged", "retrieved"] | None,
        _flag("Which relevant documents R counts. [default: judged]"),
    ] = None,
) -> None:
    """Declares the flags; each is the keyword of `meanap.evaluate` with the same name."""


def score_runs(
    qrels: str,
    runs: Sequence[str],
    measures: Sequence[str] | None,
    options: dict[str, Any],
    *,
    keep_runs: bool = True,
) -> list["RankingResult"]:
    """Score each run against qrels that are read once."""
    from meanap.ranking.evaluation import evaluate
    from meanap.ranking.loading import load_qrels
    from meanap.ranking.measures.names import parse_measures

    if [qrels, *runs].count("-") > 1:
        raise InputError("Standard input can be read only once. Give - for one file at most.")
    chosen = parse_measures(list(map(_with_own_function, measures)) if measures else None)
    judgments = load_qrels(qrels)
    if "exclude" in options:
        options = options | {"exclude": load_qrels(options["exclude"])}
    results = []
    for run, name in zip(runs, system_names(runs), strict=True):
        results.append(evaluate(judgments, run, chosen, name=name, **options))
        if not keep_runs:
            results[-1].drop_run()
    return results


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
