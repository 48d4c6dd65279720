"""A batch's rows. Each is known by its values and not by its number, since people sort and edit their sheets."""

from bisect import bisect
from collections import Counter
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import accumulate
from os import PathLike
from pathlib import Path

from ..core.config.start import checked_task
from ..core.errors import UsageError
from ..core.names import spelling
from ..core.text import digest, quoted
from ..tools.tables.files.reading import sheet_in
from ..tools.tables.files.sheet import Sheet, SheetLine
from ..tools.tables.files.text import read_bytes
from ..tools.tables.table import clean_cell, is_error
from .template import Template

Rows = str | PathLike[str] | Iterable[Mapping[str, object]]
ROWS_AHEAD, ROWS_BEHIND = 50, 5000  # Other workers may have entered those ahead.
MOST_AROUND = 50_000  # characters


@dataclass
class SheetRow:
    key: str  # also names its run's folder
    index: int
    where: str  # in the file, such as "line 7"
    cells: list[str]
    values: dict[str, str]  # the cells that the task uses


@dataclass
class BatchSheet:
    headers: list[str]
    rows: list[SheetRow]
    notes: list[str]  # which lines were not taken for rows, and why

    def cells_around(self, row: SheetRow) -> list[str]:
        """Returns the used cells of the nearest rows, which a list on the site may show beside this one's."""
        later = self.rows[row.index + 1 : row.index + 1 + ROWS_AHEAD]
        earlier = self.rows[max(row.index - ROWS_BEHIND, 0) : row.index]
        cells = list(dict.fromkeys(cell for each in (*later, *earlier[::-1]) for cell in each.values.values()))
        return cells[: bisect(list(accumulate(map(len, cells))), MOST_AROUND)]


def read_rows(source: Rows, template: Template) -> BatchSheet:
    """Returns the rows. Raises UsageError if any of them cannot be used."""
    is_file = isinstance(source, str | PathLike)
    name, sheet = (str(source), _read(Path(source), template)) if is_file else ("rows", _listed(source))
    if not sheet.rows:
        raise UsageError(f"{name} has no rows")
    columns, rows, met = _columns(name, sheet.header.cells, template), [], Counter[str]()
    for line in sheet.rows:
        values = {column: line.cells[at] for column, at in columns.items()}
        try:
            _check(line, values)
            checked_task(template.task(values))
        except UsageError as error:
            raise UsageError(f"{name}: {line.where}: {error}") from None
        met[key := digest(values)] += 1
        rows.append(SheetRow(key if met[key] == 1 else f"{key}-{met[key]}", len(rows), line.where, line.cells, values))
    return BatchSheet(sheet.header.cells, rows, sheet.notes)


def _check(line: SheetLine, values: Mapping[str, str]) -> None:
    """Raises UsageError unless the line is surely a record, and each cell that the task uses has its value."""
    if line.problem:
        raise UsageError(line.problem)
    if line.doubt:
        raise UsageError(f"{line.doubt.why}: {line.doubt.remedy}")
    if error := next(filter(is_error, values.values()), None):
        raise UsageError(f"a cell holds the error {error}: give it its value, or empty it")


def _read(path: Path, template: Template) -> Sheet:
    content = read_bytes(path)
    try:
        return sheet_in(content, path, template.names)
    except UsageError:
        with suppress(UsageError):
            return sheet_in(content, path)  # With its headers, `_columns` can say which one is missing.
        raise


def _listed(given: Iterable[Mapping[str, object]]) -> Sheet:
    records = {}
    for number, record in enumerate(given, 1):
        if not isinstance(record, Mapping):
            raise UsageError("rows has to be a file's path, or a list of dicts")
        cells = {str(name): "" if cell is None else clean_cell(str(cell)) for name, cell in record.items()}
        records[f"row {number}"] = cells
    return Sheet.of_records(records)


def _columns(source: str, headers: list[str], template: Template) -> dict[str, int]:
    columns = {}
    for name in template.names:
        found = [at for at, header in enumerate(headers) if spelling(header) == spelling(name)]
        if not found:
            listed = ", ".join(quoted(header, 40) for header in headers[:30])
            raise UsageError(f"{source} has no column for {{{name}}}. Its columns are {listed}")
        if len(found) > 1:
            raise UsageError(f"{source} has {len(found)} columns that {{{name}}} may mean: rename all but one")
        columns[spelling(name)] = found[0]
    return columns
