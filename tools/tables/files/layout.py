"""Finds the header and the rows among the lines of a file, which may also hold a title, units and a total."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import accumulate

from ....core.errors import UsageError
from ....core.names import spelling
from ....core.text import quoted
from ..body import without_remarks, without_totals
from ..lines import REMARK, Line, Sheet, kind_of, left_out
from ..table import check_size, is_missing

HEADER_WITHIN = 50


def names_all(cells: Sequence[str], expected: Collection[str]) -> bool:
    """Whether the cells hold each of the names, in any letter case and punctuation."""
    return set(map(spelling, expected)) <= set(map(spelling, cells))


def lay_out(lines: list[Line], expected: Collection[str] = (), decimal_mark: str = "") -> Sheet:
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
    rows, remarks = without_remarks(header, rows)
    _square(header, rows)
    rows, totals = without_totals(rows, decimal_mark)
    return Sheet(header, rows, notes + remarks + totals, decimal_mark)


def _named_header(lines: list[Line], expected: Collection[str]) -> int:
    for at, line in enumerate(lines[:HEADER_WITHIN]):
        if names_all(line.cells, expected):
            return at
    raise UsageError(
        f"it has no header that names the column{'s' if len(expected) > 1 else ''} {' and '.join(expected)}"
    )


def _likely_header(lines: list[Line]) -> int:
    sample = lines[: 2 * HEADER_WITHIN]
    width = max(len(line.filled) for line in sample)
    usual_length = Counter(len(line.cells) for line in reversed(sample)).most_common(1)[0][0]

    def is_title(line: Line, below: Line) -> bool:
        count, first = len(line.filled), line.filled[0]
        labelled = first.endswith(":") or bool(REMARK.match(first)) or any(map(kind_of, line.filled))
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


def _holds_data(lines: list[Line], at: int) -> bool:
    """Whether a line has a value of the same kind as the one below it. A year may well name a column."""
    below = lines[at + 1].cells if at + 1 < len(lines) else []
    pairs = zip(lines[at].cells, below, strict=False)
    return any(kind_of(cell) == kind_of(lower) != "" for cell, lower in pairs if not re.fullmatch(r"(19|20)\d\d", cell))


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
    if len(rows) < 2 or len(header.cells) < 2 or any(map(kind_of, rows[0].filled)):
        return False
    columns = [at for at, cell in enumerate(rows[0].cells) if not is_missing(cell)]
    below = [{kind_of(cell) for row in rows[1:20] for cell in row.cells[at : at + 1] if cell} for at in columns]
    is_record = rows[0].cells[0] and any(map(is_missing, rows[0].filled))
    return bool(columns) and not is_record and all(kinds == {"number"} for kinds in below)


def _square(header: Line, rows: list[Line]) -> None:
    """Gives each row a cell for each header, and drops the columns that have neither a header nor a value."""
    width = len(header.cells)
    used = sorted({at for line in [header, *rows] for at, cell in enumerate(line.cells[:width]) if cell})
    for line in [header, *rows]:
        if any(line.cells[width:]):
            line.problem = "it has more cells than the header: put quotes around a text that holds the separator"
        if not len(line.cells) == len(used) == width:
            line.cells = [line.cells[at] if at < len(line.cells) else "" for at in used]
