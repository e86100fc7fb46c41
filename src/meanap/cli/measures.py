import click

from meanap.cli.output import emit, format_flag, write


@click.command()
@click.argument("names", metavar="[MEASURE]...", nargs=-1)
@format_flag
def command(names: list[str], format: str) -> None:
    """List the ranking measures and their definitions.

    Write a measure as NAME(parameter=value,...)@cutoff. Each also takes judged_only=true.

    \b
    Examples:
      meanap measures
      meanap measures map ndcg_cut.10
    """
    from meanap.ranking.measures.names import parse_measures
    from meanap.ranking.measures.registry import BUILT_IN, Catalogue

    chosen = [measure.definition for measure in parse_measures(names)] if names else BUILT_IN
    catalogue = Catalogue(list(dict.fromkeys(chosen)))
    if format == "table":
        write(f"{catalogue}\n")
    else:
        emit(catalogue, format)
