"""The tables that a run has collected, read or worked out, with their rows as the site spelt them."""

import csv
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from ...tools.tables.catalog import TableEntry
from ...tools.tables.files.delimited import written_rows
from .records import Records

MOST_ROWS, MOST_CELLS = 1000, 50_000  # of one table, and of all


class ShownTable(NamedTuple):
    entry: TableEntry
    rows: list[list[str]]
    file: str = ""  # with all its rows, from the run's folder
    link: str = ""


def tables_of(records: Records, into: Path) -> Iterator[ShownTable]:
    """Yields the tables for a report that is written into that folder. The user's own keep to their first rows."""
    folder, room = records.folder.path, MOST_CELLS // (len(records.tables) or 1)
    for entry in records.tables:
        place, name = ("tables", f"{entry.name}.csv") if entry.is_made else ("downloads", entry.origin)
        path, rows = (folder / place / name).resolve(), entry.first_rows
        # A folder may come from someone else, and must not put this machine's files into a report that is passed on.
        if entry.source == "data" or path.parent != folder / place or not path.is_file():
            yield ShownTable(entry, rows)
            continue
        if entry.is_made:
            most = max(min(MOST_ROWS, room // (len(entry.columns) or 1)), len(rows))
            with suppress(OSError, ValueError, csv.Error):
                rows = list(islice(written_rows(path), 1, most + 1))
        file = f"{place}/{name}"
        yield ShownTable(entry, rows, file, quote(file) if into == folder else path.as_uri())
