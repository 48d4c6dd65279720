"""Reads a table as people save it: CSV with any usual separator, XLSX, JSON or JSON Lines.

Whatever is unclear raises a UsageError that names the file and the cause.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from itertools import islice
from pathlib import Path

from ....core.errors import UsageError
from ..lines import MOST_LISTED, Line, Sheet, listed
from ..table import Table, column_names, is_error
from .delimited import csv_lines
from .layout import HEADER_WITHIN, lay_out, names_all
from .records import json_sheets
from .text import JSON_SUFFIXES, WESTERN, Scrub, decoded, is_json, naming, read_bytes

SUFFIXES = (".csv", ".tsv", ".xlsx", *JSON_SUFFIXES)
ZIP = b"PK\x03\x04"
OTHER_FORMATS = {
    rb"\xd0\xcf\x11\xe0": "an XLS workbook, or one with a password",
    rb"%PDF-": "a PDF",
    rb"(?i)(?:\xef\xbb\xbf)?\s*<(?:!doctype|html|\?xml|table)": "a web page or XML",
}


def read_table(path: Path, expected: Collection[str] = ()) -> Table:
    """Returns the file's one table. `expected` names columns that it must have, and so also shows its header."""
    return _table(sheet_in(read_bytes(path), path, expected), path)


def read_tables(path: Path, scrub: Scrub = str) -> dict[str, Table]:
    """Returns each table in the file, by the name of its worksheet or JSON key. All text passes through `scrub`."""
    sheets = _sheets(read_bytes(path), path, (), scrub)
    return {scrub(name): _table(sheet, path) for name, sheet in sheets.items()}


def sheet_in(content: bytes, path: Path, expected: Collection[str] = ()) -> Sheet:
    """Returns the file's one table with its headers as written, and with any bad rows marked and not refused."""
    sheets = _sheets(content, path, expected)
    if len(sheets) > 1:
        raise UsageError(f"{path} holds several tables ({', '.join(sheets)}): save the one that you mean by itself")
    return next(iter(sheets.values()))


def _sheets(content: bytes, path: Path, expected: Collection[str], scrub: Scrub = str) -> dict[str, Sheet]:
    if kind := next((kind for start, kind in OTHER_FORMATS.items() if re.match(start, content)), None):
        raise UsageError(f"{path} is {kind}, and not a table that can be read: save it as CSV or XLSX")
    if content.startswith(ZIP):
        from .workbooks import workbook_lines  # openpyxl is slow to import.

        with naming(path):
            return _laid_out(workbook_lines(content), expected, scrub, decimal_mark=".")
    text, encoding = decoded(content, path)
    if not text.strip(" \n\t,;"):
        raise UsageError(f"{path} is empty")
    if is_json(text, path):
        sheets = _with_columns(json_sheets(text, path, scrub), expected, path)
    else:
        with naming(path):
            sheets = _laid_out({"": csv_lines(text, expected)}, expected, scrub)
    for sheet in sheets.values() if encoding == WESTERN else ():
        sheet.notes.append("the file is not Unicode, so its letters were read as Windows-1252 (Western European)")
    return sheets


def _laid_out(
    sheets: dict[str, list[Line]], expected: Collection[str], scrub: Scrub, decimal_mark: str = ""
) -> dict[str, Sheet]:
    """Beside a sheet with several columns, one with a single column is taken for notes."""

    def is_table(lines: list[Line]) -> bool:
        top = lines[:HEADER_WITHIN]
        return any(names_all(line.cells, expected) if expected else len(line.filled) > 1 for line in top)

    if not any(sheets.values()):
        raise UsageError("it is empty")
    chosen = {name: lines for name, lines in sheets.items() if is_table(lines)} or sheets
    for line in (line for lines in chosen.values() for line in lines):
        line.cells = list(map(scrub, line.cells))
    tables = {name: lay_out(lines, expected, decimal_mark) for name, lines in chosen.items()}
    for table in tables.values():
        table.notes += [f"the sheet {scrub(name)} was not read" for name in sheets if name not in chosen]
    return tables


def _with_columns(sheets: dict[str, Sheet], expected: Collection[str], path: Path) -> dict[str, Sheet]:
    if fitting := {name: sheet for name, sheet in sheets.items() if names_all(sheet.header.cells, expected)}:
        return fitting
    raise UsageError(f"{path} has no list whose items have the keys {' and '.join(expected)}")


def _table(sheet: Sheet, path: Path) -> Table:
    if bad := next((row for row in sheet.rows if row.problem), None):
        raise UsageError(f"{path}: {bad.where}: {bad.problem}")
    if not sheet.header.cells:
        raise UsageError(f"{path} has no columns")
    rows, places = [row.cells for row in sheet.rows], [row.where for row in sheet.rows]
    doubts = _grouped((row, row.doubt.why) for row in sheet.rows if row.doubt)
    doubts += _grouped(
        (row, f"a cell holds the error {cell}") for row in sheet.rows for cell in row.cells if is_error(cell)
    )
    merged = _grouped(
        (row, "a cell is merged with the one above, and repeats its value") for row in sheet.rows if row.merged
    )
    notes = sheet.notes + doubts + merged
    return Table(column_names(sheet.header.cells), rows, places, notes, sheet.decimal_mark, "".join(doubts[:1]))


def _grouped(cautions: Iterable[tuple[Line, str]]) -> list[str]:
    """Returns a note for each of the first cautions, with the lines that it holds for."""
    lines = defaultdict[str, list[Line]](list)
    for line, caution in cautions:
        lines[caution].append(line)
    return [f"{listed(each)} (kept): {caution}" for caution, each in islice(lines.items(), MOST_LISTED)]
