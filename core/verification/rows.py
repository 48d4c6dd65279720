"""Which rows of an `each` the fresh pages show as changed. No model can be shown a thousand, so this is counted."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from ..loops import Loop
from ..pages.observation import Line, Observation, stable_url
from ..pages.paging import pager
from ..text import quoted, words
from ..values.mentions import is_short
from ..writes.record import Write
from .pages import FreshPage
from .sought import Changes, entered_by, shows

FEW_ROWS, MOST_DOUBTED = 5, 10
MOST_NAMED, LONGEST_ROW = 20, 80
NEAR = 8  # lines after a record's name, outside a table
Place = tuple[str, str, int]  # a column of the rows, and the role and the cell of the lines that have it


@dataclass
class SentRows:
    """The rows of a loop that have sent a write."""

    loop: Loop
    writes: dict[int, Changes] = field(default_factory=dict)  # by the row's index

    def of(self, rows: Collection[int]) -> Changes:
        return {at: write for row in rows for at, write in self.writes[row].items()}

    @property
    def sample(self) -> list[int]:
        """The rows whose own pages are looked at in any case."""
        rows = list(self.writes)
        return rows if len(rows) <= FEW_ROWS else [rows[0], rows[len(rows) // 2], rows[-1]]

    def doubted(self, pages: Sequence[FreshPage]) -> list[int]:
        """Returns the rows whose change none of the pages was seen to show."""
        shown = {at for page in pages for at in page.shown_writes}
        return [row for row, writes in self.writes.items() if shown.isdisjoint(writes)]

    def left(self, writes: Sequence[Write], loops: Mapping[str, Loop]) -> list[int]:
        """Returns the rows that have not sent the loop's last write, and that no later write is about."""
        own = [write.row for write in self.of(self.writes).values() if write.row]
        last = max(row.step for row in own)
        whole = {row.index for row in own if row.step == last}
        later = (each for each in writes[min(self.of(self.writes)) :] if not each.row or each.row.loop != self.loop.id)
        texts = ([each.record, each.page, each.action, *_cells_of(each, loops)] for each in later)
        said, columns = f" {words(' '.join(text for each in texts for text in each))} ", self._naming_columns
        unsent = ((row, cells) for row, cells in enumerate(self.loop.rows) if row not in whole)
        return [row for row, cells in unsent if not any(f" {words(cells.get(each, ''))} " in said for each in columns)]

    @cached_property
    def _naming_columns(self) -> list[str]:
        rows = self.loop.rows
        return [column for column in rows[0] if len({words(each.get(column, "")) for each in rows}) == len(rows)]

    def count_on(self, pages: Sequence[FreshPage]) -> None:
        """Notes on each page the writes of the rows whose change it shows."""
        for page in (each for each in pages if each.has_loaded):
            shown = {*self._with_own_page(page), *self._listed_as_changed(page)}
            naming = self._named(page.page).get(self._place_on(page)[0], {})
            page.shown_writes.update(self.of(shown))
            page.row_lines.extend(sorted(naming, key=lambda at: naming[at] in shown))

    def named(self, rows: Sequence[int]) -> str:
        """Returns the first of the rows, in words."""
        shown = [quoted(" | ".join(self.loop.rows[row].values()), LONGEST_ROW) for row in rows[:MOST_NAMED]]
        return ", ".join([*shown, f"and {len(rows) - MOST_NAMED} more"] if rows[MOST_NAMED:] else shown)

    def is_listed_on(self, page: FreshPage) -> bool:
        return bool(self._place_on(page)[1])

    def _with_own_page(self, page: FreshPage) -> Iterator[int]:
        """Yields the row that the page belongs to, if it is one row's alone and has changed."""
        here = stable_url(page.address)
        own = [row for row, writes in self.writes.items() if here in _addresses(writes)]
        if len(own) == 1:
            at, write = max(self.writes[own[0]].items())
            yield from own if page.difference(at) or page.tells_of(at, write) else ()

    def _listed_as_changed(self, page: FreshPage) -> Iterator[int]:
        """Yields the rows that have left a list, or whose lines are new and have what was entered."""
        start = min(self.of(self.writes))
        (place, listed), before, difference = self._place_on(page), page.before(start), page.difference(start)
        then, now = (_blocks(each, self._named(each).get(place, {})) if each else {} for each in (before, page.page))
        went = {id(line) for line in difference.went} if difference else set()
        came = set(page.new_lines(start))
        for row, writes in self.writes.items() if listed else ():
            if row not in now:
                was_there = row in then or bool(then and before and pager(before))
                yield from [row] if was_there and page.is_whole else ()
                continue
            # The lines after a name that was not there before may be those of other records.
            is_bounded = row in then or _is_row(page.page.lines[now[row][0]])
            texts = [page.texts[at] for at in now[row][: None if is_bounded else 1] if at in came]
            if values := [value for write in writes.values() for value in entered_by(write)]:
                yield from [row] if any(shows(text, value) for text in texts for value in values) else ()
            elif before and row in then and (texts or any(id(before.lines[at]) in went for at in then[row])):
                yield row

    def _place_on(self, page: FreshPage) -> tuple[Place, set[int]]:
        """Returns where the page names the most rows, now or before, and those rows."""
        named: dict[Place, set[int]] = defaultdict(set)
        for each in filter(None, (page.before(min(self.of(self.writes))), page.page)):
            for place, lines in self._named(each).items():
                named[place] |= {*lines.values()}
        return max(named.items(), key=lambda each: (len(each[1]), not each[0][1]), default=(("", "", 0), set()))

    def _named(self, page: Observation) -> dict[Place, dict[int, int]]:
        """Returns for each place the rows that stand there, by the index of their line."""
        named: dict[Place, dict[int, int]] = defaultdict(dict)
        turning = pager(page)
        texts = [
            (at, line.role, *cell) for at, line in enumerate(page.lines) if at not in turning for cell in _cells(line)
        ]
        for column in self._naming_columns:
            rows = {words(cells.get(column, "")): row for row, cells in enumerate(self.loop.rows)}
            long = sorted((cell for cell in rows if not is_short(cell) and cell), key=len, reverse=True)
            for at, role, position, text, may_be_id in texts:
                is_whole = text in rows and (may_be_id or text in long)
                cell = text if is_whole else next((each for each in long if f" {each} " in f" {text} "), "")
                if cell:
                    named[column, role, position][at] = rows[cell]
        return named


