"""Which of the lines below a header are records, and which are remarks, totals or in doubt."""

import re

from ...core.names import spelling
from ...core.values.amounts import parse_amount, proven_mark
from .lines import REMARK, Doubt, Line, kind_of, left_out
from .looks import TOTAL
from .totals import find_totals

SAMPLE = 50
_WORD_AFTER_NUMBER = re.compile(r"^(-?\d[\d.,]*) ?[^\W\d_]+\.?$")
REMEDY = "delete it, or if it is a record, give the rows as a JSON list of objects, which is taken as it is"


def without_remarks(header: Line, rows: list[Line]) -> tuple[list[Line], list[str]]:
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


def without_totals(rows: list[Line], decimal_mark: str) -> tuple[list[Line], list[str]]:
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


def _is_called_a_total(row: Line, first: Line) -> bool:
    """A firm may be named Total, so the row also has to hold nothing but figures, and unlike those of the first row."""
    label, *others = row.filled or [""]
    if not (TOTAL.fullmatch(label) and all(cell[0].isdecimal() for cell in others)):
        return False
    pairs = zip(row.cells, first.cells, strict=True)
    return any(usual and not kind_of(cell) == kind_of(usual) != "" for cell, usual in pairs if cell != label)
