"""Finds the numbers in a column that are sums of others. A column is a list of integers, with 0 for no number."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from heapq import heappop, heappush
from itertools import accumulate
from math import gcd, inf, log
from typing import NamedTuple

LEVELS = 3  # of subtotals within subtotals
MOST_READINGS = 6  # that are followed on from one row
HOPELESS = 20  # the cost of a reading whose totals are mostly no more than equal rows
FREEDOM = 3  # about how many rows could have ended each group
ROUNDING = (0, 1, -1, 2, -2)  # by how much a sum of exact amounts differs from that of their rounded cells


class Addends(NamedTuple):
    """The rows that a number is the sum of."""

    start: int
    stop: int
    parts: int  # how many of them have a number
    size: int  # of the sum, without its sign

    def odds(self, unit: int, largest: float = inf) -> float:
        """Returns roughly the odds against a record being that sum, where all are multiples of `unit` up to `largest`.

        Any two rows may be equal, and any list may count 1, 2, 3.
        """
        return self.size / unit * max(1, self.size / largest) ** 2 if self.parts > 1 and self.size > 3 else 1


def runs_beside(totals: Mapping[int, int], parts: list[int], bounds: Iterable[int]) -> Iterator[tuple[int, Addends]]:
    """Yields each total that is the sum of all parts, or of those between it and a bound above or below it."""
    sums, counts = [0, *accumulate(parts)], [0, *accumulate(map(bool, parts))]
    bounds_by_sum = defaultdict[int, list[int]](list)
    for bound in sorted(bounds):
        bounds_by_sum[sums[bound]].append(bound)
    for at, total in totals.items():
        spans = [(0, len(parts))] if not parts[at] else []
        for near in (total + off for off in ROUNDING if 1000 * abs(off) <= abs(total)):
            if (above := bounds_by_sum.get(sums[at] - near)) and above[0] < at:
                spans.append((above[bisect_right(above, at - 1) - 1], at))
            if (below := bounds_by_sum.get(sums[at + 1] + near)) and below[-1] > at + 1:
                spans.append((at + 1, below[bisect_right(below, at + 1)]))
        runs = [Addends(start, stop, counts[stop] - counts[start], abs(total)) for start, stop in spans]
        fitting = [run for run in runs if run.parts and fits(total, sums[run.stop] - sums[run.start], run.parts)]
        if fitting:
            yield at, max(fitting, key=lambda run: run.parts)


def fits(total: int, exact: int, parts: int) -> bool:
    """Returns whether a number is a sum of that many parts, but for their rounding."""
    return abs(total - exact) <= min(parts // 2, abs(total) // 1000)


def tilings(values: list[int]) -> list[dict[int, Addends]]:
    """Returns ways to read some numbers as totals that between them account for every other number."""
    filled = [at for at, value in enumerate(values) if value]
    if len(filled) < 3:
        return []
    unit, whole, found = gcd(*values), sum(values), []
    for value, copies in Counter(filter(None, values)).items():  # Each page may show the grand total.
        if (rest := len(filled) - copies) and fits(value, whole - copies * value, rest):
            found.append({at: Addends(0, len(values), rest, abs(value)) for at in filled if values[at] == value})
    # Subtotals stand below their rows or above them, and the grand total may be at the other end.
    for order in (filled, filled[::-1]):
        for first, *others in ([None, *order], order):
            for totals in _closing_totals([values[at] for at in others], unit):
                tiling = {}
                for end, start, parts in totals:
                    low, high = sorted((others[start], others[end]))
                    tiling[others[end]] = Addends(low, high + 1, parts, abs(values[others[end]]))
                if first is None:
                    found.append(tiling)
                elif sum(parts := [values[at] for at in others if at not in tiling]) == values[first]:
                    found.append(tiling | {first: Addends(0, len(values), len(parts), abs(values[first]))})
    return found


class _Reading(NamedTuple):
    """One way to read a column down to a total."""

    cost: float
    opened: tuple[tuple[int, int, int], ...]  # for each level, the start, sum and count of what has no total yet
    totals: tuple  # the last one, and the same pair for those before it


def _closing_totals(values: list[int], unit: int) -> list[list[tuple[int, int, int]]]:
    """Returns the best readings in which each total follows its rows, and the last number is one.

    It leaps from one total to the next that would add up, so a column without any costs one pass.
    """
    sums = [0, *accumulate(values)]
    ends = defaultdict[int, list[int]](list)
    for at, value in enumerate(values):
        ends[sums[at] - value].append(at)
    readings, queue = {0: [_Reading(0, ((0, 0, 0),) * (LEVELS + 1), ())]}, [0]
    while queue and (at := heappop(queue)) < len(values):
        for cost, opened, totals in sorted(readings.pop(at), key=lambda each: each.cost)[:MOST_READINGS]:
            for level, (start, carried, count) in enumerate(opened if cost < HOPELESS else ()):
                fitting = ends.get(sums[at] - carried, []) if not level or opened[level - 1][0] != start else []
                for end in fitting[(first := bisect_right(fitting, at - 1)) : first + 3]:
                    run = Addends(start, end, count + end - at, abs(values[end]))
                    grown = [(begin, so_far + sums[end] - sums[at], rows + end - at) for begin, so_far, rows in opened]
                    closed = min(level + 1, LEVELS)  # The outermost level is the whole column, for running totals.
                    after = (*[(end + 1, 0, 0)] * closed, *grown[closed:])
                    if end + 1 not in readings:
                        heappush(queue, end + 1)
                    repeats = totals and totals[0] == (end - 1, start, run.parts)
                    gain = log((1 if repeats else run.odds(unit)) / FREEDOM)
                    reading = _Reading(cost - gain, after, ((end, start, run.parts), totals))
                    readings.setdefault(end + 1, []).append(reading)
    best = sorted(readings.get(len(values), []), key=lambda each: each.cost)[:MOST_READINGS]
    return [list(_unchained(each.totals)) for each in best]


def _unchained(totals: tuple) -> Iterator[tuple[int, int, int]]:
    """Yields the position, start and parts of each total."""
    while totals:
        last, totals = totals
        yield last
