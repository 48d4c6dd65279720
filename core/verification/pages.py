"""A page that was loaded anew after a run's writes, beside the same page as it was before them."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from functools import cached_property
from typing import Any, NamedTuple
from urllib.parse import unquote_plus

from pydantic import BaseModel

from ..pages.observation import Line, Observation, stable_url
from ..pages.paging import pager
from ..results.performed import LEFT_OUT
from ..secrets.secrets import HIDDEN
from ..text import words
from ..values.mentions import free_mentions
from ..writes.record import Write

LONGEST_SOUGHT = 12  # words of a value. A page may break a longer one into lines.
SHORTEST_CUT = 8  # characters that a page leaves of a value which it cuts
SHORTEST_NAME = 4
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

    def has_sign_of(self, at: int, write: Write) -> bool:
        """Returns whether the page has changed since that write or, if it is new, has some of the write's words.

        A page that says "Thank you" to every request has neither.
        """
        if (difference := self.difference(at)) is not None:
            return bool(difference)
        if values := entered_by(write):
            return any(self.line_with(value, at) for value in values)
        names = {word for word in words(write.record).split() if len(word) >= SHORTEST_NAME}
        return not names or not names.isdisjoint(words(" ".join(self.texts)).split())


def loads_of(url: str, loads: Sequence[PageLoad]) -> list[PageLoad]:
    return [load for load in loads if stable_url(load.url) == stable_url(url)]


def changes_among(writes: Sequence[Write]) -> Changes:
    return {at: write for at, write in enumerate(writes) if write.is_change and not write.sign_in}


def entered_by(write: Write) -> list[str]:
    """Returns the texts that a write has typed or chosen, which a page may show afterwards."""
    return [edit.after for edit in write.edits if not edit.ticked and edit.after != HIDDEN and words(edit.after)]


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
