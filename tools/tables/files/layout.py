"""Finds the header and the rows among the lines of a file, which may also hold a title, units and a total."""

import re
from collections import Counter
from collections.abc import Collection
from itertools import accumulate

from ....core.errors import UsageError
from ....core.names import spelling
from ....core.text import quoted
from ....core.values.amounts import parse_amount, proven_mark
from ....core.values.dates import iso_readings
from ..table import is_missing
from ..totals.looks import TOTAL
from ..totals.search import find_totals
from .sheet import HEADER_WITHIN, Doubt, Sheet, SheetLine, check_size, left_out, names_all

SAMPLE = 50
REMEDY = "delete it, or if it is a record, give the rows as a JSON list of objects, which is taken as it is"
REMARK = re.compile(r"#(?!\d)|```")
_WORD_AFTER_NUMBER = re.compile(r"^(-?\d[\d.,]*) ?[^\W\d_]+\.?$")


def lay_out(lines: list[SheetLine], expected: Collection[str] = (), decimal_mark: str = "") -> Sheet:
    """Returns the table in the lines, none of which is blank. The header is known by `expected`, or by its looks."""
    check_size(len({at for line in lines for at, cell in enumerate(line.cells) if cell}), len(lines))
    at = _named_header(lines, expected) if expected else _likely_header(lines)
    header, rows = lines[at], lines[at + 1 :]
    notes = left_out(lines[:at][-3:], "stands above the header")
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
            notes += left_out([lower], "continues the header" if lower.merged else "gives units")
    rows, remarks = _without_remarks(header, rows)
    _square(header, rows)
    rows, totals = _without_totals(rows, decimal_mark)
    return Sheet(header, rows, notes + remarks + totals, decimal_mark)


def _named_header(lines: list[SheetLine], expected: Collection[str]) -> int:
    for at, line in enumerate(lines[:HEADER_WITHIN]):
        if names_all(line.cells, expected):
            return at
    columns = "columns" if len(expected) > 1 else "column"
    raise UsageError(f"it has no header that names the {columns} {' and '.join(expected)}")


def _likely_header(lines: list[SheetLine]) -> int:
    sample = lines[: 2 * HEADER_WITHIN]
    width = max(len(line.filled) for line in sample)
    usual_length = Counter(len(line.cells) for line in reversed(sample)).most_common(1)[0][0]

    def is_title(line: SheetLine, below: SheetLine) -> bool:
        count, first = len(line.filled), line.filled[0]
        labelled = first.endswith(":") or bool(REMARK.match(first)) or any(map(_kind_of, line.filled))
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


def _holds_data(lines: list[SheetLine], at: int) -> bool:
    """Returns whether a line has a value of the same kind as the one below it. A year may well name a column."""
    below = lines[at + 1].cells if at + 1 < len(lines) else []
    pairs = zip(lines[at].cells, below, strict=False)
    return any(
        _kind_of(cell) == _kind_of(lower) != "" for cell, lower in pairs if not re.fullmatch(r"(19|20)\d\d", cell)
    )


def _groups(line: SheetLine) -> bool:
    return len(line.filled) > 1 or not line.cells[0]


def _joined(upper: list[str], lower: list[str]) -> list[str]:
    """Returns one header from two lines, in which an upper cell also stands over the empty ones to its right."""
    width = max(len(upper), len(lower))
    upper, lower = (cells + [""] * (width - len(cells)) for cells in (upper, lower))
    groups = accumulate(upper, lambda left, cell: cell or left)
    columns = zip(groups, upper, lower, strict=True)
    return [own if cell in ("", own) else f"{group} {cell}".strip() for group, own, cell in columns]


def _continues_header(header: SheetLine, rows: list[SheetLine]) -> bool:
    """Returns whether the first row is merged with the header, or has only words, and only over columns of numbers."""
    if rows and rows[0].merged and not any(row.merged for row in rows[1:2]):
        return True
    if len(rows) < 2 or len(header.cells) < 2 or any(map(_kind_of, rows[0].filled)):
        return False
    columns = [at for at, cell in enumerate(rows[0].cells) if not is_missing(cell)]
    below = [{_kind_of(cell) for row in rows[1:20] for cell in row.cells[at : at + 1] if cell} for at in columns]
    is_record = rows[0].cells[0] and any(map(is_missing, rows[0].filled))
    return bool(columns) and not is_record and all(kinds == {"number"} for kinds in below)


