from typing import Any

import click

from meanap.cli.detection.options import detection_flags, score_detections
from meanap.cli.output import emit, format_flag


@click.command()
@click.argument("truth")
@click.argument("detections", metavar="DETECTIONS...", nargs=-1, required=True)
@click.option("--per-class", is_flag=True, help="Also print each class's losses.")
@click.option("--confusion", is_flag=True, help="Also print the whole confusion matrix.")
@format_flag
@detection_flags
def command(
    truth: str, detections: list[str], per_class: bool, confusion: bool, format: str, **options: Any
) -> None:
    """Find the mAP that fixing each kind of mistake would win.

    The kinds are wrong class, poor localisation, both, duplicate, background and missed, at IoU 0.5
    or at the threshold that --iou gives. It also lists the worst classes and images.

    \b
    Examples:
      meanap detection diagnose truth.json detections.json
      meanap detection diagnose truth.json detections.json --iou 0.75 --per-class
      meanap detection diagnose truth.json detections.json --confusion --format csv
    """
    from meanap.analysis.diagnoses import diagnose
    from meanap.analysis.diagnoses.base import Diagnoses

    diagnoses = [diagnose(result) for result in score_detections(truth, detections, options)]
    first = [each.confusion for each in diagnoses] if confusion else []
    emit(Diagnoses(diagnoses, per_list=per_class, first=first), format)
