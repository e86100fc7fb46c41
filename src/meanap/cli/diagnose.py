from typing import Any

import click

from meanap.cli.options import ranking_flags, score_runs
from meanap.cli.output import emit, format_flag, note
from meanap.core.errors import plural


@click.command()
@click.argument("qrels")
@click.argument("runs", metavar="RUN...", nargs=-1)
@click.option("--measure", "-m", default="AP", help="AP, or AP with a cutoff, such as MAP@10.")
@click.option("--per-query", "-q", is_flag=True, help="Also print each query's losses.")
@click.option("--by", metavar="FILE|COLUMN", help="Also split the loss of each group of queries.")
@click.option("--pool", metavar="FILE", help="Write the documents most worth judging, as CSV.")
@click.option("--pool-size", type=int, default=100, show_default=True, metavar="N")
@format_flag
@ranking_flags
def command(
    qrels: str,
    runs: list[str],
    measure: str,
    per_query: bool,
    by: str | None,
    pool: str | None,
    pool_size: int,
    format: str,
    **options: Any,
) -> None:
    """Find where MAP is lost, and what to fix first.

    1 - MAP splits exactly into relevant documents that were missed, non-relevant and unjudged
    documents above relevant ones, and queries with nothing relevant.

    \b
    Examples:
      meanap diagnose qrels.txt run.txt
      meanap diagnose qrels.txt run.txt -m MAP@10 --by segments.csv
      meanap diagnose qrels.txt run.txt --pool to-judge.csv --pool-size 500
    """
    from meanap.analysis.diagnoses import diagnose
    from meanap.analysis.diagnoses.base import Diagnoses
    from meanap.analysis.diagnoses.pool import Pool, check_blank
    from meanap.io.atomic import write_file
    from meanap.report.formats import as_csv

    if pool:
        check_blank(pool)
    results = score_runs(qrels, runs, [measure], options | {"by": by})
    diagnoses = [diagnose(result, measure) for result in results]
    if pool:
        best = Pool.merged((each.pool(pool_size) for each in diagnoses), pool_size)
        write_file(pool, as_csv(best.form()) + "\n")
        note(f"Wrote {plural(len(best.candidates), 'document')} to judge to {pool}.")
    emit(Diagnoses(diagnoses, per_list=per_query), format)
