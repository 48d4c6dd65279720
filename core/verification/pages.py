"""A page that was loaded anew after a run's writes, beside the same page as it was before them."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher, get_close_matches
from functools import cached_property
from typing import Any, NamedTuple
from urllib.parse import unquote_plus, urlsplit

from pydantic import BaseModel

from ..pages.observation import Line, Observation, stable_url
from ..pages.paging import pager
from ..results.performed import LEFT_OUT
from ..secrets.secrets import HIDDEN
from ..text import words
from ..values.mentions import free_mentions
from ..writes.edits import Edit
from ..writes.record import Write

LONGEST_SOUGHT = 12  # words of a value. A page may break a longer one into lines.
SHORTEST_CUT = 8  # characters that a page leaves of a value which it cuts
SHORTEST_NAME = 3
ALIKE, ALIKE_WORDS = 0.8, 0.6
LONGEST_MESSAGE = 2  # lines
_CUT = re.compile(r"…|\.{3}")
Changes = dict[int, Write]  # the writes that may have changed the site, by their place among the journal's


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
    is_reordered: bool

    def __bool__(self) -> bool:
        return bool(self.came or self.went or self.is_reordered)


@dataclass
class FreshPage:
    address: str  # The page's own URL differs after a redirect.
    page: Observation
    earlier: list[PageLoad]  # of the same address, oldest first
    notices: list[str] = field(default_factory=list)
    _differences: dict[int, Difference] = field(default_factory=dict)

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
        texts = [
            *(self.texts[each] for each in self.new_lines(at)),
            *map(text_of, difference.went if difference else []),
        ]
        names = {word for word in words(write.record).split() if len(word) >= SHORTEST_NAME} or {
            *words(write.record).split()
        }
        return bool(texts) and 2 * len(names.intersection(words(" ".join(texts)).split())) >= len(names)

    def has_sign_of(self, at: int, write: Write) -> bool:
        """Returns whether the page tells of the write, or is its own and has changed.

        Neither is so of a page that says "Thank you" to every request, or of another where only a counter has moved.
        """
        return (self.is_own(write) and bool(self.difference(at))) or self.tells_of(at, write)

    def near_miss(self, value: str, at: int) -> str | None:
        """Returns a new line with most of the value's words, or with a word much like it."""
        sought = words(value).split()[:LONGEST_SOUGHT]

        def is_like(text: str) -> bool:
            said = words(text).split()
            if len(sought) == 1:
                return not sought[0][0].isdecimal() and bool(get_close_matches(sought[0], said, 1, ALIKE))
            return len(sought) > 2 and sum(word in said for word in sought) >= ALIKE_WORDS * len(sought)

        return next(filter(is_like, (self.texts[index] for index in self.new_lines(at))), None)


def without_echoes(pages: Sequence[FreshPage], changes: Changes) -> list[FreshPage]:
    """Returns the pages without those that are another but for a message in their address, as in `?saved=1`."""

    def is_echo(page: FreshPage, other: FreshPage) -> bool:
        first, path = min(changes), urlsplit(page.address).path
        if page.before(max(changes)) or not other.before(first) or path != urlsplit(other.address).path:
            return False
        extra = set(map(_key, page.page.lines)) - set(map(_key, other.page.lines))
        values = [value for write in changes.values() for value in entered_by(write)]
        has_more = any(page.line_with(each, first) and not other.line_with(each, first) for each in values)
        return len(extra) <= LONGEST_MESSAGE and page.page.title == other.page.title and not has_more

    return [page for page in pages if not any(is_echo(page, other) for other in pages)]


def loads_of(url: str, loads: Sequence[PageLoad]) -> list[PageLoad]:
    return [load for load in loads if stable_url(load.url) == stable_url(url)]


def changes_among(writes: Sequence[Write]) -> Changes:
    return {at: write for at, write in enumerate(writes) if write.is_change and not write.sign_in}


def entered_by(write: Write) -> list[str]:
    """Returns the texts that a write has typed or chosen, which a page may show afterwards."""
    return [edit.after for edit in write.edits if not edit.ticked and edit.after != HIDDEN and words(edit.after)]


def last_entered(changes: Changes) -> list[tuple[int, Edit]]:
    """Returns each text that was entered and that no later write has replaced, with the place of its write."""
    latest = {(write.record, edit.field): (at, edit) for at, write in changes.items() for edit in write.edits}
    return [(at, edit) for at, edit in latest.values() if edit.after in entered_by(changes[at])]


def text_of(line: Line) -> str:
    """Returns what a line says: its text, and for a field its value and whether it is ticked."""
    settings = (state for state in line.states if state in ("checked", "unchecked", "pressed", "selected"))
    return ": ".join(filter(None, [line.text, line.value, *settings]))


def shows(text: str, value: str) -> bool:
    """Returns whether the text has the value, in any spelling or markup, or its start before an ellipsis."""
    said, sought = f" {words(text)} ", words(value.strip().partition("\n")[0]).split()[:LONGEST_SOUGHT]
    if not sought:
        return False
    if free_mentions(text, value) or (not sought[0][0].isdecimal() and f" {' '.join(sought)} " in said):
        return True
    start = words(value)[:SHORTEST_CUT]
    kept = (f" {words(part)}".rpartition(f" {start}") for part in _CUT.split(text)[:-1])
    return any(found and words(value).startswith(start + rest) for _, found, rest in kept)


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
