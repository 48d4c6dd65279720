"""Which rows of a table are totals of other rows, in any language and position.

A claim says that some rows are the sums of others. It is weighed as the odds against records doing that by chance.
Long odds prove it, and rows that are set apart by markup or empty cells need less. Short odds raise a doubt.
"""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from heapq import nlargest
from itertools import accumulate
from math import gcd, log
from typing import NamedTuple

from .looks import SAMPLE, TableRows, shape_of
from .sums import Addends, fits, runs_beside, tilings

MOST_LOOKS, MOST_LONE_SUMS, MANY_PARTS = 6, 100, 4
# Each weight is the logarithm of odds, so that weights add up.
DOUBT, PROOF = log(7), log(10_000)
MARKUP = log(3000)  # toward the proof, if the rows are marked
GAPS = (0, log(100), log(500))  # the same, if they have no rare gap, one, or more
OWN_ID = log(1000)  # against rows that have a date, an id or an e-mail address
HINT, SIGN = log(3), log(30)  # for weaker and stronger evidence of any other kind

Claim = dict[int, Addends]  # the position of each total, and the rows that it is the sum of


class Totals(NamedTuple):
    """Positions among the rows."""

    proven: list[int]  # to be left out, with a note
    doubtful: list[int]  # to be kept, with a doubt


def find_totals(
    rows: Sequence[Sequence[str]], marked: Collection[int] = (), decimal_mark: str = "", starts: Collection[int] = ()
) -> Totals:
    """Returns the rows that are totals, and those that may be. Rows may differ in length, and the header is not one.

    `marked` has the positions of rows that their markup sets apart, such as bold ones or those with a SUM formula.
    `starts` has the positions at which a page or a group is known to begin.
    """
    search = _Search(TableRows(rows, set(marked), decimal_mark or ".", starts))
    while search.rows.measures and (search.take_a_look() or search.take_a_tiling()):
        pass
    return Totals(sorted(search.proven), sorted(set(search.doubts()) - search.proven - search.confirmed))


def _distinct(claim: Claim, parts: list[int]) -> Collection[Addends]:
    """Returns the claim's runs, with only one of those that add up the same rows."""
    counts = [0, *accumulate(map(bool, parts))]
    return {(counts[run.start], run.parts): run for run in claim.values()}.values()


