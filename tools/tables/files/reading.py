"""Reads a table as people save it: CSV with any usual separator, XLSX, JSON or JSON Lines.

Whatever is unclear raises a UsageError that names the file and the cause.
"""

import re
from collections.abc import Collection
from pathlib import Path

from ....core.errors import UsageError
from ..table import Table
from .delimited import csv_lines
from .layout import lay_out
from .records import json_sheets
from .sheet import HEADER_WITHIN, Sheet, SheetLine, names_all
from .text import JSON_SUFFIXES, WESTERN, Scrub, decoded, is_json, naming, read_bytes

SUFFIXES = (".csv", ".tsv", ".xlsx", *JSON_SUFFIXES)
ZIP = b"PK\x03\x04"
OTHER_FORMATS = {
    rb"\xd0\xcf\x11\xe0": "an XLS workbook, or one with a password",
    rb"%PDF-": "a PDF",
    rb"(?i)(?:\xef\xbb\xbf)?\s*<(?:!doctype|html|\?xml|table)": "a web page or XML",
}


def read_tables(path: Path, scrub: Scrub = str) -> dict[str, Table]:
    """Returns each table in the file, by the name of its worksheet or JSON key. All text passes through `scrub`."""
    content = read_bytes(path)
    with naming(path):
        return {scrub(name): sheet.table() for name, sheet in _sheets(content, path, (), scrub).items()}


def sheet_in(content: bytes, path: Path, expected: Collection[str] = ()) -> Sheet:
    """Returns the file's one table, with any bad rows marked. `expected` names columns, and so shows the header."""
    with naming(path):
        sheets = _sheets(content, path, expected, str)
        if len(sheets) > 1:
            raise UsageError(f"it holds several tables ({', '.join(sheets)}): save the one that you mean by itself")
    return next(iter(sheets.values()))


def _sheets(content: bytes, path: Path, expected: Collection[str], scrub: Scrub) -> dict[str, Sheet]:
    if kind := next((kind for start, kind in OTHER_FORMATS.items() if re.match(start, content)), None):
        raise UsageError(f"it is {kind}, and not a table that can be read: save it as CSV or XLSX")
    if content.startswith(ZIP):
        from .workbooks import workbook_lines  # openpyxl is slow to import.

        return _laid_out(workbook_lines(content), expected, scrub, decimal_mark=".")
    text, encoding = decoded(content, path)
    if text.strip() and is_json(text, path):
        sheets = json_sheets(text, path, expected, scrub)
    else:
        sheets = _laid_out({"": csv_lines(text, expected) if text.strip(" \n\t,;") else []}, expected, scrub)
    for sheet in sheets.values() if encoding == WESTERN else ():
        sheet.notes.append("the file is not Unicode, so its letters were read as Windows-1252 (Western European)")
    return sheets


def _laid_out(
    sheets: dict[str, list[SheetLine]], expected: Collection[str], scrub: Scrub, decimal_mark: str = ""
) -> dict[str, Sheet]:
    """Returns the table of each sheet. Beside a sheet with several columns, one with only one is taken for notes."""

    def is_table(lines: list[SheetLine]) -> bool:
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
