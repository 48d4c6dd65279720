"""The lines of an XLSX workbook, with what the workbook says of each: that it is hidden, merged or worked out."""

import io
import re
import warnings
import zipfile
import zlib
from bisect import bisect_left, bisect_right
from contextlib import closing
from typing import Any

from openpyxl import load_workbook
from openpyxl.cell.read_only import ReadOnlyCell
from openpyxl.worksheet._reader import FORMULA_TAG, WorkSheetParser

from ...core.errors import UsageError
from ...core.tables.lines import Doubt, Line
from ...core.tables.table import check_size
from .cells import cell_text

MOST_UNPACKED_BYTES = 100_000_000
HIDDEN = Doubt("it is hidden, by a filter or by hand", "show the hidden rows, or delete them")
UNCOMPUTED = Doubt("a formula in it was saved as 0 and never computed", "open the file in a spreadsheet and save it")
SUMMARY = Doubt("a formula in it sums up other rows", "delete the row")
_DAMAGED = (zipfile.BadZipFile, zlib.error, LookupError, ValueError, TypeError, SyntaxError, OSError, EOFError)


class _Parser(WorkSheetParser):
    """openpyxl's public readers either leave out hidden rows' marks and merges, or hold every cell in memory."""

    def parse_cell(self, element: Any) -> Any:
        return super().parse_cell(element), element.findtext(FORMULA_TAG)


def workbook_lines(content: bytes) -> dict[str, list[Line]]:
    """Returns the lines that are not blank, for each sheet that is visible and has any."""
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if sum(member.file_size for member in archive.infolist()) > MOST_UNPACKED_BYTES:
                raise UsageError(f"it unpacks to over {MOST_UNPACKED_BYTES // 1_000_000} MB: save it as CSV")
            # Not from openpyxl, which takes the attribute for true where it is absent.
            settings = (archive.read(name) for name in archive.namelist() if "workbook" in name)
            stale = any(re.search(rb"""fullCalcOnLoad=["'](?:1|true)""", each) for each in settings)
        # It warns of every feature that it would lose in saving.
        with warnings.catch_warnings(action="ignore"), closing(load_workbook(io.BytesIO(content), True)) as book:
            sheets = {sheet.title: _lines(sheet, stale) for sheet in book.worksheets if sheet.sheet_state == "visible"}
    except UsageError:
        raise
    except _DAMAGED:
        raise UsageError("it is damaged, or is not an XLSX workbook: save it again as XLSX or CSV") from None
    return {name: lines for name, lines in sheets.items() if lines}


def _lines(sheet: Any, stale: bool) -> list[Line]:
    lines, texts, columns = dict[int, Line](), dict[int, dict[int, str]](), set[int]()
    with sheet._get_source() as source:
        parser = _Parser(source, sheet._shared_strings, data_only=True)
        for number, cells in parser.parse():
            line = Line(f"row {number}", [], after_blank=number > 1 and number - 1 not in lines)
            if parser.row_dimensions.pop(str(number), {}).get("hidden") in ("1", "true"):
                line.doubt = HIDDEN
            row = {cell["column"]: _read(ReadOnlyCell(sheet, **cell), formula, line, stale) for cell, formula in cells}
            if (row := {column: text for column, text in row.items() if text}) or line.doubt == UNCOMPUTED:
                lines[number], texts[number] = line, row
                columns.update(row)
                check_size(len(columns), len(lines))
    numbers, used = sorted(lines), sorted(columns)
    for merge in parser.merged_cells.mergeCell if parser.merged_cells else ():
        left, top, _, bottom = merge.bounds
        for number in numbers[bisect_right(numbers, top) : bisect_left(numbers, bottom + 1)]:
            if text := texts.get(top, {}).get(left):
                texts[number][left], lines[number].merged = text, True
    for number, line in lines.items():
        line.cells = [texts[number].get(column, "") for column in used]
    return [lines[number] for number in numbers if used]


def _read(cell: Any, formula: str | None, line: Line, stale: bool) -> str:
    """Returns the cell's text, and notes on its line what else the cell shows."""
    if formula is not None:
        if cell.value is None and cell.data_type == "n":
            raise UsageError(f"{cell.coordinate} is a formula with no value: open it in a spreadsheet and save it")
        if stale and cell.value == 0:
            line.doubt = UNCOMPUTED
            return ""
        column = rf"\$?{cell.column_letter}\$?\d+"
        if re.fullmatch(rf"[A-Z]+\((?:\d+,)?{column}:{column}\)", formula):
            line.marked, line.doubt = True, line.doubt or SUMMARY
    line.marked |= cell.data_type == "n" and cell.value is not None and cell.has_style and bool(cell.font.b)
    return cell_text(cell)
