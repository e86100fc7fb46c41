"""Charts of means, of the scores of queries and classes, and of differences between systems."""

from typing import Any

import numpy as np

from meanap.analysis.statistics import ROUNDING
from meanap.core.errors import InputError, check_choice
from meanap.report.charts import style
from meanap.report.charts.style import ROW, alt, by_system, finished, hover, plot, row_per
from meanap.report.systems import Systems

MAX_NAMED = 30
MAX_POINTS = 200


def _with_intervals(rows: Any, names: list[str], axis: str, digits: str) -> Any:
    """A dot on a line for each row of system, value, low and high, with the value above it."""
    base = plot("system value low high", rows).encode(y=row_per("system"))
    value = alt.X(
        "value:Q", title=axis, axis={"tickCount": 6}, scale={"padding": 24, "nice": False}
    )
    colour = by_system(names, legend=False)
    lines = base.mark_rule(strokeWidth=3, opacity=0.45).encode(x="low:Q", x2="high:Q", **colour)
    return alt.layer(
        *([] if np.isnan([low for _, _, low, _ in rows]).all() else [lines]),
        base.mark_circle(size=130, opacity=1).encode(
            x=value, tooltip=hover("system", numbers=["value", "low", "high"]), **colour
        ),
        base.mark_text(dy=-13, fontSize=12, color=style.INK).encode(
            x=value, text=alt.Text("value:Q", format=digits)
        ),
    )


def summary(results: Any, measure: Any = None) -> Any:
    """Each system's mean with its 95% confidence interval."""
    systems = Systems.of(results, measure)
    each = zip(systems.names, systems.results, systems.intervals, strict=True)
    rows = [(name, r[systems.measure], *ends[systems.measure]) for name, r, ends in each]
    chart = _with_intervals(rows, systems.names, systems.label, style.FOUR_DIGITS)
    sample = "images" if systems.detection else "queries"
    subtitle = f"Higher is better. A line is the 95% interval, given this sample of {sample}."
    return finished(chart, f"{systems.label} of each system", subtitle, 38 * len(rows) + 8)


def differences(results: Any, measure: Any = None) -> Any:
    """Each system's difference from the first, with its 95% confidence interval."""
    systems = Systems.of(results, measure)
    rows = [(each.candidate, each.difference, *each.interval) for each in systems.comparison]
    zero = plot("value", [[0]]).mark_rule(color=style.INK).encode(x="value:Q")
    chart = zero + _with_intervals(rows, systems.names, f"Difference in {systems.label}", "+.4f")
    subtitle = "Where the 95% interval crosses zero, the difference may be chance."
    return finished(chart, f"Difference from {systems.names[0]}", subtitle, 38 * len(rows) + 8)


def _spread(count: int) -> tuple[np.ndarray, np.ndarray]:
    """Positions spread evenly over a sorted array, and the edges of the shares they stand for."""
    shown = min(count, MAX_POINTS)
    return np.linspace(0, count - 1, shown).round().astype(int), np.linspace(0, 1, shown + 1)


def _share_axis(title: str) -> Any:
    return alt.X("share:Q", title=title, axis={"format": "%", "tickCount": 5, "grid": False})


def per_list(results: Any, measure: Any = None) -> Any:
    """The score of each class or query: by name if they are few, else from best to worst."""
    systems = Systems.of(results, measure)
    (ids, values), names, unit = systems.paired, systems.names, systems.unit
    title = f"{systems.measure} per {unit}"
    if len(ids) <= (4 * MAX_NAMED if systems.detection else MAX_NAMED):
        order = np.argsort(-values[:, systems.best], kind="stable")
        rows = [(name, ids[i], values[i, at]) for i in order for at, name in enumerate(names)]
        chart = plot("system id value", rows).mark_point(filled=True, size=60, opacity=0.9)
        chart = chart.encode(
            x=alt.X("value:Q", title=systems.measure, axis={"tickCount": 5, "orient": "top"}),
            y=row_per("id").axis(grid=True),
            tooltip=hover("system", "id"),
            **by_system(names, "shape"),
        )
        step = ROW if len(ids) < MAX_NAMED // 2 else 15
        return finished(chart, title, f"The best {unit} first.", step * len(ids))
    shown, _ = _spread(len(ids))
    points = [
        (name, ids[i], values[i, at], place / (len(ids) - 1))
        for at, name in enumerate(names)
        for place, i in zip(shown, np.argsort(-values[:, at], kind="stable")[shown], strict=True)
    ]
    chart = plot("system id value share", points).mark_line(strokeWidth=2)
    chart = chart.encode(
        x=_share_axis(f"Share of {systems.units}"),
        y=alt.Y("value:Q", title=systems.measure, axis={"tickCount": 5}),
        tooltip=hover("system", "id"),
        **by_system(names, "strokeDash"),
    )
    return finished(chart, title, f"Each system's {systems.units}, from its best to its worst.")


def gains(results: Any, measure: Any = None, *, candidate: str | None = None) -> Any:
    """What one system, by default the second, gains or loses on each query or class."""
    systems = Systems.of(results, measure)
    if len(systems.names) < 2:
        raise InputError("Gains need two results: the baseline and a candidate.")
    (ids, values), names = systems.paired, systems.names
    candidate = names[1] if candidate is None else candidate
    check_choice("candidate", candidate, names[1:])
    change = values[:, names.index(candidate)] - values[:, 0]
    shown, edges = _spread(len(ids))
    order = np.argsort(-change, kind="stable")[shown]
    rows = zip((ids[i] for i in order), change[order], edges, edges[1:], strict=False)
    chart = plot("id value share end", rows).mark_bar(stroke="white", strokeWidth=0.3)
    chart = chart.encode(
        x=_share_axis(f"Share of {systems.units}, from largest gain to largest loss"),
        x2="end:Q",
        y=alt.Y("value:Q", title=f"Difference in {systems.measure}", axis={"tickCount": 5}),
        y2=alt.datum(0),
        color=alt.condition("datum.value > 0", alt.value(style.GREEN), alt.value(style.RED)),
        tooltip=hover("id"),
    )
    better, worse = (int((side >= ROUNDING).sum()) for side in (change, -change))
    subtitle = f"Better on {better:,} and worse on {worse:,} of {len(ids):,} {systems.units}."
    return finished(chart, f"{candidate} against {names[0]}, per {systems.unit}", subtitle, 200)
