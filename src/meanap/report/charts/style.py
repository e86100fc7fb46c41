"""The look that all charts share, and saving them."""

import math
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from meanap.core.errors import InputError, require
from meanap.core.table import printable
from meanap.io.atomic import write_file
from meanap.io.files import FilePath

alt: Any = require("altair", "report")

# Okabe and Ito's colours, which stay apart under every common form of colour blindness.
BLUE, ORANGE, GREEN, RED = "#0072B2", "#E69F00", "#009E73", "#D55E00"
PINK, SKY, INK, GREY = "#CC79A7", "#56B4E9", "#1F2933", "#9AA5B1"
PALETTE = [BLUE, ORANGE, GREEN, RED, PINK, SKY, INK, GREY]
DASHES = [[1, 0], [6, 3], [2, 2], [8, 3, 2, 3]]
SHAPES = ["circle", "diamond", "square", "triangle-up", "cross"]
WIDTH, HEIGHT, ROW = 560, 260, 26
FOUR_DIGITS = ".4f"
IMAGE_TYPES = (".png", ".svg", ".pdf")

_TEXT = {"labelFontSize": 12, "titleFontSize": 12, "labelColor": "#3E4C59", "labelLimit": 150}
_CONFIG = {
    "font": "Helvetica, Arial, Liberation Sans, sans-serif",
    "view": {"stroke": None},
    "title": {"anchor": "start", "fontSize": 15, "subtitleColor": "#52606D", "offset": 12},
    "axis": _TEXT
    | {"titleColor": "#52606D", "titleFontWeight": "normal", "gridColor": "#E9EDF1"}
    | {"domain": False, "ticks": False, "labelPadding": 6, "titlePadding": 8},
    "legend": _TEXT | {"orient": "top", "title": None, "columns": 4, "labelLimit": 190},
}


def plot(columns: str, rows: Iterable[Iterable[Any]]) -> Any:
    """A chart of rows, whose columns are named with spaces between."""

    def plain(cell: Any) -> Any:
        if isinstance(cell, float):
            return None if math.isnan(cell) else round(float(cell), 6)
        return printable(cell) if isinstance(cell, str) else cell

    names = columns.split()
    return alt.Chart({"values": [dict(zip(names, map(plain, row), strict=True)) for row in rows]})


def _cycled(names: Sequence[str], values: Sequence[Any], every: int = 1) -> Any:
    cycle = [values[index // every % len(values)] for index in range(len(names))]
    return alt.Scale(domain=list(map(printable, names)), range=cycle)


def by_system(names: Sequence[str], *channels: str, legend: bool = True) -> dict[str, Any]:
    """Encodings that give a system the same colour, and `shape` or `strokeDash`, in every chart."""
    scales = {
        "color": _cycled(names, PALETTE),
        "shape": _cycled(names, SHAPES),
        "strokeDash": _cycled(names, DASHES, len(PALETTE)),
    }
    shown = {} if legend and len(names) > 1 else {"legend": None}
    return {
        channel: {"field": "system", "type": "nominal", "scale": scales[channel], **shown}
        for channel in ("color", *channels)
    }


def row_per(field: str) -> Any:
    """An axis with a row for each value of a field, in the order of the data."""
    return alt.Y(f"{field}:N", title=None, sort=None)


def hover(*labels: str, numbers: Sequence[str] = ("value",)) -> list[Any]:
    """A tooltip of text fields and numbers."""
    digits = (alt.Tooltip(f"{name}:Q", format=FOUR_DIGITS) for name in numbers)
    return [*(f"{name}:N" for name in labels), *digits]


def finished(chart: Any, title: str, subtitle: str, height: int = HEIGHT) -> Any:
    """The chart with its titles, size and look."""
    heading = alt.Title(printable(title), subtitle=printable(subtitle))
    return chart.properties(title=heading, width=WIDTH, height=height).configure(**_CONFIG)


def save(chart: Any, path: FilePath) -> None:
    """Write a chart as PNG, SVG or PDF, as the file's extension says."""
    extension = Path(path).suffix.lower()
    if extension not in IMAGE_TYPES:
        raise InputError(f"Cannot save a chart as {path}. End the name in .png, .svg or .pdf.")
    convert = getattr(require("vl_convert", "report"), f"vegalite_to_{extension[1:]}")
    sharpness = {"scale": 2} if extension == ".png" else {}
    write_file(path, convert(chart.to_dict(), **sharpness))
