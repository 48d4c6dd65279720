"""A run's tables: `tables.jsonl` lists them, `tables.sqlite` holds them, and `tables/` has those that it made."""

import re
import threading
from collections.abc import Callable, Mapping, Sequence
from itertools import islice
from pathlib import Path

from ...core.errors import StepError, UsageError
from ...core.text import shorten
from ..files import append_json, json_lines
from . import database
from .catalog import Source, TableEntry
from .columns import TypedColumn, as_text, selected_column, typed_columns
from .database import Selection
from .files.delimited import write_csv
from .files.reading import SUFFIXES, read_tables
from .files.text import FileError
from .table import Table, clean_cell, column_names, snake_case, unused_name

MADE_NAME = re.compile(r"t\d+")
SAMPLE_ROWS, SAMPLE_CELL = 3, 80  # what the model is shown of a table
RESULT_ROWS, RESULT_CELL = 60, 400  # and of a query's result


class Tables:
    """Its methods touch the disk, so async code calls them in a thread. It keeps nothing that a resume would lose."""

    def __init__(self, folder: Path, scrub: Callable[[str], str] = str) -> None:
        self._folder, self._scrub = folder, scrub
        self._adding = threading.RLock()

    def entries(self) -> list[TableEntry]:
        return [TableEntry.model_validate(line) for line in json_lines(self._folder / "tables.jsonl")]

    def path(self, name: str) -> Path:
        return self._folder / "tables" / f"{name}.csv"

    def files(self) -> list[str]:
        """Returns the CSV files that `collect` and `query` have made, in that order."""
        return [str(self.path(entry.name)) for entry in self.entries() if entry.is_made]

    def current(self) -> list[TableEntry]:
        """Returns the entries, after reading any download that has come since."""
        with self._adding:
            known = {entry.origin for entry in self.entries() if entry.source == "download"}
            # By name, since Windows orders paths without case, and the order decides the tables' names.
            for path in sorted(self._folder.glob("downloads/*"), key=lambda path: path.name):
                if path.suffix.lower() in SUFFIXES and path.name not in known:
                    self._add_download(path)
            return self.entries()

    def _add_download(self, path: Path) -> None:
        try:
            self.add_file(path, read_tables(path, self._scrub), "download")
        except UsageError as error:
            why = error.cause if isinstance(error, FileError) else "it cannot be read"
            self._list(TableEntry(name="", source="download", origin=path.name, unreadable=self._scrub(why)))

    def add_file(self, path: Path, tables: Mapping[str, Table], source: Source) -> None:
        """Adds a file's tables under its stem, and the names of its sheets if it has several."""
        with self._adding:
            for sheet, table in tables.items():
                name = snake_case(f"{path.stem} {sheet}" if len(tables) > 1 else path.stem) or "data"
                name = f"file_{name}" if MADE_NAME.fullmatch(name) or name.startswith("sqlite_") else name
                name = unused_name(name, (entry.name for entry in self.entries()))
                entry = TableEntry(name=name, source=source, origin=path.name, notes=table.notes, doubt=table.doubt)
                self._add(entry, typed_columns(table))

    def add_collected(self, table: Table, url: str, incomplete: str, wanted: str | None = None) -> TableEntry:
        """Saves the table as the next one, or under the name that a recorded run gave it. It must be scrubbed."""
        entry = TableEntry(name=wanted or "", source="collect", origin=url, notes=table.notes, doubt=table.doubt)
        entry.incomplete = incomplete
        return self._make(entry, table, typed_columns(table))

    def select(self, sql: str, seconds: float = database.QUERY_SECONDS) -> Selection:
        """Raises StepError with the cause and the columns that there are."""
        entries = [entry for entry in self.current() if not entry.unreadable]
        try:
            selection = database.select(self._folder / "tables.sqlite", sql, [entry.name for entry in entries], seconds)
        except StepError as error:
            named = [entry for entry in entries if re.search(rf"\b{re.escape(entry.name)}\b", sql, re.IGNORECASE)]
            columns = "; ".join(entry.signature() for entry in named or entries)
            hint = f"The columns: {columns}" if entries else "There is no table yet"
            raise StepError(f"{error}. {hint}") from None
        # SQL can put a secret together from its pieces.
        rows = [
            [self._scrub(clean_cell(each)) if isinstance(each, str) else each for each in row] for row in selection.rows
        ]
        return selection._replace(columns=list(map(self._scrub, selection.columns)), rows=rows)

    def query(self, sql: str, seconds: float = database.QUERY_SECONDS, wanted: str | None = None) -> TableEntry:
        """Saves a SELECT's result as the next table. It is as incomplete and doubtful as its sources."""
        selection = self.select(sql, seconds)
        sources = [entry for entry in self.entries() if entry.name in selection.read]
        names = [
            given if given == "_url" and selection.columns.count(given) == 1 else name
            for given, name in zip(selection.columns, column_names(selection.columns), strict=True)
        ]
        columns = [selected_column(name, [row[at] for row in selection.rows]) for at, name in enumerate(names)]
        entry = TableEntry(name=wanted or "", source="query", origin=self._scrub(sql))
        entry.grounded = any(each.grounded for each in sources)
        for each in reversed(sources):  # The first source's cause is the one that stays.
            where = "" if each.source == "query" else f"in {each.name}, "
            entry.incomplete = where + each.incomplete if each.incomplete else entry.incomplete
            entry.doubt = where + each.doubt if each.doubt else entry.doubt
        return self._make(entry, Table(names, [list(map(as_text, row)) for row in selection.rows]), columns)

    def _make(self, entry: TableEntry, written: Table, columns: Sequence[TypedColumn]) -> TableEntry:
        """Adds a table with its CSV file. It gets the next name unless it has one that is free."""
        with self._adding:
            taken = [each.name for each in self.entries() if MADE_NAME.fullmatch(each.name)]
            if entry.name in taken or not MADE_NAME.fullmatch(entry.name):
                entry.name = f"t{max((int(name[1:]) for name in taken), default=0) + 1}"
            self.path(entry.name).parent.mkdir(exist_ok=True)
            write_csv(self.path(entry.name), written.columns, written.rows)
            return self._add(entry, columns)

    def _add(self, entry: TableEntry, columns: Sequence[TypedColumn]) -> TableEntry:
        database.store(self._folder / "tables.sqlite", entry.name, columns)
        most, longest = (RESULT_ROWS, RESULT_CELL) if entry.source == "query" else (SAMPLE_ROWS, SAMPLE_CELL)
        first = islice(zip(*(each.values for each in columns), strict=True), most)
        entry.count, entry.columns = len(columns[0].values), [each.column for each in columns]
        entry.first_rows = [[shorten(as_text(value), longest) for value in row] for row in first]
        entry.keywords = database.keywords([entry.name, *(column.name for column in entry.columns)])
        return self._list(entry)

    def _list(self, entry: TableEntry) -> TableEntry:
        """Lists the table. This comes last, so that a crash leaves no entry without its rows."""
        append_json(self._folder / "tables.jsonl", entry.model_dump(exclude_defaults=True))
        return entry
