import click

from meanap.cli.deciding import store_flag
from meanap.cli.output import emit, format_flag, note


@click.command()
@click.option("--name", help="Show only this system.")
@click.option("--measure", "-m", metavar="MEASURE", help="The one to follow. [default: the first]")
@click.option("--out", metavar="FILE", help="Draw the trend as .html, .png, .svg or .pdf.")
@click.option("--export", metavar="FOLDER", help="Also write everything there, as JSON files.")
@format_flag
@store_flag
def command(
    name: str | None,
    measure: str | None,
    out: str | None,
    export: str | None,
    format: str,
    **store: str,
) -> None:
    """Show how tracked results moved over time.

    \b
    Examples:
      meanap history
      meanap history --name search -m nDCG@10 --format csv
      meanap history --out trend.html --export backup/
    """
    from meanap.history import Store

    trend = Store(*store.values()).trend(name, measure)
    if out is not None:
        from meanap.report import write_trend

        write_trend(trend, out)
        note(f"Wrote {out}.")
    if export is not None:
        trend.export(export)
        note(f"Exported to {export}.")
    emit(trend, format)
