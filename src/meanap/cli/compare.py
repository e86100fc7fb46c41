from typing import Any

import click

from meanap.cli.deciding import all_pairs_flag, ranking_results, seed_flag, take, wanted_flag
from meanap.cli.flags import one_of
from meanap.cli.options import measure_flag, ranking_flags
from meanap.cli.output import emit, format_flag


@click.command()
@click.argument("files", metavar="QRELS BASELINE RUN...", nargs=-1, required=True)
@measure_flag
@click.option(
    "--test", type=one_of("t", "randomization"), help="The paired test to run. [default: t]"
)
@all_pairs_flag
@click.option("--trials", type=int, metavar="N", help="Randomisations. [default: 10000]")
@seed_flag
@wanted_flag
@format_flag
@ranking_flags
def command(files: list[str], measures: list[str], format: str, **options: Any) -> None:
    """Test whether runs differ from a baseline, by default in MAP.

    A result that `eval --save` wrote can stand for any run; if all are saved, leave out QRELS.

    \b
    Examples:
      meanap compare qrels.txt bm25.txt dense.txt
      meanap compare qrels.txt bm25.txt runs/*.txt -m MAP -m nDCG@10 --format latex
      meanap compare qrels.txt runs/*.txt --all-pairs
      meanap compare last-week.json today.json --test randomization
    """
    from meanap.analysis.comparison import compare

    testing = take(options, "test", "all_pairs", "trials", "seed", "wanted")
    results, names = ranking_results(files, measures, options)
    emit(compare(results, names, **testing), format)
