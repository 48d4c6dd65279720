"""The lines of a file that holds a table, and the notes that say which of them are not rows."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ...core.text import quoted
from ...core.values.amounts import parse_amount
from ...core.values.dates import iso_readings

MOST_QUOTED, MOST_LISTED = 5, 20
REMARK = re.compile(r"#(?!\d)|```")


class Doubt(NamedTuple):
    """Why a line may not be the record that it seems, and how its owner can settle that."""

    why: str
    remedy: str


@dataclass(slots=True)
class Line:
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

    header: Line
    rows: list[Line]
    notes: list[str] = field(default_factory=list)
    decimal_mark: str = ""


def kind_of(cell: str) -> str:
    """Returns what kind of value a cell holds, or "" for words."""
    if iso_readings(cell):
        return "date"
    amount = parse_amount(cell)
    if cell.isdecimal() or (amount and not re.search(r"\d [a-z]+$", cell, re.IGNORECASE)):
        return "number"
    return "address" if re.fullmatch(r"[^@\s]+@[^@\s]+\.\w+|https?://\S+", cell) else ""


def listed(lines: Sequence[Line]) -> str:
    """Returns where the lines are, or where the first of many are."""
    more = f" and {len(lines) - MOST_LISTED:,} more" if len(lines) > MOST_LISTED else ""
    return ", ".join(line.where for line in lines[:MOST_LISTED]) + more


def left_out(lines: Sequence[Line], why: str) -> list[str]:
    """Returns notes that quote the first of the lines and list the others."""
    first, rest = lines[:MOST_QUOTED], lines[MOST_QUOTED:]
    notes = [f"{line.where} ({line.shown}) {why}, and is not a row" for line in first]
    return [*notes, f"the same holds for {listed(rest)}"] if rest else notes
