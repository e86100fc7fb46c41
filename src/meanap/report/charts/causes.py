"""Charts of where MAP is lost."""

from typing import Any

import numpy as np

from meanap.analysis.diagnoses import diagnose
from meanap.analysis.diagnoses.base import highest
from meanap.core.errors import InputError
from meanap.core.table import printable
from meanap.report.charts import style
from meanap.report.charts.style import ROW, alt, by_system, finished, hover, plot, row_per
from meanap.report.systems import Systems

WORDS = {
    "missed": "Never found",
    "nonrelevant": "Non-relevant above",
    "unjudged": "Unjudged above",
    "no_relevant": "Nothing to find",
    "wrong_class": "Wrong class",
    "localisation": "Poor localisation",
    "both": "Wrong class and place",
    "duplicate": "Duplicate",
    "background": "Background",
}
# Unlike the colours of systems, so that neither is read as the other.
SPLIT_COLOURS = ["#323F4B", "#F2A97E", "#F7DC8F", "#B5DDF4", "#D9DEE3"]
WIDE_ENOUGH = 0.09
CLASSES_SHOWN = 12


def loss(results: Any, measure: Any = None) -> Any:
    """For ranking, MAP and its losses as parts of 1; for detection, the cost of each mistake."""
    systems = Systems.of(results, measure)
    if not systems.diagnoses:  # This says why there are none.
        diagnose(systems.first, None if systems.detection else systems.ap)
    return _costs(systems) if systems.detection else _split(systems)


def _split(systems: Systems) -> Any:
    label, rows = systems.diagnoses[0].label, []
    for name, diagnosis in zip(systems.names, systems.diagnoses, strict=True):
        parts = {label: diagnosis.value} | {WORDS[c]: lost for c, lost in diagnosis.loss.items()}
        for (part, size), end in zip(parts.items(), np.cumsum([*parts.values()]), strict=True):
            rows += [(name, part, size, end - size, end, end - size / 2, part == label)] * (
                size > 0
            )
    colours = {
        p: c for p, c in zip(parts, SPLIT_COLOURS, strict=True) if any(r[1] == p for r in rows)
    }
    base = plot("system part value start end middle earned", rows).encode(y=row_per("system"))
    bars = base.mark_bar(height=ROW, stroke="white").encode(
        x=alt.X("start:Q", title=None, scale={"domain": [0, 1]}, axis={"tickCount": 5}),
        x2="end:Q",
        color=alt.Color("part:N").scale(domain=list(colours), range=list(colours.values())),
        tooltip=hover("system", "part"),
    )
    labels = base.transform_filter(alt.datum.value > WIDE_ENOUGH).mark_text(fontSize=12)
    labels = labels.encode(
        x="middle:Q",
        text=alt.Text("value:Q", format=".2f"),
        color=alt.condition("datum.earned", alt.value("white"), alt.value(style.INK)),
    )
    subtitle = "A perfect score is 1: what each system earned, and what it lost."
    return finished(bars + labels, f"{label} and its losses", subtitle, 36 * len(systems.names))


def _costs(systems: Systems) -> Any:
    leading, label = systems.diagnoses[systems.best].loss, systems.diagnoses[0].label
    rows = [
        (name, WORDS[cause], diagnosis.loss[cause])
        for cause in sorted(leading, key=lambda cause: -leading[cause])
        for name, diagnosis in zip(systems.names, systems.diagnoses, strict=True)
    ]
    base = plot("system mistake value", rows).encode(
        x=alt.X("value:Q", title=f"Gain in {label}", axis={"tickCount": 5}),
        y=row_per("mistake"),
        yOffset=alt.YOffset("system:N", sort=None),
    )
    bars = base.mark_bar().encode(tooltip=hover("system", "mistake"), **by_system(systems.names))
    labels = base.mark_text(align="left", dx=4).encode(text=alt.Text("value:Q", format=".3f"))
    subtitle = f"The {label} that fixing one kind of mistake, and no other, would win."
    height = len(leading) * (15 * len(systems.names) + 12)
    return finished(bars + labels, "The cost of each kind of mistake", subtitle, height)


def confusion(result: Any) -> Any:
    """The confusion matrix of one detector, for the classes with most mistakes."""
    diagnosis = result if hasattr(result, "confusions") else diagnose(result)
    if not hasattr(diagnosis, "confusions"):
        raise InputError("Only detection has a confusion matrix. Give the result of a detector.")
    names = [*diagnosis.result.ids, "(none)"]
    actual, detected, counts = diagnosis.confusions.T
    # A hit counts for little, so that a flawless detector still has classes to show.
    weights = np.tile(counts * np.where(actual == detected, 1e-6, 1), 2)
    mistakes = np.bincount(np.append(actual, detected), weights, len(names))[:-1]
    chosen = [*highest(mistakes, CLASSES_SHOWN).tolist(), len(names) - 1]
    totals = np.bincount(actual, counts, len(names))
    rows = [
        (names[true], names[other], count, count / totals[true])
        for true, other, count in diagnosis.confusions.tolist()
        if true in chosen and other in chosen
    ]
    order = {"domain": [printable(names[index]) for index in chosen]}
    base = plot("truth detected count share", rows).encode(
        x=alt.X("detected:N", title="Detected as", scale=order, axis={"labelAngle": -45}),
        y=alt.Y("truth:N", title="True class", scale=order),
    )
    cells = base.mark_rect(stroke="white").encode(
        color=alt.Color(
            "share:Q", scale={"range": ["#E6F1F8", style.BLUE], "domain": [0, 1]}
        ).legend(None),
        tooltip=["truth:N", "detected:N", "count:Q"],
    )
    ink = alt.condition("datum.share > 0.6", alt.value("white"), alt.value(style.INK))
    labels = base.mark_text(fontSize=11).encode(text="count:Q", color=ink)
    some = f", for the {CLASSES_SHOWN} classes with most mistakes" * (
        len(names) > CLASSES_SHOWN + 1
    )
    subtitle = f"Counts from score {diagnosis.score_cut:g} on{some}."
    return finished(cells + labels, "What is taken for what", subtitle, ROW * len(chosen))
