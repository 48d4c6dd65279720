"""The lines of an XLSX workbook, with what the workbook says of each: that it is hidden, merged or worked out."""

import io
import re
import warnings
import zipfile
import zlib
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import IO, Any, Self

from defusedxml.ElementTree import iterparse
from openpyxl.cell.read_only import EMPTY_CELL
from openpyxl.reader.excel import ExcelReader
from openpyxl.utils.cell import coordinate_to_tuple
from openpyxl.worksheet.cell_range import CellRange
from openpyxl.xml.constants import SHEET_MAIN_NS

from ....core.errors import UsageError
from .cells import cell_text
from .sheet import Doubt, SheetLine, check_size

MOST_UNPACKED_BYTES = 100_000_000
MOST_SPANNED = 50_000_000  # cells, with the empty ones before each row's last
_NS = f"{{{SHEET_MAIN_NS}}}"
HIDDEN = Doubt("it is hidden, by a filter or by hand", "show the hidden rows, or delete them")
UNCOMPUTED = Doubt("a formula in it was saved as 0 and never computed", "open the file in a spreadsheet and save it")
SUMMARY = Doubt("a formula in it sums up other rows", "delete the row")
_DAMAGED = (zipfile.BadZipFile, zlib.error, LookupError, ValueError, TypeError, SyntaxError, OSError, EOFError)


@dataclass
class _Markup:
    """What a sheet says beside its values. openpyxl gives that only if it holds every cell in memory."""

    hidden: set[int] = field(default_factory=set)
    formulas: dict[tuple[int, int], str] = field(default_factory=dict)  # by row and column
    merges: list[CellRange] = field(default_factory=list)

    @classmethod
    def read(cls, source: IO[bytes]) -> Self:
        markup, number = cls(), 0
        for _, element in iterparse(source):
            if element.tag == f"{_NS}mergeCell":
                markup.merges.append(CellRange(element.attrib["ref"]))
            elif element.tag == f"{_NS}row":
                number, column = int(float(element.get("r", number + 1))), 0
                if element.get("hidden") in ("1", "true"):
                    markup.hidden.add(number)
                for cell in element if element.find(f"*/{_NS}f") is not None else ():
                    column = coordinate_to_tuple(place)[1] if (place := cell.get("r")) else column + 1
                    if (formula := cell.findtext(f"{_NS}f")) is not None:
                        markup.formulas[number, column] = formula
                element.clear()
        return markup


def workbook_lines(content: bytes) -> dict[str, list[SheetLine]]:
    """Returns the lines that are not blank, for each sheet that is visible and has any."""
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if sum(member.file_size for member in archive.infolist()) > MOST_UNPACKED_BYTES:
                raise UsageError(f"it unpacks to over {MOST_UNPACKED_BYTES // 1_000_000} MB: save it as CSV")
            # Not from openpyxl, which takes the attribute for true where it is absent.
            settings = (archive.read(name) for name in archive.namelist() if "workbook" in name)
            stale = any(re.search(rb"""fullCalcOnLoad=["'](?:1|true)""", each) for each in settings)
        # It warns of every feature that it would lose in saving.
        with warnings.catch_warnings(action="ignore"):
            sheets = dict(_visible_sheets(content, stale))
    except UsageError:  # It is a ValueError too.
        raise
    except _DAMAGED:
        raise UsageError("it is damaged, or is not an XLSX workbook: save it again as XLSX or CSV") from None
    return {name: lines for name, lines in sheets.items() if lines}


def _visible_sheets(content: bytes, stale: bool) -> Iterator[tuple[str, list[SheetLine]]]:
    reader = ExcelReader(io.BytesIO(content), read_only=True, data_only=True)
    with reader.archive as archive:
        reader.read()
        parts = {sheet.name: relation.target for sheet, relation in reader.parser.find_sheets()}
        for sheet in (each for each in reader.wb.worksheets if each.sheet_state == "visible"):
            with archive.open(parts[sheet.title]) as source:
                markup = _Markup.read(source)
            yield sheet.title, _lines(sheet, markup, stale)


def _lines(sheet: Any, markup: _Markup, stale: bool) -> list[SheetLine]:
    lines, texts, columns, spanned = dict[int, SheetLine](), dict[int, dict[int, str]](), set[int](), 0
    sheet.reset_dimensions()  # Programs state them wrongly, and each row would be padded to them.
    for number, cells in enumerate(sheet.iter_rows(), 1):
        if (spanned := spanned + len(cells) + 1) > MOST_SPANNED:
            raise UsageError("its cells lie too far apart: delete the stray ones, or save it as CSV")
        if not cells:
            continue
        line = SheetLine(f"row {number}", [], after_blank=number > 1 and number - 1 not in lines)
        line.doubt = HIDDEN if number in markup.hidden else None
        stored = (cell for cell in cells if cell is not EMPTY_CELL)
        row = {cell.column: _read(cell, markup.formulas.get((number, cell.column)), line, stale) for cell in stored}
        if (row := {column: text for column, text in row.items() if text}) or line.doubt == UNCOMPUTED:
            lines[number], texts[number] = line, row
            columns.update(row)
            check_size(len(columns), len(lines))
    numbers, used = sorted(lines), sorted(columns)
    for merge in markup.merges:
        left, top, _, bottom = merge.bounds
        for number in numbers[bisect_right(numbers, top) : bisect_left(numbers, bottom + 1)]:
            if text := texts.get(top, {}).get(left):
                texts[number][left], lines[number].merged = text, True
    for number, line in lines.items():
        line.cells = [texts[number].get(column, "") for column in used]
    return [lines[number] for number in numbers if used]


def _read(cell: Any, formula: str | None, line: SheetLine, stale: bool) -> str:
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
