"""A page as the agent knows it: lines of text and elements, with a fingerprint that survives a reload."""

import time
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from urllib.parse import parse_qsl, urlsplit

from pydantic import BaseModel

from ..text import (
    TOKEN_NAME,
    as_data,
    clocks_and_tokens,
    could_have_ticked,
    digest,
    quoted,
    shorten,
    without_ages,
    without_clocks_and_tokens,
)

MOST_OPTIONS = 40
LONGEST_VALUE = 600
LONGEST_CONTEXT, TERSE_CONTEXT = 60, 30
# These depend on where the mouse, the focus or the scroll bar happens to be.
TRANSIENT_STATES = ("focused", "covered", "scrolled", "at=")


class Locator(BaseModel):
    """An element by what it means, so that it can be found again after its id has died."""

    role: str
    name: str
    context: str = ""
    href: str = ""
    field: str = ""
    password: bool = False

    def __str__(self) -> str:
        return f"{self.role} {quoted(self.name, 80)}" + (f" in {quoted(self.context, 60)}" if self.context else "")


@dataclass(slots=True)
class Line:
    """Text, or with an `id` an element, whose name is then `text`."""

    text: str
    id: int | None = None
    role: str = ""
    states: list[str] = field(default_factory=list)
    value: str | None = None
    options: list[str] = field(default_factory=list)
    context: str = ""
    earlier_contexts: list[str] = field(default_factory=list)  # those that it had before more words came beside it
    around: list[str] = field(default_factory=list)  # the words of its own row or card, and the headings over it
    glyphs: list[str] = field(default_factory=list)  # the words of its name that a font draws as icons
    stands_for: int | None = None  # the control that it labels, or the only one that it wraps
    behind: bool = False  # under a dialog that covers the whole screen, even if it lies beyond the screen
    terse: bool = False  # the row that it is in has a line and a text of its own, which say the rest of its context
    href: str = ""
    field_name: str = ""
    away: float = 0  # pixels above (negative) or below what is on screen
    box: tuple[float, float, float, float] = (0, 0, 0, 0)
    table: int | None = None
    header: bool = False
    gap: bool = False  # stands for content too far away to have been read
    fleeting: bool = False  # an alert or tooltip, which a reload need not bring back
    clocks: list[str] = field(default_factory=list)  # the parts of the text that the page marks as times
    mark: str = ""
    front: bool = False  # in a dialog or another fixed layer
    sketch: int = 0  # changes with what a canvas, or a folded run of shapes, shows

    def __str__(self) -> str:
        mark = f" ({self.mark})" if self.mark else ""
        if self.id is None:
            return as_data(self.text) + mark
        parts = [f"[{self.id}] {self.role} {quoted(self.text)}", *map(as_data, self.states)]
        if self.value:
            parts.append(f"value={quoted(self.value, LONGEST_VALUE)}")
        if self.options:
            parts.append("options: " + ", ".join(quoted(option, 60) for option in self.options[:MOST_OPTIONS]))
        if len(self.options) > MOST_OPTIONS:
            parts.append(f"and {len(self.options) - MOST_OPTIONS} more")
        if self.context:
            parts.append(f"in {quoted(self.shown_context)}")
        return " ".join(parts) + mark

    @property
    def shown_context(self) -> str:
        return shorten(self.context, TERSE_CONTEXT if self.terse else LONGEST_CONTEXT)

    @property
    def locator(self) -> Locator:
        return Locator(
            role=self.role,
            name=self._timeless()[:200],
            context=without_ages(self.context)[:200],
            href=stable_url(self.href),
            field=self.field_name,
            password="type=password" in self.states,
        )

    def was(self, locator: Locator) -> bool:
        """Returns whether the locator named this element before more words, such as a notice, came beside it."""
        return any(replace(self, context=each).locator == locator for each in self.earlier_contexts)

    def differs_from(self, old: "Line") -> bool:
        return (self.identity(), self.text, self.sketch) != (old.identity(), old.text, old.sketch)

    def _timeless(self) -> str:
        text = self.text
        for clock in self.clocks:
            text = text.replace(clock, "~")
        return without_ages(text)

    def identity(self) -> tuple[object, ...]:
        if self.id is None:
            return (without_clocks_and_tokens(self._timeless()),)
        lasting = [state for state in self.states if not state.startswith(TRANSIENT_STATES)]
        return self.role, self._timeless(), lasting, self.value


