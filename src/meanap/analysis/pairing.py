"""Decides whether results can be compared, and lines up their queries or classes."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from meanap.core.errors import InputError, quote, sample
from meanap.core.result import Result

# One system may give distances where another gives scores.
FREE_SETTINGS = {"order"}


def changed_settings(first: dict[str, Any], second: dict[str, Any]) -> list[str]:
    """The scoring settings that differ, with both values. One that either lacks does not count."""
    return [
        f"{name} is {first[name]} and {second[name]}"
        for name in first
        if name in second and name not in FREE_SETTINGS and first[name] != second[name]
    ]


def _same_judgments(first: Result, second: Result) -> bool:
    shared = getattr(first, "qrels", first) is getattr(second, "qrels", second)
    return shared or first.fingerprint == second.fingerprint


def obstacle(first: Result, second: Result) -> str | None:
    """What two results were not both scored on, if anything."""
    if first.task != second.task:
        return f"tasks ({first.task} and {second.task})"
    if not _same_judgments(first, second):
        return "judgments"
    if changes := changed_settings(first.settings, second.settings):
        return f"settings ({'; '.join(changes)})"
    if first.task == "detection" or first.ids == second.ids:
        return None
    unshared = sorted({*first.ids} ^ {*second.ids})
    return f"queries (only one has {sample(unshared)})" if unshared else None


def check_comparable(results: Sequence[Result], names: Sequence[str]) -> None:
    """Refuse results whose scores do not answer the same question."""
    for result, name in zip(results[1:], names[1:], strict=True):
        if problem := obstacle(results[0], result):
            raise InputError(
                f"{quote(names[0])} and {quote(name)} were scored on different {problem}. "
                "Score both again on the same judgments and queries, with the same options."
            )


def chosen_measures(results: Sequence[Result], measures: Any) -> list[str]:
    """Canonical names; by default AP for detection, and for ranking all that the results share."""
    first = results[0]
    if measures is None:
        shared = [name for name in first if all(name in result for result in results)]
        names = shared[:1] if first.task == "detection" else shared
    else:
        several = isinstance(measures, Iterable) and not isinstance(measures, str)
        names = [
            each if each in list(first) else first.canonical(each)
            for each in (measures if several else [measures])
        ]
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
