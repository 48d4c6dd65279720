"""Reads from the pages that the recorded run loaded anew what they have to show with the new values."""

import re
from collections.abc import Iterator, Mapping
from itertools import islice
from typing import get_args
from urllib.parse import unquote, urlsplit

from ...pages.observation import Line
from ...text import without_clocks_and_tokens, words
from ...values.mentions import is_short, substitute, values_in
from ...verification.pages import FreshPage
from ...verification.sought import entered_by, text_of
from ..read_back import ExpectedLine, ExpectedPage, PageRole
from ..recording import SiteLook
from ..records import Anchor
from .aftermath import confirmation
from .rebinding import Rebinding

MOST_LINES = 8  # of one page
MOST_LOOK_ALIKES = 50
NEAREST = 6  # lines between one that has changed and the one that says whose it is


def expected_lines(path: Rebinding, given: Mapping[str, str], about: list[str]) -> list[ExpectedLine]:
    """Returns the lines that the replay has to bring about. `given` has each new value by its old one."""
    look = path.recorded.look
    if look is None or len(look.changes) != len(path.recorded.writes):
        return []
    lines = [line for page in look.pages for line in _PageReader(path, look, page, given, about).lines()]
    if lines and not any(line.page.is_proof for line in lines):
        lines[0].page.is_proof = True  # The values that did show can still be found missing.
    return lines


class _PageReader:
    def __init__(
        self, path: Rebinding, look: SiteLook, fresh: FreshPage, given: Mapping[str, str], about: list[str]
    ) -> None:
        self._path, self._look, self._fresh, self._given, self._about = path, look, fresh, given, about
        self._quotes = [each.quote for each in look.checks if each.found and each.where == fresh.address]
        self._first = next((at for at in look.changes if fresh.before(at)), min(look.changes))
        # By old value, the change that sent it. The others name a record.
        self._senders = {old: at for at, write in enumerate(look.changes.values()) for old in entered_by(write)}
        self._page = self._expected_page()

    def _expected_page(self) -> ExpectedPage:
        fresh, writes, url = self._fresh, list(self._look.changes.values()), self._fresh.address
        roles = ((number, role) for role in get_args(PageRole) for number in reversed(range(len(writes))))
        of_write = next((each for each in roles if getattr(writes[each[0]], each[1]) == url), None)
        address = unquote(" ".join(urlsplit(url)[2:]))
        names_a_record = re.search(r"\d", address) or any(words(old) in words(address) for old in self._given)
        existed = fresh.before(self._first) or url in self._look.links
        return ExpectedPage(
            url=url if of_write else substitute(url, self._path.changes),
            of_write=of_write,
            by_link=not fresh.earlier,
            fewest_witnesses=1 if existed else None if names_a_record else 2,
            is_proof=bool(self._quotes),
        )

    def lines(self) -> list[ExpectedLine]:
        """Returns one line for each set of values and each quoted text, the quoted ones first."""
        fresh, found = self._fresh, dict[str, ExpectedLine]()
        new = sorted(fresh.new_lines(self._first), key=lambda index: not self._quoted_part(fresh.texts[index]))
        for line in filter(None, (*map(self._that_came, new), *self._that_went())):
            found.setdefault(line.claim, line)
        return list(found.values())[:MOST_LINES]

    def _that_came(self, index: int) -> ExpectedLine | None:
        text = self._fresh.texts[index]
        line = self._line(text)
        quoted_part = self._quoted_part(text, line.is_entered)
        if not all(line.values.values()):
            return None  # It had a value that is empty this time.
        if line.is_entered:
            # A small number is on many a page by chance.
            if not quoted_part and all(map(is_short, line.values)):
                return None
        elif quoted_part and (pattern := confirmation([quoted_part], self._path, self._about)):
            line.text = pattern[0]
        else:
            return None
        line.beside = self._naming_line(index) if line.values.keys() <= self._senders.keys() else None
        line.may_be_old = bool(line.indexes(self._fresh.texts))
        own = set(words(" ".join(line.values.values())).split())
        alike = (each for each in self._fresh.texts if not own.isdisjoint(words(each).split()))
        line.look_alikes = list(map(without_clocks_and_tokens, islice(alike, MOST_LOOK_ALIKES)))
        return line

    def _that_went(self) -> Iterator[ExpectedLine]:
        difference, left = self._fresh.difference(self._first), " ".join(self._fresh.texts)
        for line in map(self._line, map(text_of, difference.went if difference else [])):
            if line.values and not line.is_entered and not any(values_in(left, [old]) for old in line.values):
                yield line.model_copy(update={"is_gone": True})

    def _line(self, text: str) -> ExpectedLine:
        values = {old: self._given[old] for old in values_in(text, self._given).values()}
        senders = [self._senders[old] for old in values if old in self._senders]
        own = self._page.of_write[0] if self._page.of_write else len(self._look.changes) - 1
        anchor = Anchor.of(Line(text), values)
        return ExpectedLine(
            page=self._page, write=max(senders, default=own), values=values, is_entered=bool(senders), anchor=anchor
        )

    def _quoted_part(self, text: str, is_entered: bool = True) -> str:
        """Returns what a check of the recorded run has quoted of the line, or "". A value's label is left out."""
        said = words(text)
        quotes = [quote for quote in self._quotes if is_entered or not values_in(quote, self._senders)]
        for part in (part for quote in quotes for part in re.split(r"…|\.{3}|\n", quote) if words(part)):
            if said and {*said.split()} <= {*words(part).split()}:
                return text
            if f" {words(part)} " in f" {said} ":
                return part
        return ""

    def _naming_line(self, index: int) -> Anchor | None:
        """Returns the nearest line with a value that names a record, unless the page's address does that."""
        naming = {old: new for old, new in self._given.items() if old not in self._senders and new}
        texts = self._fresh.texts
        if values_in(unquote(" ".join(urlsplit(self._fresh.address)[2:])), naming):
            return None
        offsets = (each for each in sorted(range(-NEAREST, NEAREST + 1), key=abs)[1:] if 0 <= index + each < len(texts))
        return next(filter(None, (Anchor.of(Line(texts[index + each]), naming, each) for each in offsets)), None)
