from typing import Any

import click
from click import Option

from meanap.cli.flags import one_of, rel_option, shared_flags
from meanap.cli.learning import check_outputs
from meanap.cli.output import emit, format_flag
from meanap.core.errors import InputError

fusion_flags = shared_flags(
    Option(["--weights"], metavar="FILE", help="Apply saved weights instead of learning."),
    Option(
        ["--method"],
        type=one_of("learned", "rrf", "combsum", "combmnz"),
        help="How to blend. [default: learned]",
    ),
    Option(
        ["--norm"],
        type=one_of("minmax", "zscore", "rank", "none"),
        help="How to scale each query's scores. [default: minmax]",
    ),
    Option(["--k"], type=float, metavar="K", help="The k in 1 / (k + rank). [default: 60]"),
    Option(["--folds"], type=int, metavar="N", help="0 skips cross-validation. [default: 5]"),
    Option(["--seed"], type=int, metavar="N", help="Deals the queries into folds. [default: 0]"),
    Option(["--depth"], type=int, metavar="RANK", help="Cut the fused rankings at this rank."),
    rel_option,
    Option(
        ["--order"],
        type=one_of("descending", "ascending"),
        multiple=True,
        help="Highest or lowest score first: once for all runs, or once for each.",
    ),
    Option(
        ["--duplicates"],
        type=one_of("error", "best"),
        help="A document ranked twice in one run. [default: error]",
    ),
)


@click.command()
@click.argument("files", metavar="[QRELS] RUN...", nargs=-1, required=True)
@click.option("--out", "-o", metavar="FILE", help="Save the fused run.")
@click.option("--save", metavar="FILE", help="Save the weights, as JSON.")
@format_flag
@fusion_flags
def command(
    files: list[str], out: str | None, save: str | None, format: str, **options: Any
) -> None:
    """Blend runs with the weights that maximise MAP.

    It prints cross-validated MAP beside that of the best run and of reciprocal rank fusion.
    With --weights or another --method, QRELS may be left out.

    \b
    Examples:
      meanap fuse qrels.txt bm25.txt dense.txt --out fused.txt --save weights.json
      meanap fuse new-bm25.txt new-dense.txt --weights weights.json --out fused.txt
      meanap fuse bm25.txt dense.txt --method rrf --out fused.txt
    """
    from meanap.learn.fusing import fuse
    from meanap.learn.pool import holds_qrels
    from meanap.ranking.formats.writing import write_run

    check_outputs([out, save], [*files, options.get("weights")])
    learns = "weights" not in options and options.get("method", "learned") == "learned"
    has_qrels = learns or holds_qrels(files[0])
    if len(files) - has_qrels < 2:
        hint = " Without qrels, use --method rrf." * learns
        raise InputError(f"Give {'the qrels and ' * has_qrels}two runs or more.{hint}")
    if not (has_qrels or out):
        raise InputError("Without qrels there is nothing to report. Give --out FILE for the run.")
    fused = fuse(files[0] if has_qrels else None, files[has_qrels:], **options)
    if out:
        write_run(fused.run, out)
    if save:
        fused.fusion.save(save)
    emit(fused, format)
