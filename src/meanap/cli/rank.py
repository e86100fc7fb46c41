from typing import Any

import click

from meanap.cli.learning import check_outputs, feature_flags, qrels_out_flag
from meanap.cli.output import note, write
from meanap.io.files import system_name


@click.command()
@click.argument("model")
@click.argument("data", metavar="DATA...", nargs=-1, required=True)
@click.option("--out", "-o", metavar="FILE", help="Where to write. [default: standard output]")
@qrels_out_flag
@feature_flags
def command(
    model: str, data: list[str], out: str | None, qrels_out: str | None, **options: Any
) -> None:
    """Rank documents with a trained model, as a TREC run.

    DATA has the features that MODEL was trained on, in any form that `meanap train` reads.

    \b
    Examples:
      meanap rank model.json test.txt --out run.txt --qrels-out qrels.txt
      meanap rank model.json candidates.parquet | meanap eval qrels.txt -
    """
    from meanap.learn.loading import load_features
    from meanap.learn.ranker import Ranker
    from meanap.ranking.formats.writing import run_lines, write_qrels, write_run

    check_outputs([out, qrels_out], [model, *data, options.get("groups")])
    ranker = Ranker.load(model)
    features = ranker.matched(load_features(data, **options))
    run = ranker.rank(features, system_name(model))
    if qrels_out:
        write_qrels(features.qrels(), qrels_out)
    if out and out != "-":
        write_run(run, out)
    else:
        for lines in run_lines(run):
            write(lines.decode())
    for sentence in features.notes:
        note(sentence)
