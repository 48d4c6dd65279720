"""Which rows of an `each` the fresh pages show as changed. No model can be shown a thousand, so this is counted."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from http import HTTPStatus

from ..loops import Loop
from ..pages.observation import stable_url
from ..text import quoted, words
from ..writes.record import Write
from .listing import Listing, naming_columns
from .pages import FreshPage
from .sought import Changes, entered_by

FEW_ROWS, MOST_DOUBTED = 5, 10
MOST_NAMED, LONGEST_ROW = 20, 80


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
        said, columns = f" {words(' '.join(text for each in texts for text in each))} ", naming_columns(self.loop.rows)
        unsent = ((row, cells) for row, cells in enumerate(self.loop.rows) if row not in whole)
        return [row for row, cells in unsent if not any(f" {words(cells.get(each, ''))} " in said for each in columns)]

    def count_on(self, pages: Sequence[FreshPage]) -> None:
        """Notes on each page the writes of the rows whose change it shows."""
        for page in pages:
            listing, shown = self.listing_on(page), {*self._owner_of(page)}
            for row, writes in self.writes.items() if listing and page.has_loaded else ():
                values = [value for write in writes.values() for value in entered_by(write)]
                shown |= {row} if listing.has_changed(row, values) else set()
            page.shown_writes.update(self.of(shown))
            page.row_lines.extend(sorted(listing.naming, key=lambda at: listing.naming[at] in shown))

    def named(self, rows: Sequence[int]) -> str:
        """Returns the first of the rows, in words."""
        shown = [quoted(" | ".join(self.loop.rows[row].values()), LONGEST_ROW) for row in rows[:MOST_NAMED]]
        return ", ".join([*shown, f"and {len(rows) - MOST_NAMED} more"] if rows[MOST_NAMED:] else shown)

    def listing_on(self, page: FreshPage) -> Listing:
        return Listing(page, self.loop.rows, min(self.of(self.writes)))

    def _owner_of(self, page: FreshPage) -> list[int]:
        """Returns the row that the page belongs to, if it is one row's alone and has changed or is gone."""
        here = stable_url(page.address)
        own = [row for row, writes in self.writes.items() if here in _addresses(writes)]
        if len(own) != 1 or not (page.has_loaded or page.page.status in (HTTPStatus.NOT_FOUND, HTTPStatus.GONE)):
            return []
        at, write = max(self.writes[own[0]].items())
        return own if page.difference(at) or (page.has_loaded and page.tells_of(at, write)) else []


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
