"""One reading of a list from its first page to its last, and whether its pages join up.

A row that opens a page and was on an earlier one is pinned, was pushed on by a new row, or is merely equal.
"""

import re
from collections import Counter
from copy import copy
from itertools import groupby, pairwise, takewhile
from typing import NamedTuple

from ....core.text import quoted
from ....core.values.amounts import is_currency, parse_amount
from ....core.values.dates import iso_readings
from ...tables.table import Table
from .assembling import assemble
from .pagers import ListPage, change_of_length, has_ended, shortfall, stated_counts
from .pages import ListRow, Pages

MOST_PUSHED = 100
_CODE = re.compile(r"\S*[^\W\d_]\S*\d\S*|#\d+")


class Reading(NamedTuple):
    table: Table
    incomplete: str
    is_unsettled: bool  # another reading may come out better


def judge(pages: Pages, is_table: bool, decimal_mark: str, cut_short: str, dead_end: str, is_second: bool) -> Reading:
    """Returns the reading of the pages.

    `dead_end` says how the last press brought no rows, if it did not simply change nothing.
    """
    pages, carried, shown = copy(pages), _carried_over(pages), pages.rows
    pages.rows = [row for at, row in enumerate(shown) if at not in carried]
    table = assemble(pages, is_table, decimal_mark)
    if carried:
        table.notes.append(f"{len(carried):,} rows were shown again at the top of a later page, and are kept once")
    if cut_short or not pages.around:
        return Reading(table, cut_short, False)
    brought = Counter(row.turn for row in [*pages.rows, *(shown[at] for at in carried)])
    turns = [ListPage(brought[at], texts) for at, texts in enumerate(pages.around)]
    # Totals no longer add up once the list has changed, and are then among its rows.
    flaw = change_of_length(turns, len(carried), slack=2 * len(shown) // 3) or _failed_page(pages.rows, turns, dead_end)
    is_steady = any(len(counts) > 1 and len(set(counts)) == 1 for counts in stated_counts(turns))
    repeats = [] if is_steady else _repeats_at_breaks(pages.rows)
    # Equal rows that two readings both found are two records.
    if repeated := next((new for old, new in repeats if not is_second or old.cells != new.cells), None):
        table.doubt = table.doubt or f"{_text(repeated)} is on two pages, and is kept twice, though it may be one row"
    incomplete = flaw or shortfall(turns, len(shown) - brought.total(), pages.count)
    return Reading(table, incomplete, bool(flaw or repeated or (carried and table.doubt)))


def _failed_page(rows: list[ListRow], turns: list[ListPage], dead_end: str) -> str:
    """Returns how a page stood in the place of one with rows: it had none, or one lone text."""
    lone = [row for row in rows if sum(map(bool, row.cells)) < 2]
    if 0 < len(lone) < len(rows) and all(row.turn and turns[row.turn].rows == 1 for row in lone):
        turn = lone[0].turn
        is_end = turn == len(turns) - 1 and has_ended(turns[:turn])
        return "" if is_end else f"page {turn + 1} shows {_text(lone[0])} in place of rows"
    return "" if has_ended(turns) else dead_end


def _text(row: ListRow) -> str:
    return quoted(" ".join(filter(None, row.cells)), 60)


def _carried_over(pages: Pages) -> set[int]:
    """Returns the rows that a link or an id, which no other two rows share, shows to be an earlier page's again."""
    rows = pages.rows
    starts = [at for at, (above, row) in enumerate(pairwise(rows), 1) if row.turn != above.turn]
    leading = next((at for at, cell in enumerate(rows[0].cells) if cell), 0) if rows else 0
    for slot, key in pages.slots.items() if starts else ():
        first = {row.at(key): row for row in reversed(rows)}

        def was_shown(at: int, first: dict[str, ListRow] = first, key: int = key) -> bool:
            earliest = first[rows[at].at(key)]
            return earliest.turn != rows[at].turn and _is_same(earliest, rows[at])

        again = {at for start in starts for at in takewhile(was_shown, range(start, len(rows)))}
        is_unique = again and "" not in first and len(first) + len(again) == len(rows)
        if is_unique and (slot.kind == "link" or all(_is_id(cell, key == leading) for cell in first)):
            return again
    return set()


def _repeats_at_breaks(rows: list[ListRow]) -> list[tuple[ListRow, ListRow]]:
    """Returns each row that opens a page and is like one of the page before, with that one."""
    pages = [list(page) for _, page in groupby(rows, lambda row: row.turn)]
    pairs = ((old, new) for before, page in pairwise(pages) for old in before[-MOST_PUSHED:] for new in page[:2])
    return [(old, new) for old, new in pairs if _is_same(old, new)]


def _is_same(one: ListRow, other: ListRow) -> bool:
    """Returns whether two rows are equal, but for cells that tell an age or the like, and hold no amount or date."""
    pairs = ((one.at(at), other.at(at)) for at in range(max(len(one.cells), len(other.cells))))
    return all(old == new or (re.search(r"\d", old + new) and _drifts(old) and _drifts(new)) for old, new in pairs)


def _drifts(cell: str) -> bool:
    amount = parse_amount(cell)
    is_figure = amount and (not amount.unit or is_currency(amount.unit))
    return bool(cell) and not (is_figure or iso_readings(cell) or _CODE.fullmatch(cell))


def _is_id(cell: str, is_leading: bool) -> bool:
    """Returns whether a cell is a code. Plain digits may as well be an amount, unless they open the row."""
    if cell.isdecimal():
        return is_leading
    return bool(_CODE.fullmatch(cell)) and not (parse_amount(cell) or iso_readings(cell))
