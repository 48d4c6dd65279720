"""Which rows of a table are totals of other rows, by their arithmetic and their look, in any language and position.

A row's look is its markup, and which of the cells that others fill it leaves empty. Rows that share an unusual look
are totals if they add up. Rows that look like any other have only arithmetic, so far more of that is asked of them.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import accumulate
from math import gcd, inf, log
from operator import itemgetter
from typing import NamedTuple

from ..values.amounts import parse_amount, proven_mark
from .sums import Run, best_tiling, fits, log_odds, runs_beside

USUAL_SHARE = 0.3  # of the rows, since subtotals of small groups may outnumber the others
MOST_LOOKS = 6
SAMPLE = 300
# The odds against chance that prove totals which look like any row, and that cast doubt on one among the rows.
PROVING_ODDS, DOUBTING_ODDS = 16, 12
# It only ever raises a doubt.
_NAMED = re.compile(
    r"\W*(?:(?:grand|page|sub)[ -]?)?(?:totals?|sum|summe|gesamt|totaal|totale|итого|合计|合計)\W*", re.I
)


class Totals(NamedTuple):
    """Positions among the rows."""

    proven: list[int]  # to be left out, with a note
    doubtful: list[int]  # to be kept, with a doubt


class Look(NamedTuple):
    marked: bool
    gaps: tuple[int, ...]  # the columns in which it lacks the text, or the digits, that other rows have


def find_totals(
    rows: Sequence[Sequence[str]], marked: Collection[int] = (), decimal_mark: str = "", starts: Collection[int] = ()
) -> Totals:
    """Returns the rows that are totals, and those that may be. Rows may differ in length, and the header is not one.

    `marked` has the positions of rows that their markup sets apart, such as bold ones or those with a SUM formula.
    `starts` has the positions at which a page or a group is known to begin.
    """
    search = _Search(rows, set(marked), decimal_mark or ".", starts)
    while search.columns and (search.take_a_look() or search.take_a_tiling()):
        pass
    return Totals(sorted(search.proven), sorted(set(search.doubts()) - search.proven - search.confirmed))


def _values(cells: Sequence[str], decimal_mark: str) -> list[int]:
    """Returns the cells as multiples of their last decimal place, with 0 for no number, or nothing if they are text."""
    sample = [parse_amount(cell) for cell in cells[:: len(cells) // SAMPLE + 1]]
    if not any(sample):
        return []
    decimal_mark = proven_mark(sample) or decimal_mark
    amounts = {cell: amount.value for cell in set(cells) if (amount := parse_amount(cell, decimal_mark))}
    # A spreadsheet's own sums have the noise of binary fractions beyond the sixth place.
    places = min(6, max((-int(value.as_tuple().exponent) for value in amounts.values()), default=0))
    values = {cell: round(value.scaleb(max(places, 0))) for cell, value in amounts.items()}
    return [values.get(cell, 0) for cell in cells]


def _gaps(cells: Sequence[str]) -> list[bool]:
    kinds = {cell: 2 if re.search(r"\d", cell) else 1 if re.search(r"\w", cell) else 0 for cell in set(cells)}
    usual = sorted(map(kinds.__getitem__, cells))[int(len(cells) * (1 - USUAL_SHARE))]
    return [kinds[cell] < usual for cell in cells]


class _Search:
    def __init__(self, rows: Sequence[Sequence[str]], marked: set[int], mark: str, starts: Collection[int]) -> None:
        width, self.length = max(map(len, rows), default=0), len(rows)
        self.cells = [[row[at] if at < len(row) else "" for row in rows] for at in range(width)]
        self.columns = {at: values for at, cells in enumerate(self.cells) if any(values := _values(cells, mark))}
        self.proven, self.suspects = set[int](), set[int]()
        self.confirmed = set[int]()  # as records, by a total that counts them
        looks = defaultdict[Look, list[int]](list)
        for at, gaps in enumerate(zip(*map(_gaps, self.cells), strict=True) if self.columns else ()):
            looks[Look(at in marked, tuple(column for column, gap in enumerate(gaps) if gap))].append(at)
        self.odd = {at: look for look, each in looks.items() if any(look) and len(each) < len(rows) for at in each}
        headings = [at for at in self.odd if not any(values[at] for values in self.columns.values())]
        self.edges = {0, len(rows), *starts, *headings}
        numbers = [int(cell) for cell in self.cells[0] if cell.isdecimal() and len(cell) < 20] if width else []
        is_numbered = numbers in (rising := sorted(set(numbers)), rising[::-1]) and 2 * len(numbers) > len(rows)
        self.measures = [column for column in self.columns if column or not is_numbered]
        self.looks: dict[Look, set[int]] = {}
        for look in sorted(set(self.odd.values()), key=lambda look: (look.marked, len(look.gaps), look), reverse=True):
            members = {
                at for at in looks[look] if any(parse_amount(self.cells[column][at]) for column in self.measures)
            }
            if members and len(self.looks) < MOST_LOOKS:
                self.looks[look] = members

    def _leave_out(self, totals: dict[int, Run]) -> bool:
        self.proven.update(totals)
        reached = 0
        for run in sorted(run for run in totals.values() if run.parts > 1 or len(totals) > 2):
            self.confirmed.update(at for at in range(max(run.start, reached), run.stop) if at not in self.suspects)
            reached = max(reached, run.stop)
        return True

    def _parts(self, column: int, totals: Collection[int] = ()) -> list[int]:
        parts = self.columns[column].copy()
        for at in (*self.proven, *totals):
            parts[at] = 0
        return parts

    def _bounds(self, totals: Collection[int]) -> set[int]:
        """Returns where a group may begin or end: at an edge, at a total, or beyond the odd rows next to those."""
        bounds = {*self.edges, *self.proven, *totals}
        for step, ahead in ((1, 0), (-1, -1)):
            for bound in sorted(bounds)[::step]:
                while (bound + ahead in self.odd or bound + ahead in self.proven) and bound + step not in bounds:
                    bounds.add(bound := bound + step)
        return bounds

    def _is_record(self, at: int, adding: Collection[int]) -> bool:
        """Whether a row has, outside the columns that add up, a date or an id like that of a row beside it."""
        for column, cells in enumerate(self.cells):
            own, *around = (re.sub(r"\d+", "0", each) for each in [cells[at], *cells[max(at - 1, 0) : at + 2]])
            if column not in adding and "0" in own and around.count(own) > 1:
                return True
        return False

    def _labels(self, at: int) -> list[str]:
        return [cells[at] for column, cells in enumerate(self.cells) if cells[at] and not self._number(column, at)]

    def _number(self, column: int, at: int) -> bool:
        return column in self.columns and bool(self.columns[column][at])

    def take_a_look(self) -> bool:
        """Leaves out the rows of one look that add up, if most of that look do. Returns whether there is one."""
        for look, rows in self.looks.items():
            if rows & self.confirmed or not (members := rows - self.proven):
                continue
            bounds = self._bounds(members)
            odds, is_whole, runs = max((self._runs(each, members, bounds) for each in self.measures), key=itemgetter(0))
            records = {at for at in runs if self._is_record(at, self.measures)}
            # Any two rows may be equal, and any list may count 1, 2, 3.
            sums = {at for at, run in runs.items() if (run.parts > 1 and run.size > 3) or (run.size and all(look))}
            is_rare = odds > log(PROVING_ODDS)
            if sums <= records:
                is_proven = len(sums) > 1 and is_rare
            else:  # One empty cell is common in a record too.
                agreed = 2 * sum(self._adds_up(column, runs) for column in self.measures) > len(self.measures)
                is_proven = is_rare or all(look) or len(look.gaps) > 1 or (agreed and (look.marked or is_whole))
                runs = {at: run for at, run in runs.items() if at not in records}
            if is_proven and 2 * len(runs) > len(members):
                self.suspects |= members
                return self._leave_out(runs)
            if 4 * len(sums) >= len(members):
                self.suspects |= sums if is_rare else sums - records
        return False

    def _runs(self, column: int, members: set[int], bounds: set[int]) -> tuple[float, bool, dict[int, Run]]:
        """Returns the log odds of the members that add up in a column, whether they count every row, and their runs."""
        parts = self._parts(column, members)
        totals = {at: self.columns[column][at] for at in members if self.cells[column][at]}
        runs = dict(runs_beside(totals, parts, bounds))
        is_whole = sum(run.parts for run in runs.values()) >= sum(map(bool, parts))
        return log_odds(runs.values(), gcd(*parts) or 1) if runs else -inf, is_whole, runs

    def take_a_tiling(self) -> bool:
        """Leaves out totals that account for all other rows, unless chance may do that. Returns whether it did."""
        for column in self.measures:
            if not (totals := best_tiling(self._parts(column))) or self.confirmed.intersection(totals):
                continue
            parts = self._parts(column, totals)
            unit, count = gcd(*parts), sum(map(bool, parts))
            adding = [other for other in self.columns if other == column or self._adds_up(other, totals)]
            has_records = any(self._is_record(at, adding) for at in totals)
            if (odds := log_odds(totals.values(), unit)) >= log(PROVING_ODDS):
                self.suspects.update(totals)
                # Chance has many more ways where numbers cancel, or no grand total ties the groups together.
                leeway = (min(parts) < 0 < max(parts)) + all(run.parts < count for run in totals.values())
                amid = len(totals) == 1 and all(map(any, (parts[: min(totals)], parts[min(totals) :])))
                if count > 2 and odds >= (1 + leeway) * log(PROVING_ODDS) and not (has_records or amid):
                    return self._leave_out(totals)
            elif not has_records:
                # Values that count up, as 10, 20 and 30 do, are far more common than such a total.
                likely = (at for at, run in totals.items() if run.odds(unit) > 3 or (run.parts > 1 and count > 2))
                self.suspects.update(at for at in likely if len(self._labels(at)) < 2)
                self.suspects.update(at for at in totals if self._is_named(at))
        return False

    def _adds_up(self, column: int, totals: dict[int, Run]) -> bool:
        sums, values = [0, *accumulate(self._parts(column, totals))], self.columns[column]
        return all(
            fits(values[at], sums[run.stop] - sums[run.start], run.parts) for at, run in totals.items() if values[at]
        )

    def _is_named(self, at: int) -> bool:
        return any(map(_NAMED.fullmatch, self._labels(at)))

    def doubts(self) -> Iterator[int]:
        """Yields the rows that have the look of a total or its arithmetic, and not both."""
        yield from self.suspects
        for column in self.measures:
            values = self.columns[column]
            usual = [abs(value) for value in self._parts(column, self.odd) if value]
            largest, whole, count = max(usual, default=0), sum(usual), len(usual)
            for at, look in self.odd.items():
                size = abs(values[at])
                stands_out = count > 1 and size > 9 and (size > 1.5 * largest or abs(size * count - whole) <= count / 2)
                if size and (all(look) or stands_out or self._is_named(at)) and not self._is_record(at, self.measures):
                    yield at
            yield from self._lone_sums(column)
            if self.proven and (written := sum(values)):  # A row may be the total of all, those left out included.
                yield from (at for at, value in enumerate(values) if 2 * value == written)

    def _lone_sums(self, column: int) -> Iterator[int]:
        parts = self._parts(column)
        unit, edges = gcd(*parts), self._bounds(()) | {1, self.length - 1}
        numbers = {at: value for at, value in enumerate(parts) if value and at not in self.confirmed}
        for at, run in runs_beside(numbers, parts, range(self.length + 1)):
            from_edge = (run.start if run.start < at else run.stop) in edges and len(self._labels(at)) < 2
            # A long list gives chance many tries, and a long run makes a large sum no rarer.
            is_rare = run.parts > 1 and run.size / unit / run.parts >= 200 * self.length
            is_likely = from_edge and run.odds(unit) >= DOUBTING_ODDS * (len(edges) - 3)
            if (is_rare or is_likely) and not self._is_record(at, self._adding_beside(at, run)):
                yield at

    def _adding_beside(self, at: int, run: Run) -> list[int]:
        sums = {column: sum(values[run.start : run.stop]) for column, values in self.columns.items()}
        return [column for column, exact in sums.items() if fits(self.columns[column][at], exact, run.parts)]
