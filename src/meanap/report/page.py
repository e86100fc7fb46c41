"""The report: one HTML file that needs no network."""

from functools import cache
from pathlib import Path
from typing import Any

import meanap
from meanap.analysis.differences import MOVES_SHOWN, Difference, counted
from meanap.core.errors import InputError, require
from meanap.core.table import Table, printable, show
from meanap.io.atomic import write_file
from meanap.io.files import FilePath, extension
from meanap.report import charts
from meanap.report.charts import style
from meanap.report.charts.causes import WORDS
from meanap.report.explorer import embedded, explorer
from meanap.report.systems import Systems

PICTURES_PER_SYSTEM = 6
MAX_PICTURES = 32
PAGE_TYPES = (".html", ".htm")


def write(
    results: Any,
    path: FilePath,
    *,
    measure: Any = None,
    title: str | None = None,
    queries: Any = None,
    docs: Any = None,
    images: FilePath | None = None,
) -> None:
    """Write a report on one or more systems as one HTML file that works offline.

    Args:
        results: a result, a list of them with the baseline first, or a dict of them by name.
        path: the file to write; its name ends in `.html`.
        measure: the one to lead with; by default the results' first form of AP.
        title: the page's heading.
        queries: for ranking, the text of each query, as a mapping, a table or its file.
        docs: likewise, the text of each document.
        images: for detection, the folder of the images. The worst are shown with their boxes.
    """
    check_page_name(path)
    systems = Systems(results, measure)
    if systems.detection and (queries is not None or docs is not None):
        raise InputError("queries and docs apply to ranking. Leave them out.")
    pictures, remarks = _pictures(systems, images)
    if not systems.diagnoses:
        remarks.append("The loss is not split by cause; `diagnose` says why.")
    content = {
        "title": title or ("Detection quality" if systems.detection else "Ranking quality"),
        "systems": systems,
        "pictures": pictures,
        "explorer": explorer(systems, queries, docs),
        "moves": _moves,
        "notes": [*systems.evaluation.notes, *remarks],
    }
    _render("report.html", content, path)


def write_trend(trend: Any, path: FilePath) -> None:
    """Draw what `meanap.history.Store.trend` gives, as an HTML page, PNG, SVG or PDF."""
    if extension(path) in PAGE_TYPES:
        _render("trend.html", {"title": "History", "trend": trend}, path)
    elif extension(path) in style.IMAGE_TYPES:
        style.save(charts.trend(trend), path)
    else:
        raise InputError(f"Cannot draw to {path}. End the name in .html, .png, .svg or .pdf.")


def check_page_name(path: FilePath) -> None:
    """Refuse any other name than a page's, so that a slip of the hand overwrites no input."""
    if extension(path) not in PAGE_TYPES:
        raise InputError(f"Cannot write a report to {path}. End the name in .html.")


def _pictures(systems: Systems, folder: FilePath | None) -> tuple[list[list], list[str]]:
    """Each system's worst images, and a sentence on those that were not found."""
    if folder is None:
        return [[] for _ in systems.names], []
    if not (systems.detection and systems.diagnoses):
        raise InputError("images needs results of meanap.detection.evaluate. Leave it out.")
    from meanap.report.pictures import Album

    album, count = Album(folder), min(PICTURES_PER_SYSTEM, MAX_PICTURES // len(systems.names))
    pictures = [album.worst(diagnosis, count) for diagnosis in systems.diagnoses]
    absent = ", ".join(dict.fromkeys(album.absent))
    return pictures, [f"Not shown, as no single file has the name: {absent}."] * bool(absent)


def _moves(unit: str, difference: Difference, texts: dict[str, str]) -> Table:
    moves = [*difference.gained[:MOVES_SHOWN], *difference.lost[:MOVES_SHOWN][::-1]]
    rows = [(texts.get(m.id) or m.id, m.baseline, m.candidate, m.change) for m in moves]
    return Table([unit, "before", "after", "change"], rows, "Largest gains and losses")


@cache
def _chart_library() -> str:
    return require("vl_convert", "report").javascript_bundle()


def _figure(chart: Any) -> dict[str, str]:
    """A chart that fills its container. Its titles become HTML, which wraps on a phone."""
    spec = chart.to_dict(validate=False) | {"width": "container"}
    spec["autosize"] = {"type": "fit-x", "contains": "padding"}
    return spec.pop("title") | {"spec": embedded(spec)}


def _render(template: str, content: dict[str, Any], path: FilePath) -> None:
    jinja = require("jinja2", "report")
    environment = jinja.Environment(
        loader=jinja.FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=jinja.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(show=show, printable=printable, counted=counted)
    environment.filters.update(figure=_figure, embedded=embedded)
    environment.globals.update(charts=charts, palette=style.PALETTE, words=WORDS)
    page = environment.get_template(template)
    html = page.render(content, library=_chart_library(), version=meanap.__version__)
    write_file(path, html.encode(errors="backslashreplace"))
