"""The chart of a history."""

from collections import Counter
from typing import Any

from meanap.history.trends import Trend
from meanap.report.charts import style
from meanap.report.charts.style import alt, by_system, finished, hover, plot

EVENTS = {
    "Entry": "circle",
    "Significant rise": "triangle-up",
    "Significant fall": "triangle-down",
    "New judgments or settings": "square",
}


def trend(history: Trend) -> Any:
    """Each name's values from entry to entry, as `meanap.history.Store.trend` gives them.

    A line breaks where judgments or settings changed, since values across that do not compare.
    """
    stretches: Counter[str] = Counter()
    rows, plain, rise, fall, rupture = [], *EVENTS
    for point in history.points:
        entry, change = point.entry, point.change
        stretches[entry.name] += bool(point.rupture)
        event = rupture if point.rupture else plain
        if change and change.significant:
            event = rise if change.difference > 0 else fall
        about = point.label, entry.time, entry.heading()["commit"] or ""
        rows.append((entry.name, entry.id, point.value, stretches[entry.name], event, *about))
    label = " or ".join(dict.fromkeys(point.label for point in history.points if point.label))
    base = plot("system entry value stretch event measure time commit", rows).encode(
        x=alt.X("entry:Q", title="Entry", scale={"zero": False, "nice": False, "padding": 16}).axis(
            tickMinStep=1, format="d", grid=False
        ),
        y=alt.Y(
            "value:Q", title=label, scale={"zero": False, "padding": 16}, axis={"tickCount": 5}
        ),
        **by_system(list(stretches)),
    )
    marked = {event: shape for event, shape in EVENTS.items() if any(r[4] == event for r in rows)}
    points = base.mark_point(filled=True, opacity=1).encode(
        shape=alt.Shape("event:N", scale={"domain": [*marked], "range": [*marked.values()]}).legend(
            orient="bottom", symbolFillColor=style.INK
        ),
        size=alt.condition(alt.datum.event == plain, alt.value(45), alt.value(170)),
        tooltip=hover("system", "time", "commit", "event", "measure"),
    )
    times = [point.entry.time[:10] for point in history.points]
    subtitle = f"{' to '.join(dict.fromkeys([min(times), max(times)]))}. Higher is better."
    lines = base.mark_line(strokeWidth=2).encode(detail="stretch:N")
    return finished(lines + points, f"{label} over time", subtitle)
