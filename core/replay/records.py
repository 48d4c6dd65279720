"""Tells the control of the record that is meant from those of its look-alikes, and what state it is in."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import islice
from typing import Self

from pydantic import BaseModel

from ..pages.observation import Line, Locator
from ..planning import page_kind
from ..text import without_clocks_and_tokens, words
from ..values.mentions import free_mentions, mentions
from .frames import cells_of, frame_of

SETTINGS = ("checked", "unchecked", "mixed", "pressed")
NAMING = ("", "link", "clickable", "option", "checkbox", "radio", "treeitem")  # roles whose text may name a record
LONGEST_LINE = 300
NEAR = 2  # lines of text, on each side of a control that no value is beside


class Anchor(BaseModel):
    """A line that has to show a value, as its recorded counterpart did."""

    role: str  # empty for text
    frame: str
    shown: str = ""  # the value, for a reader
    offset: int = 0  # from a control, counted in lines of this role

    @classmethod
    def of(cls, line: Line, values: Mapping[str, str], offset: int = 0) -> Self | None:
        """Returns the line as it has to be with each new value for its old one, or None if it shows no old value."""
        if not (frame := frame_of(line, values)):
            return None
        shown = next((new for old, new in values.items() if free_mentions(line.text, old)), "")
        return cls(role=line.role, frame=frame, shown=shown, offset=offset)

    def fits(self, line: Line) -> bool:
        return line.role == self.role and bool(re.fullmatch(self.frame, line.text))

    def beside(self, lines: Sequence[Line], at: int) -> int | None:
        """Returns the index of its line if that stands where it should, seen from the control at `at`."""
        way = range(at + 1, len(lines)) if self.offset > 0 else range(at - 1, -1, -1)
        alike = (index for index in way if lines[index].role == self.role)
        found = next(islice(alike, abs(self.offset) - 1, None), None) if self.offset else at
        return found if found is not None and self.fits(lines[found]) else None


class WordChange(BaseModel):
    """The words that a write has changed in one of its record's texts, as from "active" to "inactive"."""

    place: int
    added: set[str]
    removed: set[str]

    @classmethod
    def of(cls, place: int, before: str, after: str) -> Self:
        old, new = ({*generic(text).split()} for text in (before, after))
        return cls(place=place, added=new - old, removed=old - new)

    def shows_in(self, texts: Sequence[str]) -> bool:
        said = {*generic(" ".join(texts[self.place : self.place + 1])).split()}
        return self.added <= said if self.added else not self.removed <= said


class Record(BaseModel):
    """What has to be true of a step's element, beyond its locator."""

    locator: Locator  # the recorded one, with the new values in it
    words: list[str] = []  # of the task, which the element has to keep
    link: str = ""  # its address, if a new value is in that
    anchor: Anchor | None = None  # the line that says whose control it is
    in_row: bool = False  # the anchor is in the element's own name or row, so its recorded context says no more
    setting: str | None = None  # whether it was ticked or pressed
    effects: list[WordChange] = []  # of the recorded write

    def indexes(self, lines: Sequence[Line]) -> list[int]:
        """Returns where the controls are that have the record's values where the recorded one had the old."""
        wanted, anchor = self.locator, self.anchor
        found = [at for at, line in enumerate(lines) if line.id is not None and line.role == wanted.role]
        found = [at for at in found if {*self.words} <= {*words(f"{lines[at].text} {lines[at].context}").split()}]
        if linked := [at for at in found if self.link and lines[at].locator.href == self.link]:
            return linked[:1]
        if anchor is None:
            return fitting(wanted, lines, found)
        if anchor.offset:
            found = self._alike(lines, found, anchor.shown)
        found = [at for at in found if anchor.beside(lines, at) is not None]
        if not anchor.offset and wanted.context:  # Its name is that of other elements too.
            return [at for at in found if lines[at].locator.context == wanted.context] or found
        return found

    def _alike(self, lines: Sequence[Line], among: list[int], value: str) -> list[int]:
        """Returns the controls with the recorded name. Their contexts differ by record, unless they name a section."""
        wanted = self.locator
        named = fitting(wanted.model_copy(update={"context": ""}), lines, among)
        if own := [at for at in named if mentions(lines[at].context, value)]:
            return own
        if self.in_row or not wanted.context:
            return [at for at in named if not (self.in_row and lines[at].context)]
        same_link = [at for at in named if wanted.href and page_kind(lines[at].href) == page_kind(wanted.href)]
        return same_link or fitting(wanted, lines, among)

    def texts(self, lines: Sequence[Line], at: int) -> list[str]:
        """Returns what the page says of the record whose control is at `at`, cell by cell."""
        if (far := self.anchor and self.anchor.beside(lines, at)) is not None:
            own = [line for line in lines[min(at, far) : max(at, far) + 1] if line.id is None or line is lines[far]]
        else:
            before, after = ([line for line in part if line.id is None] for part in (lines[:at], lines[at:]))
            own = [*before[-NEAR:], *after[:NEAR]]
        return [cell for line in own for cell in cells_of(line)]

    def about(self, lines: Sequence[Line], at: int) -> list[str]:
        """Returns the texts by which a message may name the record."""
        own = self.texts(lines, at) if self.anchor else []
        return [*own, lines[at].context, lines[at].text if lines[at].href else ""] if own or self.in_row else []

    def difference(self, lines: Sequence[Line], at: int) -> str:
        """Returns how the control's state differs from the recorded one's, or ""."""
        if self.setting not in (None, now := setting_of(lines[at])):
            return f"{lines[at].locator} is {now or 'off'}, and in the recorded run it was {self.setting or 'off'}"
        if not any(effect.shows_in(self.texts(lines, at)) for effect in self.effects):
            return ""
        return f"the page already shows what {lines[at].locator} brought about in the recorded run"


def setting_of(line: Line) -> str:
    """Returns what a control is set to: its tick, or the option that it has chosen."""
    return (line.value or "") if line.options else " ".join(state for state in line.states if state in SETTINGS)


def fitting(wanted: Locator, lines: Sequence[Line], among: Sequence[int] | None = None) -> list[int]:
    """Returns where the elements are that fit. A "Delete" button in another row never does, even as the last one."""
    found = [at for at in (range(len(lines)) if among is None else among) if lines[at].role == wanted.role]
    found = [at for at in found if lines[at].locator.name.casefold() == wanted.name.casefold()]
    for name in ("href", "field"):
        value = getattr(wanted, name)
        same = [at for at in found if value and getattr(lines[at].locator, name) == value]
        if same and (name == "href" or (len(same) == 1 and wanted.role in ("textbox", "combobox", "searchbox"))):
            return same[:1]
    context = wanted.context.casefold()
    return [at for at in found if not context or lines[at].locator.context.casefold() == context]


def has_text(line: str, text: str) -> bool:
    """Returns whether the line holds the text, in which an ellipsis stands for any words and a number for any."""
    return all(f" {part} " in f" {generic(line[:LONGEST_LINE])} " for part in map(generic, text.split("…")) if part)


def is_shown(control: Locator, lines: Sequence[Line]) -> bool:
    return any(lines[at].locator.password == control.password for at in fitting(control, lines))


@lru_cache(maxsize=4096)
def generic(text: str) -> str:
    """Returns the text's words, with every number alike."""
    timeless = without_clocks_and_tokens(re.sub(r"\d+(?=:\d\d)", "0", text))
    return re.sub(r"\d[\d.,]*", "0", words(timeless))
