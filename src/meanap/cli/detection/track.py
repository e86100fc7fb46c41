from typing import Any

import click

from meanap.cli.deciding import detection_results, run_track, track_flags
from meanap.cli.detection.options import detection_flags
from meanap.cli.output import format_flag


@click.command()
@click.argument("files", metavar="TRUTH DETECTIONS", nargs=-1, required=True)
@format_flag
@track_flags
@detection_flags
def command(files: list[str], format: str, **options: Any) -> None:
    """Score a detector and record it in the history.

    `meanap history` shows the trend. A saved result can stand for TRUTH DETECTIONS.

    \b
    Examples:
      meanap detection track truth.json detections.json --name detector --tag epoch=30
    """
    run_track(detection_results, files, [], format, options)
