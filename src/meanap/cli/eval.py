from typing import Annotated, Any

import typer

from meanap.cli.flags import with_flags
from meanap.cli.options import Measures, QrelsPath, RunPaths, ranking_flags, score_runs
from meanap.cli.output import Format, emit


@with_flags(ranking_flags)
def command(
    qrels: QrelsPath,
    runs: RunPaths,
    measure: Measures = None,
    per_query: Annotated[
        bool, typer.Option("--per-query", "-q", help="Also print each query's values.")
    ] = False,
    format: Format = "table",
    **options: Any,
) -> None:
    """Score runs against relevance judgments.

    By default it prints MAP, MRR, nDCG@10, P@10 and R@100; `meanap measures` lists the rest.

    \b
    Examples:
      meanap eval qrels.txt run.txt
      meanap eval qrels.txt runs/*.gz -m MAP@10 -m 'nDCG(gain=exp)@10' --format markdown
      meanap eval qrels.txt run.txt --rel 2 --per-query --format csv
      meanap eval qrels.tsv chunks.json --parent-sep '#' -m R@5
    """
    from meanap.core.result import Evaluation

    results = score_runs(qrels, runs, measure, options, keep_runs=False)
    emit(Evaluation(results, per_list=per_query), format)
