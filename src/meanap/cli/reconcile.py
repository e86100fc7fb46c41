from typing import Any

import click

from meanap.cli.options import ranking_flags, score_runs
from meanap.cli.output import emit, format_flag


@click.command()
@click.argument("qrels")
@click.argument("run", metavar="RUN", required=False)
@click.option("--value", metavar="NUMBER", help="What the other tool printed, with all its digits.")
@click.option("--measure", "-m", default="AP", help="What it measures, such as MAP@10.")
@format_flag
@ranking_flags
def command(
    qrels: str, run: str | None, value: str | None, measure: str, format: str, **options: Any
) -> None:
    """Find out why another tool prints another MAP.

    It scores the run under each tool's conventions and lists those that give the value, with what
    accounts for the gap. Without a value it lists them all. `eval --like TOOL` applies one.

    \b
    Examples:
      meanap reconcile qrels.txt run.txt -m MAP@10 --value 0.43
      meanap reconcile qrels.txt run.txt
    """
    from meanap.analysis.reconciliation import reconcile

    [result] = score_runs(qrels, [run] if run else [], [measure], options)
    emit(reconcile(result, value, measure), format)