class _Search:
    def __init__(self, rows: TableRows) -> None:
        self.rows = rows
        self.proven, self.suspects = set[int](), set[int]()
        self.confirmed = set[int]()  # as records, by a total that counts them

    def take_a_look(self) -> bool:
        """Tries the claim that the rows of one look are totals, if most of them add up. Returns whether one held."""
        looks = nlargest(MOST_LOOKS, self.rows.alike, key=lambda look: (look.marked, len(look.gaps), look))
        for rows in [*map(self.rows.alike.__getitem__, looks), self.rows.namesakes()]:
            if rows & self.confirmed or not (members := rows - self.proven):
                continue
            bounds = self._bounds(members)
            for column, values in self.rows.measures.items():
                totals = {at: values[at] for at in members if self.rows.cells[column][at]}
                claim = dict(runs_beside(totals, self._parts(column, members), bounds))
                if len(claim) < len(members):  # Some of them may be records, and any two rows may be equal.
                    claim = {at: run for at, run in claim.items() if run.parts > 1 or all(self.rows.looks[at])}
                missing, sums = len(members) - len(claim), len(set(claim.values()))
                if missing <= 3 * len(claim) and self._take(claim, column, SIGN * missing / sums, members):
                    return True
        return False

    def take_a_tiling(self) -> bool:
        """Tries the claims that some rows, whatever their look, account for all others. Returns whether one held."""
        for column in self.rows.measures:
            claims = [claim for claim in tilings(self._parts(column)) if not self.confirmed.intersection(claim)]
            leeways = [self._leeway(claim, column) for claim in claims]
            odds = [self._odds(claim, column, claim) - leeway for claim, leeway in zip(claims, leeways, strict=True)]
            if claims and self._take(claims[best := odds.index(max(odds))], column, leeways[best], set(claims[best])):
                return True
        return False

    def _leeway(self, claim: Claim, column: int) -> float:
        """Returns the weight of the freedom to end groups anywhere, which a grand total of the groups takes away."""
        parts = self._parts(column, claim)
        count = sum(map(bool, parts))
        groups = [run for run in _distinct(claim, parts) if 1 < run.parts < count]
        equal = sum(run.parts < count for run in claim.values()) - len(groups)  # to the row before them
        if min(parts) < 0 < max(parts):  # Where numbers cancel, chance has a new try at each row.
            return sum(HINT + log(run.parts) for run in groups) + 2 * HINT * equal
        grouped = {at for run in groups for at in range(run.start, run.stop) if parts[at]}
        is_tied = not equal and len(groups) < len(claim) and len(grouped) == count
        return HINT * (-2 * len(groups) if is_tied else len(groups) + 2 * equal)

    def _take(self, claim: Claim, column: int, leeway: float, members: set[int]) -> bool:
        """Leaves out the totals if the claim is proven, and doubts them if it is likely. Returns whether it is proven.

        `members` are the rows that look like them, and `leeway` is what their choice takes off the odds.
        """
        apart, likeness = self._apart(claim), self._likeness(claim)
        odds = self._odds(claim, column, members) - leeway
        has_sum = any(run.parts > 1 for run in claim.values())
        is_slight = len(claim) == 1 and (self.rows.has_id(min(claim)) or (not apart and claim[min(claim)].parts < 3))
        if odds + apart - max(likeness, 0) >= PROOF and 2 * len(claim) > len(members) and not is_slight:
            self.suspects |= members
            self._leave_out(claim)
            return True
        if has_sum and odds - likeness + min(apart, HINT) >= DOUBT:
            self.suspects.update(claim)
        self.suspects.update(at for at in claim if self.rows.is_named(at) and not self.rows.has_id(at))
        return False

    def _leave_out(self, claim: Claim) -> None:
        self.proven.update(claim)
        reached = 0
        for run in sorted(run for run in claim.values() if run.parts > 1 or len(claim) > 2):
            self.confirmed.update(at for at in range(max(run.start, reached), run.stop) if at not in self.suspects)
            reached = max(reached, run.stop)

    def _odds(self, claim: Claim, column: int, members: Collection[int]) -> float:
        """Returns the weight of the claim's sums, of its place in the table, and of the other cells in its rows."""
        parts = self._parts(column, members)
        unit, largest, count = gcd(*parts) or 1, max(map(abs, parts)) or 1, sum(map(bool, parts))
        odds = sum(log(run.odds(unit, largest)) for run in _distinct(claim, parts))
        agreeing = [self._adds_up(other, claim) for other in self.rows.measures if other != column]
        odds += SIGN * agreeing.count(True) - (HINT if self._apart(claim) else SIGN) * agreeing.count(False)
        if all(map(self.rows.has_id, claim)):
            odds -= OWN_ID
        if not all(self.rows.looks[at].marked for at in claim):
            if len({run.start < at for at, run in claim.items() if 1 < run.parts < count}) > 1:
                odds -= SIGN  # Subtotals stand all above their rows, or all below.
            if sum(run.parts for run in claim.values()) < count:
                odds -= SIGN  # A total is rarely one of only some rows.
            elif len(claim) == 1 and any(parts[min(claim) :]):
                odds -= 2 * SIGN if any(parts[: min(claim)]) else HINT  # It stands amid its rows, or above them.
        return odds

    def _adds_up(self, column: int, claim: Claim) -> bool | None:
        """Returns whether the claim holds in another column too, or None if it has no sum of several rows there."""
        sums, values = [0, *accumulate(self._parts(column, claim))], self.rows.measures[column]
        filled = [(values[at], run) for at, run in claim.items() if values[at] and run.parts > 1]
        fitting = [fits(value, sums[run.stop] - sums[run.start], run.parts) for value, run in filled]
        return all(fitting) if fitting else None

    def _apart(self, rows: Collection[int]) -> float:
        """Returns the weight of the rows' markup, and of the gaps that they all have and few others do."""
        looks = {self.rows.looks[at] for at in rows}
        gaps = set.intersection(*(set(look.gaps) for look in looks))
        having = Counter(gap for look, each in self.rows.alike.items() for gap in look.gaps for _ in each - self.proven)
        rare = [gap for gap in gaps if having[gap] < 2 * len(rows)]
        return (MARKUP if all(look.marked for look in looks) else 0) + GAPS[min(len(rare), 2)]

    def _likeness(self, rows: Collection[int]) -> float:
        """Returns how much the rows' labels speak for their being records, which is negative if they speak against."""
        others = [at for at in range(0, self.rows.length, self.rows.length // SAMPLE + 1) if at not in rows]
        own, usual = ([self.rows.labels[at] for at in each if at not in self.proven] for each in (rows, others))
        words, shapes = Counter(word for label in own for word in set(label.split())), Counter(map(shape_of, usual))
        new = words.keys() - " ".join(usual).split()
        if any(words[word] > max(1, len(own) / 2) for word in new):
            return -SIGN
        if len(shapes) == 1 and any(shape_of(label) not in shapes for label in own):
            return -HINT - 2 * log(min(len(usual), 10))
        if all(len(shape) > 1 and shape in shapes for shape in map(shape_of, own)):
            return SIGN if len(new) < len(words) else 2 * HINT
        return 0

    def _parts(self, column: int, totals: Collection[int] = ()) -> list[int]:
        parts = self.rows.measures[column].copy()
        for at in (*self.proven, *totals):
            parts[at] = 0
        return parts

    def _bounds(self, totals: Collection[int]) -> set[int]:
        """Returns where a group may begin or end: at an edge, at a total, or beyond the odd rows next to those."""
        bounds = {*self.rows.edges, *self.proven, *totals}
        for step, ahead in ((1, 0), (-1, -1)):
            for bound in sorted(bounds)[::step]:
                while (bound + ahead in self.rows.odd or bound + ahead in self.proven) and bound + step not in bounds:
                    bounds.add(bound := bound + step)
        return bounds

    def doubts(self) -> Iterator[int]:
        """Yields the rows that have the look of a total or its arithmetic, and not enough of both."""
        yield from self.suspects
        for column, values in self.rows.measures.items():
            yield from self._standing_out(column)
            yield from self._lone_sums(column)
            yield from self._heavy_namesakes(column)
            if self.proven and (written := sum(values)):  # A row may be the total of all, those left out included.
                yield from (at for at, value in enumerate(values) if 2 * value == written)

    def _standing_out(self, column: int) -> Iterator[int]:
        """Yields the rows that do not add up, but are set apart and have the name or the size of a total or a mean."""
        values = self.rows.measures[column]
        usual = [abs(value) for value in self._parts(column, self.rows.odd) if value]
        largest, whole, count = max(usual, default=0), sum(usual), len(usual)
        for look, rows in self.rows.alike.items():
            sizes = {at: size for at in rows if (size := abs(values[at])) and not self.rows.has_id(at)}
            yield from (at for at in sizes if all(look) or self.rows.is_named(at))
            least = max(1.5 * largest, 0 if look.marked else whole)
            means = {at for at, size in sizes.items() if abs(size * count - whole) <= count / 2}
            large = [at for at, size in sizes.items() if count > 1 and size > 9 and (size > least or at in means)]
            if look.marked or (len(large) == len(rows) and self._may_close(rows)):
                yield from large

    def _may_close(self, rows: set[int]) -> bool:
        """Returns whether the rows have labels unlike the others, or each ends a page without a record's label."""
        likeness = self._likeness(rows)
        return likeness < -SIGN or (likeness <= 0 and all(at + 1 in self.rows.edges for at in rows))

    def _heavy_namesakes(self, column: int) -> Iterator[int]:
        """Yields rows that do not add up, but share a label unlike all others and weigh about as much as those."""
        rows, values = self.rows.namesakes() - self.proven, self.rows.measures[column]
        shapes = Counter(shape_of(label) for at, label in enumerate(self.rows.labels) if at not in rows)
        own = {shape_of(self.rows.labels[at]) for at in rows}
        is_apart = len(shapes) == 1 and shapes.total() > 5 and own.isdisjoint(shapes)
        if is_apart and sum(abs(values[at]) for at in rows) >= 0.8 * sum(map(abs, self._parts(column, rows))):
            yield from rows

    def _lone_sums(self, column: int) -> Iterator[int]:
        """Yields each row that is the sum of some rows beside it, unless so many tries make that likely."""
        parts, length = self._parts(column), self.rows.length
        unit, edges = gcd(*parts), self._bounds(()) | {1, length - 1}
        numbers = {at: value for at, value in enumerate(parts) if value and at not in self.confirmed}
        runs = dict(runs_beside(numbers, parts, range(length + 1)))
        shapes = Counter(map(shape_of, self.rows.labels))
        for at, run in nlargest(MOST_LONE_SUMS, runs.items(), key=lambda each: each[1].odds(unit)):
            tries = len(edges) / 2 if (run.start if run.start < at else run.stop) in edges else 10 * length
            is_rare = run.parts > 1 and run.size / unit >= tries
            odds = self._odds({at: run}, column, [at]) - log(tries) if is_rare else 0
            if is_rare and (odds >= DOUBT + 2 * HINT or odds - self._likeness([at]) >= DOUBT):
                yield at
            elif run.start == 0 and run.parts >= MANY_PARTS and shapes[shape_of(self.rows.labels[at])] == 1:
                yield at  # Small amounts give short odds, but it sums all above it and no label is like its own.
