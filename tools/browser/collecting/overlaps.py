"""Rows that open a page and were on an earlier one: they are pinned, pushed on by a new row, or merely equal."""

import re
from collections.abc import Sequence
from itertools import groupby, pairwise, takewhile

from ....core.values.amounts import is_currency, parse_amount
from ....core.values.dates import iso_readings
from .pages import Pages, Row

MOST_PUSHED = 100
_CODE = re.compile(r"\S*[^\W\d_]\S*\d\S*|#\d+")


def carried_over(pages: Pages) -> set[int]:
    """Returns the rows that a link or an id, which no other two rows share, shows to be an earlier page's again."""
    rows = pages.rows
    starts = [at for at, (above, row) in enumerate(pairwise(rows), 1) if row.turn != above.turn]
    leading = next((at for at, cell in enumerate(rows[0].cells) if cell), 0) if rows else 0
    for slot, key in pages.slots.items() if starts else ():
        first = {row.at(key): row for row in reversed(rows)}

        def was_shown(at: int, first: dict[str, Row] = first, key: int = key) -> bool:
            earliest = first[rows[at].at(key)]
            return earliest.turn != rows[at].turn and _is_same(earliest, rows[at])

        again = {at for start in starts for at in takewhile(was_shown, range(start, len(rows)))}
        is_unique = again and "" not in first and len(first) + len(again) == len(rows)
        if is_unique and (slot.kind == "link" or all(_is_id(cell, key == leading) for cell in first)):
            return again
    return set()


def repeats_at_breaks(rows: Sequence[Row]) -> list[tuple[Row, Row]]:
    """Returns each row that opens a page and is like one of the page before, with that one."""
    pages = [list(page) for _, page in groupby(rows, lambda row: row.turn)]
    pairs = ((old, new) for before, page in pairwise(pages) for old in before[-MOST_PUSHED:] for new in page[:2])
    return [(old, new) for old, new in pairs if _is_same(old, new)]


def _is_same(one: Row, other: Row) -> bool:
    """Whether two rows are equal, but for cells that tell an age or the like, and hold no amount or date."""
    pairs = ((one.at(at), other.at(at)) for at in range(max(len(one.cells), len(other.cells))))
    return all(old == new or (re.search(r"\d", old + new) and _drifts(old) and _drifts(new)) for old, new in pairs)


def _drifts(cell: str) -> bool:
    amount = parse_amount(cell)
    return bool(cell) and not (
        iso_readings(cell) or _CODE.fullmatch(cell) or (amount and (not amount.unit or is_currency(amount.unit)))
    )


def _is_id(cell: str, is_leading: bool) -> bool:
    """Whether a cell is a code. Plain digits may as well be an amount, unless they open the row."""
    return (
        is_leading
        if cell.isdecimal()
        else bool(_CODE.fullmatch(cell)) and not (parse_amount(cell) or iso_readings(cell))
    )
