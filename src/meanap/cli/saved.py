"""Intervals and saved results for `eval`, and saved results in place of runs elsewhere."""

import os
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import click

from meanap.cli.output import emit
from meanap.core.errors import InputError, plural
from meanap.io.files import system_names

if TYPE_CHECKING:
    from meanap.core.result import Evaluation, Result

interval_flag = click.option("--interval", is_flag=True, help="Add 95% confidence intervals.")
save_flag = click.option(
    "--save", metavar="FILE", help="Save the result for compare, gate or track, such as base.json."
)


def emit_evaluation(
    evaluation: "Evaluation", format: str, interval: bool, save: str | None
) -> None:
    """Finish an `eval` command."""
    if save is not None:
        from meanap.analysis.saving import is_saved_result, save_result

        if len(evaluation.results) > 1:
            raise InputError("--save writes the result of one system. Score them one at a time.")
        if os.path.isfile(save) and os.path.getsize(save) and not is_saved_result(save):
            raise InputError(f"{save} exists and is not a saved result. Give --save another name.")
        save_result(evaluation.results[0], save)
    if not interval:
        return emit(evaluation, format)
    from meanap.analysis.intervals import WithIntervals

    emit(WithIntervals(evaluation), format)


def results_of(
    files: Sequence[str],
    score: Callable[[str, list[str]], Sequence["Result"]],
    options: dict[str, Any],
    count: int | None = None,
) -> list["Result"]:
    """The results of `JUDGMENTS SYSTEM...`, where a saved result may stand for any system.

    When all are saved, there are no judgments to give. `count` is the number of systems to expect.
    """
    from meanap.analysis.saving import is_saved_result, load_result

    saved = {path for path in files if is_saved_result(path)}
    judgments, systems = (None, files) if files[0] in saved else (files[0], files[1:])
    fresh = [path for path in systems if path not in saved]
    if len(systems) != (count or max(len(systems), 2)):
        raise click.UsageError(
            f"Give the judgments and {plural(count, 'system') if count else '2 or more systems'}, "
            f"not {len(systems)}."
        )
    if judgments is None and fresh:
        raise InputError(
            f"{fresh[0]} is not a saved result. To score it, give the judgments first."
        )
    if not fresh and (judgments or options):
        unused = judgments or "--" + next(iter(options)).replace("_", "-")
        raise InputError(f"Saved results are not scored again. Leave out {unused}.")
    scored = iter(score(judgments, fresh) if judgments else [])
    results = [load_result(path) if path in saved else next(scored) for path in systems]
    for path, name, result in zip(systems, system_names(systems), results, strict=True):
        result.name = name if path in saved else result.name
    return results
