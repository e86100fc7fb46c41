from typing import Any

import click

from meanap.cli.detection.options import detection_flags, score_detections
from meanap.cli.output import emit, format_flag


@click.command()
@click.argument("truth")
@click.argument("detections")
@click.option("--value", metavar="NUMBER", help="What the other tool printed, with all its digits.")
@click.option("--measure", "-m", help="AP50 or AP75. [default: every mAP that a tool reports]")
@format_flag
@detection_flags
def command(
    truth: str, detections: str, value: str | None, measure: str | None, format: str, **options: Any
) -> None:
    """Find out why another tool prints another mAP.

    It scores the detections as COCO, both VOC rules and Ultralytics do, and lists those that give
    the value, with what accounts for the gap. `eval --like TOOL` applies one.

    \b
    Examples:
      meanap detection reconcile truth.json detections.json --value 0.61
      meanap detection reconcile truth.json detections.json -m mAP50
    """
    from meanap.analysis.reconciliation import reconcile

    [result] = score_detections(truth, [detections], options)
    emit(reconcile(result, value, measure), format)
