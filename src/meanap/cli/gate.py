from typing import Any

import click

from meanap.cli.deciding import gate_flags, ranking_results, run_gate
from meanap.cli.options import measure_flag, ranking_flags
from meanap.cli.output import format_flag


@click.command()
@click.argument("files", metavar="QRELS RUN", nargs=-1, required=True)
@measure_flag
@format_flag
@gate_flags
@ranking_flags
def command(files: list[str], measures: list[str], format: str, **options: Any) -> None:
    """Fail if a run's MAP drops below a baseline's.

    It exits with 0 if the run passes, 1 if it is worse, and 2 if it could not be checked.
    It records nothing.

    \b
    Examples:
      meanap gate qrels.txt run.txt --baseline main.txt --format markdown
      meanap gate qrels.txt run.txt --name search -m nDCG@10 --margin 0.01 --rule significant
    """
    run_gate(ranking_results, files, measures, format, options)
