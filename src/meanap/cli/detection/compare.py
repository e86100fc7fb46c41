from typing import Any

import click

from meanap.cli import deciding
from meanap.cli.detection.options import detection_flags
from meanap.cli.output import emit, format_flag


@click.command()
@click.argument("files", metavar="TRUTH BASELINE DETECTIONS...", nargs=-1, required=True)
@deciding.detection_measure_flag
@deciding.all_pairs_flag
@deciding.resamples_flag
@deciding.seed_flag
@deciding.wanted_flag
@format_flag
@detection_flags
def command(files: list[str], measures: list[str], format: str, **options: Any) -> None:
    """Test whether detectors differ from a baseline.

    It resamples the images.
    A result that `eval --save` wrote can stand for any detector; if all are saved, leave out TRUTH.

    \b
    Examples:
      meanap detection compare truth.json old.json new.json
      meanap detection compare truth.json old.json new.json --kind mask -m AP -m APs
    """
    from meanap.analysis.comparison import compare

    testing = deciding.take(options, "all_pairs", "resamples", "seed", "wanted")
    results, names = deciding.detection_results(files, measures, options)
    emit(compare(results, names, **testing), format)
