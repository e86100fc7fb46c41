from typing import Any

import click

from meanap.cli.options import measure_flag, ranking_flags, score_runs
from meanap.cli.output import note


@click.command()
@click.argument("qrels")
@click.argument("runs", metavar="RUN...", nargs=-1)
@click.option("--out", "-o", required=True, metavar="FILE.html", help="The file to write.")
@measure_flag
@click.option("--title", metavar="TEXT", help="The page's heading.")
@click.option("--queries", metavar="FILE", help="The text of each query: a table of id and text.")
@click.option("--docs", metavar="FILE", help="Likewise, the text of each document.")
@click.option("--by", metavar="FILE|COLUMN", help="Also show the loss of each group of queries.")
@ranking_flags
def command(
    qrels: str, runs: list[str], out: str, measures: list[str], by: str | None, **options: Any
) -> None:
    """Write a report as one HTML file that works offline.

    It has scores with intervals, the verdict against the first run, the causes of lost MAP, curves,
    and each query's explanation.

    \b
    Examples:
      meanap report qrels.txt run.txt --out report.html
      meanap report qrels.txt bm25.txt dense.txt --queries queries.tsv --out report.html
    """
    from meanap.report.page import check_page_name, write

    check_page_name(out)
    page = {name: options.pop(name) for name in ("title", "queries", "docs")}
    write(score_runs(qrels, runs, measures, options | {"by": by}), out, **page)
    note(f"Wrote {out}.")
