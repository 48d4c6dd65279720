"""Finds the header and the rows among the lines of a file, which may also hold a title, units and a total."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from typing import NamedTuple

from ..errors import UsageError
from ..names import spelling
from ..text import quoted
from ..values.amounts import parse_amount, proven_mark
from ..values.dates import iso_readings
from .table import check_size, is_missing

HEADER_WITHIN = 50
MOST_LISTED = 20
_TOTAL = re.compile(r"(?:(?:grand|page|sub)[ -]?)?(?:totals?|sum|summe|gesamt|totaal|totale|итого|合计|合計)\b:?", re.I)
_REMARK = re.compile(r"#(?!\d)|```")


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


@dataclass
class Sheet:
    """The headers as they are written, and rows with a cell for each."""

    header: Line
    rows: list[Line]
    notes: list[str] = field(default_factory=list)
    decimal_mark: str = ""


def names_all(cells: Sequence[str], expected: Collection[str]) -> bool:
    """Whether the cells hold each of the names, in any letter case and punctuation."""
    return set(map(spelling, expected)) <= set(map(spelling, cells))


def lay_out(lines: list[Line], expected: Collection[str] = (), decimal_mark: str = "") -> Sheet:
    """Returns the table in the lines, none of which is blank. The header is known by `expected`, or by its looks."""
    check_size(len({at for line in lines for at, cell in enumerate(line.cells) if cell}), len(lines))
    at = _named_header(lines, expected) if expected else _likely_header(lines)
    header, rows = lines[at], lines[at + 1 :]
    notes = [_left_out(line, "stands above the header") for line in lines[:at][-3:]]
    is_lower_half = len(set(header.filled)) < len(header.filled) or (header.merged and not expected)
    if at and not header.after_blank and is_lower_half and _groups(lines[at - 1]):
        header.cells = _joined(lines[at - 1].cells, header.cells)
        notes.pop()
    if _continues_header(header, rows):
        lower = rows.pop(0)
        fills_gaps = any(cell and not above for above, cell in zip(header.cells, lower.cells, strict=False))
        if not expected and (fills_gaps or lower.merged):
            header.cells = _joined(header.cells, lower.cells)
        else:
            notes.append(_left_out(lower, "continues the header" if lower.merged else "gives units"))
    if len(header.filled) > 1:
        rows = _without_remarks(header, rows, notes)
    if rows and is_total([row.cells for row in rows]):
        notes.append(_left_out(rows.pop(), "is a total"))
    return Sheet(*_squared(header, rows), notes, decimal_mark)


def listed(lines: Sequence[Line]) -> str:
    """Returns where the lines are, or where the first of many are."""
    more = f" and {len(lines) - MOST_LISTED:,} more" if len(lines) > MOST_LISTED else ""
    return ", ".join(line.where for line in lines[:MOST_LISTED]) + more


def _left_out(line: Line, why: str) -> str:
    return f"{line.where} ({quoted(' '.join(line.filled), 60)}) {why}, and is not a row"


def _named_header(lines: list[Line], expected: Collection[str]) -> int:
    for at, line in enumerate(lines[:HEADER_WITHIN]):
        if names_all(line.cells, expected):
            return at
    raise UsageError(f"it has no header that names the column{'s' * (len(expected) > 1)} {' and '.join(expected)}")


def _likely_header(lines: list[Line]) -> int:
    sample = lines[: 2 * HEADER_WITHIN]
    width = max(len(line.filled) for line in sample)
    usual_length = Counter(len(line.cells) for line in reversed(sample)).most_common(1)[0][0]

    def is_title(line: Line, below: Line) -> bool:
        count, first = len(line.filled), line.filled[0]
        labelled = first.endswith(":") or bool(_REMARK.match(first)) or any(map(_kind, line.filled))
        return count < width and (2 * count <= width or labelled or below.after_blank)

    last = min(len(lines) - 1, HEADER_WITHIN)
    at = next((at for at in range(last) if not is_title(lines[at], lines[at + 1])), last)
    if at and (_holds_data(lines, at) or len(lines[at].filled) <= len(lines[at - 1].filled)):
        # What looked like the last title is a header with gaps, if it has a cell for each column.
        at -= len(lines[at - 1].cells) >= usual_length
    if _holds_data(lines, at):
        shown = quoted(", ".join(lines[at].filled), 80)
        raise UsageError(f"{lines[at].where} holds values ({shown}): add a line above it that names the columns")
    return at


def _kind(cell: str) -> str:
    """Returns what kind of value a cell holds, or "" for words."""
    if iso_readings(cell):
        return "date"
    amount = parse_amount(cell)
    if cell.isdecimal() or (amount and not re.search(r"\d [a-z]+$", cell, re.IGNORECASE)):
        return "number"
    return "address" if re.fullmatch(r"[^@\s]+@[^@\s]+\.\w+|https?://\S+", cell) else ""


def _holds_data(lines: list[Line], at: int) -> bool:
    """Whether a line has a value of the same kind as the one below it. A year may well name a column."""
    below = lines[at + 1].cells if at + 1 < len(lines) else []
    pairs = zip(lines[at].cells, below, strict=False)
    return any(_kind(cell) == _kind(lower) != "" for cell, lower in pairs if not re.fullmatch(r"(19|20)\d\d", cell))


def _groups(line: Line) -> bool:
    return len(line.filled) > 1 or not line.cells[0]


def _joined(upper: list[str], lower: list[str]) -> list[str]:
    """Returns one header from two lines, in which an upper cell also stands over the empty ones to its right."""
    width = max(len(upper), len(lower))
    upper, lower = (cells + [""] * (width - len(cells)) for cells in (upper, lower))
    groups = accumulate(upper, lambda left, cell: cell or left)
    columns = zip(groups, upper, lower, strict=True)
    return [own if cell in ("", own) else f"{group} {cell}".strip() for group, own, cell in columns]


def _continues_header(header: Line, rows: list[Line]) -> bool:
    """Whether the first row is merged with the header, or has only words, and only over columns of numbers."""
    if rows and rows[0].merged and not any(row.merged for row in rows[1:2]):
        return True
    if len(rows) < 2 or len(header.cells) < 2 or any(_kind(cell) or is_missing(cell) for cell in rows[0].filled):
        return False
    columns = [at for at, cell in enumerate(rows[0].cells) if cell]
    below = [{_kind(cell) for row in rows[1:20] for cell in row.cells[at : at + 1] if cell} for at in columns]
    return all(kinds == {"number"} for kinds in below)


def _without_remarks(header: Line, rows: list[Line], notes: list[str]) -> list[Line]:
    """Returns the rows without comments, repeats of the header and a closing line of prose."""
    names, kept = list(map(spelling, header.filled)), []
    for row in rows:
        filled = row.filled
        closing = row is rows[-1] and row.after_blank and len(row.cells) == 1 and len(names) > 2
        if closing or (len(row.cells) == 1 and _REMARK.match(row.cells[0])):
            notes.append(_left_out(row, "is a remark"))
        elif len(filled) != len(names) or spelling(filled[0]) != names[0] or list(map(spelling, filled)) != names:
            kept.append(row)
    return kept


def is_total(rows: Sequence[Sequence[str]]) -> bool:
    """Whether the last row totals the others. A firm may be named Total, so the word alone does not do."""
    last = rows[-1]
    label, *others = [at for at, cell in enumerate(last) if cell] or [0]
    if len(rows) < 2 or not last or not _TOTAL.match(last[label]):
        return False
    if not all(parse_amount(last[at]) for at in others):
        return False
    columns = [[row[at] if at < len(row) else "" for row in rows] for at in range(len(last))]
    has_gap = any(all(column[:-1]) and not column[-1] for column in columns)
    adds_up = any(_adds_up(columns[at]) for at in others)
    return (has_gap or adds_up) if _TOTAL.fullmatch(last[label]) else adds_up and len(rows) > 2


def _adds_up(cells: list[str]) -> bool:
    mark = proven_mark(map(parse_amount, cells)) or "."
    *parts, total = [amount.value for cell in cells if (amount := parse_amount(cell, mark))]
    return sum(parts) == total


def _squared(header: Line, rows: list[Line]) -> tuple[Line, list[Line]]:
    """Gives each row a cell for each header, and drops the columns that have neither a header nor a value."""
    width = len(header.cells)
    used = sorted({at for line in [header, *rows] for at, cell in enumerate(line.cells[:width]) if cell})
    for line in [header, *rows]:
        if any(line.cells[width:]):
            line.problem = "it has more cells than the header: put quotes around a text that holds the separator"
        if not len(line.cells) == len(used) == width:
            line.cells = [line.cells[at] if at < len(line.cells) else "" for at in used]
    return header, rows
