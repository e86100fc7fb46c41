from typing import Any

import click

from meanap.cli.detection.options import detection_flags, score_detections
from meanap.cli.output import emit, format_flag


@click.command()
@click.argument("truth")
@click.argument("detections")
@click.option(
    "--class", "keys", multiple=True, required=True, metavar="NAME", help="Repeat for more."
)
@click.option("--fold/--no-fold", default=True, help="Show a stretch without hits as one row.")
@format_flag
@detection_flags
def command(
    truth: str, detections: str, keys: list[str], fold: bool, format: str, **options: Any
) -> None:
    """Work out a class's AP, detection by detection.

    Hits are at IoU 0.5, or at the threshold that --iou gives.

    \b
    Examples:
      meanap detection explain truth.json detections.json --class cat
      meanap detection explain truth.json detections.json --class cat --iou 0.75
    """
    from meanap.analysis.explanations import explain

    [result] = score_detections(truth, [detections], options)
    emit(explain(result, keys, fold=fold), format)
