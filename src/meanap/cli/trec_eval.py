from typing import Any

import click

import meanap
from meanap.cli.output import note, write
from meanap.core.errors import InputError, quote

REFUSED = {
    "prefs": "preference judgments",
    "qrels_prefs": "preference judgments",
    "qrels_jg": "judgment groups",
}
COUNT = click.IntRange(0)


def _refuse_others(*allowed: str | None, lacking: str) -> Any:
    def check(context: click.Context, flag: click.Parameter, value: str | None) -> None:
        if value not in (None, *allowed):
            feature = REFUSED.get(str(value), lacking)
            raise InputError(
                f"{flag.opts[0]} {quote(value)}: meanap has no {feature}. "
                "Leave out the option, or use trec_eval itself."
            )

    return {"callback": check, "expose_value": False, "hidden": True}


@click.command()
@click.argument("qrels")
@click.argument("run")
@click.option("-q", "--query_eval_wanted", "per_query", is_flag=True, help="Also print each query.")
@click.option(
    "-m",
    "--measure",
    multiple=True,
    metavar="NAME[.PARAMETERS]",
    help="A measure, or one of the groups official (the default), set and all_trec.",
)
@click.option(
    "-c",
    "--complete_rel_info_wanted",
    "complete",
    is_flag=True,
    help="Count judged queries that the run lacks as 0.",
)
@click.option(
    "-l", "--level_for_rel", "rel", type=COUNT, default=1, help="The lowest relevant grade."
)
@click.option("-n", "--nosummary", is_flag=True, help="Leave out the lines for all queries.")
@click.option(
    "-J", "--Judged_docs_only", "judged_only", is_flag=True, help="Remove unjudged documents."
)
@click.option(
    "-M",
    "--Max_retrieved_per_topic",
    "depth",
    type=click.IntRange(1),
    help="Cut each ranking at this rank.",
)
@click.option(
    "-N",
    "--Number_docs_in_coll",
    "n_docs",
    type=COUNT,
    default=0,
    help="The size of the collection, for utility.",
)
@click.option(
    "--dialect",
    type=click.Choice([9, 10]),
    default=10,
    help="Print what trec_eval 9.0.8 does, or 10.0 (the default).",
)
@click.option(
    "--duplicates",
    type=click.Choice(["error", "best"]),
    default="error",
    help="A document ranked twice is an error, or keeps its best place.",
)
@click.option("-R", "--Rel_info_format", **_refuse_others("qrels", lacking="such format"))
@click.option("-T", "--Results_format", **_refuse_others("trec_results", lacking="such format"))
@click.option("-Z", "--Zscore", **_refuse_others(lacking="z-scores"))
@click.option("-D", "--Debug_level", **_refuse_others("0", lacking="debugging output"))
@click.version_option(
    meanap.__version__, "-v", "--version", message="meanap %(version)s, as trec_eval version 10.0"
)
def command(
    qrels: str,
    run: str,
    measure: tuple[str, ...],
    per_query: bool,
    nosummary: bool,
    n_docs: int,
    dialect: Any,
    **options: Any,
) -> None:
    """Take trec_eval's arguments, and print what it prints.

    RUN may be - for standard input.

    \b
    Examples:
      meanap trec_eval qrels.txt run.txt
      meanap trec_eval -q -c -m map -m ndcg_cut.5,10 qrels.txt run.txt
      meanap trec_eval --dialect 9 -m all_trec -l2 -M100 qrels.txt run.txt
    """
    from meanap.compat.trec.names import Selection
    from meanap.compat.trec.printout import Printout

    selection = Selection.of(measure or ["official"], dialect, n_docs)
    printout = Printout(meanap.load_qrels(qrels), meanap.load_run(run), selection, **options)
    for lines in printout.per_query() if per_query else ():
        write(lines)
    if not nosummary:
        write(printout.summary())
    for sentence in selection.notes:
        note(sentence)
