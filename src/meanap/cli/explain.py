from typing import Any

import click

from meanap.cli.options import ranking_flags, score_runs
from meanap.cli.output import emit, format_flag
from meanap.core.errors import InputError, quote


@click.command()
@click.argument("files", metavar="[QRELS RUN]", nargs=-1)
@click.option("--query", "-q", "queries", multiple=True, metavar="ID", help="Repeat for more.")
@click.option(
    "--ranks",
    multiple=True,
    metavar="LIST",
    help="In place of files, the ranks of the relevant items; repeat for more queries.",
)
@click.option(
    "--relevant",
    "--n-relevant",
    "n_relevant",
    type=int,
    multiple=True,
    metavar="N",
    help="How many items are relevant in all; once, or once for each --ranks.",
)
@click.option("--measure", "-m", default="AP", help="A form of AP, such as 'AP(norm=min)@10'.")
@click.option("--fold/--no-fold", default=True, help="Show a stretch without hits as one row.")
@format_flag
@ranking_flags
def command(
    files: tuple[str, ...],
    queries: tuple[str, ...],
    ranks: tuple[str, ...],
    n_relevant: tuple[int, ...],
    measure: str,
    fold: bool,
    format: str,
    **options: Any,
) -> None:
    """Work out a query's AP, rank by rank.

    \b
    Examples:
      meanap explain qrels.txt run.txt --query q1
      meanap explain --ranks 2,4,5,10 --relevant 6
      meanap explain --ranks 2,4,5,10 --ranks 1,3,7
      meanap explain --ranks 1,3,4 -m 'AP(interp=all)'
    """
    from meanap.analysis.explanations import explain

    shared: dict[str, Any] = {"n_relevant": n_relevant or None, "measure": measure, "fold": fold}
    if ranks and not (files or queries or options):
        emit(explain(ranks=list(map(_numbers, ranks)), **shared), format)
    elif len(files) in (1, 2) and queries and not ranks:
        [result] = score_runs(files[0], files[1:], [measure], options)
        emit(explain(result, queries, **shared), format)
    else:
        raise click.UsageError("Give either QRELS RUN --query ID, or --ranks without run options.")


def _numbers(listed: str) -> list[int]:
    try:
        return list(map(int, listed.strip("[] ").replace(",", " ").split()))
    except ValueError:
        raise InputError(f"--ranks is {quote(listed)}. Give whole numbers, as in 2,4,5.") from None
