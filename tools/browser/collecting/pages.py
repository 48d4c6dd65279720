"""The rows of a list, page after page. Equal rows are all kept, and a page that is shown twice counts once."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from ....core.values.amounts import is_currency, parse_amount
from ...tables.table import MOST_CHARACTERS, MOST_COLUMNS, MOST_ROWS, clean_cell

MOST_REPEATS = 30  # of one kind of field in a card; the rest are joined to the last
MOST_SLOTS = MOST_COLUMNS // 3  # Each may get a column for its links, and one for its text as written.
MOST_EQUAL_PAGES = 20
CELL_OVERHEAD = 8
Fields = Sequence[Sequence[str]]  # each a key, a text, a link, and perhaps the text without its marks and those marks


class Slot(NamedTuple):
    """Where in a row a text stands."""

    key: str  # a table's column number, or a field's path within a card
    repeat: int
    kind: str  # text, link or mark


class ListRow(NamedTuple):
    cells: list[str]  # by the number of their slots, and short of the slots that came later
    url: str
    turn: int  # how many presses came before it
    emphasis: str  # the ways in which its markup stands out, a letter for each

    def at(self, number: int) -> str:
        return self.cells[number] if number < len(self.cells) else ""


class Pages:
    def __init__(self, scrub: Callable[[str], str] = str) -> None:
        self.rows: list[ListRow] = []
        self.slots: dict[Slot, int] = {}
        self.names: dict[str, str] = {}
        self.repeats: defaultdict[str, set[int]] = defaultdict(set)  # by key, how often a row has had it
        self.count = 1
        self.around: list[list[str]] = []  # after each press but the one at hand, the texts around the list
        self._scrub, self._size, self._start = scrub, 0, 0
        self._shown: list[int] = []  # a hash of each row of the page at hand
        self._previous: list[int] = []
        self._seen: set[int] = set()
        self._doubtful: list[int] = []  # where each of the latest pages starts that only repeat one row

    def add(self, rows: Sequence[Fields], names: Mapping[str, str], url: str, emphases: Sequence[str] = ()) -> str:
        """Adds rows of the page at hand. Returns the limit that stops it."""
        self.names = {key: self._clean(name) for key, name in names.items()} | self.names
        url = self._scrub(url)
        for fields, emphasis in zip(rows, emphases or [""] * len(rows), strict=True):
            if limit := self._limit_reached():
                return limit
            cells, counts = [""] * len(self.slots), Counter[str]()
            for key, written, link, *apart in fields:
                repeat = min(counts[key], MOST_REPEATS)
                counts[key] += 1
                text, mark = _number_and_mark(written, *apart) if apart else (written, "")
                for kind, cell in (("text", text), ("link", link), ("mark", mark)):
                    if cell or kind == "text":
                        number = self.slots.setdefault(Slot(key, repeat, kind), len(self.slots))
                        cells += [""] * (number + 1 - len(cells))
                        cells[number] = (f"{cells[number]}, " if cells[number] else "") + self._clean(cell)
            for key, count in counts.items():
                self.repeats[key].add(count)
            self.rows.append(ListRow(cells, url, len(self.around), emphasis))
            self._shown.append(hash(tuple(field[1] for field in fields)))
            self._size += sum(map(len, cells)) + CELL_OVERHEAD * len(cells)
        return ""

    def _clean(self, text: str) -> str:
        return self._scrub(clean_cell(text))

    def _limit_reached(self) -> str:
        if len(self.rows) >= MOST_ROWS:
            return f"{MOST_ROWS:,} rows"
        if self._size >= MOST_CHARACTERS:
            return f"{MOST_CHARACTERS:,} characters"
        return f"{MOST_SLOTS} columns" if len(self.slots) > MOST_SLOTS else ""

    @property
    def is_uniform(self) -> bool:
        """Whether all rows of the page at hand are equal, so that the next page may well look the same."""
        return all(row == self._shown[0] for row in self._shown)

    def turn(self) -> None:
        """Begins a page whose rows have taken the place of the last one's."""
        self._seen.add(hash(tuple(self._shown)))
        self._previous, self._shown, self._start = self._shown, [], len(self.rows)
        self.count += 1

    def accept_page(self, moved_on: bool = True) -> bool:
        """Drops what the page that was just read repeats, and returns whether it brought anything.

        `moved_on` is whether its address or its pager differs from the last page's.
        """
        earlier = len(self._previous)
        if len(self._shown) > earlier and self._shown[:earlier] == self._previous:
            del self.rows[self._start : self._start + earlier]  # It shows the whole list again, and more.
        elif hash(tuple(self._shown)) in self._seen:
            self._doubtful.append(self._start)
            # A server may answer every page number past the end with the last page.
            if self.is_uniform and moved_on and len(self._doubtful) <= MOST_EQUAL_PAGES:
                return True
            del self.rows[self._doubtful[0] :]
            self.count -= len(self._doubtful)
            del self.around[len(self.around) - len(self._doubtful) + 1 :]
            return False
        self._doubtful = []
        return True


def _number_and_mark(written: str, plain: str, marks: str) -> tuple[str, str]:
    """Returns a number apart from its footnote mark or its struck old value. Any other text stays as it is written."""
    if parse_amount(written):
        return written, ""
    if not plain and parse_amount(marks.strip("~")):
        return marks.strip("~"), marks
    amount = parse_amount(plain)
    is_power = amount and marks in ("^2", "^3") and plain[-1].isalpha() and not is_currency(amount.unit)  # as in m^2
    return (plain, marks.replace("^", "")) if amount and not is_power else (written, "")
