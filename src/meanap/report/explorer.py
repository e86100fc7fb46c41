"""The data behind the report's table of queries or classes, within a budget of bytes."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain, islice, zip_longest
from typing import Any

import numpy as np

from meanap.analysis.diagnoses.base import highest
from meanap.analysis.explanations.detection import Classes
from meanap.analysis.explanations.ranking import explain_queries
from meanap.analysis.explanations.working import MISSED_SHOWN, Working
from meanap.core.table import printable, show
from meanap.report.charts.causes import WORDS
from meanap.report.systems import Systems
from meanap.report.texts import clipped, read_texts

MAX_BYTES = 5_000_000
MAX_EXPLANATIONS = 2_000
ALL_STEPS = 60_000
MAX_STEPS = 300


@dataclass(frozen=True)
class Explorer:
    """What the page's script makes the table of, a sentence on any sampling, and the texts."""

    data: dict[str, Any]
    sampling: str
    query_texts: dict[str, str]


def explorer(systems: Systems, queries: Any = None, docs: Any = None) -> Explorer:
    """A row for each list, or for a sample, with its explanation under each system."""
    ids, values = systems.paired
    chosen = list(islice(_most_telling_first(values), MAX_EXPLANATIONS // len(systems.names)))
    keys = [ids[index] for index in chosen]
    n_steps = min(ALL_STEPS // (len(keys) * len(systems.names)), MAX_STEPS)
    positions = [dict(zip(r.ids, range(len(r.ids)), strict=True)) for r in systems.results]
    workers = [_worker(systems, result) for result in systems.results]
    explained = [
        [_shortened(work(own[key]), n_steps) for work, own in zip(workers, positions, strict=True)]
        for key in keys
    ]
    items = {row[1]: None for each in chain(*explained) for row in each["steps"] + each["missed"]}
    pairs = systems.comparison.comparisons if len(systems.names) > 1 else []
    moved = [move.id for pair in pairs for move in (*pair.gained, *pair.lost)]
    query_texts = read_texts(queries, "query", dict.fromkeys(keys + moved))
    doc_texts = read_texts(docs, "doc", items)

    rows: list[dict[str, Any]] = []
    texts: dict[str, str] = {}
    size = 0
    for index, key, explanations in zip(chosen, keys, explained, strict=True):
        shown = (row[1] for each in explanations for row in each["steps"] + each["missed"])
        new = {item: doc_texts[item] for item in shown if item in doc_texts and item not in texts}
        row = {
            "id": clipped(printable(key)),
            "text": query_texts.get(key, ""),
            "values": values[index].tolist(),
            "cause": _main_cause(systems, positions[systems.best][key]),
            "explanations": explanations,
        }
        size += len(embedded([row, new]))
        if size > MAX_BYTES and rows:
            break
        rows.append(row)
        texts |= new
    data = {
        "systems": list(map(printable, systems.names)),
        "best": systems.best,
        "unit": systems.unit.capitalize(),
        "sought": "Objects" if systems.detection else "Relevant",
        "measure": systems.measure,
        "rows": rows,
        "texts": list(texts.items()),
    }
    return Explorer(data, _sampling(systems, len(rows)), query_texts)


def embedded(data: Any) -> str:
    """JSON that cannot end the script element that holds it."""
    text = json.dumps(data, separators=(",", ":"), allow_nan=False)
    return text.replace("<", "\\u003c")


def _most_telling_first(values: np.ndarray) -> Iterator[int]:
    """The worst lists, those where systems differ most, and seeded random ones, in turn."""
    worst = np.argsort(values.max(axis=1), kind="stable")[:MAX_EXPLANATIONS]
    moved = highest(np.ptp(values, axis=1), MAX_EXPLANATIONS)
    random = np.random.default_rng(0).permutation(len(values))[:MAX_EXPLANATIONS]
    turns = zip_longest(worst.tolist(), moved.tolist(), random.tolist())
    return iter(dict.fromkeys(index for index in chain(*turns) if index is not None))


def _sampling(systems: Systems, n_shown: int) -> str:
    n_lists = len(systems.paired[0])
    if n_shown == n_lists:
        return ""
    differing = ", those on which the systems differ most," * (len(systems.names) > 1)
    return (
        f"This table is a sample of {n_shown:,} of the {n_lists:,} {systems.units}: the worst"
        f"{differing} and random ones, in equal parts. Every figure above uses all {systems.units}."
    )


def _worker(systems: Systems, result: Any) -> Callable[[int], Working]:
    if systems.detection:
        return Classes(result, result.threshold_index()).work_out
    return lambda query: explain_queries(result, [query], systems.ap, fold=True).lists[0]


def _main_cause(systems: Systems, position: int) -> str:
    if not systems.diagnoses:
        return ""
    [cause] = systems.diagnoses[systems.best].main_causes(np.array([position]))
    return WORDS.get(cause, "")


def _shortened(working: Working, n_steps: int) -> dict[str, Any]:
    """The cells of an explanation as text. A step ends in whether it is a hit."""
    steps, missed = working.steps[:n_steps], working.missed[: min(MISSED_SHOWN, n_steps // 3)]
    return {
        "relevant": working.n_relevant,
        "sums": [[each.measure, show(each.value), each.arithmetic] for each in working.sums],
        "steps": [[*map(show, step.cells()), int(step.hit)] for step in steps],
        "laterHits": sum(step.hit for step in working.steps[n_steps:]),
        "missed": [[each.reason, show(each.item)] for each in missed],
        "moreMissed": len(working.missed) - len(missed),
    }
