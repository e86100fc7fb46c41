from typing import Any

import click

from meanap.cli.detection.options import detection_flags, score_detections
from meanap.cli.output import note


@click.command()
@click.argument("truth")
@click.argument("detections", metavar="DETECTIONS...", nargs=-1, required=True)
@click.option("--out", "-o", required=True, metavar="FILE.html", help="The file to write.")
@click.option("--measure", "-m", help="The one to lead with, such as mAP50. [default: AP]")
@click.option("--title", metavar="TEXT", help="The page's heading.")
@click.option("--images", metavar="FOLDER", help="Show the worst of these images with their boxes.")
@detection_flags
def command(truth: str, detections: list[str], out: str, **options: Any) -> None:
    """Write a report as one HTML file that works offline.

    It has scores with intervals, the verdict against the first detector, the cost of each kind of
    mistake, curves, and each class's explanation.

    \b
    Examples:
      meanap detection report truth.json detections.json --out report.html
      meanap detection report truth.json old.json new.json --images val/ --out report.html
    """
    from meanap.report.page import check_page_name, write

    check_page_name(out)
    page = {name: options.pop(name) for name in ("measure", "title", "images")}
    write(score_detections(truth, detections, options), out, **page)
    note(f"Wrote {out}.")
