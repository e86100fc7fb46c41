from typing import Any

import click

from meanap.cli.detection.options import detection_flags, score_detections
from meanap.cli.output import format_flag
from meanap.cli.saved import emit_evaluation, interval_flag, save_flag


@click.command()
@click.argument("truth")
@click.argument("detections", metavar="DETECTIONS...", nargs=-1, required=True)
@click.option("--per-class", is_flag=True, help="Also print each class's values.")
@interval_flag
@save_flag
@format_flag
@detection_flags
def command(
    truth: str,
    detections: list[str],
    per_class: bool,
    interval: bool,
    save: str | None,
    format: str,
    **options: Any,
) -> None:
    """Score detections: mAP@0.5:0.95, mAP@0.5 and AP per class.

    TRUTH is COCO or LVIS JSON, a YOLO data.yaml, or a folder of VOC XML, YOLO labels or text files.
    DETECTIONS is COCO or Ultralytics JSON, or a folder of YOLO, VOC devkit or text files.

    \b
    Examples:
      meanap detection eval truth.json detections.json --per-class
      meanap detection eval truth.json old.json new.json --kind mask
      meanap detection eval data.yaml runs/detect/val/predictions.json
      meanap detection eval Annotations/ results/ --protocol voc07
    """
    from meanap.detection.result import Evaluation

    results = score_detections(truth, detections, options)
    emit_evaluation(Evaluation(results, per_list=per_class), format, interval, save)
