from typing import Any

import click

from meanap.cli.deciding import ranking_results, run_track, track_flags
from meanap.cli.options import measure_flag, ranking_flags
from meanap.cli.output import format_flag


@click.command()
@click.argument("files", metavar="QRELS RUN", nargs=-1, required=True)
@measure_flag
@format_flag
@track_flags
@ranking_flags
def command(files: list[str], measures: list[str], format: str, **options: Any) -> None:
    """Score a run and record it in the history.

    It keeps the measures of `eval`, or those given and MAP. A saved result can stand for QRELS RUN.

    \b
    Examples:
      meanap track qrels.txt run.txt --name search --tag bm25
      meanap track new-qrels.txt run.txt --name search --reset
    """
    from meanap.ranking.measures.registry import DEFAULT

    run_track(ranking_results, files, [*measures, "AP"] if measures else DEFAULT, format, options)
