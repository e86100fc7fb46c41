from typing import Any

import click
from click import Option

from meanap.cli.deciding import take, wanted_flag
from meanap.cli.flags import columns_option, one_of, rel_option, shared_flags
from meanap.cli.output import emit, format_flag

log_flags = shared_flags(
    Option(["--baseline"], metavar="ARM", help="The arm to compare with. [default: control]"),
    Option(
        ["--split"],
        metavar="SHARES",
        help="The planned split of users: 90/10, baseline first, or a=90,b=10. [default: even]",
    ),
    columns_option("Unusual names, as in arm=cell,user=id."),
    rel_option,
    Option(
        ["--no-relevant"],
        type=one_of("zero", "skip"),
        help="A list with nothing relevant. [default: zero]",
    ),
    Option(["--order"], type=one_of("descending", "ascending"), help="Which scores come first."),
)


@click.command()
@click.argument("log")
@click.option(
    "--measure", "-m", "measures", multiple=True, metavar="MEASURE", help="Repeat for more."
)
@wanted_flag
@format_flag
@log_flags
def command(log: str, measures: list[str], format: str, **options: Any) -> None:
    """Analyse an online experiment from its log, by default on MAP.

    LOG is a table with a row per document shown: arm, user, query, doc, rank or score, and
    relevance. An impression column tells apart repeats of a query.

    \b
    Examples:
      meanap ab log.csv
      meanap ab log.parquet --baseline old --split 90/10 -m MAP -m MRR
    """
    from meanap.analysis.experiments import ab_test

    emit(ab_test(log, measures or None, **take(options, *options)), format)
