from typing import Any

import click
from click import Option

from meanap.cli.flags import one_of, rel_option, shared_flags
from meanap.cli.learning import check_outputs, feature_flags, qrels_out_flag
from meanap.cli.output import emit, format_flag
from meanap.core.errors import InputError

training_flags = shared_flags(
    Option(["--model"], type=one_of("trees", "linear"), help="What to fit. [default: trees]"),
    Option(["--valid"], metavar="FILE", help="Other queries, to choose the model by."),
    Option(["--test"], metavar="FILE", help="Report on these queries instead of on folds."),
    Option(["--folds"], type=int, metavar="N", help="0 skips cross-validation. [default: 5]"),
    rel_option,
    Option(["--n-estimators"], type=int, metavar="N", help="The most trees. [default: 400]"),
    Option(["--learning-rate"], type=float, metavar="RATE", help="Of the trees. [default: 0.03]"),
    Option(["--num-leaves"], type=int, metavar="N", help="Of a tree. [default: 8 to 31]"),
    Option(["--n-restarts"], type=int, metavar="N", help="Of the linear model. [default: 5]"),
    Option(
        ["--seed", "--random-state", "random_state"],
        type=int,
        metavar="N",
        help="The seed. [default: 0]",
    ),
)


@click.command()
@click.argument("data", metavar="DATA...", nargs=-1, required=True)
@click.option("--out", "-o", metavar="MODEL", help="Save the model, as JSON.")
@click.option("--run-out", metavar="FILE", help="Save the held-out rankings as a TREC run.")
@qrels_out_flag
@format_flag
@feature_flags
@training_flags
def command(
    data: list[str],
    out: str | None,
    run_out: str | None,
    qrels_out: str | None,
    format: str,
    **options: Any,
) -> None:
    """Train a ranker to raise MAP.

    DATA is a LETOR or SVMlight file, or a table with a query, a grade and features in each row.
    It prints MAP on held-out queries beside that of the best single feature.

    \b
    Examples:
      meanap train features.txt --out model.json
      meanap train train.txt --valid vali.txt --test test.txt --out model.json
      meanap train clicks.parquet --model linear --columns query=search,relevance=bought
      meanap train features.csv --run-out held-out.txt --qrels-out qrels.txt
    """
    from meanap.learn.training import train
    from meanap.ranking.formats.writing import write_qrels, write_run

    inputs = [*data, *map(options.get, ("valid", "test", "groups"))]
    check_outputs([out, run_out, qrels_out], inputs)
    if (run_out or qrels_out) and options.get("folds") == 0 and "test" not in options:
        raise InputError("With --folds 0, no queries are held out to save. Use meanap rank.")
    training = train(data, **options)
    if out:
        training.ranker.save(out)
    if run_out and training.run:
        write_run(training.run, run_out)
    if qrels_out and training.qrels:
        write_qrels(training.qrels, qrels_out)
    if not out:
        training.remarks.append("The model was not saved: give --out MODEL to keep it.")
    emit(training, format)
