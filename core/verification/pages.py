"""A page that was loaded anew after a run's writes, beside the same page as it was before them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from difflib import SequenceMatcher
from functools import cached_property
from typing import Any, NamedTuple
from urllib.parse import unquote_plus, urlsplit

from pydantic import BaseModel

from ..pages.observation import Line, Observation, stable_url
from ..pages.paging import pager
from ..results.performed import LEFT_OUT
from ..writes.record import Write
from .sought import Changes, entered_by, names, resembles, shows, text_of

LONGEST_MESSAGE = 2  # lines


class PageLoad(BaseModel):
    """A line of a run's `loads.jsonl`: an address that a GET has loaded, with the page as it first showed."""

    url: str
    writes_before: int
    page: Observation
    anew: bool = False  # `verify` loaded it

    def as_line(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_defaults=True, exclude={"page": LEFT_OUT})


class Difference(NamedTuple):
    came: list[int]  # indexes of the fresh page's lines
    went: list[Line]
    differs: bool  # if only in the order of its lines

    def __bool__(self) -> bool:
        return self.differs


@dataclass
class FreshPage:
    address: str  # The page's own URL differs after a redirect.
    page: Observation
    earlier: list[PageLoad]  # of the same address, oldest first
    notices: list[str] = field(default_factory=list)
    shown_writes: set[int] = field(default_factory=set)  # the places of those rows' writes that it was seen to show
    row_lines: list[int] = field(default_factory=list)  # the indexes of the lines that name rows, doubted ones first
    _differences: dict[int, Difference] = field(default_factory=dict, init=False)

    @cached_property
    def texts(self) -> list[str]:
        return list(map(text_of, self.page.lines))

    @property
    def has_loaded(self) -> bool:
        """Whether it is the page that was asked for, and no error or redirect, such as one to sign in."""
        return stable_url(self.page.url) == stable_url(self.address) and (self.page.status or 0) < 400

    @property
    def is_whole(self) -> bool:
        """Whether nothing suggests that it is one page of a longer list."""
        return not pager(self.page) and not any(line.gap for line in self.page.lines)

    def before(self, at: int) -> Observation | None:
        """Returns the page as it was last seen before the write at that place in the journal, if it was."""
        return next((each.page for each in reversed(self.earlier) if each.writes_before <= at), None)

    def difference(self, at: int) -> Difference | None:
        if at not in self._differences and (before := self.before(at)):
            self._differences[at] = _difference(before, self.page)
        return self._differences.get(at)

    def new_lines(self, at: int) -> Sequence[int]:
        """Returns the indexes of the lines that are not known to have been there before that write."""
        difference = self.difference(at)
        return range(len(self.texts)) if difference is None else difference.came

    def line_with(self, value: str, at: int) -> str | None:
        """Returns a new line that shows the value. A page whose address has the value may only be echoing that."""
        if self.before(at) is None and shows(unquote_plus(self.address.partition("?")[2]), value):
            return None
        return next((self.texts[index] for index in self.new_lines(at) if shows(self.texts[index], value)), None)

    def is_own(self, write: Write) -> bool:
        """Returns whether the write was sent from this page, or led to it."""
        return urlsplit(self.address)[:3] in (urlsplit(url)[:3] for url in (write.page, write.landed or ""))

    def tells_of(self, at: int, write: Write) -> bool:
        """Returns whether what came or went has one of the write's values, or half the words that name its record."""
        values, difference = entered_by(write), self.difference(at)
        if any(self.line_with(value, at) for value in values):
            return True
        if values and difference is None:
            return False
        came, went = [self.texts[index] for index in self.new_lines(at)], difference.went if difference else []
        return bool(came or went) and names(" ".join([*came, *map(text_of, went)]), write.record)

    def has_sign_of(self, at: int, write: Write) -> bool:
        """Returns whether the page tells of the write, or is its own and has changed.

        Neither is so of a page that says "Thank you" to every request, or of another where only a counter has moved.
        """
        has_changed = self.is_own(write) and bool(self.difference(at))
        return (at in self.shown_writes and not write.is_open) or has_changed or self.tells_of(at, write)

    def near_miss(self, value: str, at: int) -> str | None:
        return next((self.texts[index] for index in self.new_lines(at) if resembles(self.texts[index], value)), None)


def without_echoes(pages: Sequence[FreshPage], changes: Changes) -> list[FreshPage]:
    """Returns the pages without those that are another but for a message in their address, as in `?saved=1`."""

    def is_echo(page: FreshPage, other: FreshPage) -> bool:
        first, path = min(changes), urlsplit(page.address).path
        if page.before(max(changes)) or not other.before(first) or path != urlsplit(other.address).path:
            return False
        known = set(map(_key, other.page.lines))
        extra = [text_of(line) for line in page.page.lines if _key(line) not in known]
        values = [value for write in changes.values() for value in entered_by(write) if page.line_with(value, first)]
        has_more = any(shows(text, value) for text in extra for value in values)
        return len(extra) <= LONGEST_MESSAGE and page.page.title == other.page.title and not has_more

    return [page for page in pages if not any(is_echo(page, other) for other in pages)]


def joined(parts: Sequence[FreshPage]) -> FreshPage:
    """Returns all pages of a list as one, with no pager. Only the first of them may have been seen before."""
    lines = []
    for part in parts:
        turning = pager(part.page)
        lines += [line for index, line in enumerate(part.page.lines) if index not in turning]
    return FreshPage(parts[0].address, replace(parts[0].page, lines=lines), [])


def loads_of(url: str, loads: Sequence[PageLoad]) -> list[PageLoad]:
    return [load for load in loads if stable_url(load.url) == stable_url(url)]


def _difference(before: Observation, after: Observation) -> Difference:
    """Returns the lines that came and went. Clocks are no difference, and neither is a message that has gone."""
    then = [line for line in before.lines if not line.gap]
    now = [(index, line) for index, line in enumerate(after.lines) if not line.gap]
    still = {_key(line) for _, line in now}
    then = [line for line in then if not line.fleeting or _key(line) in still]
    old, new = list(map(_key, then)), [_key(line) for _, line in now]
    if old == new:
        return Difference([], [], False)
    more, fewer = Counter(new) - Counter(old), Counter(old) - Counter(new)
    # Of equal lines, the order tells which one is new.
    edits = [each for each in SequenceMatcher(None, old, new).get_opcodes() if each[0] != "equal"]
    came = [now[at][0] for *_, start, end in edits for at in range(start, end) if new[at] in more]
    went = [then[at] for _, start, end, *_ in edits for at in range(start, end) if old[at] in fewer]
    return Difference(came, went, True)


def _key(line: Line) -> str:
    return str(line.identity())
