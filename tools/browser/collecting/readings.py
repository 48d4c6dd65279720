"""One reading of a list from its first page to its last, and whether its pages join up."""

from collections import Counter
from copy import copy
from typing import NamedTuple

from ....core.text import quoted
from ...tables.table import Table
from .assembling import assemble
from .overlaps import carried_over, repeats_at_breaks
from .pagers import Turn, change_of_length, has_ended, shortfall, stated_counts
from .pages import Pages, Row


class Reading(NamedTuple):
    table: Table
    incomplete: str
    is_unsettled: bool  # another reading may come out better


def judge(pages: Pages, is_table: bool, decimal_mark: str, cut_short: str, dead_end: str, is_second: bool) -> Reading:
    """Returns the reading of the pages.

    `dead_end` says how the last press brought no rows, if it did not simply change nothing.
    """
    pages, carried, shown = copy(pages), carried_over(pages), pages.rows
    pages.rows = [row for at, row in enumerate(shown) if at not in carried]
    table = assemble(pages, is_table, decimal_mark)
    if carried:
        table.notes.append(f"{len(carried):,} rows were shown again at the top of a later page, and are kept once")
    if cut_short or not pages.around:
        return Reading(table, cut_short, False)
    brought = Counter(row.turn for row in [*pages.rows, *(shown[at] for at in carried)])
    turns = [Turn(brought[at], texts) for at, texts in enumerate(pages.around)]
    # Totals no longer add up once the list has changed, and are then among its rows.
    flaw = change_of_length(turns, len(carried), slack=2 * len(shown) // 3) or _failed_page(pages.rows, turns, dead_end)
    is_steady = any(len(counts) > 1 and len(set(counts)) == 1 for counts in stated_counts(turns))
    repeats = [] if is_steady else repeats_at_breaks(pages.rows)
    # Equal rows that two readings both found are two records.
    if repeated := next((new for old, new in repeats if not is_second or old.cells != new.cells), None):
        table.doubt = table.doubt or f"{_text(repeated)} is on two pages, and is kept twice, though it may be one row"
    incomplete = flaw or shortfall(turns, len(shown) - brought.total(), pages.count)
    return Reading(table, incomplete, bool(flaw or repeated or (carried and table.doubt)))


def _failed_page(rows: list[Row], turns: list[Turn], dead_end: str) -> str:
    """Returns how a page stood in the place of one with rows: it had none, or one lone text."""
    lone = [row for row in rows if sum(map(bool, row.cells)) < 2]
    if 0 < len(lone) < len(rows) and all(row.turn and turns[row.turn].rows == 1 for row in lone):
        turn = lone[0].turn
        is_end = turn == len(turns) - 1 and has_ended(turns[:turn])
        return "" if is_end else f"page {turn + 1} shows {_text(lone[0])} in place of rows"
    return "" if has_ended(turns) else dead_end


def _text(row: Row) -> str:
    return quoted(" ".join(filter(None, row.cells)), 60)
