from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any

import click

from meanap.cli.options import chosen_measures, measure_flag, ranking_flags, score_runs
from meanap.cli.output import format_flag
from meanap.cli.saved import emit_evaluation, interval_flag, save_flag


@click.command()
@click.argument("qrels")
@click.argument("runs", metavar="RUN...", nargs=-1)
@measure_flag
@click.option("--per-query", "-q", is_flag=True, help="Also print each query's values.")
@click.option(
    "--by",
    metavar="FILE|COLUMN",
    help="Also print means for groups of queries: a table of their attributes, or a qrels column.",
)
@click.option(
    "--spark",
    metavar="MASTER",
    help="Read and score on Apache Spark: local, a master such as yarn, or sc://HOST.",
)
@interval_flag
@save_flag
@format_flag
@ranking_flags
def command(
    qrels: str,
    runs: list[str],
    measures: list[str],
    per_query: bool,
    spark: str | None,
    interval: bool,
    save: str | None,
    format: str,
    **options: Any,
) -> None:
    """Score runs against relevance judgments.

    By default it prints MAP, MRR, nDCG@10, P@10 and R@100; `meanap measures` lists the rest.
    A file may be compressed, or - for standard input. A table with both labels and scores
    needs no RUN.

    \b
    Examples:
      meanap eval qrels.txt run.txt
      meanap eval qrels.txt runs/*.gz -m MAP@10 -m 'nDCG(gain=exp)@10' --format markdown
      meanap eval qrels.txt run.txt --rel 2 --per-query --format csv
      meanap eval qrels.tsv chunks.json --parent-sep '#' -m R@5
      meanap eval test.parquet recommended.csv --rel 4 --exclude train.parquet
      meanap eval rag-log.jsonl --by language
      meanap eval test.parquet recommended.parquet --spark local
    """
    from meanap.core.result import Evaluation
    from meanap.ranking.summary import RankingSummary

    with ExitStack() as stack:
        results: Sequence[RankingSummary]
        if spark is None:
            results = score_runs(qrels, runs, measures, options, keep_runs=False)
        else:
            from meanap.spark.command import scored_on

            chosen = chosen_measures(measures)
            results = stack.enter_context(scored_on(spark, qrels, runs, chosen, options))
        evaluation = Evaluation(results, per_list=per_query)
        if results[0].groups:
            from meanap.ranking.groups import GroupedEvaluation

            evaluation = GroupedEvaluation(results, per_list=per_query)
        emit_evaluation(evaluation, format, interval, save)
