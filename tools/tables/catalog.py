"""What is known of each of a run's tables, and how the model is told of them."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from pydantic import BaseModel

from ...core.text import estimate_tokens, one_line, shorten
from .columns import Column
from .table import row_count

Source = Literal["collect", "query", "data", "download"]
ROW_TOKENS = 1500  # for the rows of all tables in one prompt
MOST_DESCRIBED, MOST_COLUMNS_SHOWN = 12, 80
_KINDS = {"id": "digits as text", "integer": "integer", "decimal": "number", "date": "ISO date"}
_HOW = {"collect": "collected from", "query": "from", "data": "from the user's file", "download": "from the download"}


class TableEntry(BaseModel):
    """A line of `tables.jsonl`."""

    name: str
    source: Source
    origin: str  # the page's URL, the SELECT or the file's name
    count: int = 0
    columns: list[Column] = []
    first_rows: list[list[str]] = []
    notes: list[str] = []
    incomplete: str = ""  # why rows may be missing
    doubt: str = ""  # why a figure from it may be wrong, though no row is missing
    unreadable: str = ""  # why a download is no table
    grounded: bool = True  # False for the result of a SELECT that read no table
    keywords: list[str] = []  # those of its names that SQL takes only in quotes

    @property
    def is_made(self) -> bool:
        """Whether the run made it, and so has a CSV file of it."""
        return self.source in ("collect", "query")

    @property
    def size(self) -> str:
        return row_count(self.count)

    def in_sql(self, name: str) -> str:
        return f'"{name}"' if name in self.keywords else name

    def signature(self) -> str:
        return f"{self.in_sql(self.name)}({', '.join(self.in_sql(column.name) for column in self.columns)})"


class TableDescription(NamedTuple):
    entry: TableEntry
    heading: str
    details: list[str]
    rows: list[str]  # the header, and as many rows as are shown

    @property
    def evidence(self) -> str:
        """The part of it that came from a site or a file."""
        return "\n".join([f"{self.entry.name}: {self.entry.size}", *self.rows]) if self.entry.grounded else ""


def describe(entries: Sequence[TableEntry]) -> list[TableDescription]:
    """Returns each table for a prompt. The newer a table is, the more is said of it."""
    descriptions, budget = [], ROW_TOKENS
    for age, entry in enumerate(reversed(entries)):
        if entry.unreadable:
            descriptions.append(TableDescription(entry, f"{entry.origin} is no table: {entry.unreadable}", [], []))
        elif age >= MOST_DESCRIBED and entry.source == "query":
            descriptions.append(TableDescription(entry, f"{shorten(entry.signature(), 200)}: {entry.size}", [], []))
        else:
            rows = _rows(entry, budget)
            budget -= sum(map(estimate_tokens, rows))
            origin = f"{_HOW[entry.source]} {shorten(one_line(entry.origin), 300)}"
            heading = f"{entry.in_sql(entry.name)}: {entry.size} {origin}"
            descriptions.append(TableDescription(entry, heading, _details(entry, len(rows[1:])), rows))
    return descriptions[::-1]


def _details(entry: TableEntry, shown: int) -> list[str]:
    columns = []
    for column in entry.columns[:MOST_COLUMNS_SHOWN]:
        about = ", ".join(filter(None, [_KINDS.get(column.kind), column.note]))
        columns.append(entry.in_sql(column.name) + (f" ({about})" if about else ""))
    more = f" and {len(entry.columns) - len(columns)} more" if len(entry.columns) > len(columns) else ""
    details = [f"{kind}: {why}" for kind, why in (("INCOMPLETE", entry.incomplete), ("DOUBT", entry.doubt)) if why]
    details += [f"columns: {', '.join(columns)}{more}", *(f"note: {note}" for note in entry.notes)]
    return [*details, f"the first {shown} of {entry.size}:"] if 0 < shown < entry.count else details


def _rows(entry: TableEntry, budget: int) -> list[str]:
    lines = []
    for row in [[column.name for column in entry.columns], *entry.first_rows]:
        cells = (one_line(cell).replace("|", "\\|") for cell in row[:MOST_COLUMNS_SHOWN])
        line = f"| {' | '.join(cells)} |"
        if (budget := budget - estimate_tokens(line)) < 0:
            break
        lines.append(line)
    return lines if len(lines) > 1 else []