def _square(header: SheetLine, rows: list[SheetLine]) -> None:
    """Gives each row a cell for each header, and drops the columns that have neither a header nor a value."""
    width = len(header.cells)
    used = sorted({at for line in [header, *rows] for at, cell in enumerate(line.cells[:width]) if cell})
    for line in [header, *rows]:
        if any(line.cells[width:]):
            line.problem = "it has more cells than the header: put quotes around a text that holds the separator"
        if not len(line.cells) == len(used) == width:
            line.cells = [line.cells[at] if at < len(line.cells) else "" for at in used]


def _without_remarks(header: SheetLine, rows: list[SheetLine]) -> tuple[list[SheetLine], list[str]]:
    """Returns the rows without comments, repeats of the header and a closing line of prose, and notes of that."""
    names, kept, remarks = list(map(spelling, header.filled)), [], []
    for row in rows:
        filled = row.filled
        is_closing = row is rows[-1] and row.after_blank and len(names) > 2
        if len(row.cells) == 1 and len(names) > 1 and (is_closing or REMARK.match(row.cells[0])):
            remarks.append(row)
        elif not len(filled) == len(names) > 1 or spelling(filled[0]) != names[0] or [*map(spelling, filled)] != names:
            kept.append(row)
    return kept, left_out(remarks, "is a remark")


def _without_totals(rows: list[SheetLine], decimal_mark: str) -> tuple[list[SheetLine], list[str]]:
    """Returns the rows without proven totals, and notes of that. One that only may be a total stays, with a doubt."""
    cells = [row.cells for row in rows]
    sample = [cell for row in cells[:SAMPLE] for cell in row]
    mark = proven_mark(map(parse_amount, sample)) or decimal_mark
    marked = [at for at, row in enumerate(rows) if row.marked]
    starts = [at for at, row in enumerate(rows) if row.after_blank]
    totals = find_totals(cells, marked, mark, starts)
    doubtful = {*totals.doubtful, *(at for at in range(1, len(rows)) if _is_called_a_total(rows[at], rows[0]))}
    if any(_WORD_AFTER_NUMBER.match(cell) and not parse_amount(cell) for cell in sample):
        # `12 Stk` is no number, so that a sum of such cells proves nothing, but it is worth a doubt.
        bare = [[_WORD_AFTER_NUMBER.sub(r"\1", cell) for cell in row] for row in cells]
        doubtful.update(*find_totals(bare, marked, mark, starts))
    for row in (rows[at] for at in doubtful):
        row.doubt = row.doubt or Doubt(f"{row.shown} may be a total of other rows", REMEDY)
    proven = {at for at in totals.proven if not rows[at].problem}
    kept = [row for at, row in enumerate(rows) if at not in proven]
    return kept, left_out([rows[at] for at in sorted(proven)], "is a total")


def _is_called_a_total(row: SheetLine, first: SheetLine) -> bool:
    """Returns whether the row says Total, as a firm's name may, and has only figures unlike the first row's."""
    label, *others = row.filled or [""]
    if not (TOTAL.fullmatch(label) and all(cell[0].isdecimal() for cell in others)):
        return False
    pairs = zip(row.cells, first.cells, strict=True)
    return any(usual and not _kind_of(cell) == _kind_of(usual) != "" for cell, usual in pairs if cell != label)


def _kind_of(cell: str) -> str:
    """Returns what kind of value a cell holds, or "" for words."""
    if iso_readings(cell):
        return "date"
    if cell.isdecimal() or (parse_amount(cell) and not re.search(r"\d [a-z]+$", cell, re.IGNORECASE)):
        return "number"
    return "address" if re.fullmatch(r"[^@\s]+@[^@\s]+\.\w+|https?://\S+", cell) else ""
