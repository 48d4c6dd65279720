"""A table as a file holds it: lines that know where they stand, and notes that say which of them are not rows."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple, Self

from ....core.errors import UsageError
from ....core.names import spelling
from ....core.text import quoted
from ..table import MOST_COLUMNS, Table, column_names, is_error

MOST_CELLS = 20_000_000  # with the empty ones
MOST_QUOTED, MOST_LISTED = 5, 20
HEADER_WITHIN = 50  # lines


class Doubt(NamedTuple):
    """Why a line may not be the record that it seems, and how its owner can settle that."""

    why: str
    remedy: str


@dataclass(slots=True)
class SheetLine:
    where: str
    cells: list[str]
    after_blank: bool = False
    problem: str = ""  # why it cannot be read
    doubt: Doubt | None = None
    marked: bool = False  # set apart as totals are, by bold figures or a formula
    merged: bool = False  # some cell of it repeats the one above, with which it is merged

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell]

    @property
    def shown(self) -> str:
        return quoted(" ".join(self.filled), 60)


@dataclass
class Sheet:
    """The headers as they are written, and rows with a cell for each."""

    header: SheetLine
    rows: list[SheetLine]
    notes: list[str] = field(default_factory=list)
    decimal_mark: str = ""

    @classmethod
    def of_records(cls, records: Mapping[str, Mapping[str, str]]) -> Self:
        """Returns a sheet with a column for each key. `records` has each one by where it stands."""
        headers = list(dict.fromkeys(key for record in records.values() for key in record))
        check_size(len(headers), len(records))
        rows = (SheetLine(where, [record.get(key, "") for key in headers]) for where, record in records.items())
        return cls(SheetLine("the keys", headers), [row for row in rows if row.filled], decimal_mark=".")

    def table(self) -> Table:
        """Returns the rows as a table whose notes name the doubtful ones. Raises UsageError for an unreadable one."""
        if bad := next((row for row in self.rows if row.problem), None):
            raise UsageError(f"{bad.where}: {bad.problem}")
        if not self.header.cells:
            raise UsageError("it has no columns")
        errors = ((row, f"a cell holds the error {cell}") for row in self.rows for cell in row.cells if is_error(cell))
        doubts = _kept((row, row.doubt.why) for row in self.rows if row.doubt) + _kept(errors)
        repeats = "a cell is merged with the one above, and repeats its value"
        notes = self.notes + doubts + _kept((row, repeats) for row in self.rows if row.merged)
        rows = [row.cells for row in self.rows]
        return Table(column_names(self.header.cells), rows, notes, self.decimal_mark, "".join(doubts[:1]))


def check_size(columns: int, rows: int) -> None:
    """Raises UsageError if a file's table would be too large. Call it before short rows are filled up."""
    if columns > MOST_COLUMNS:
        raise UsageError(f"it has {columns:,} columns, and the limit is {MOST_COLUMNS}")
    if columns * rows > MOST_CELLS:
        raise UsageError(f"it has over {MOST_CELLS:,} cells, in {columns:,} columns: split it")


def names_all(cells: Sequence[str], expected: Collection[str]) -> bool:
    """Returns whether the cells hold each of the names, in any letter case and punctuation."""
    return set(map(spelling, expected)) <= set(map(spelling, cells))


def left_out(lines: Sequence[SheetLine], why: str) -> list[str]:
    """Returns notes that quote the first of the lines and list the others."""
    first, rest = lines[:MOST_QUOTED], lines[MOST_QUOTED:]
    notes = [f"{line.where} ({line.shown}) {why}, and is not a row" for line in first]
    return [*notes, f"the same holds for {_listed(rest)}"] if rest else notes


def _kept(cautions: Iterable[tuple[SheetLine, str]]) -> list[str]:
    """Returns a note for each of the first cautions, with the lines that it holds for."""
    lines = defaultdict[str, list[SheetLine]](list)
    for line, caution in cautions:
        lines[caution].append(line)
    return [f"{_listed(each)} (kept): {caution}" for caution, each in islice(lines.items(), MOST_LISTED)]


def _listed(lines: Sequence[SheetLine]) -> str:
    more = f" and {len(lines) - MOST_LISTED:,} more" if len(lines) > MOST_LISTED else ""
    return ", ".join(line.where for line in lines[:MOST_LISTED]) + more