@dataclass(frozen=True)
class Details:
    """What a fingerprint leaves out because a reload may change it: times, tokens, positions and drawings."""

    document: str
    taken: float
    values: list[str]

    def agree(self, later: "Details") -> bool:
        """Returns whether the later details are the same, apart from running clocks.

        After a new load, any are accepted.
        """
        if later.document != self.document:
            return True
        passed = abs(later.taken - self.taken)
        return len(self.values) == len(later.values) and all(
            then == now or could_have_ticked(then, now, passed)
            for then, now in zip(self.values, later.values, strict=True)
        )


@dataclass
class Observation:
    url: str
    title: str
    lines: list[Line]
    document: str = ""  # changes with each page load
    status: int | None = None
    scroll: list[float] = field(default_factory=list)  # of the window, then of each pane
    tabs: list[str] = field(default_factory=list)
    cover: str = ""
    skipped: int = 0  # lines of a screen too full for the budget that were scrolled past; also the last of `scroll`
    taken: float = field(default_factory=time.monotonic, compare=False)

    @property
    def screen(self) -> tuple[str, list[float]]:
        return self.document, self.scroll[: -1 if self.skipped else None]

    @cached_property
    def details(self) -> "Details":
        lasting = [line for line in self.lines if not line.fleeting]
        texts = [each for line in lasting if line.id is None for each in clocks_and_tokens(line.text)]
        drawn = [
            (line.sketch, places)
            for line in lasting
            if line.away == 0 and ((places := [each for each in line.states if each.startswith("at=")]) or line.sketch)
        ]
        return Details(self.document, self.taken, [*texts, digest(drawn)])

    @cached_property
    def elements(self) -> dict[int, Line]:
        return {line.id: line for line in self.lines if line.id is not None}

    @property
    def asks_for_password(self) -> bool:
        return self.status == 401 or sum(line.locator.password for line in self.elements.values()) == 1

    @property
    def lasting_lines(self) -> list[Line]:
        return [line for line in self.lines if not line.fleeting and not line.gap]

    @cached_property
    def fingerprint(self) -> str:
        lasting = [line.identity() for line in self.lasting_lines]
        return digest(stable_url(self.url), without_clocks_and_tokens(self.title), lasting)

    @cached_property
    def layout(self) -> str:
        """A digest of the page's controls, whatever has been typed into them."""
        controls = [line.identity()[:2] for line in self.elements.values() if not line.fleeting]
        return digest(stable_url(self.url), controls)

    def looks_like(self, earlier: "Observation") -> bool:
        same = (self.fingerprint, self.scroll) == (earlier.fingerprint, earlier.scroll)
        return same and earlier.details.agree(self.details)

    def matches(self, locator: Locator) -> list[Line]:
        """Returns the elements that fit. Links that lead to the same place count as one."""
        found = [line for line in self.elements.values() if line.role == locator.role and line.locator == locator]
        return found[:1] if locator.href else found


@lru_cache(maxsize=4096)  # Each element's locator asks, many times for one page.
def stable_url(url: str) -> str:
    """Returns the URL without the query fields that hold a token."""
    if "?" not in url:
        return url.removesuffix("#")
    parts = urlsplit(url)
    fields = parse_qsl(parts.query, keep_blank_values=True)
    query = "&".join(f"{name}={value}" for name, value in fields if not TOKEN_NAME.search(name))
    return parts._replace(query=query).geturl()
