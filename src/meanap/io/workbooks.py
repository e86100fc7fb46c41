"""Excel workbooks."""

import io
import re
import zipfile
import zlib
from collections.abc import Mapping
from typing import Any

import pyarrow as pa
from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from meanap.core.errors import InputError, quote, sample
from meanap.io.cells import cell_text
from meanap.io.columns import Column, Place, Sheet, trimmed
from meanap.io.files import FREE_UNPACKED_BYTES, MAX_EXPANSION, Input
from meanap.io.layout import SEARCHED_ROWS, header_index, roles_named

MAX_CELLS = 50_000_000
# Excel keeps 15 digits of a number.
ROUNDED_FROM = 1e15


def open_workbook(file: Input, known: Mapping[str, str]) -> Sheet:
    """The visible sheet whose header names most roles, every cell of it as text."""
    data = file.read()
    try:
        _check_size(data, file.name)
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        grids = {
            about.name: _grid(book, about.name)
            for about in book.sheets_metadata
            if about.visible == SheetVisibleEnum.Visible and about.typ == SheetTypeEnum.WorkSheet
        }
    except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise InputError(
            f"Cannot read {file.name} as a workbook: {error}. Save it again as xlsx or CSV, "
            "without a password."
        ) from None
    sheets = {title: _sheet(grid, known, file.name) for title, grid in grids.items() if grid}
    if not sheets:
        raise InputError(f"{file.name} is empty. Check that it was saved whole.")
    named = {title: roles_named(sheet.names, known) for title, sheet in sheets.items()}
    best = [title for title in sheets if named[title] == max(named.values())]
    if len(best) > 1 and named[best[0]]:
        raise InputError(
            f"{file.name} has several sheets that could be the table: {sample(best, 10)}. "
            "Save the right one as a file of its own."
        )
    return sheets[best[0]]


def _grid(book: CalamineWorkbook, title: str) -> list[list[Any]]:
    """A sheet's rows. A cell merged over several rows counts in each."""
    sheet = book.get_sheet_by_name(title, load_merged_cells=True)
    grid: list[list[Any]] = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    for (top, left), (bottom, _) in sheet.merged_cell_ranges:
        if grid and left < len(grid[0]):
            for row in grid[top + 1 : bottom + 1]:
                row[left] = grid[top][left]
    return grid


def _sheet(grid: list[list[Any]], known: Mapping[str, str], source: str) -> Sheet:
    top = [[(cell_text(cell) or "").strip() for cell in row] for row in grid[:SEARCHED_ROWS]]
    header = header_index(top, known)

    def load(positions: list[int]) -> tuple[list[Column], Place]:
        rows = grid[header + 1 :]
        texts = ([_text(row[at]) for row in rows] for at in positions)
        columns = [trimmed(pa.chunked_array([cells], pa.string())) for cells in texts]
        return columns, lambda row: f"row {header + row + 2}"

    return Sheet(source, top[header], load)


def _text(cell: Any) -> str | None:
    rounded = isinstance(cell, float) and abs(cell) >= ROUNDED_FROM
    return f"{cell:.16e}" if rounded else cell_text(cell)


def _check_size(data: bytes, name: str) -> None:
    """The reader holds every cell up to the last row and column in use, filled or not."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        parts = archive.infolist()
        if sum(p.file_size for p in parts) > max(FREE_UNPACKED_BYTES, MAX_EXPANSION * len(data)):
            raise InputError(
                f"{name} unpacks to more than {MAX_EXPANSION} times its size. Save it as CSV."
            )
        for part in (p for p in parts if "worksheets/" in p.filename):
            filled = re.findall(rb' r="([A-Z]{1,7})(\d{1,10})"[^<>/]*>', archive.read(part))
            letters = max({c for c, _ in filled}, key=lambda c: (len(c), c), default=b"")
            width = sum((letter - 64) * 26**power for power, letter in enumerate(letters[::-1]))
            height = max((int(row) for _, row in filled), default=0)
            if width * height > MAX_CELLS:
                raise InputError(
                    f"{name} has a sheet that reaches to column {quote(letters)} and row "
                    f"{height:,}, more than {MAX_CELLS:,} cells. Delete stray cells or save as CSV."
                )
