"""Decides whether results can be compared, and lines up their queries or classes."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from meanap.core.errors import InputError, quote, sample
from meanap.core.result import Result
from meanap.ranking.measures.names import parse_measures

# One system may give distances where another gives scores.
FREE_SETTINGS = {"order"}


def in_cluster(*results: Any) -> bool:
    """Whether the results' queries stay in a cluster, which then pairs and checks them."""
    return all(hasattr(result, "differences") for result in results)


def other_terms(first: Any, second: Any) -> str | None:
    """The task, judgments or settings that two results or entries do not share, if any."""
    if first.task != second.task:
        return f"tasks ({first.task} and {second.task})"
    # A setting that one lacks did not exist when it was saved.
    changes = [
        f"{name} is {value} and {second.settings[name]}"
        for name, value in first.settings.items()
        if name not in FREE_SETTINGS and second.settings.get(name, value) != value
    ]
    if changes:
        return f"settings ({'; '.join(changes)})"
    excluding = bool(first.settings.get("exclude"))
    same = not excluding and getattr(first, "qrels", first) is getattr(second, "qrels", second)
    if same or in_cluster(first, second) or first.fingerprint == second.fingerprint:
        return None
    return "judgments" + " or exclusions" * excluding


def obstacle(first: Result, second: Result) -> str | None:
    """What two results were not both scored on, if anything."""
    problem = other_terms(first, second)
    if problem or first.task == "detection" or in_cluster(first, second) or first.ids == second.ids:
        return problem
    unshared = sorted({*first.ids} ^ {*second.ids})
    return f"queries (only one has {sample(unshared)})" if unshared else None


def different(first: str, second: str, problem: str) -> InputError:
    """The error for two systems that were not scored alike."""
    return InputError(
        f"{quote(first)} and {quote(second)} were scored on different {problem}. "
        "Score both again on the same judgments and queries, with the same options."
    )


def check_comparable(results: Sequence[Result], names: Sequence[str]) -> None:
    """Refuse results whose scores do not answer the same question."""
    for result, name in zip(results[1:], names[1:], strict=True):
        if problem := obstacle(results[0], result):
            raise different(names[0], name, problem)


def _names(result: Result, typed: Any) -> list[str]:
    """One spelling may stand for several measures, as in `P.5,10`."""
    if typed in list(result):
        return [typed]
    several = parse_measures(typed) if result.task == "ranking" else str(typed).split(",")
    return list(map(result.canonical, several))


def chosen_measures(results: Sequence[Result], measures: Any) -> list[str]:
    """Canonical names; by default AP for detection, and for ranking all that the results share."""
    first = results[0]
    if measures is None:
        shared = [name for name in first if all(name in result for result in results)]
        defined = [name for name in shared if not np.isnan(first[name])] or shared
        names = defined[:1] if first.task == "detection" else defined
    else:
        several = isinstance(measures, Iterable) and not isinstance(measures, str)
        typed = measures if several else [measures]
        names = [name for each in typed for name in _names(first, each)]
    if not names:
        raise InputError("There is no measure that all the results have. Score them alike.")
    for name in names:
        for result in results:
            if name not in result:
                raise InputError(
                    f"{quote(result.name)} has no {name}, only {sample(result, 20)}. "
                    "Choose one of these, or score it again."
                )
            if np.isnan(result[name]):
                raise InputError(
                    f"{name} is undefined for {quote(result.name)}: no {result.unit} has anything "
                    "to find. Choose another measure."
                )
    return list(dict.fromkeys(names))


def paired_values(results: Sequence[Result], measure: str) -> tuple[Sequence[str], np.ndarray]:
    """The lists that have a value, and their values as lists x systems."""
    ids = results[0].ids
    columns = [
        result.values[measure]
        if result.ids == ids
        else [by_id.get(key, np.nan) for by_id in [result.per_list[measure]] for key in ids]
        for result in results
    ]
    values = np.column_stack(columns)
    skipped = np.isnan(values)
    if not skipped.any():
        return ids, values
    if uneven := np.flatnonzero(skipped.any(axis=1) != skipped.all(axis=1)).tolist():
        raise InputError(
            f"Only some of the results have {measure} for {sample(ids[i] for i in uneven)}. "
            "Score all with options that skip no query."
        )
    kept = np.flatnonzero(~skipped[:, 0]).tolist()
    return [ids[index] for index in kept], values[kept]