def sent_rows(changes: Changes, loops: Mapping[str, Loop]) -> list[SentRows]:
    """Returns the loops of several rows that have sent a write."""
    found = {key: SentRows(loop) for key, loop in loops.items()}
    for at, write in changes.items():
        if write.row and write.row.loop in found and write.state != "failed":
            found[write.row.loop].writes.setdefault(write.row.index, {})[at] = write
    return [each for each in found.values() if each.writes and each.loop.rows[1:]]


def without_rows(changes: Changes, loops: Sequence[SentRows], kept: Collection[int]) -> Changes:
    """Returns the changes without the loops' writes, but for the open ones and those that are `kept`."""
    left_out = {at for each in loops for at, write in each.of(each.writes).items() if not write.is_open} - {*kept}
    return {at: write for at, write in changes.items() if at not in left_out}


def entries(changes: Changes, loops: Sequence[SentRows]) -> list[tuple[Changes, SentRows | None]]:
    """Returns the changes as the verifier's list has them: a loop's together, but for the open ones."""
    grouped: dict[str | int, tuple[Changes, SentRows | None]] = {}
    for at, write in changes.items():
        own = next((each for each in loops if write.row and at in each.writes.get(write.row.index, {})), None)
        own = None if write.is_open else own
        grouped.setdefault(own.loop.id if own else at, ({}, own))[0][at] = write
    return list(grouped.values())


def _cells_of(write: Write, loops: Mapping[str, Loop]) -> list[str]:
    return [*loops[write.row.loop].rows[write.row.index].values()] if write.row and write.row.loop in loops else []


def _addresses(writes: Changes) -> set[str]:
    return {stable_url(url) for write in writes.values() for url in (write.page, write.landed) if url}


def _is_row(line: Line) -> bool:
    return line.text.startswith("| ")


def _cells(line: Line) -> Iterator[tuple[int, str, bool]]:
    """Yields the words of each cell, with its position and whether a small number in it may be a record's own."""
    cells = [(at, text) for at, text in enumerate(map(words, line.text.split(" | "))) if text]
    if _is_row(line):
        yield from ((at, text, at == cells[0][0]) for at, text in cells)
    else:
        yield 0, words(line.text), bool(line.href) or line.text.startswith("#")


def _blocks(page: Observation, naming: Mapping[int, int]) -> dict[int, list[int]]:
    """Returns by row the indexes of its lines: the one that names it, those after it, and controls in its context."""
    blocks: dict[int, list[int]] = defaultdict(list)
    names = {words(page.lines[at].text): row for at, row in naming.items() if not is_short(page.lines[at].text)}
    start = None
    for at, line in enumerate(page.lines):
        is_next = line.id is None or _is_row(line)
        has_ended = start is not None and (is_next if _is_row(page.lines[start]) else at - start > NEAR)
        start, context = at if at in naming else None if has_ended else start, f" {words(line.context)} "
        rows = [row for name, row in names.items() if f" {name} " in context] if line.context else []
        for row in rows[:1] or ([] if start is None else [naming[start]]):
            blocks[row].append(at)
    return blocks
