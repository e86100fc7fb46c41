"""What `compare`, `track` and `gate` share, for ranking and for detection."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import click
from click import Option

from meanap.cli.flags import one_of, shared_flags
from meanap.cli.output import emit, note
from meanap.cli.saved import results_of

if TYPE_CHECKING:
    from meanap.core.result import Result

REGRESSION = 1

# From files, measures as typed, scoring options and a count: the results and the measures' names.
Scorer = Callable[..., tuple[list["Result"], list[str]]]

_STORE = Option(["--store"], metavar="FILE", help="The history. [default: .meanap/history.db]")
store_flag = shared_flags(_STORE)
seed_flag = click.option("--seed", type=int, metavar="N", help="For random draws. [default: 0]")
all_pairs_flag = click.option(
    "--all-pairs", is_flag=True, help="Compare every pair, not each system with the first."
)
wanted_flag = click.option(
    "--wanted",
    type=float,
    metavar="DIFFERENCE",
    help="Say how much data it takes to detect this difference. [default: 0.01]",
)
resamples_flag = click.option(
    "--resamples", type=int, metavar="N", help="Bootstrap resamples of the images. [default: 1000]"
)
detection_measure_flag = click.option(
    "--measure",
    "-m",
    "measures",
    multiple=True,
    metavar="MEASURE",
    help="A measure, such as AP50 or APs; repeat for more. [default: AP]",
)
track_flags = shared_flags(
    Option(["--name"], required=True, help="The system whose history this extends."),
    _STORE,
    Option(["--tag", "--tags", "tags"], multiple=True, help="Any text; repeat for more."),
    Option(["--commit"], metavar="HASH", help="The code's version. [default: git's HEAD]"),
    Option(["--reset"], is_flag=True, help="Make the gate forget this name's earlier entries."),
)
gate_flags = shared_flags(
    Option(["--baseline"], metavar="FILE", help="A system to score alike, or a saved result."),
    Option(["--name"], help="Use this name's best entry since its last reset as the baseline."),
    _STORE,
    Option(["--margin"], type=float, metavar="DROP", help="The drop allowed. [default: 0.005]"),
    Option(
        ["--rule"],
        type=one_of("margin", "significant"),
        help="With significant, the 95% interval must also lie below zero. [default: margin]",
    ),
)


def take(options: dict[str, Any], *names: str) -> dict[str, Any]:
    """Remove these options, and give those of them that were set."""
    taken = {name: options.pop(name, None) for name in names}
    return {name: value for name, value in taken.items() if value is not None}


def ranking_results(
    files: Sequence[str], measures: Sequence[str], options: dict[str, Any], count: int | None = None
) -> tuple[list["Result"], list[str]]:
    """The runs' results, and the names of the measures; by default AP."""
    from meanap.cli.options import score_runs
    from meanap.ranking.result import RankingResult

    typed = list(measures) or ["AP"]
    score = partial(score_runs, measures=typed, options=options, keep_runs=False)
    results = results_of(files, score, options, count)
    scored = [result for result in results if isinstance(result, RankingResult)]
    return results, list(scored[0]) if scored else typed


def detection_results(
    files: Sequence[str], measures: Sequence[str], options: dict[str, Any], count: int | None = None
) -> tuple[list["Result"], list[str]]:
    """The detectors' results, and the names of the measures; by default AP."""
    from meanap.cli.detection.options import score_detections

    results = results_of(files, partial(score_detections, options=options), options, count)
    return results, list(measures) or ["AP"]


def _with_system(files: list[str], scorer: Scorer) -> list[str]:
    """One table with labels and scores is both the judgments and the system."""
    if scorer is not ranking_results or len(files) > 1:
        return files
    from meanap.ranking.loading import is_table

    return files * 2 if is_table(files[0]) else files


def run_track(
    scorer: Scorer, files: list[str], measures: Sequence[str], format: str, options: dict[str, Any]
) -> None:
    """Score one system and record it."""
    from meanap.history import Store

    store = Store(*take(options, "store").values())
    labels = take(options, "name", "tags", "commit", "reset")
    (result,), _ = scorer(_with_system(files, scorer), measures, options, 1)
    emit(store.track(result, **labels), format)
    for sentence in result.notes:
        note(sentence)


def run_gate(
    scorer: Scorer, files: list[str], measures: Sequence[str], format: str, options: dict[str, Any]
) -> None:
    """Score one system against its baseline, and exit with 1 if it is worse."""
    from meanap import history

    against, store = take(options, "baseline", "name"), take(options, "store")
    rules = take(options, "margin", "rule", "resamples", "seed")
    if len(against) != 1 or (store and "baseline" in against):
        raise click.UsageError("Give either --baseline FILE, or --name NAME with any --store.")
    files = _with_system(files, scorer)
    if "baseline" in against:
        if len(files) > 2:
            raise click.UsageError("The gate checks one system at a time.")
        (result, baseline), names = scorer([*files, against["baseline"]], measures, options, 2)
        outcome = history.gate(result, baseline, names, **rules)
    else:
        (result,), names = scorer(files, measures, options, 1)
        outcome = history.Store(*store.values()).gate(result, against["name"], names, **rules)
    emit(outcome, format)
    if not outcome.passed:
        click.get_current_context().exit(REGRESSION)
