"""What a table's rows show that may tell a total from a record: numbers, markup, gaps, labels and ids."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from itertools import compress
from typing import NamedTuple

from ....core.values.amounts import parse_amount, proven_mark

USUAL_SHARE = 0.3  # of the rows, since subtotals of small groups may outnumber the others
SAMPLE = 300
# It only ever raises a doubt.
TOTAL = re.compile(
    r"\W*(?:(?:grand|page|sub)[ -]?)?(?:totals?|sum|summe|gesamt|totaal|totale|итого|合计|合計)\W*", re.I
)
_LABEL = re.compile(r"\W*[^\W\d]{2}|\D+$")
_OWN = re.compile(r"^[^@\s]+@\S+$|\d+")


class Look(NamedTuple):
    marked: bool
    gaps: tuple[int, ...]  # the columns in which it lacks the text, or the digits, that other rows have


class TableRows:
    """A table's rows, each known by its position. `measures` has the columns of numbers that a total may add up."""

    def __init__(self, rows: Sequence[Sequence[str]], marked: set[int], mark: str, starts: Collection[int]) -> None:
        width, self.length = max(map(len, rows), default=0), len(rows)
        self.cells = [[row[at] if at < len(row) else "" for row in rows] for at in range(width)]
        self.measures = {at: values for at, cells in enumerate(self.cells) if any(values := _values(cells, mark))}
        numbers = [int(cell) for cell in self.cells[0] if cell.isdecimal() and len(cell) < 20] if width else []
        if numbers in (rising := sorted(set(numbers)), rising[::-1]) and 2 * len(numbers) > len(rows):
            self.measures.pop(0, None)  # It numbers the rows.
        gaps = zip(*map(_gaps, self.cells), strict=True) if self.measures else ()
        self.looks = [Look(at in marked, tuple(compress(range(width), each))) for at, each in enumerate(gaps)]
        self.odd = {at for at, look in enumerate(self.looks) if any(look)} if len(set(self.looks)) > 1 else set[int]()
        headings = {at for at in self.odd if not any(parse_amount(self.cells[column][at]) for column in self.measures)}
        self.edges = {0, len(rows), *starts, *headings}
        self.alike = defaultdict[Look, set[int]](set)  # the odd rows of each look
        for at in self.odd - headings:
            self.alike[self.looks[at]].add(at)
        self.labels = [next(filter(_LABEL.match, row), "") for row in rows]

    def namesakes(self) -> set[int]:
        """Returns the rows of the commonest label, which may be the word for a subtotal."""
        label, count = Counter(self.labels).most_common(1)[0]
        return {at for at, each in enumerate(self.labels) if each == label and 1 < count <= self.length / 2}

    def is_named(self, at: int) -> bool:
        return any(TOTAL.fullmatch(cells[at]) for cells in self.cells)

    def has_id(self, at: int) -> bool:
        """Returns whether a row has a date, an id or an e-mail address like that of a row beside it."""
        for cells in (cells for column, cells in enumerate(self.cells) if column not in self.measures):
            own, *around = (_OWN.sub("0", each) for each in [cells[at], *cells[max(at - 1, 0) : at + 2]])
            if "0" in own and around.count(own) > 1:
                return True
        return False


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
    """Returns whether each cell lacks the text, or the digits, that are usual in its column."""
    kinds = {cell: 2 if re.search(r"\d", cell) else 1 if re.search(r"\w", cell) else 0 for cell in set(cells)}
    usual = sorted(map(kinds.__getitem__, cells))[int(len(cells) * (1 - USUAL_SHARE))]
    return [kinds[cell] < usual for cell in cells]


def shape_of(label: str) -> str:
    """Returns `Aa` for `Steel bolts`, and `AA` for `Kim Halson`."""
    return "".join("A" if word[0].isupper() else "a" for word in label.split())
