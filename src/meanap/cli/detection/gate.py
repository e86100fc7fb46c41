from typing import Any

import click

from meanap.cli import deciding
from meanap.cli.detection.options import detection_flags
from meanap.cli.output import format_flag


@click.command()
@click.argument("files", metavar="TRUTH DETECTIONS", nargs=-1, required=True)
@deciding.detection_measure_flag
@deciding.resamples_flag
@deciding.seed_flag
@format_flag
@deciding.gate_flags
@detection_flags
def command(files: list[str], measures: list[str], format: str, **options: Any) -> None:
    """Fail if a detector's mAP drops below a baseline's.

    It exits with 0 if the detector passes, 1 if it is worse, and 2 if it could not be checked.
    It records nothing.

    \b
    Examples:
      meanap detection gate truth.json new.json --baseline old.json --format markdown
      meanap detection gate truth.json new.json --name detector -m AP50 --rule significant
    """
    deciding.run_gate(deciding.detection_results, files, measures, format, options)
