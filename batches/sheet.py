"""A batch's rows. Each is known by its values and not by its number, since people sort and edit their sheets."""

from collections import Counter
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from os import PathLike
from pathlib import Path

from ..core.config.start import checked_task
from ..core.errors import UsageError
from ..core.names import spelling
from ..core.text import digest, quoted
from ..tools.tables.files.reading import sheet_in
from ..tools.tables.files.text import read_bytes
from ..tools.tables.lines import Line, Sheet
from ..tools.tables.table import check_size, clean_cell, is_error
from .template import Template

Rows = str | PathLike[str] | Iterable[Mapping[str, object]]
ROWS_AHEAD, MOST_AROUND = 50, 50_000  # rows that other workers may have entered, and characters


@dataclass
class Row:
    key: str  # also names its run's folder
    where: str  # in the file, such as "line 7"
    cells: list[str]
    values: dict[str, str]  # the cells that the task uses


@dataclass
class BatchSheet:
    headers: list[str]
    rows: list[Row]
    notes: list[str]  # which lines were not taken for rows, and why

    def cells_around(self, row: Row) -> list[str]:
        """Returns the used cells of the nearest rows, which a list on the site may show beside this one's."""
        at, cells, size = self.rows.index(row), dict[str, None](), 0
        earlier, later = reversed(self.rows[max(at - MOST_AROUND, 0) : at]), self.rows[at + 1 : at + 1 + ROWS_AHEAD]
        for cell in (cell for each in chain(later, earlier) for cell in each.values.values() if cell not in cells):
            cells[cell], size = None, size + len(cell)
            if size > MOST_AROUND:
                break
        return list(cells)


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
        rows.append(Row(key if met[key] == 1 else f"{key}-{met[key]}", line.where, line.cells, values))
    return BatchSheet(sheet.header.cells, rows, sheet.notes)


def _check(line: Line, values: Mapping[str, str]) -> None:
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
        headers = []
        with suppress(UsageError):
            headers = sheet_in(content, path).header.cells
        if headers:
            _columns(str(path), headers, template)  # Its message says which column is missing.
        raise


def _listed(given: Iterable[Mapping[str, object]]) -> Sheet:
    records = list(given)
    if not all(isinstance(record, Mapping) for record in records):
        raise UsageError("rows has to be a file's path, or a list of dicts")
    headers = list(dict.fromkeys(name for record in records for name in record))
    check_size(len(headers), len(records))
    texts = (
        ["" if (cell := record.get(name)) is None else clean_cell(str(cell)) for name in headers] for record in records
    )
    lines = [Line(f"row {number}", cells) for number, cells in enumerate(texts, 1) if any(cells)]
    return Sheet(Line("", list(map(str, headers))), lines)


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
