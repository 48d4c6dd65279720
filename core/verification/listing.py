"""Where a page lists the rows of an `each`, and whether a row's lines have changed."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from ..loops import Cells
from ..pages.observation import Line, Observation
from ..pages.paging import next_address, pager
from ..text import words
from ..values.mentions import is_short
from .pages import FreshPage
from .sought import shows

NEAR = 8  # lines after a record's name, outside a table
Place = tuple[str, str, int]  # a column of the rows, and the role and the cell of the lines that have it
Naming = dict[int, int]  # rows, by the index of a line that names one


class Listing:
    """A fresh page as a list of the rows, beside the same page before the write at the place `start`."""

    def __init__(self, page: FreshPage, rows: Sequence[Cells], start: int) -> None:
        self._page, self._before, difference = page, page.before(start), page.difference(start)
        self._came, self._went = {*page.new_lines(start)}, {*map(id, difference.went if difference else ())}
        then, now = _places(self._before, rows) if self._before else {}, _places(page.page, rows)

        def rank(place: Place) -> tuple[int, bool]:
            return len({*then.get(place, {}).values(), *now.get(place, {}).values()}), not place[1]

        place = max(then | now, key=rank, default=("", "", 0))
        self.naming = now.get(place, {})
        self._now = _blocks(page.page, self.naming)
        self._then = _blocks(self._before, then.get(place, {})) if self._before else {}

    def __bool__(self) -> bool:
        return bool(self._then or self._now)

    def has_changed(self, row: int, values: Sequence[str]) -> bool:
        """Returns whether a row has left the list, or has new lines, which show one of the values if it entered any."""
        if row not in self._now:
            return self._has_left(row)
        own, was_there = self._now[row], row in self._then
        # The lines after a name that was not there before may be those of other records.
        own = own if was_there or _is_row(self._page.page.lines[own[0]]) else own[:1]
        texts = [self._page.texts[at] for at in own if at in self._came]
        if values:
            return any(shows(text, value) for text in texts for value in values)
        return was_there and (bool(texts) or any(id(line) in self._went for line in self._earlier_lines(row)))

    def _has_left(self, row: int) -> bool:
        if self._before is None or not self._then:
            return False
        turning = pager(self._before)
        if self._page.is_whole:
            return row in self._then or bool(turning)
        if row not in self._then or next_address(self._page.page):
            return False
        # No address leads to the later pages. A row was not just pushed there if a record below it has stayed.
        name, start = self._earlier_lines(row)[0], self._then[row][-1] + 1
        below = self._before.lines[start : next((at for at in turning if at >= start), None)]
        alike = (line for line in below if (line.role, line.table) == (name.role, name.table))
        return bool(name.role or name.table) and any(id(line) not in self._went for line in alike)

    def _earlier_lines(self, row: int) -> list[Line]:
        return [self._before.lines[at] for at in self._then[row]] if self._before else []


def naming_columns(rows: Sequence[Cells]) -> list[str]:
    return [column for column in rows[0] if len({words(each.get(column, "")) for each in rows}) == len(rows)]


def _places(page: Observation, rows: Sequence[Cells]) -> dict[Place, Naming]:
    """Returns the rows that stand in each place. A small number counts only as a whole cell where an id may stand."""
    places: dict[Place, Naming] = defaultdict(dict)
    turning = pager(page)
    texts = [(at, line.role, *cell) for at, line in enumerate(page.lines) if at not in turning for cell in _cells(line)]
    for column in naming_columns(rows):
        cells = {cell: row for row, each in enumerate(rows) if (cell := words(each.get(column, "")))}
        long = {f" {cell} ": cells[cell] for cell in sorted(cells, key=len, reverse=True) if not is_short(cell)}
        for at, role, position, text, may_be_id in texts:
            padded = f" {text} "
            row = cells.get(text) if may_be_id and text in cells else _first_in(padded, long)
            if row is not None:
                places[column, role, position][at] = row
    return places


def _first_in(text: str, rows: Mapping[str, int]) -> int | None:
    return next((row for name, row in rows.items() if name in text), None) if text.strip() else None


def _is_row(line: Line) -> bool:
    return line.text.startswith("| ")


def _cells(line: Line) -> Iterator[tuple[int, str, bool]]:
    """Yields the words of each cell, with its position and whether a small number in it may be a record's own."""
    if _is_row(line):
        cells = [(at, text) for at, text in enumerate(map(words, line.text.split(" | "))) if text]
        yield from ((at, text, at == cells[0][0]) for at, text in cells)
    else:
        yield 0, words(line.text), bool(line.href) or line.text.startswith("#")


def _blocks(page: Observation, naming: Naming) -> dict[int, list[int]]:
    """Returns by row the indexes of its lines: the one that names it, those after it, and controls in its context."""
    blocks: dict[int, list[int]] = defaultdict(list)
    names = {f" {words(page.lines[at].text)} ": row for at, row in naming.items() if not is_short(page.lines[at].text)}
    start = None
    for at, line in enumerate(page.lines):
        is_next = line.id is None or _is_row(line)
        has_ended = start is not None and (is_next if _is_row(page.lines[start]) else at - start > NEAR)
        start = at if at in naming else None if has_ended else start
        row = None if at in naming else _first_in(f" {words(line.context)} ", names)
        if (row := naming[start] if row is None and start is not None else row) is not None:
            blocks[row].append(at)
    return dict(blocks)
